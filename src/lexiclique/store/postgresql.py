"""Connecting to PostgreSQL."""

from typing import Any

import sqlalchemy as sql

from lexiclique.exceptions import ServiceError

_DEFAULT_OPTIONS = {"connect_timeout": 10, "tcp_user_timeout": 60_000}  # seconds; milliseconds
_BINARY_FORMAT = 1  # psycopg.pq.Format.BINARY


def make_engine(address: sql.URL) -> sql.Engine:
    options: dict[str, Any] = {
        name: value for name, value in _DEFAULT_OPTIONS.items() if name not in address.query
    }
    options["client_encoding"] = "utf8"  # from SQL_ASCII databases, text would come as bytes
    try:
        engine = sql.create_engine(
            address,
            connect_args=options,
            pool_pre_ping=True,
            pool_size=16,  # one for each of the API's threads
            max_overflow=0,
            hide_parameters=True,
        )
    except ImportError:
        raise ServiceError("PostgreSQL needs the 'postgres' extra of lexiclique") from None
    sql.event.listen(engine, "before_cursor_execute", _choose_format, named=True)
    sql.event.listen(engine, "connect", _prepare_nothing_through_poolers)
    sql.event.listen(engine, "connect", _limit_idle_transactions)
    return engine


def _prepare_nothing_through_poolers(connection: Any, _: Any) -> None:
    """A pooler may give each transaction another session, which lacks our prepared statements. It
    shows itself by giving out process numbers of its own."""
    [process] = connection.execute("SELECT pg_backend_pid()").fetchone()
    connection.commit()
    if process != connection.info.backend_pid:
        connection.prepare_threshold = None


def _limit_idle_transactions(connection: Any, _: Any) -> None:
    """A process that freezes in a transaction must not hold its locks for ever. This is a
    statement, since poolers refuse start-up options, and it leaves a user's own setting alone."""
    name = "idle_in_transaction_session_timeout"
    connection.execute(
        f"SELECT set_config('{name}', '30s', false) WHERE current_setting('{name}') = '0'"
    )
    connection.commit()


def _choose_format(cursor: Any, context: Any, **_: Any) -> None:
    """As text, bytes take twice the room, and PostgreSQL cannot send a value of over 1 GB."""
    if context and context.execution_options.get("binary"):
        cursor.format = _BINARY_FORMAT


def short_name(address: sql.URL) -> str:
    """The host, port and database alone, for messages."""
    place = sql.URL.create(
        "postgresql", host=address.host, port=address.port, database=address.database
    )
    return place.render_as_string()


def without_password(address: sql.URL) -> str:
    bare = address._replace(password=None).difference_update_query(["password"])
    return bare.render_as_string()
