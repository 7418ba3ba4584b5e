"""The groups of arguments that the core reads by name."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Draw(NamedTuple):
    errors: NDArray[Any]
    maximize: bool
    n: int
    seed: int
    threads: int
    should_stop: Callable[[], bool] | None = None


class Narrowing(NamedTuple):
    """How a method narrows its pool, case by case."""

    filter: int
    epsilon: NDArray[np.float64] | None = None
    weights: NDArray[np.float64] | None = None
    batch_size: int = 1
    threshold: float | None = None
