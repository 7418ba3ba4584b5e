# Needs two secrets, in the environment or in .env: see docs/deployment.md.
x-lexiclique: &lexiclique
  build: .
  init: true
  restart: unless-stopped
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

x-backend: &backend
  LEXICLIQUE_DATABASE_URL: postgresql://lexiclique@postgres:5432/lexiclique
  LEXICLIQUE_BROKER_URL: redis://redis:6379/0
  PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a long random text}

x-worker: &worker
  <<: *lexiclique
  environment: *backend
  healthcheck:
    test: [CMD, lexiclique, worker, --check]
    interval: 60s
    timeout: 20s

services:
  api:
    <<: *lexiclique
    command: [lexiclique, serve, --host, 0.0.0.0, --port, "8765", --workers, "0"]
    environment:
      <<: *backend
      LEXICLIQUE_TOKEN: ${LEXICLIQUE_TOKEN:?set it to a long random text}
    ports: ["127.0.0.1:8765:8765"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8765/health')"]
      interval: 10s

  selection-worker:
    <<: *worker
    command: [lexiclique, worker, --queue, selection, --threads, "${SELECTION_CORES:-1}"]

  analysis-worker:
    <<: *worker
    command: [lexiclique, worker, --queue, analysis, --threads, "${ANALYSIS_CORES:-1}"]

  # Redis only wakes workers, so it keeps nothing.
  redis:
    image: redis:7
    user: redis
    command: [redis-server, --save, ""]
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: lexiclique
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a long random text}
    volumes: ["history:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, lexiclique]
      interval: 5s

volumes:
  history:
