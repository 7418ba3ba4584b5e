"""The C++ core, in its build for the best instruction set that this processor has."""

import os
from importlib import import_module

from lexiclique._core.portable import instruction_sets


def use(name: str) -> None:
    """Switch to the build for another instruction set. Results stay the same."""
    if name not in instruction_sets():
        known = ", ".join(instruction_sets())
        raise ValueError(f"instruction set {name!r} is not one that this processor has: {known}")
    build = vars(import_module(f"{__name__}.{name}"))
    globals().update(
        {key: value for key, value in build.items() if key[0] != "_"},
        in_use=name,
        build_file=build["__file__"],
    )


use(os.environ.get("LEXICLIQUE_INSTRUCTION_SET") or instruction_sets()[-1])
