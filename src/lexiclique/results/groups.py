"""Sorting runs into groups by their tags."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from lexiclique.exceptions import InputError
from lexiclique.results.fields import Row

NO_TAG = "(no tag)"


@dataclass(frozen=True)
class Group:
    tags: tuple[tuple[str, str | None], ...]  # of `by`, each with its value

    @classmethod
    def of(cls, run: str, tags: Mapping[str, str | None], by: Sequence[str]) -> "Group":
        """`by` holds tags, or "run"."""
        keys = []
        for text in by:  # a command line gives several as `a,b`
            keys += [text] if text in tags else text.split(",")
        for key in keys:
            if key != "run" and key not in tags:
                choices = ", ".join(["run", *tags])
                raise InputError(f"none of these runs has the tag {key!r}; choose among {choices}")
        return cls(tuple((key, run if key == "run" else tags[key]) for key in keys))

    @property
    def name(self) -> str | None:
        values = [value for _, value in self.tags]
        if len(values) == 1:
            return values[0]
        return ", ".join(value or NO_TAG for value in values) or "all runs"

    @property
    def order(self) -> list[tuple[bool, str]]:
        """A key for sorting, which puts a missing tag last."""
        return [(value is None, value or "") for _, value in self.tags]

    def beside(self, row: Row) -> Row:
        """The row with a column for each tag, unless it has a field of that name."""
        return row | {key: value for key, value in self.tags if key not in row}
