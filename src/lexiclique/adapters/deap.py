"""Selection for DEAP: `toolbox.register("select", selector())`."""

import copy
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lexiclique.adapters.sampling import Informed, Sampler
from lexiclique.adapters.session import Population, Session
from lexiclique.adapters.vectors import as_matrix
from lexiclique.arguments import Floats, Indices, as_flag
from lexiclique.exceptions import InputError
from lexiclique.population import Errors
from lexiclique.runs.recording import Run

ErrorsOf = str | Callable[[Any], ArrayLike] | None

_weighted_values = operator.attrgetter("fitness.wvalues")


def selector(
    method: str = "lexicase",
    run: Run | None = None,
    offload: bool = False,
    *,
    errors: ErrorsOf = None,
    maximize: bool = False,
    downsample: float | None = None,
    n_cases: int | None = None,
    informed: Informed = False,
    solved: ArrayLike | None = None,
    start: int = 0,
    every: int = 1,
    analysis: dict[str, Any] | None = None,
    **options: Any,
) -> "Selector":
    """Make DEAP's `select(individuals, k)`. `random.seed` makes it repeatable, and it pickles.

    Args:
        method: As for `lexiclique.select`, whose `options` it takes too.
        run: From `open_run` or `client.run`. Each new population is recorded as a generation.
        offload: Select on the run's service.
        errors: Where an individual's error on each case is: an attribute's name, or a function of
            the individual. By default its fitness has a value for each case.
        maximize: Whether higher `errors` are better. A fitness tells that by its weights' signs.
        downsample: Judge each generation on this share of the cases.
        n_cases: How many cases there are. Give it to evaluate only the selector's `cases`.
        informed: Pick cases that differ in who solves them. Where no individual is evaluated on all
            cases, give a function that does so for one.
        solved: As for `informed_downsample`.
        start: The first generation's number.
        every: Record only the generations that are a multiple of this.
        analysis: Settings of `lexiclique.analyze`, such as `{"time_limit": 1}`.

    Returns:
        The `Selector`. Call its `finish(population)` at the end, to record the last population.
    """
    if not (errors is None or isinstance(errors, str) or callable(errors)):
        raise InputError(f"errors must be an attribute's name or a function, not {errors!r:.40}")
    if as_flag(maximize, "maximize") and errors is None:
        raise InputError("maximize goes with errors=; a fitness has its weights for that")
    if downsample is None and (informed or n_cases is not None or solved is not None):
        raise InputError("informed, n_cases and solved need downsample")
    if downsample is not None and options.get("cases") is not None:
        raise InputError("give cases or downsample, not both")
    sampler = None if downsample is None else Sampler(downsample, n_cases, informed, solved)
    session = Session(method, run, offload, start, every, analysis, options)
    return Selector(session, errors, maximize, sampler)


@dataclass
class _Seen:
    """The latest population, and what shows that it has not changed."""

    individuals: list[Any]
    vectors: list[Any]
    population: Population
    fitnesses: list[Any] = field(init=False)
    drawn: int = 0  # parents, since its values were last compared

    def __post_init__(self) -> None:
        self.fitnesses = _fitnesses(self.individuals)

    def follow_order(self, members: list[Any]) -> bool:
        """If these are the same individuals, in any order, take that order and return True."""
        if _are_same_objects(members, self.individuals):
            return True
        ours = np.fromiter(map(id, self.individuals), np.uintp)
        theirs = np.fromiter(map(id, members), np.uintp)
        if not np.array_equal(np.sort(ours), np.sort(theirs)):
            return False
        place_when_sorted = np.argsort(np.argsort(theirs))
        rows = np.argsort(ours)[place_when_sorted].tolist()
        self.individuals = members
        self.vectors = [self.vectors[row] for row in rows]
        self.fitnesses = self.fitnesses and [self.fitnesses[row] for row in rows]
        self.population.reorder(rows)
        return True

    def includes(self, other: "_Seen") -> bool:
        """Whether each of the other's individuals is among these, with the same errors."""
        row_of = {id(individual): row for row, individual in enumerate(self.individuals)}
        rows = [row_of.get(id(individual), -1) for individual in other.individuals]
        ours, theirs = self.population, other.population
        if -1 in rows or ours.sample_of != theirs.sample_of:
            return False
        return np.array_equal(ours.errors[rows], theirs.errors, equal_nan=True)


class Selector:
    """DEAP's `select(individuals, k)`. Make one with `selector`, which describes the options."""

    # Without a __dict__, since `toolbox.register` would hand out stale copies of what is in it.
    __slots__ = ("_errors", "_maximize", "_sampler", "_seen", "_session")

    def __init__(
        self, session: Session, errors: ErrorsOf, maximize: bool, sampler: Sampler | None
    ) -> None:
        self._session = session
        self._errors = errors
        self._maximize = maximize
        self._sampler = sampler
        self._seen: _Seen | None = None

    @property
    def generation(self) -> int:
        """The number that the next population gets."""
        return self._session.generation

    @property
    def cases(self) -> Indices | None:
        """With `downsample`: the cases that the next population is judged on. None stands for
        all."""
        return self._sampler.cases if self._sampler else None

    def __call__(self, individuals: Iterable[Any], k: int) -> list[Any]:
        """Select parents. Repeated calls on one population, in any order, count as one generation.

        Args:
            individuals: The evaluated population.
            k: How many parents.

        Returns:
            The parents, which are the individuals themselves. Where the program evaluates only
            the selector's `cases`, they are copies without a fitness.
        """
        members = list(individuals)
        if not members and not k:
            return []
        seen = self._recognise(members, k) or self._begin(members)
        is_first = seen.population.number is None
        rows = self._session.select(seen.population, k).tolist()
        self._seen = seen
        self._session.note_parents(seen.population, rows, is_stored=is_first)
        parents = [members[row] for row in rows]
        is_stale = self._sampler and self._sampler.is_followed
        return list(map(_unevaluated, parents)) if is_stale else parents

    def finish(self, individuals: Iterable[Any]) -> None:
        """Record the last population, which no selection sees.

        Args:
            individuals: The evaluated population. With `downsample`, evaluate it on all cases
                first: only then can the run count as solved.
        """
        members = list(individuals)
        seen = self._recognise(members, len(members)) or self._read_last(members)
        if self._seen and self._seen.includes(seen):
            seen = self._seen  # the survivors of (μ + λ) were recorded before they were selected
        self._session.finish(seen.population)
        self._seen = seen

    def __reduce__(self) -> tuple[Any, ...]:
        return Selector, (self._session, self._errors, self._maximize, self._sampler)

    def _begin(self, members: list[Any]) -> _Seen:
        vectors, convert = self._vectors(members), partial(self._convert, members[0])
        if len(vectors[0]) == 1 and self._errors is None and self._session.method != "tournament":
            raise InputError(
                "the fitness is a single value, on which lexicase would always pick the best; say "
                "where each individual's errors on the cases are, as in selector(errors='errors')"
            )
        if not self._sampler:
            return _Seen(members, vectors, convert(vectors, None))
        if self._sampler.is_followed:
            self._refuse_stale(members, vectors, self._sampler)
        return _Seen(members, vectors, self._sampler.begin(members, vectors, convert))

    def _read_last(self, members: list[Any]) -> _Seen:
        """Unlike other populations, the last keeps all cases if every individual has them."""
        vectors, convert = self._vectors(members), partial(self._convert, members[0])
        sampler = self._sampler
        if sampler and sampler.n_cases and min(map(len, vectors)) < sampler.n_cases:
            return _Seen(members, vectors, sampler.on_sample(vectors, convert))
        return _Seen(members, vectors, convert(vectors, None))

    def _recognise(self, members: list[Any], k: int) -> _Seen | None:
        """The latest population, if this is it: the same individuals, with the same errors.

        Comparing all values would cost more than many small selections, so that is done once for
        each population's worth of parents. In between, a change shows as a new vector or fitness.
        """
        seen = self._seen
        if not seen or not seen.follow_order(members):
            return None
        vectors = self._vectors(members)
        seen.drawn += k
        has_same_vectors = _are_same_objects(vectors, seen.vectors)
        if has_same_vectors:
            if type(vectors[0]) is tuple:  # which cannot change in place
                return seen
            is_comparison_due = seen.drawn >= len(members) or not seen.fitnesses
            if not is_comparison_due and _are_same_objects(_fitnesses(members), seen.fitnesses):
                return seen

        seen.drawn = 0
        population = seen.population
        if population.cases is not None and len(vectors[0]) != len(population.cases):
            both_have_all_cases = len(vectors[0]) == len(seen.vectors[0]) == population.sample_of
            if not (has_same_vectors or both_have_all_cases):
                return None
            cases = population.cases.tolist()
            vectors = [[vector[case] for case in cases] for vector in vectors]
        errors = self._convert(members[0], vectors, population.cases).errors
        return seen if np.array_equal(errors, population.errors, equal_nan=True) else None

    def _refuse_stale(self, members: list[Any], vectors: list[Any], sampler: Sampler) -> None:
        seen = self._seen
        before = dict(zip(map(id, seen.individuals), seen.vectors, strict=True)) if seen else {}
        for row, (member, vector) in enumerate(zip(members, vectors, strict=True)):
            # An array may have been filled again in place.
            is_old = before.get(id(member)) is vector and not isinstance(vector, np.ndarray)
            if is_old and len(vector) != sampler.n_cases:
                raise InputError(
                    f"individual {row} still has its errors on the last generation's sample; "
                    "evaluate every individual on the selector's cases"
                )

    def _vectors(self, members: list[Any]) -> list[Any]:
        if not members:
            raise InputError("individuals is empty")
        if callable(self._errors):
            return _sized(list(map(self._errors, members)))
        read = operator.attrgetter(self._errors) if self._errors else _weighted_values
        try:
            return _sized(list(map(read, members)))
        except AttributeError as error:
            row = next(row for row, member in enumerate(members) if not _has(member, read))
            raise InputError(f"individual {row}: {error}; is it evaluated?") from None

    def _convert(self, example: Any, vectors: Sequence[Any], cases: Indices | None) -> Population:
        matrix = as_matrix(vectors)
        if self._errors is not None:
            return Population(matrix, self._maximize)
        weights = np.array(example.fitness.weights, np.float64)
        if cases is not None and len(weights) > matrix.shape[1]:
            weights = weights[cases]
        if len(weights) != matrix.shape[1]:
            raise InputError(
                f"individual 0 has {matrix.shape[1]} fitness values, not {len(weights)}"
            )
        if not weights.all():
            raise InputError(
                "a fitness weight is 0, so that case is neither minimised nor maximised"
            )
        maximize = bool((weights > 0).all())
        return Population(_unweighted(matrix, weights if maximize else -np.abs(weights)), maximize)


def _are_same_objects(these: list[Any], those: list[Any]) -> bool:
    return len(these) == len(those) and all(map(operator.is_, these, those))


def _fitnesses(members: list[Any]) -> list[Any]:
    """DEAP makes a new tuple whenever a fitness is set."""
    try:
        return list(map(_weighted_values, members))
    except AttributeError:
        return []


def _sized(vectors: list[Any]) -> list[Any]:
    if not all(hasattr(kind, "__len__") for kind in set(map(type, vectors))):
        as_matrix(vectors)  # raises, and names the individual
    return vectors


def _has(member: Any, read: Callable[[Any], Any]) -> bool:
    try:
        read(member)
    except AttributeError:
        return False
    return True


def _unweighted(weighted: Errors, weights: Floats) -> Errors:
    """DEAP keeps only each value times its weight. Dividing that out must add no noise."""
    if weighted.dtype.kind in "iu" and (np.abs(weights) == 1).all():
        return as_matrix((weighted.astype(object) * weights.astype(int)).tolist())
    mantissas, _ = np.frexp(weights)
    if (np.abs(mantissas) == 0.5).all():  # powers of two divide exactly
        return np.multiply(weighted, 1 / weights, out=weighted if weighted.dtype == float else None)
    values = weighted / weights
    whole = np.rint(values)
    np.copyto(values, whole, where=whole * weights == weighted)
    return values


def _unevaluated(parent: Any) -> Any:
    """A copy without a fitness, so that DEAP evaluates it on the next sample even if it stays as it
    is."""
    twin = copy.copy(parent)
    if hasattr(parent, "fitness"):
        twin.fitness = copy.copy(parent.fitness)
        del twin.fitness.values
    return twin
