"""The replies, as the OpenAPI docs describe them. A test holds real replies to these."""

from typing import Any, Literal, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, create_model

from lexiclique.diversity.analysis import Analysis
from lexiclique.diversity.measures import FIGURES
from lexiclique.graphs.clique import Clique
from lexiclique.results.fields import CURVES, QUARTILES

Tolerance = str | float | list[float]
Queue = Literal["selection", "analysis"]


class _Reply(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Parents(_Reply):
    parents: list[int] = Field(description="Rows, counted from 0.")
    seed: int


class _JobOutline(_Reply):
    id: str
    kind: Queue
    state: Literal["queued", "running", "done", "failed", "cancelled"]
    run: str | None
    generation: int | None
    owner: str | None = Field(description="Null for the service's own token.")
    attempt: int
    worker: str | None
    submitted: float = Field(description="Seconds since 1970.")
    started: float | None
    ended: float | None
    progress: list[dict[str, float]] | None = Field(
        description="Each epsilon, with k and k_upper so far; or a clique's size and upper_bound."
    )
    error: str | None
    error_type: str | None


_FIGURE_TYPES = get_type_hints(Analysis)
_ANALYSIS_FIELDS: dict[str, Any] = {name: (kind, ...) for name, kind in _FIGURE_TYPES.items()}
Findings: Any = create_model("Findings", __base__=_Reply, **_ANALYSIS_FIELDS)


class Refusal(_Reply):
    state: Literal["refused"]
    error: str
    error_type: str


class Job(_JobOutline):
    result: Parents | Findings | Clique | None
    analysis: "Job | Refusal | None" = Field(None, description="If the selection asked for one.")
    live_workers: int | None = Field(None, description="Of its queue, while it waits there.")


class ListedJob(_JobOutline):
    exact: bool | None = Field(description="If false, `progress` holds the bounds that it left.")
    time_limit: float | None


class Jobs(_Reply):
    queues: dict[Queue, dict[str, int]]
    counts: dict[str, int] = Field(description="By state.")
    total: int
    jobs: list[ListedJob]


class Worker(_Reply):
    name: str = Field(description="PROCESS@HOST")
    queue: Queue
    threads: int
    seen: float = Field(description="Its last sign of life, in seconds since 1970.")
    silent: float = Field(description="The seconds since then.")
    live: bool
    job: str | None
    helping: str | None = Field(description="The job of whose search it has a piece.")


class QueueState(_Reply):
    queued: int
    running: int
    oldest_wait: float = Field(description="Seconds.")


class Workers(_Reply):
    workers: list[Worker]
    queues: dict[Queue, QueueState]


class Token(_Reply):
    name: str
    added: float


def _row(name: str, **columns: Any) -> Any:
    """Further columns hold tags and logged values."""
    required: dict[str, Any] = {column: (kind, ...) for column, kind in columns.items()}
    return create_model(name, __config__=ConfigDict(extra="allow"), **required)


_PLACE = {"run": str, "generation": int}
_QUARTILES = dict.fromkeys(QUARTILES, float | None)
_CURVE_TYPES = _FIGURE_TYPES | _PLACE | dict.fromkeys(("maximize", "inclusive"), bool)

ROWS = {
    "history": _row(
        "HistoryRow",
        **_PLACE,
        **{name: _FIGURE_TYPES[name] | None for name in (*FIGURES, "exact", "tolerance")},
    ),
    "curves": _row("CurvePoint", **{name: _CURVE_TYPES.get(name, float) for name in CURVES}),
    "runs": _row(
        "RunRow",
        run=str,
        **dict.fromkeys(("generations", "unproved", "pending", "missing", "kept_bytes"), int),
        **dict.fromkeys(("first_generation", "last_generation"), int | None),
        tolerance=Tolerance | None,
        holes=str | None,
    ),
    "summary": _row(
        "SummaryRow",
        measure=str,
        group=str,
        **dict.fromkeys(("generation", "runs", "carried", "absent"), int),
        **_QUARTILES,
        **{f"{name}_upper": kind for name, kind in _QUARTILES.items()},
        exact=bool,
    ),
    "outcomes": _row(
        "OutcomeRow",
        group=str,
        **dict.fromkeys(("runs", "solved", "unknown"), int),
        **dict.fromkeys(("rate", "rate_lower", "rate_upper"), float | None),
        **_QUARTILES,
        last_generation=int | None,
        solved_at=list[int],
    ),
    "measures": _row("MeasureRow", measure=str, label=str),
}
