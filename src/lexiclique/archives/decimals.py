"""Whether `1.000` and `1,000` are one or a thousand, in a table that commas do not separate."""

import re

from lexiclique.archives.generation import Reading
from lexiclique.exceptions import InputError

_OTHER = {".": ",", ",": "."}
_MARKED = re.compile(r"\d*[.,][\d.,]*(?:[eE][+-]?\d+)?")
_GROUPED = {
    mark: re.compile(rf"[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{other}\d*)?")
    for mark, other in _OTHER.items()
}


class Decimals:
    """The first number that can be read only one way settles the decimal mark for the file."""

    def __init__(self, separator: str, reading: Reading) -> None:
        self._separator, self._reading = separator, reading
        self._mark = reading.decimal or ("." if separator == "," else None)

    def learn(self, text: str) -> None:
        """Settle the mark, if it is still open and a number in the text shows it."""
        if self._mark or not ("." in text or "," in text):
            return
        for match in _MARKED.finditer(text):
            number = match[0]
            last = max(_OTHER, key=number.rfind)
            if not _GROUPED[last].fullmatch(number):
                self._mark = last
            elif number.count(last) > 1:
                self._mark = _OTHER[last]
            if self._mark:
                return

    def with_points(self, lines: list[str]) -> list[str]:
        """The lines, with decimal points and no marks of thousands."""
        if self._separator == ",":
            return lines
        for line in lines:
            self.learn(line)
        mark = self._mark or self._mark_without_evidence(lines)
        other = _OTHER[mark]
        lines = [
            _MARKED.sub(lambda m: _ungrouped(m[0], other), line) if other in line else line
            for line in lines
        ]
        return lines if mark == "." else [line.replace(",", ".") for line in lines]

    def _mark_without_evidence(self, lines: list[str]) -> str:
        """Semicolons go with decimal commas, and all else with points."""
        usual = "," if self._separator == ";" else "."
        unusual = _OTHER[usual]
        marked = (match[0] for line in lines if unusual in line for match in _MARKED.finditer(line))
        doubtful = next((number for number in marked if unusual in number), None)
        if doubtful:
            option = self._reading.spell("decimal")
            raise InputError(
                f"{doubtful} could have a decimal mark or one of thousands; give {option}"
            )
        return usual


def _ungrouped(number: str, thousands: str) -> str:
    if thousands not in number:
        return number
    if not _GROUPED[thousands].fullmatch(number):
        raise InputError(
            f"{number} does not fit the decimal mark of the others, {_OTHER[thousands]!r}"
        )
    return number.replace(thousands, "")
