"""Selection for PyshGP: `PushEstimator(..., selector=Selector())`."""

import collections.abc
from typing import Any

from lexiclique.adapters.sampling import Sampler
from lexiclique.adapters.session import Population, Session
from lexiclique.adapters.vectors import as_matrix
from lexiclique.exceptions import InputError
from lexiclique.runs.recording import Run

# PyshGP 0.1.8 looks for this where it was before Python 3.10.
vars(collections).setdefault("Sequence", collections.abc.Sequence)

from pyshgp.gp.selection import Selector as PyshSelector  # noqa: E402


class Selector(PyshSelector):  # type: ignore[misc]
    """A selector for PyshGP's estimator. `random.seed` makes it repeatable, and it pickles.

    PyshGP asks for one parent at a time, so a population's parents are drawn all at once, when it
    is first seen, and then handed out. Each new population counts as a generation.

    Args:
        method: As for `lexiclique.select`, whose `options` it takes too.
        run: From `open_run` or `client.run`. Each new population is recorded as a generation.
        offload: Select on the run's service.
        downsample: Judge each generation on this share of the cases. PyshGP still evaluates every
            case, so this saves no time.
        informed: Pick cases that differ in who solves them.
        solved: As for `informed_downsample`.
        start: The first generation's number.
        every: Record only the generations that are a multiple of this.
        analysis: Settings of `lexiclique.analyze`, such as `{"time_limit": 1}`.
    """

    _population: Any  # PyshGP's
    _individuals: list[Any]
    _latest: Population | None
    _drawn: list[int]  # parents that are not yet handed out

    def __init__(
        self,
        method: str = "lexicase",
        run: Run | None = None,
        offload: bool = False,
        *,
        downsample: float | None = None,
        informed: bool = False,
        solved: Any = None,
        start: int = 0,
        every: int = 1,
        analysis: dict[str, Any] | None = None,
        **options: Any,
    ) -> None:
        if downsample is None and (informed or solved is not None):
            raise InputError("informed and solved need downsample")
        self._session = Session(method, run, offload, start, every, analysis, options)
        self._sampler = None if downsample is None else Sampler(downsample, None, informed, solved)
        self._forget()

    def select_one(self, population: Any) -> Any:
        """Return one parent from a PyshGP population."""
        return self.select(population)[0]

    def select(self, population: Any, n: int = 1) -> list[Any]:
        """Return a list of `n` parents from a PyshGP population's evaluated individuals."""
        if not self._is_latest(population):
            self._begin(population)
        assert self._latest
        while len(self._drawn) < n:
            more = self._session.select(self._latest, len(self._individuals)).tolist()
            self._drawn = more + self._drawn  # they are handed out from the end
        rows = [self._drawn.pop() for _ in range(n)]
        self._session.note_parents(self._latest, rows, is_stored=False)
        return [self._individuals[row] for row in rows]

    def finish(self, estimator: Any) -> None:
        """Record the last population, which no selection sees.

        Args:
            estimator: The fitted estimator, or the evaluated population itself.
        """
        population = estimator.search.population if hasattr(estimator, "search") else estimator
        if population.evaluated and not self._is_latest(population):
            self._forget()
            self._population, self._individuals = population, list(population.evaluated)
            self._latest = _convert([each.error_vector for each in self._individuals])
        if self._latest:
            self._session.finish(self._latest)

    def __getstate__(self) -> dict[str, Any]:
        return {"_session": self._session, "_sampler": self._sampler}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._session, self._sampler = state["_session"], state["_sampler"]
        self._forget()

    def _forget(self) -> None:
        self._population = None
        self._individuals = []
        self._latest = None
        self._drawn = []

    def _is_latest(self, population: Any) -> bool:
        # Lists compare by identity first, so this is quick while nothing has changed.
        return population is self._population and population.evaluated == self._individuals

    def _begin(self, population: Any) -> None:
        individuals = list(population.evaluated)
        vectors = [individual.error_vector for individual in individuals]
        if not vectors:
            raise InputError("the population has no evaluated individual")
        if self._sampler:
            self._latest = self._sampler.begin(individuals, vectors, _convert)
        else:
            self._latest = _convert(vectors)
        self._population = population
        self._individuals = individuals
        self._drawn = []


def _convert(vectors: collections.abc.Sequence[Any], _cases: Any = None) -> Population:
    return Population(as_matrix(vectors))
