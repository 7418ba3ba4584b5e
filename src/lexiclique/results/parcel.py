"""A run, or some generations of one, with all that is stored of it: what `copy` carries."""

import json
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from lexiclique import limits
from lexiclique.arguments import as_count
from lexiclique.diversity.settings import Request
from lexiclique.exceptions import InputError, OtherRunError
from lexiclique.packing import digest_of, unpack_matrix
from lexiclique.results.entry import REPLACE_HINT, Keep, Stored
from lexiclique.results.fields import Values, as_tags, as_text, as_values


@dataclass(frozen=True)
class Origin:
    """The archive that a run was read from."""

    identity: str  # the same from any working folder, and however the files are compressed
    file: str  # the absolute path of one of its files


@dataclass(frozen=True)
class Kept:
    """A stored matrix."""

    keep: Keep
    size: int
    packed: bytes = b""  # empty unless the matrices were asked for


@dataclass(frozen=True)
class Parcel:
    """A run's stored data. Each dictionary but `tags` is keyed by generation."""

    run: str
    tags: dict[str, str] = field(default_factory=dict)
    origin: Origin | None = None
    key: str | None = None  # the run's key in the database that it came from
    generations: dict[int, Stored] = field(default_factory=dict)
    logged: dict[int, Values] = field(default_factory=dict)
    matrices: dict[int, Kept] = field(default_factory=dict)
    pending: dict[int, list[Request]] = field(default_factory=dict)

    def pack(self) -> bytes:
        """One line of JSON, then the packed matrices."""
        header = {
            "run": self.run,
            "tags": self.tags,
            "key": self.key,
            "origin": self.origin and asdict(self.origin),
            "generations": {number: each.as_json() for number, each in self.generations.items()},
            "logged": self.logged,
            "matrices": {
                number: {"keep": kept.keep, "size": kept.size, "sent": len(kept.packed)}
                for number, kept in self.matrices.items()
            },
            "pending": {
                number: [request.options for request in requests]
                for number, requests in self.pending.items()
            },
        }
        matrices = (kept.packed for kept in self.matrices.values())
        return b"".join([json.dumps(header).encode(), b"\n", *matrices])

    @classmethod
    def unpack(cls, data: bytes) -> "Parcel":
        line, _, rest = data.partition(b"\n")
        try:
            return cls._from_header(json.loads(line), rest)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise InputError(f"the parcel cannot be read: {error!r:.200}") from None

    @classmethod
    def _from_header(cls, header: dict[str, Any], rest: bytes) -> "Parcel":
        def numbered(part: str) -> list[tuple[int, Any]]:
            return [
                (as_count(int(number), "generation", 0, limits.GENERATION), item)
                for number, item in header[part].items()
            ]

        matrices = {}
        start = 0
        for number, kept in numbered("matrices"):
            packed = rest[start : start + kept["sent"]]
            matrices[number] = Kept(Keep.of(kept["keep"]), kept["size"], packed)
            start += kept["sent"]
        return cls(
            run=as_text(header["run"], "run"),
            key=header["key"],
            tags=as_tags(header["tags"]),
            origin=header["origin"] and Origin(**header["origin"]),
            generations={
                number: Stored.from_json(each) for number, each in numbered("generations")
            },
            logged={number: as_values(values) for number, values in numbered("logged")},
            matrices=matrices,
            pending={
                number: [Request.of(**options) for options in requests]
                for number, requests in numbered("pending")
            },
        )

    def check_matrices(self, most_cells: int = limits.CELLS) -> None:
        for number, kept in self.matrices.items():
            stored = self.generations.get(number)
            if not stored or digest_of(unpack_matrix(kept.packed, most_cells)) != stored.digest:
                raise InputError(f"the matrix of generation {number} of {self.run!r} is damaged")

    def renamed(self, run: str) -> "Parcel":
        return replace(self, run=run)

    def check_fit(self, present: "Parcel") -> None:
        """Raise a conflict if this contradicts what is `present` under its name."""
        check_tags(self.run, present.tags, self.tags)
        for number in sorted(self.generations.keys() & present.generations.keys()):
            ours, theirs = self.generations[number], present.generations[number]
            theirs.check_matrix(ours, self.run, number)
            theirs.check_settings(ours.analysis.settings, self.run, number)
        for number in sorted(self.logged.keys() & present.logged.keys()):
            check_values(self.run, number, present.logged[number], self.logged[number])


def check_tags(run: str, stored: dict[str, str], given: dict[str, str]) -> None:
    for key, value in given.items():
        if stored.get(key, value) != value:
            raise OtherRunError(
                f"the run {run!r} is tagged {key}={stored[key]}, not {key}={value}. Give another "
                "run a name of its own; to change this one's tag, use `tag`"
            )


def check_values(run: str, generation: int, stored: Values, given: Values) -> None:
    for name, value in given.items():
        if stored.get(name, value) != value:
            raise OtherRunError(
                f"generation {generation} of run {run!r} has {name}={stored[name]} logged, not "
                f"{value}. To go on from a checkpoint, open the run with restart_at={generation}; "
                f"to overwrite, {REPLACE_HINT}"
            )
