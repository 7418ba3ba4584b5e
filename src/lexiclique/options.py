"""How the tables of methods and measures describe an option, for Python, the command line and HTTP.

This file and those tables import nothing heavy, so that `lexiclique --help` stays quick.
"""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Option:
    type: Any  # as JSON gives it, such as `float | list[float]`
    help: str
    default: Any = None

    @property
    def description(self) -> str:
        if self.default is None or self.default is False:
            return self.help
        return f"{self.help} Default: {self.default}."


# Writes an option, perhaps with a value, as the interface in use has it.
Spelling = Callable[..., str]


def in_python(option: str, value: Any = None) -> str:
    return f"{option}=" if value is None else f"{option}={value!r}"


def on_command_line(option: str, value: Any = None) -> str:
    flag = option.replace("_", "-")
    if value is None or isinstance(value, bool):
        return f"--no-{flag}" if value is False else f"--{flag}"
    return f"--{flag} {shlex.quote(value)}"
