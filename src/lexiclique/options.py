"""How the tables of methods and measures describe an option, for Python, the command line and HTTP.

This file and those tables import nothing heavy, so that `lexiclique --help` stays quick.
"""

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
