"""The few pieces of SQL that SQLite and PostgreSQL spell differently, or limit."""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sql
from sqlalchemy import ColumnElement, Connection
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles


class Now(sql.FunctionElement[float]):
    """Seconds since 1970 on the database's clock, which all machines share."""

    type = sql.Double()
    inherit_cache = True


@compiles(Now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(Now, "postgresql")
def _postgresql_now(*_: Any, **__: Any) -> str:
    return "date_part('epoch', statement_timestamp())"


def upsert(connection: Connection, table: sql.Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that can be told what to do ON CONFLICT."""
    return upsert_in(connection.dialect.name, table)


def upsert_in(dialect: str, table: sql.Table) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)


def among(column: ColumnElement[Any], values: Iterable[Any]) -> ColumnElement[bool]:
    """`column IN (…)` with the values written out, as both databases limit a statement's
    parameters."""
    listed = sql.bindparam(None, list(values), column.type, expanding=True, literal_execute=True)
    return column.in_(listed)


def within(column: ColumnElement[int], span: range | None) -> ColumnElement[bool]:
    if span is None:
        return sql.true()
    between = column.between(span.start, span.stop - 1)
    if span.step == 1:
        return between
    return between & (column % span.step == span.start % span.step)
