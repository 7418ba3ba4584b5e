FROM python:3.13-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends g++
COPY . /source
RUN python -m venv /opt/lexiclique && /opt/lexiclique/bin/pip install --no-cache-dir "/source[server]"

FROM python:3.13-slim
COPY --from=build /opt/lexiclique /opt/lexiclique
ENV PATH=/opt/lexiclique/bin:$PATH
RUN useradd --create-home lexiclique
USER lexiclique
WORKDIR /home/lexiclique
EXPOSE 8765
CMD ["lexiclique", "serve", "--host", "0.0.0.0"]
