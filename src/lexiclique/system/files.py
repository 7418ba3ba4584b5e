"""Reading and writing users' files."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from lexiclique.exceptions import InputError

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

# By name, since xopen picks its decompressors from what is installed. zlib's is just `error`.
_CORRUPTION = {"BadZipFile", "IsalError", "LZMAError", "ZstdError", "error"}


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Whatever goes wrong with a file becomes an error that names it."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None
    except EOFError as error:
        raise InputError(f"{path}: it is cut off{f': {error}' if str(error) else ''}") from None
    except Exception as error:
        if (
            not isinstance(error, OSError | RecursionError)
            and type(error).__name__ not in _CORRUPTION
        ):
            raise
        raise InputError(
            f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}"
        ) from None


def write_whole(pieces: Iterable[bytes], path: Path) -> None:
    """An existing file is overwritten only once all of the new one is made; a database never is."""
    if path.is_file() and is_database(path):
        raise InputError(f"{path} is a database, so it is left as it is")
    with tempfile.TemporaryFile() as draft:
        draft.writelines(pieces)
        draft.seek(0)
        with path.open("wb") as file:
            shutil.copyfileobj(draft, file)


def is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(6) == b"SQLite"
