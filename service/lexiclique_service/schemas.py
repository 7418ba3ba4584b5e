"""The requests that the OpenAPI docs show. The library itself checks the values, so that a mistake
gets the same message here as in Python."""

import sys
from types import GenericAlias
from typing import Any, Literal

from fastapi import Response
from pydantic import BaseModel, Field, create_model

from lexiclique.diversity import measures
from lexiclique.options import Option
from lexiclique.results.exports import MEDIA_TYPES
from lexiclique.selection import methods
from lexiclique_service.bodies import JSON, NPY
from lexiclique_service.replies import ROWS, Job


def _fields(table: dict[str, Option]) -> dict[str, Any]:
    return {
        name: (option.type | None, Field(None, description=option.description))
        for name, option in table.items()
    }


class _Matrix(BaseModel):
    errors: list[list[float | str | None]] = Field(
        description="A row for each individual. "
        'Write NaN as null or "NaN", and ∞ as "Infinity" or "-Infinity".'
    )


class _Selection(_Matrix):
    model_config = {
        "json_schema_extra": {"example": {"errors": [[0, 1], [1, 0], [1, 1]], "seed": 7}}
    }

    n: int | None = Field(None, description="How many parents; by default one for each row.")
    method: str = Field("lexicase", json_schema_extra={"enum": list(methods.METHODS)})
    seed: int | None = Field(None, description="A negative one stands for its 64 bits.")
    maximize: bool = False
    analysis: dict[str, Any] | None = Field(
        None, description="Also record the matrix, with these options of /generations."
    )


class _Analysis(_Matrix):
    model_config = {
        "json_schema_extra": {
            "example": {"errors": [[0, 1], [1, 0]], "run": "trial", "generation": 0}
        }
    }

    run: str | None = None
    generation: int | None = None
    tags: dict[str, str] | None = None
    replace: bool = False
    run_key: str | None = Field(None, description="From opening the run.")
    sample_of: int | None = Field(None, description="If the cases are a sample: of how many.")
    values: dict[str, float | None] | None = Field(None, description="Your own numbers, to log.")
    keep_errors: bool | Literal["auto", "never"] = "auto"


Selection = create_model("Selection", __base__=_Selection, **_fields(methods.OPTIONS))
Analysis = create_model("Analysis", __base__=_Analysis, **_fields(measures.OPTIONS))


class Graph(BaseModel):
    adjacency: list[list[float]] = Field(description="Symmetric. Any value but 0 is an edge.")
    time_limit: float | None = Field(None, description="Seconds; by default until it is proved.")


class Fault(BaseModel):
    detail: str = Field(description="Names the field and the cause.")
    type: str


FAULTS: dict[int | str, dict[str, Any]] = {"4XX": {"model": Fault}, 503: {"model": Fault}}


OWN_BODY_LIMIT: dict[str, Any] = {"max_body_size": sys.maxsize}  # bodies.handle enforces one


def binary_reply(*media_types: str) -> dict[str, Any]:
    content = {kind: {"schema": {"type": "string", "format": "binary"}} for kind in media_types}
    return {"response_class": Response, "responses": {200: {"content": content}}}


def table_reply(kind: str) -> dict[str, Any]:
    without_charset = [MEDIA_TYPES[form].partition(";")[0] for form in ("csv", "parquet")]
    files = binary_reply(*without_charset)
    return {"response_model": GenericAlias(list, ROWS[kind]), "responses": files["responses"]}


def _own_body(model: type[BaseModel]) -> dict[str, Any]:
    """The docs of a route that reads its own body."""
    array = {
        "type": "string",
        "format": "binary",
        "description": "A .npy file. The options go in the URL.",
    }
    content = {JSON: {"schema": model.model_json_schema()}, NPY: {"schema": array}}
    return OWN_BODY_LIMIT | {
        "openapi_extra": {"requestBody": {"required": True, "content": content}}
    }


JOB_REPLIES: dict[str, Any] = {
    "response_model": Job,
    "response_description": "The job has ended.",
    "responses": {202: {"model": Job, "description": "The job is stored, and has not ended."}},
}


def submission(model: type[BaseModel]) -> dict[str, Any]:
    return _own_body(model) | JOB_REPLIES


class _LazyRound(BaseModel):
    n_individuals: int
    n_cases: int
    n: int | None = None
    method: str = "lexicase"
    seed: int | None = Field(None, description="The same in every round; the first reply has it.")
    maximize: bool = False
    round: int = Field(0, description="From the last reply.")
    known: list[list[float | str | None]] = Field(
        [], description="Every [row, case, error] so far."
    )


class LazyStep(BaseModel):
    done: bool
    parents: list[int] | None
    rows: list[int] = Field(description="With `cases`: what to evaluate, and add to `known`.")
    cases: list[int]
    round: int = Field(description="Send it with the next request.")
    seed: int


_LAZY_OPTIONS = {name: methods.OPTIONS[name] for name in ("cases", "weights", "epsilon")}
LAZY_ROUND: dict[str, Any] = {
    **_own_body(create_model("LazyRound", __base__=_LazyRound, **_fields(_LAZY_OPTIONS))),
    "response_model": LazyStep,
}
