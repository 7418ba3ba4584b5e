"""Which generations a summary may set side by side."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection, select

from lexiclique.diversity.measures import FIGURES
from lexiclique.diversity.settings import Settings
from lexiclique.exceptions import ConflictError, MixedSamplesError
from lexiclique.results.groups import Group
from lexiclique.results.query import Query
from lexiclique.store.generations import read_settings, read_tolerance
from lexiclique.store.schema import generations, settings
from lexiclique.store.values import chosen

_NARROW = "narrow the choice of runs, or give each kind a panel with facet"


@dataclass(frozen=True)
class Member:
    """A run, and where a summary puts it."""

    name: str
    panel: Group
    group: Group


@dataclass(frozen=True)
class _Kind:
    """What some generations of a run have in common. A run can have several kinds."""

    run_id: int
    settings_id: int
    cases: int
    sample_of: int | None


def refuse_unlike(
    connection: Connection, measure: str, members: Mapping[int, Member], query: Query
) -> None:
    """Within a panel, the settings that the measure depends on must agree, and samples of the cases
    must not meet full generations. Within a group, the numbers of cases must agree too."""
    if measure not in FIGURES or not FIGURES[measure].depends_on_cases:
        return
    row = generations.c
    kinds = select(row.run_id, row.settings_id, row.cases, row.sample_of).distinct()
    kinds = kinds.where(row[measure].is_not(None), *chosen(generations, list(members), query))
    panels: dict[Group, list[_Kind]] = {}
    for run_id, settings_id, cases, sample_of in connection.execute(kinds):
        kind = _Kind(run_id, settings_id, cases, sample_of)
        panels.setdefault(members[run_id].panel, []).append(kind)
    for in_panel in panels.values():
        _refuse_samples_among_full(measure, members, in_panel)
        _refuse_other_settings(connection, measure, members, in_panel, query)
        _refuse_other_cases(connection, measure, members, in_panel, query)


def _refuse_samples_among_full(
    measure: str, members: Mapping[int, Member], kinds: list[_Kind]
) -> None:
    examples = {kind.sample_of is not None: kind for kind in kinds}
    if len(examples) > 1:
        sample, full = examples[True], examples[False]
        raise MixedSamplesError(
            f"{measure} cannot be compared between samples and full generations: "
            f"{members[sample.run_id].name!r} has samples of {sample.cases:,} of "
            f"{sample.sample_of:,} cases, and {members[full.run_id].name!r} has generations on all "
            f"{full.cases:,}. Choose one kind with samples=True or False (--samples, --full), or "
            "log a value of your own"
        )


def _refuse_other_settings(
    connection: Connection,
    measure: str,
    members: Mapping[int, Member],
    kinds: list[_Kind],
    query: Query,
) -> None:
    names = set(FIGURES[measure].settings)
    if query.epsilon:  # the other points of a curve do not matter
        names.discard("epsilons")
    run_using = {kind.settings_id: kind.run_id for kind in kinds}
    examples: dict[Settings, int] = {}  # a run for each combination of the settings that matter
    for row in connection.execute(select(settings).where(settings.c.id.in_(run_using))):
        used = read_settings(row)
        relevant = Settings(**{name: getattr(used, name) for name in names})
        examples[relevant] = run_using[row.id]
    if len(examples) > 1 and "tolerance" in names:
        examples = _with_auto_resolved(connection, examples, kinds, query)
    if len(examples) > 1:
        (first, first_run), (second, second_run), *_ = examples.items()
        raise ConflictError(
            f"{measure} cannot be compared across different settings: unlike "
            f"{members[second_run].name!r}, {members[first_run].name!r} has generations with "
            f"{first.against(second)}; {_NARROW}"
        )


def _with_auto_resolved(
    connection: Connection, examples: dict[Settings, int], kinds: list[_Kind], query: Query
) -> dict[Settings, int]:
    """If "auto" came to one tolerance in all these generations, count it as that tolerance."""
    run_ids = [kind.run_id for kind in kinds]
    came_to = select(generations.c.auto_tolerance).distinct().limit(2)
    came_to = came_to.where(generations.c.auto_tolerance.is_not(None))
    texts = connection.scalars(came_to.where(*chosen(generations, run_ids, query))).all()
    if len(texts) != 1:
        return examples
    tolerance = read_tolerance(texts[0])
    return {
        replace(used, tolerance=tolerance) if used.tolerance == "auto" else used: run_id
        for used, run_id in examples.items()
    }


def _refuse_other_cases(
    connection: Connection,
    measure: str,
    members: Mapping[int, Member],
    kinds: list[_Kind],
    query: Query,
) -> None:
    """The number of cases may change over the generations, if it does so in every run."""
    counts: dict[Group, set[int]] = {}
    for kind in kinds:
        counts.setdefault(members[kind.run_id].group, set()).add(kind.cases)
    varied = [kind.run_id for kind in kinds if len(counts[members[kind.run_id].group]) > 1]
    if not varied:
        return
    rows = select(*generations.c["run_id", "generation", "cases"])
    rows = rows.where(generations.c[measure].is_not(None), *chosen(generations, varied, query))
    firsts: dict[tuple[Group, int], Any] = {}
    for row in connection.execute(rows).all():
        first = firsts.setdefault((members[row.run_id].group, row.generation), row)
        if first.cases != row.cases:
            raise ConflictError(
                f"{measure} cannot be pooled over different numbers of cases: at generation "
                f"{row.generation}, {members[first.run_id].name!r} has {first.cases:,} and "
                f"{members[row.run_id].name!r} has {row.cases:,}; group them apart with by, "
                f"{_NARROW}"
            )
