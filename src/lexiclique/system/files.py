"""Reading and writing users' files."""

import io
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from lexiclique import limits
from lexiclique.exceptions import InputError, TooLargeError

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Whatever goes wrong with a file becomes an error that names it. Decompressors and parsers
    raise all kinds of things at damage, and none may end a batch."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None
    except EOFError as error:
        detail = f": {error}" if str(error) else ""
        raise InputError(f"{path}: it is cut off{detail}") from None
    except Warning:  # raised because the user's filter turns warnings into errors
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise InputError(f"{path}: cannot be read: {cause}") from error


def decoded(stream: IO[bytes]) -> IO[str]:
    return io.TextIOWrapper(stream, "utf-8-sig", errors="replace")


def lines_of(text: IO[str], longest: int = limits.LINE_LENGTH) -> Iterator[str]:
    for line in iter(partial(text.readline, longest + 1), ""):
        if len(line) > longest:
            raise TooLargeError(f"a line is longer than the limit of {longest:,} characters")
        yield line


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
