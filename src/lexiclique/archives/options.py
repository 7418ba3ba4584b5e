"""The options of reading an archive, which Python and the commands share."""

from lexiclique.options import Option

OPTIONS = {
    "columns": Option(str, "The cases: names, patterns such as 'err*', or ranges as first:last."),
    "generation_column": Option(str, "Default: generation or gen."),
    "run_columns": Option(str, "The columns that tell runs apart. Default: run."),
    "log": Option(str, "Columns whose mean in each generation is stored, as `run.log` would."),
    "separator": Option(str, "The sign between cells, or tab, or space. Default: the likeliest."),
    "decimal": Option(str, "The decimal mark, . or , where 1.000 could mean either."),
    "empty_rows": Option(str, "Where they could be individuals: skip, or failed."),
    "header": Option(bool, "Whether the first row holds names."),
    "keep_partial": Option(bool, "Keep a last generation that is not whole."),
}
