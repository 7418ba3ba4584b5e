"""The cases of a pandas or Polars data frame, by the rule for files."""

from functools import lru_cache
from typing import Any

import numpy as np

from lexiclique.exceptions import InputError
from lexiclique.tables.cells import SAMPLE_ROWS, parse_number, split_list
from lexiclique.tables.columns import Choice, choose_columns
from lexiclique.tables.names import Role, family, role_of


def is_frame(errors: Any) -> bool:
    return hasattr(errors, "columns") and hasattr(errors, "to_numpy")


def cases_of(frame: Any, name: str) -> Any:
    """The frame's errors, as an array or a list of rows. `name` is the argument's, for messages."""
    names = _names_of(frame)
    if not len(frame) or _are_all_cases(names):
        return _values(frame)

    by_place = frame.iloc if _is_pandas(frame) else frame
    try:
        layout = choose_columns(
            names, lambda column: by_place[:SAMPLE_ROWS, column].to_list(), Choice(spell=_spell)
        )
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    for column in layout.labels + ([] if layout.generation is None else [layout.generation]):
        if len(by_place[:, column].unique()) > 1:
            raise InputError(
                f"{name} has more than one {names[column]}; pass one population's rows"
            )
    if layout.is_list:
        return [_as_vector(cell) for cell in by_place[:, layout.cases[0]].to_list()]
    cases = sorted(layout.cases)  # in the frame's order, as `cases=` counts them
    return _values(by_place[:, cases])


def _is_pandas(frame: Any) -> bool:
    return hasattr(frame, "iloc")


def _names_of(frame: Any) -> tuple[str, ...]:
    """The columns' names; none if pandas has only numbered them."""
    if not _is_pandas(frame):
        return tuple(map(str, frame.columns))
    if frame.columns.dtype.kind in "iu":
        return ()
    return tuple(map(str, frame.columns.tolist()))


def _spell(option: str, value: Any = None) -> str:
    return "frame[columns].to_numpy()"


@lru_cache(16)
def _are_all_cases(names: tuple[str, ...]) -> bool:
    """The usual frame, of numbered columns alone, needs no look at its cells."""
    is_family = len(set(map(family, names))) == 1 and len(names) > 1
    return not names or (is_family and role_of(names[0]) in (Role.SCORES, Role.UNKNOWN))


def _as_vector(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    numbers = [(parse_number(item), item) for item in split_list(cell)]
    return [item if number is None else number for number, item in numbers]


def _values(frame: Any) -> Any:
    """The cells. Mixed types and missing values become floats, unless that could round some."""
    dtypes = set(frame.dtypes)
    if len(dtypes) == 1 and isinstance(next(iter(dtypes)), np.dtype):
        return frame.to_numpy()
    if not _is_pandas(frame):
        values = frame.to_numpy()
        return frame.rows() if _may_be_rounded(values) else values
    if all(dtype.kind in "biuf" for dtype in dtypes):
        values = frame.to_numpy(np.float64, na_value=np.nan)
        if all(dtype.kind == "f" for dtype in dtypes) or not _may_be_rounded(values):
            return values
    return frame.astype(object).to_numpy()


def _may_be_rounded(values: Any) -> bool:
    """Whether any float lies where a 64-bit integer has more digits than it keeps."""
    if values.dtype.kind != "f":
        return False
    sizes = abs(values)
    return bool(((sizes >= 2**53) & (sizes <= 2**64)).any())
