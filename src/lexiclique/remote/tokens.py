"""The service's secret: from LEXICLIQUE_TOKEN, or else in a file that only its user can read."""

import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs

from lexiclique.exceptions import ServiceError


def token_file() -> Path:
    return platformdirs.user_config_path("lexiclique") / "token"


def read_token() -> str | None:
    try:
        return token_file().read_text().strip() or None
    except OSError:
        return None


def make_token() -> str:
    """The file's token, made on first use. Of two servers that start at once, the first wins."""
    path = token_file()
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
        print(secrets.token_urlsafe(32), file=draft, flush=True)
        path.hardlink_to(draft.name)
    path.chmod(0o600)
    token = read_token()
    if not token:
        raise ServiceError(f"the token file {path} is empty; delete it, and a new one is made")
    return token
