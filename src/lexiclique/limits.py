"""The largest inputs that the library takes. The service's own limits are among its settings."""

from lexiclique.exceptions import TooLargeError

CELLS = 2_000_000_000  # individuals × cases
PARENTS = 100_000_000
TOURNAMENT_SIZE = 1_000_000
VERTICES = 30_000  # of a graph; and the distinct vectors of an analysis
ANALYSIS_CASES = 65_535  # distances are kept in 16 bits
EPSILONS = 100  # on one curve
PROBABILITY_BYTES = 2_000_000_000  # for the states of selection_probabilities
ROWS = 10_000_000  # of one generation, in a table
LINE_LENGTH = 100_000_000  # characters of a line in a text file
JSON_LENGTH = 300_000_000  # characters of one JSON value
COMPRESSED_PARQUET_BYTES = 1_000_000_000  # it is unpacked in memory
GENERATION = 2**31 - 1
NAME_LENGTH = 500  # of a run's name, and of a tag's key or value
TAGS = 100  # on one run
VALUES = 100  # logged in one call
CHECKPOINT_BYTES = 16_000_000
KEPT_BYTES = 100_000_000  # of one run's matrices, with keep_errors="auto"


def enforce(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise TooLargeError(f"{what}: {amount:,} is more than the limit of {limit:,}")
