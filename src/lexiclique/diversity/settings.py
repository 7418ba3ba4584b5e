"""What an analysis measures, and the settings that change its figures."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from lexiclique.arguments import as_flag, as_list, as_per_case, as_seconds, as_share
from lexiclique.diversity.measures import DEFAULT_EPSILONS, DEFAULT_TIME_LIMIT, MEASURES
from lexiclique.diversity.similarity import as_epsilons
from lexiclique.diversity.vectors import as_rule
from lexiclique.exceptions import InputError


@dataclass(frozen=True)
class Settings:
    """Figures can be compared only under equal settings. Time and threads are not among them."""

    maximize: bool = False
    tolerance: str | float | tuple[float, ...] = "auto"
    epsilons: tuple[float, ...] = DEFAULT_EPSILONS
    threshold: float = 0.1
    inclusive: bool = True

    def __post_init__(self) -> None:
        """Check every value, and bring it to the one form in which it is compared and stored."""
        epsilons = DEFAULT_EPSILONS if self.epsilons is None else self.epsilons
        vars(self).update(
            maximize=as_flag(self.maximize, "maximize"),
            tolerance=_as_tolerance(self.tolerance),
            epsilons=tuple(sorted({float(share) for share in as_epsilons(epsilons, "epsilons")})),
            threshold=float(as_share(self.threshold, "threshold")),
            inclusive=as_flag(self.inclusive, "inclusive"),
        )

    def against(self, other: "Settings") -> str:
        """How these differ from `other`, as in `threshold=0.2 (not 0.1)`."""
        return ", ".join(
            f"{name}={value!r:.80} (not {getattr(other, name)!r:.80})"
            for name, value in vars(self).items()
            if value != getattr(other, name)
        )


@dataclass(frozen=True)
class Request:
    """What is asked of an analysis."""

    settings: Settings
    measures: frozenset[str]
    time_limit: float

    @classmethod
    def of(
        cls,
        /,
        measures: Iterable[str] | None = None,
        time_limit: float | None = DEFAULT_TIME_LIMIT,
        **settings: Any,
    ) -> "Request":
        unknown = settings.keys() - {item.name for item in fields(Settings)}
        if unknown:
            raise InputError(f"unknown option {min(unknown)!r}")
        return cls(Settings(**settings), _as_measures(measures), as_seconds(time_limit))

    @property
    def options(self) -> dict[str, Any]:
        """What `of` needs to make this request again."""
        time_limit = None if self.time_limit == math.inf else self.time_limit
        return vars(self.settings) | {"measures": sorted(self.measures), "time_limit": time_limit}


def _as_tolerance(tolerance: Any) -> str | float | tuple[float, ...]:
    if isinstance(tolerance, str):
        return as_rule(tolerance)
    single = not isinstance(tolerance, Iterable) or getattr(tolerance, "ndim", 1) == 0
    amounts = as_per_case(tolerance, "tolerance", 1 if single else len(tolerance))
    if not np.isfinite(amounts).all():
        raise InputError("tolerance must be finite")
    if not single:
        return tuple(amounts.tolist())
    return float(amounts[0]) or 0  # zero is stored as 0, never as 0.0 or -0.0


def _as_measures(measures: Iterable[str] | None) -> frozenset[str]:
    if measures is None:
        return frozenset(MEASURES)
    chosen = frozenset(map(str, as_list(measures)))
    unknown = chosen - set(MEASURES)
    if unknown:
        raise InputError(f"measures must be among {', '.join(MEASURES)}, not {min(unknown)!r}")
    return chosen
