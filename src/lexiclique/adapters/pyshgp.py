"""Selection for PyshGP: `PushEstimator(..., selector=Selector())`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pyshgp.gp.selection import Selector as PyshSelector

from lexiclique.adapters.session import Session
from lexiclique.population import as_errors

if TYPE_CHECKING:
    from lexiclique.runs.recording import Run


class Selector(PyshSelector):  # type: ignore[misc]
    """Takes the arguments of `lexiclique.adapters.deap.selector`.

    PyshGP asks for one parent at a time, so a population's parents are drawn all at once, when it
    is first seen, and then handed out. Each new population counts as a generation.
    """

    def __init__(
        self,
        method: str = "lexicase",
        run: "Run | None" = None,
        offload: bool = False,
        *,
        start: int = 0,
        every: int = 1,
        analysis: dict[str, Any] | None = None,
        **options: Any,
    ) -> None:
        self._session = Session(method, run, offload, start, every, analysis, options)
        self._population: Any = None
        self._individuals: list[Any] = []
        self._parents: list[int] = []

    def select_one(self, population: Any) -> Any:
        if population is not self._population or not self._has_same(population.evaluated):
            self._population = population
            self._individuals = list(population.evaluated)
            self._errors = as_errors([individual.error_vector for individual in self._individuals])
            self._parents = self._session.begin_generation(self._errors, len(self._errors)).tolist()
        if not self._parents:
            self._parents = self._session.select(self._errors, len(self._errors)).tolist()
        return self._individuals[self._parents.pop()]

    def select(self, population: Any, n: int = 1) -> list[Any]:
        return [self.select_one(population) for _ in range(n)]

    def _has_same(self, individuals: Sequence[Any]) -> bool:
        # Lists compare by identity first, so this is quick while nothing has changed.
        return bool(individuals) and individuals == self._individuals
