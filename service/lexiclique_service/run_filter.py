"""The dashboard's filter of runs."""

import re

from lexiclique.store.runs import Found

_TERM = re.compile(r'(?:"[^"]*"|[^\s"])+')


def passing(runs: list[Found], text: str) -> list[Found]:
    """Every word must be in a run's name or among its tags' values, in any order and letter case.
    `KEY=VALUE` asks for a tag, or for that text in the name; of several values, any will do."""
    alternatives: dict[str, list[str]] = {}
    for quoted in _TERM.findall(text.casefold()):
        term = quoted.replace('"', "")
        key, equals, _ = term.partition("=")
        alternatives.setdefault(key + equals, []).append(term)
    return [
        run
        for run in runs
        if all(any(_matches(run, term) for term in terms) for terms in alternatives.values())
    ]


def _matches(run: Found, term: str) -> bool:
    name = run.name.casefold()
    tags = {key.casefold(): value.casefold() for key, value in run.tags.items() if value}
    key, equals, wanted = term.partition("=")
    if not equals:
        return any(term in text for text in (name, *tags.values()))
    if key in tags:
        return wanted in ("", tags[key])
    whole_value = r"(?![0-9a-z]|\.[0-9])" if wanted else ""  # pop=100 is not in pop=1000
    return re.search(re.escape(term) + whole_value, name) is not None
