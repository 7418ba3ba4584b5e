from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Array: TypeAlias = NDArray[Any]
_Ints: TypeAlias = NDArray[np.int64]
_Floats: TypeAlias = NDArray[np.float64]
_ShouldStop: TypeAlias = Callable[[], bool] | None
_Cliques: TypeAlias = list[tuple[_Ints, int]]  # members, upper bound

# errors, maximize, n, seed, threads, should_stop
_Call: TypeAlias = tuple[_Array, bool, int, int, int, _ShouldStop]
# filter, epsilon, weights, batch size
_Method: TypeAlias = tuple[int, _Floats | None, _Floats | None, int]
# time limit, threads, should_stop, progress
_Control: TypeAlias = tuple[float, int, _ShouldStop, Callable[[_Cliques], object] | None]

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
def lexicase(call: _Call, method: _Method, /) -> _Ints: ...
def lexicase_events(
    call: _Call, method: _Method, distinct: bool, /
) -> tuple[_Ints, _Ints, _Ints]: ...
def plexicase(call: _Call, alpha: float, /) -> _Ints: ...
def dalex(call: _Call, pressure: float, relaxed: bool, /) -> _Ints: ...
def tournament(call: _Call, size: int, /) -> _Ints: ...
def lazy_lexicase(
    evaluate: Callable[[_Ints, int], _Array],
    rows: int,
    cases: int,
    maximize: bool,
    method: _Method,
    n: int,
    seed: int,
    /,
) -> tuple[_Ints, int]: ...
def probabilities(
    errors: _Array, maximize: bool, method: _Method, time_limit: float, max_bytes: int, /
) -> _Floats: ...
def farthest_cases(packed: _Array, individuals: int, count: int, seed: int, /) -> _Ints: ...
def permutation(count: int, seed: int, /) -> _Ints: ...
def derive_seed(seed: int, purpose: int, /) -> int: ...
def max_clique(
    packed: _Array, control: _Control, /
) -> tuple[_Cliques, BaseException | None] | None: ...
def similarity_cliques(
    errors: _Array,
    maximize: bool,
    rows: _Ints,
    tolerance: _Floats,
    cutoffs: list[int],
    offsets: list[float],
    control: _Control,
    /,
) -> tuple[_Cliques, BaseException | None]: ...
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
