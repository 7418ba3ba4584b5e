"""Down-sampling for the adapters: which cases the next generation is judged on."""

import math
import random
from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import ArrayLike

from lexiclique.adapters.session import Population
from lexiclique.adapters.vectors import as_matrix
from lexiclique.arguments import Indices, as_count, as_share
from lexiclique.exceptions import InputError
from lexiclique.population import Errors
from lexiclique.selection.downsampling import downsample, informed_downsample

Informed = bool | Callable[[Any], ArrayLike]
# Makes a population from vectors that stand for the given cases, or with None for all cases.
Convert = Callable[[Sequence[Any], Indices | None], Population]

# Informed down-sampling looks at a hundredth of the population, but at least so many individuals.
_LEAST_INFORMANTS = 10
_INFORM_EVERY = 10  # generations, where that costs evaluations


class Sampler:
    """Draws each generation's cases. Informants are the few individuals whose errors on all cases
    guide an informed draw. Users' checkpoints hold its attributes by name."""

    def __init__(self, rate: float, n_cases: int | None, informed: Informed, solved: Any) -> None:
        if not isinstance(informed, bool) and not callable(informed):
            raise InputError(f"informed must be True, False or a function, not {informed!r:.40}")
        self._rate, self._informed, self._solved = as_share(rate, "downsample"), informed, solved
        self.n_cases = None if n_cases is None else as_count(n_cases, "n_cases", 1)
        # Whether the program evaluates the sample alone, so that its errors go stale.
        self.is_followed = n_cases is not None
        self._informants: Errors | None = None
        self._maximize = False  # of the informants
        self._age = 0  # in generations
        self._cases: Indices | None = None

    @property
    def cases(self) -> Indices | None:
        """The next generation's cases. They are drawn on first use, so that the program can call
        `random.seed` after it has made the selector."""
        if self._cases is None and self.n_cases is not None:
            self._cases = self._draw(self.n_cases)
            self._cases.flags.writeable = False
        return self._cases

    def _draw(self, n_cases: int) -> Indices:
        seed = random.getrandbits(64)
        rate: Any = self._rate  # a Fraction, which both functions take though they declare a float
        if self._informants is None:
            return downsample(n_cases, rate, seed)
        return informed_downsample(self._informants, rate, seed, self._maximize, self._solved)

    def begin(
        self, individuals: Sequence[Any], vectors: Sequence[Any], convert: Convert
    ) -> Population:
        """Return a new generation's errors on the current sample, and move on to the next one."""
        self.n_cases = self.n_cases or len(vectors[0])
        whole = [vector for vector in vectors if len(vector) == self.n_cases]
        if self._informed and self._cases is None:
            self._inform(individuals, whole, convert, self._maximize)
        population = self.on_sample(vectors, convert)
        self.is_followed |= len(whole) < len(vectors)
        if self._informed:
            self._inform(individuals, whole, convert, population.maximize)
        self._age += 1
        self._cases = None
        if self.is_followed:
            _ = self.cases  # drawn at once, so that copies of the selector in other processes agree
        return population

    def on_sample(self, vectors: Sequence[Any], convert: Convert) -> Population:
        """The errors on the current sample, from vectors on those cases or on all cases."""
        cases = self.cases
        assert cases is not None
        for row, vector in enumerate(vectors):
            if len(vector) not in (len(cases), self.n_cases):
                raise InputError(
                    f"individual {row} has {len(vector):,} errors, but the sample has "
                    f"{len(cases):,} of {self.n_cases:,} cases"
                )
        places = cases.tolist()
        sampled = [
            vector if len(vector) == len(places) else [vector[case] for case in places]
            for vector in vectors
        ]
        population = convert(sampled, cases)
        population.cases, population.sample_of = cases, self.n_cases
        return population

    def _inform(
        self, individuals: Sequence[Any], whole: list[Any], convert: Convert, maximize: bool
    ) -> None:
        """Renew the informants: from the `whole` vectors, or else by the program's function, whose
        values are scores if `maximize`."""
        count = max(_LEAST_INFORMANTS, math.ceil(len(individuals) / 100))
        if whole:
            informants = convert(random.sample(whole, min(count, len(whole))), None)
            self._informants, self._maximize = informants.errors, informants.maximize
        elif callable(self._informed):
            if self._informants is None or self._age % _INFORM_EVERY == 0:
                chosen = random.sample(list(individuals), min(count, len(individuals)))
                self._informants = as_matrix([self._informed(each) for each in chosen])
                self._maximize = maximize
        elif self._informants is None:
            raise InputError(
                "informed down-sampling needs a few individuals' errors on every case; give "
                "informed a function that evaluates one individual on all of them"
            )
