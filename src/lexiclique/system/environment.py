"""The LEXICLIQUE_* environment variables."""

from pydantic import Field, PositiveFloat, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from lexiclique.exceptions import InputError


class Environment(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LEXICLIQUE_", env_ignore_empty=True)

    database_url: str = Field(default="sqlite:///lexiclique.db", repr=False)
    broker_url: str | None = Field(default=None, repr=False, pattern=r"^rediss?://")
    token: str | None = Field(default=None, repr=False, pattern=r"^[!-~]+$")
    url: str | None = None
    proxy: str | None = Field(default=None, repr=False)

    # What the service takes.
    max_body_bytes: PositiveInt = 900_000_000  # after decompression too
    max_json_bytes: PositiveInt = 100_000_000
    max_upload_bytes: PositiveInt = 1_000_000_000  # of memory, for all uploads together
    max_cells: PositiveInt = 200_000_000
    max_parents: PositiveInt = 10_000_000
    max_selection_seconds: PositiveFloat = 600
    max_time_limit: PositiveFloat = 7 * 86_400
    max_queued_jobs: PositiveInt = 1_000  # in each queue
    max_queued_bytes: PositiveInt = 4_000_000_000

    # How it looks after jobs.
    lease_seconds: PositiveFloat = 10
    max_attempts: PositiveInt = 5
    keep_selections_seconds: PositiveFloat = 86_400
    keep_analyses_seconds: PositiveFloat = 30 * 86_400
    keep_unproved_bytes: PositiveInt = 2_000_000_000


def read_environment() -> Environment:
    try:
        return Environment()
    except ValidationError as error:
        fault = error.errors()[0]  # its value stays out of the message: it may be a secret
        raise InputError(f"LEXICLIQUE_{str(fault['loc'][0]).upper()}: {fault['msg']}") from None
