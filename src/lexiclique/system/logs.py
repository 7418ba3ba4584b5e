"""The plain log that the service and its workers write."""

import logging


def log_to_stderr() -> None:
    logging.basicConfig(
        format="%(asctime)s %(levelname)s [%(process)d] %(message)s", level=logging.WARNING
    )
    logging.getLogger("lexiclique").setLevel(logging.INFO)
