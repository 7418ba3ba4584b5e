"""The options of reading an archive, which Python and the commands share."""

from lexiclique.options import Option

OPTIONS = {
    "columns": Option(str, "The cases: names, patterns such as 'err*', or ranges as first:last."),
    "generation_column": Option(str, "Default: generation or gen."),
    "run_columns": Option(str, "The columns that tell runs apart. Default: run."),
    "header": Option(bool, "Whether the first row holds names."),
    "keep_partial": Option(bool, "Keep a last generation that is not whole."),
}
