"""A generation on its way into history, and a generation as history holds it."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from numpy.typing import ArrayLike

from lexiclique import limits
from lexiclique.arguments import as_count, as_flag
from lexiclique.diversity.analysis import Analysis
from lexiclique.diversity.settings import Request, Settings
from lexiclique.diversity.task import Task
from lexiclique.exceptions import ConflictError, InputError, OtherRunError
from lexiclique.packing import digest_of, pack_matrix
from lexiclique.results.fields import Values, as_tags, as_text, as_values
from lexiclique.system.caching import cached_property

REPLACE_HINT = "ask to replace (replace=True, --replace)"


class Keep(StrEnum):
    """How long a matrix stays once its analysis has ended, from the shortest to the longest."""

    NEVER = "never"
    UNPROVED = "unproved"
    AUTO = "auto"  # within the run's budget
    ALWAYS = "always"

    @classmethod
    def of(cls, keep_errors: Any) -> "Keep":
        if isinstance(keep_errors, bool):
            return cls.ALWAYS if keep_errors else cls.UNPROVED
        if not isinstance(keep_errors, str) or keep_errors not in list(cls):
            choices = "True, False, 'auto' or 'never'"
            raise InputError(f"keep_errors must be {choices}, not {keep_errors!r:.40}")
        return cls(keep_errors)

    def outlasts(self, other: "Keep") -> bool:
        return list(Keep).index(self) > list(Keep).index(other)


@dataclass(frozen=True)
class Stored:
    """A generation as history holds it."""

    analysis: Analysis
    digest: str  # of the matrix
    is_auto: bool  # whether its tolerance was asked for as "auto"
    time_limit: float = 0  # the seconds of search that every unproved ε has had
    sample_of: int | None = None
    head_digest: str | None = None  # of all rows but the last, if that one may have been cut

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Stored":
        return replace(cls(**data), analysis=Analysis.from_json(data["analysis"]))

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"analysis": self.analysis.as_json()}

    @property
    def settings(self) -> Settings:
        """The settings as they were asked for, so with "auto" unresolved."""
        used = self.analysis.settings
        return replace(used, tolerance="auto") if self.is_auto else used

    @property
    def is_unproved(self) -> bool:
        """Whether it has a curve on which some k is unproved."""
        return self.analysis.exact is False

    def is_measured_as(self, settings: Settings, same_epsilons: bool = False) -> bool:
        """Whether figures taken under `settings` can be added to these. With `same_epsilons`, a
        stored curve must have the same values of ε too."""
        ours = vars(self.settings if settings.tolerance == "auto" else self.analysis.settings)
        compares_epsilons = same_epsilons and self.analysis.similarity
        if not compares_epsilons:
            ours = ours | {"epsilons": settings.epsilons}
        return ours == vars(settings)

    def is_of_same_matrix(self, other: "Stored") -> bool:
        return (self.digest, self.sample_of) == (other.digest, other.sample_of)

    def check_matrix(self, other: "Stored", run: str, generation: int) -> None:
        if not self.is_of_same_matrix(other):
            raise OtherRunError(
                f"generation {generation} of run {run!r} is already stored from a different matrix "
                f"({self._shape()}; this one is {other._shape()}). Give another run a name of its "
                f"own. To go on from a checkpoint, open the run with restart_at={generation}; to "
                f"overwrite, {REPLACE_HINT}"
            )

    def check_settings(self, settings: Settings, run: str, generation: int) -> None:
        if not self.is_measured_as(settings):
            ours = replace(self.analysis.settings, epsilons=settings.epsilons)
            raise ConflictError(
                f"generation {generation} of run {run!r} is already stored with "
                f"{ours.against(settings)}; to overwrite it, {REPLACE_HINT}"
            )

    def remaining(self, request: Request) -> Request | None:
        """The part of a request that could add something; None if no part could."""
        missing = request.measures - self.analysis.measures
        has_more_time = request.time_limit > self.time_limit
        settled = {p.epsilon for p in self.analysis.similarity if p.exact or not has_more_time}
        epsilons = tuple(each for each in request.settings.epsilons if each not in settled)
        if "similarity" in request.measures and epsilons:
            settings = replace(request.settings, epsilons=epsilons)
            return Request(settings, missing | {"similarity"}, request.time_limit)
        return replace(request, measures=missing) if missing else None

    def merged(self, other: "Stored") -> "Stored":
        """Combine two records of one matrix, keeping the tightest figures of both."""
        analysis = self.analysis.merged(other.analysis)
        unproved = [point.epsilon for point in analysis.similarity if not point.exact]
        times = (max(self._time_at(each), other._time_at(each)) for each in unproved)
        time_limit = min(times, default=max(self.time_limit, other.time_limit))
        return replace(
            self,
            analysis=analysis,
            is_auto=self.is_auto or other.is_auto,
            time_limit=time_limit,
            head_digest=self.head_digest and other.head_digest,
        )

    def _time_at(self, epsilon: float) -> float:
        is_searched = any(point.epsilon == epsilon for point in self.analysis.similarity)
        return self.time_limit if is_searched else 0

    def _shape(self) -> str:
        sample = f", a sample of {self.sample_of:,} cases" if self.sample_of else ""
        return f"{self.analysis.individuals:,} × {self.analysis.cases:,}{sample}"


@dataclass(frozen=True)
class Entry:
    """A matrix to be stored, with its place in history and the options for storing it."""

    run: str
    generation: int
    task: Task
    replace: bool = False
    tags: dict[str, str] = field(default_factory=dict)
    values: Values = field(default_factory=dict)  # logged along with it
    keep_errors: Keep = Keep.AUTO
    sample_of: int | None = None
    run_key: str | None = None  # from opening the run; it outlasts a change of name
    must_be_stored: bool = False  # the sender has conflicted with this run, so it may add nothing
    may_be_cut: bool = False  # its last row ends a file that may still be growing

    @classmethod
    def of(cls, errors: ArrayLike, options: dict[str, Any]) -> "Entry":
        """From a matrix, its place in history, and the settings of `analyze`."""
        settings = dict(options)
        given = {name: settings.pop(name, None) for name in ENTRY_OPTIONS}
        task = Task.of(errors, Request.of(**settings))
        cases = task.matrix.shape[1]
        keep = given["keep_errors"]
        sample_of = given["sample_of"]
        if sample_of is not None:
            sample_of = as_count(sample_of, "sample_of", cases, limits.CELLS)
        flags = {
            name: given[name] is not None and as_flag(given[name], name)
            for name in ("replace", "must_be_stored", "may_be_cut")
        }
        return cls(
            run=as_text(given["run"], "run"),
            generation=as_count(given["generation"], "generation", 0, limits.GENERATION),
            task=task,
            tags=as_tags(given["tags"]),
            values=as_values(given["values"]),
            keep_errors=Keep.AUTO if keep is None else Keep.of(keep),
            sample_of=None if sample_of == cases else sample_of,
            run_key=given["run_key"] and as_text(given["run_key"], "run_key"),
            **flags,
        )

    @property
    def options(self) -> dict[str, Any]:
        """What `of` needs, besides the matrix, to make this entry again."""
        return self.task.request.options | {name: getattr(self, name) for name in ENTRY_OPTIONS}

    @cached_property
    def packed(self) -> bytes:
        return pack_matrix(self.task.matrix)

    @cached_property
    def outline(self) -> Stored:
        """What is stored before the analysis: the digest, and the figures that cost nothing."""
        matrix = self.task.matrix
        return Stored(
            analysis=self.task.outline,
            digest=digest_of(matrix),
            is_auto=self.task.request.settings.tolerance == "auto",
            sample_of=self.sample_of,
            head_digest=digest_of(matrix[:-1]) if self.may_be_cut and len(matrix) > 1 else None,
        )

    def changed(self, **fields: Any) -> "Entry":
        """A copy with other fields. It shares `packed` and `outline` if they are computed, so
        change nothing that they depend on."""
        entry = replace(self, **fields)
        for cached in ("packed", "outline"):
            if cached in vars(self):
                vars(entry)[cached] = vars(self)[cached]
        return entry

    def prepare(self, packed: bytes | None = None) -> None:
        """Do what is slow, or can fail, before any transaction."""
        if packed:
            vars(self)["packed"] = packed
        _ = self.outline, self.packed

    def has_grown_from(self, stored: Stored) -> bool:
        """Whether what is stored is the start of this generation, from a half-written file."""
        matrix, rows = self.task.matrix, stored.analysis.individuals
        if stored.head_digest and len(matrix) >= rows:
            return digest_of(matrix[: rows - 1]) == stored.head_digest
        return len(matrix) > rows and digest_of(matrix[:rows]) == stored.digest


ENTRY_OPTIONS = tuple(name for name in Entry.__dataclass_fields__ if name != "task")
