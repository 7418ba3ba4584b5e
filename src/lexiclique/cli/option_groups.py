"""Command-line options that are made from a table, and reach the command as one dictionary."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any, get_args

import typer

from lexiclique.exceptions import InputError
from lexiclique.options import Option, on_command_line

Command = Callable[..., None]

_OPPOSITES = {"inclusive": "--exclusive", "header": "--no-header", "maximize": "--minimize"}


def with_groups(**groups: Mapping[str, Option]) -> Callable[[Command], Command]:
    """Replace each named parameter of a command by one command-line option for each entry of its
    table. The parameter then receives a dictionary of the options that the user gave."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gather(**arguments: Any) -> None:
            for group, table in groups.items():
                given = {name: arguments.pop(name) for name in table}
                arguments[group] = {
                    name: _parse(value, name, table[name])
                    for name, value in given.items()
                    if value is not None
                }
            command(**arguments)

        parameters = []
        for name, parameter in inspect.signature(command).parameters.items():
            if name in groups:
                parameters += [_parameter(key, option) for key, option in groups[name].items()]
            else:
                parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))
        gather.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        gather.__annotations__ = {each.name: each.annotation for each in parameters}
        return gather

    return decorate


def _is_plain(option: Option) -> bool:
    return option.type in (bool, int, float, str)


def _parameter(name: str, option: Option) -> inspect.Parameter:
    flags = on_command_line(name)
    if name in _OPPOSITES:
        flags += f"/{_OPPOSITES[name]}"
    kind = option.type if _is_plain(option) else str
    metavar = None if _is_plain(option) else "A,B"
    annotation = Annotated[
        kind | None,  # type: ignore[valid-type]
        typer.Option(flags, help=option.description, metavar=metavar, show_default=False),
    ]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _parse(text: Any, name: str, option: Option) -> Any:
    """Lists are typed with commas between their items."""
    if _is_plain(option):
        return text
    if option.type == list[str]:
        return text.replace(",", " ").split()
    if str in get_args(option.type) and text.isalpha():
        return text.lower()
    try:
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        message = f"{on_command_line(name)} must be numbers with commas between them, not {text!r}"
        raise InputError(message) from None
    if option.type == list[int]:
        return [int(number) if number.is_integer() else number for number in numbers]
    return numbers if option.type == list[float] or len(numbers) > 1 else numbers[0]
