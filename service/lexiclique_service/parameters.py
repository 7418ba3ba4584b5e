"""A parameter that a route does not know is refused: ignoring it could change what is meant."""

from typing import get_origin

from fastapi import Request
from fastapi.dependencies.utils import get_flat_params
from fastapi.params import Query

from lexiclique.exceptions import InputError


async def refuse_unknown(request: Request) -> None:
    route = request.scope["route"]
    reads_its_own = route.openapi_extra or route.path == "/"  # a matrix's routes, and the page
    if reads_its_own or not request.query_params:
        return
    may_repeat = {
        parameter.alias: get_origin(parameter.field_info.annotation) is list
        for parameter in get_flat_params(route.dependant)
        if getattr(parameter.field_info, "in_", Query.in_) == Query.in_
    }
    for name in request.query_params:
        if name not in may_repeat:
            known = ", ".join(may_repeat) or "none"
            raise InputError(f"unknown parameter {name!r}; this route takes {known}")
        if len(request.query_params.getlist(name)) > 1 and not may_repeat[name]:
            raise InputError(f"{name} is given twice")
