"""What a column's name says that it is."""

import re
from enum import Enum, auto
from functools import lru_cache


class Role(Enum):
    GENERATION = auto()
    CLOCK = auto()  # may be the generation under another name
    RUN = auto()
    TREATMENT = auto()  # may tell runs apart
    LABEL = auto()  # only names a row, or sums it up
    TRAIT = auto()  # not a case either; and unknown columns beside one may be traits too
    FITNESS = auto()  # a trait if it is one number, and scores if it is a list
    ERRORS = auto()  # plainly each individual's errors
    SCORES = auto()  # likely so
    UNKNOWN = auto()


# The first pattern that matches the whole of a plain name gives its role. # stands for a number.
_PATTERNS = {
    Role.GENERATION: r"gen|generation",
    Role.CLOCK: r"updates?|iter(ation)?|(time-?)?step|epoch|tick|round|cycle"
    r"|(gen|generation|update)-(id|idx|index|no|num|number)|(cur|current)-(gen|generation|update)",
    Role.RUN: r"run(-id)?",
    Role.TREATMENT: r"(seed|trial|rep|replicate|job|experiment)(-id)?"
    r"|method|treatment|selection|problem",
    Role.LABEL: r"|unnamed#|index(-level#)?|row|idx|ind|individual|location|name|(.*-)?(uu)?ids?#?"
    r"|total(-?errors?)?",
    Role.ERRORS: r"((test-)?case-)?errors|error-(vector|list)",
    Role.FITNESS: r"fitness|r?mse|mae",
    Role.TRAIT: r"(.*-)?(ancestor|parent|offspring|child(ren)?|lineage|genome|genotype|gene|site"
    r"|program|mean|avg|ave|average|median|std|stdev|sd|var|variance|min|max|sum|total|weighted|meta"
    r"|normalized|best|worst|count|num|size|length|depth|height|nodes|time|elapsed|age|rank"
    r"|alive|birth|complexity|diversity|entropy|richness|merit)s?#?(-.*)?"
    r"|n-.*|nevals|evals|evaluations|genetic-operators|history|novelty|t",
    Role.SCORES: r"(.*-)?((error|err|score|residual)s|losses|fitnesses)(-.*)?"
    r"|(.*-)?(error|err|score|loss|fitness)-(list|vec|vector|array|values|per-case|by-case)"
    r"|(.*-)?(e|tc|err|error|case|test|score|loss|fitness|fit)#",
}
_COMPILED = {role: re.compile(pattern) for role, pattern in _PATTERNS.items()}


@lru_cache(8192)
def plain(name: str) -> str:
    """A name without the case and punctuation that R and spreadsheets change."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "-", name)
    return re.sub(r"[\W_]+", "-", words.lower()).strip("-")


@lru_cache(8192)
def family(name: str) -> str:
    """What numbered columns have in common: `tc#` for TC0, TC1 and so on."""
    return re.sub(r"-?\d+", "#", plain(name))


def numbers_in(name: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,18}", name)]


def role_of(name: str) -> Role:
    return _role_of_family(family(name))


@lru_cache(8192)
def _role_of_family(key: str) -> Role:
    matching = (role for role, pattern in _COMPILED.items() if pattern.fullmatch(key))
    return next(matching, Role.UNKNOWN)
