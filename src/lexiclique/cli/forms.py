"""The forms in which commands write rows."""

from enum import StrEnum


class Form(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"
    parquet = "parquet"
