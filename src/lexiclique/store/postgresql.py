"""Connecting to PostgreSQL."""

from typing import Any

import sqlalchemy as sql

from lexiclique.exceptions import ServiceError


def make_engine(address: sql.URL) -> sql.Engine:
    # A process that freezes in a transaction must not hold its locks for ever.
    options = f"-c idle_in_transaction_session_timeout=30s {address.query.get('options', '')}"
    patience = {"connect_timeout": 10, "tcp_user_timeout": 60_000, "options": options}
    try:
        engine = sql.create_engine(
            address,
            connect_args=patience,
            pool_pre_ping=True,
            pool_size=15,  # one for each of the API's threads
            max_overflow=0,
            hide_parameters=True,
        )
    except ImportError:
        raise ServiceError("PostgreSQL needs the 'postgres' extra of lexiclique") from None
    sql.event.listen(engine, "before_cursor_execute", _choose_format, named=True)
    return engine


def _choose_format(cursor: Any, context: Any, **_: Any) -> None:
    """As text, bytes take twice the room, and PostgreSQL cannot send a value of over 1 GB."""
    if context and context.execution_options.get("binary"):
        cursor.format = 1


def without_password(address: sql.URL) -> str:
    bare = address._replace(password=None).difference_update_query(["password"])
    return bare.render_as_string()
