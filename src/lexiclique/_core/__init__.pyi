from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lexiclique._core.calls import Draw, Narrowing

_Array: TypeAlias = NDArray[Any]
_Ints: TypeAlias = NDArray[np.int64]
_Floats: TypeAlias = NDArray[np.float64]
_ShouldStop: TypeAlias = Callable[[], bool] | None

in_use: str
build_file: str

def instruction_sets() -> list[str]: ...
def use(name: str) -> None: ...
def read_integers(
    lines: list[str], separator: str, cases: int, /
) -> tuple[_Ints, list[tuple[int, _Ints]]]: ...
def read_doubles(
    lines: list[str], separator: str, cases: int, /
) -> tuple[_Floats, list[tuple[int, _Ints]]]: ...

class Survey:
    is_whole: bool
    fits_float: bool
    lowest: float
    highest: float

def survey(errors: _Array, /) -> Survey: ...
def representatives(errors: _Array, threads: int, /) -> _Ints: ...
def median_deviations(errors: _Array, threads: int, /) -> _Floats: ...
def rank_totals(errors: _Array, maximize: bool, threads: int, /) -> _Ints: ...
def elite_cases(
    errors: _Array, maximize: bool, tolerance: _Floats, threads: int, /
) -> NDArray[np.uint64]: ...
def correlation_diversity(errors: _Array, threads: int, /) -> float: ...
def lexicase(call: Draw, method: Narrowing, /) -> _Ints: ...
def lexicase_events(call: Draw, method: Narrowing, distinct: bool, /) -> dict[str, _Ints]: ...

class RepeatedLexicase:
    def __init__(self, method: Narrowing, /) -> None: ...
    def draw(self, call: Draw, /) -> _Ints: ...

def plexicase(call: Draw, alpha: float, /) -> _Ints: ...
def dalex(call: Draw, pressure: float, relaxed: bool, /) -> _Ints: ...
def tournament(call: Draw, size: int, /) -> _Ints: ...
def lazy_lexicase(
    evaluate: Callable[[_Ints, int], _Floats],
    rows: int,
    cases: int,
    method: Narrowing,
    n: int,
    seed: int,
    /,
) -> tuple[_Ints, int]: ...

class LazyRounds:
    def __init__(self, rows: int, cases: int, method: Narrowing, n: int, seed: int, /) -> None: ...
    def learn(self, rows: _Ints, cases: _Ints, costs: _Floats, /) -> None: ...
    def advance(self, round: int, threads: int, stop: _ShouldStop, /) -> tuple[_Ints, _Ints]: ...
    def parents(self) -> _Ints: ...

def floats_of(rows: object, /) -> _Floats | None: ...
def probabilities(
    errors: _Array, maximize: bool, method: Narrowing, time_limit: float, max_bytes: int, /
) -> _Floats: ...
def farthest_cases(packed: _Array, individuals: int, count: int, seed: int, /) -> _Ints: ...
def permutation(count: int, seed: int, /) -> _Ints: ...
def derive_seed(seed: int, purpose: int, /) -> int: ...

class Graphs:
    def work_on(
        self, cutoff: int, piece: bytes, seconds: float, threads: int, should_stop: _ShouldStop
    ) -> bytes: ...

def single_graph(packed: _Array, /) -> Graphs | None: ...  # None if it is not symmetric
def similarity_graphs(
    errors: _Array,
    maximize: bool,
    rows: _Ints,
    tolerance: _Floats,
    threads: int,
    should_stop: _ShouldStop,
    /,
) -> Graphs: ...

class Loan:
    number: int
    graph: int
    piece: bytes

class Search:
    def __init__(
        self, graphs: Graphs, cutoffs: list[int], offsets: list[float], saved: list[bytes]
    ) -> None: ...
    def advance(
        self,
        seconds: float,
        time_left: float,
        threads: int,
        threads_in_all: int,
        should_stop: _ShouldStop,
    ) -> None: ...
    def exact(self) -> bool: ...
    def is_waiting(self) -> bool: ...
    def lend(self, seconds: float, budget: float) -> Loan | None: ...
    def take_back(self, number: int, report: bytes, /) -> None: ...
    def cliques(self) -> list[tuple[_Ints, int]]: ...  # members, upper bound
    def save(self) -> list[bytes]: ...

def distances(
    errors: _Array, maximize: bool, rows: _Ints, tolerance: _Floats, threads: int, /
) -> NDArray[np.int32]: ...
def cluster_labels(
    errors: _Array,
    maximize: bool,
    tolerance: _Floats,
    numerator: int,
    denominator: int,
    merge_at_limit: bool,
    threads: int,
    should_stop: _ShouldStop,
    /,
) -> _Ints: ...
