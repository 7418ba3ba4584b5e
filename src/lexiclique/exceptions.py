"""Everything that Lexiclique raises on purpose."""

from typing import Any


class LexicliqueError(Exception):
    """The base of the errors below."""


class InputError(LexicliqueError, ValueError):
    """An argument, a file or a request is wrong. The message names it, and the cause."""


class TooLargeError(InputError):
    """The input is past a stated limit."""


class ConflictError(InputError):
    """What was sent contradicts what is stored."""


class OtherRunError(ConflictError):
    """What was sent is from another run than the one that is stored under its name."""


class MixedSamplesError(ConflictError):
    """A summary would compare down-sampled generations with full ones."""


class NotFoundError(InputError):
    """There is no such run or job."""


class TimeLimitError(LexicliqueError, TimeoutError):
    """The time ran out, and there is no partial answer to give."""


class ServiceError(LexicliqueError):
    """The service or the database cannot be reached, or refuses the caller."""


class ForbiddenError(ServiceError):
    """The run or the job belongs to someone else."""


class UnavailableError(ServiceError):
    """The service does not answer, or cannot take work just now."""


class QueueFullError(ServiceError):
    """The service has all the work of this kind that it will queue."""


class JobError(LexicliqueError):
    """A job failed or was cancelled."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a clique search. `result` holds what was found and proved until then."""

    def __init__(self, result: Any) -> None:
        super().__init__()
        self.result = result

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.result,)


class ArchiveWarning(UserWarning):
    """Part of an archive was left out, such as a last generation that is not whole."""


class HistoryWarning(UserWarning):
    """Some generations could not be measured again, as their matrices are not kept."""
