"""Whatever goes wrong with a file becomes an error that names it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lexiclique.exceptions import InputError

# By name, since xopen picks its decompressors from what is installed. zlib's is just `error`.
_CORRUPTION = {"BadZipFile", "IsalError", "LZMAError", "ZstdError", "error"}


@contextmanager
def naming(path: Path) -> Iterator[None]:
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
