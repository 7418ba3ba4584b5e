"""Well-known formats that are not read, each with what to do instead."""

import re

from lexiclique.exceptions import InputError

_SIGNATURE_BYTES = 4096  # enough for the comments before a DIMACS header
_AS_TABLE = "save its errors as CSV, Parquet or .npy"
_ADVICE = {
    rb"SQLite format 3": "a database; query it, or merge it into another with `lexiclique copy`",
    rb"%%MatrixMarket": (
        "a Matrix Market file; read it with scipy.io.mmread, and pass that to lq.max_clique or "
        "lq.analyze"
    ),
    rb"\s*\d+\r?\n[cp] ": "a binary DIMACS graph; convert it to text with DIMACS's own bin2asc",
    rb"(c.*\n)*p (edge|col) \d+ \d+": "a DIMACS graph, for `lexiclique clique`",
    rb"#\s*(?i:avida|filetype )": (
        "an Avida data file, which holds statistics or genotypes; write each organism's scores as "
        "a row of CSV"
    ),
    rb"PK\x03\x04": f"a workbook or a zip file; {_AS_TABLE}, or unpack it",
    rb"\xd0\xcf\x11\xe0": f"an Excel workbook; {_AS_TABLE}",
    rb"\x89HDF": f"an HDF5 file; {_AS_TABLE}",
    rb"MATLAB \d": f"a MATLAB file; {_AS_TABLE}",
    rb"ARROW1": f"a Feather file; {_AS_TABLE}",
    rb"(RDX\d\n)?X\n\0": f"an R data file; {_AS_TABLE}",
    rb"\x80[\x02-\x05]": f"a pickle, which is never loaded, as it could run any code; {_AS_TABLE}",
}


class OtherFormatError(InputError):
    pass


def refuse_other_formats(start: bytes, expected: str = "") -> None:
    """`start` is a file's first bytes. A format whose advice begins with `expected` passes."""
    for signature, advice in _ADVICE.items():
        is_expected = expected and advice.startswith(expected)
        if not is_expected and re.match(signature, start[:_SIGNATURE_BYTES]):
            raise OtherFormatError(f"it is {advice}")
