"""The tables. docs/database.md describes them; a change here needs a migration."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

REVISION = "0002"
VERSION_TABLE = "lexiclique_version"

metadata = MetaData()


def _required(name: str, *arguments: Any) -> Column[Any]:
    return Column(name, *arguments, nullable=False)


def _of_a_generation() -> ForeignKeyConstraint:
    return ForeignKeyConstraint(
        ["run_id", "generation"],
        ["generations.run_id", "generations.generation"],
        ondelete="CASCADE",
    )


runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("auto_tolerance", Text),  # set only by 0.1.0: what tolerance="auto" meant in the run
    Column("auto_generation", Integer),  # and the generation that settled it
    Column("key", Text),  # what an open run holds on to; a new run of the same name has another
    Column("revision", BigInteger, nullable=False, server_default="0"),  # raised by every change
    Column("origin", Text),  # the identity of its archive
    Column("origin_file", Text),
    Column("owner", Text),  # the name of the token that made it; null for the service's own
    Index("runs_by_key", "key", unique=True),
    Index("runs_by_origin", "origin"),
    sqlite_autoincrement=True,
)

tags = Table(
    "tags",
    metadata,
    Column("run_id", ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("key", Text, primary_key=True),
    _required("value", Text),
)

settings = Table(
    "settings",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    _required("maximize", Boolean),
    _required("tolerance", Text),
    _required("epsilons", Text),
    _required("threshold", Double),
    _required("inclusive", Boolean),
)

generations = Table(
    "generations",
    metadata,
    Column("run_id", ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("generation", Integer, primary_key=True),
    _required("settings_id", ForeignKey("settings.id")),
    _required("individuals", Integer),
    _required("cases", Integer),
    Column("distinct_vectors", Integer, key="distinct", nullable=False),
    _required("error_diversity", Double),
    Column("correlation_diversity", Double),
    Column("clusters", Integer),
    Column("best_total_error", Double),
    Column("evaluations", Double),
    _required("worst_case", BigInteger),
    Column("best_epsilon", Double),
    Column("k", Integer),
    Column("k_upper", Integer),
    Column("bound", Double),
    Column("bound_lower", Double),  # the least that more search could bring `bound` to
    Column("exact", Boolean),
    _required("measures", Text),
    _required("time_limit", Double),  # that every unproved ε has had
    _required("digest", Text),  # of the matrix
    Column("auto_tolerance", Text),  # what "auto" came to, if the settings ask for that
    Column("sample_of", Integer),
    Column("head_digest", Text),  # of all rows but the last, if that one may have been cut
    sqlite_with_rowid=False,
)

curves = Table(
    "curves",
    metadata,
    Column("run_id", Integer, primary_key=True),
    Column("generation", Integer, primary_key=True),
    Column("epsilon", Double, primary_key=True),
    _required("k", Integer),
    _required("k_upper", Integer),
    _required("members", LargeBinary),  # a bit for each row, highest bit first
    _of_a_generation(),
    Index("curves_at_epsilon", "epsilon", "run_id", "generation", "k", "k_upper"),
)

matrices = Table(
    "matrices",
    metadata,
    Column("run_id", Integer, primary_key=True),
    Column("generation", Integer, primary_key=True),
    _required("keep", Text),
    _required("size", BigInteger),
    _required("matrix", LargeBinary),
    _of_a_generation(),
    Index("matrices_by_run", "run_id", "generation", "keep", "size"),  # spares reading the values
)

logged = Table(
    "logged",
    metadata,
    Column("run_id", ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("generation", Integer, primary_key=True),
    Column("value", Double),
    sqlite_with_rowid=False,
)

# Times are seconds since 1970, on the database's clock.
jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("idempotency_key", Text, nullable=False, unique=True),
    _required("digest", Text),  # of the request, to tell a repeat from a reused key
    _required("kind", Text),
    _required("state", Text),
    Column("run", Text),
    Column("generation", Integer),
    _required("options", Text),
    _required("attempt", Integer),
    _required("losses", Integer),  # the attempts whose worker vanished
    Column("worker", Text),
    _required("due", Double),  # queued: not to start before; running: the lease's end
    _required("submitted", Double),
    Column("ended", Double),
    Column("progress", Text),
    Column("result", Text),
    Column("error", Text),
    Column("error_type", Text),
    Column("started", Double),
    Column("is_provisional", Boolean),  # cancelling it takes its generation out of history
    Column("owner", Text),
    Column("turn", Double),  # its place in the queue
    CheckConstraint("kind IN ('selection', 'analysis')", "jobs_kind"),
    CheckConstraint("state IN ('queued', 'running', 'done', 'failed', 'cancelled')", "jobs_state"),
    CheckConstraint("(state = 'done') = (result IS NOT NULL)", "jobs_result"),
    CheckConstraint("(state IN ('queued', 'running')) = (ended IS NULL)", "jobs_ended"),
    Index("jobs_by_state", "state", "kind", "submitted"),
    Index("jobs_by_turn", "state", "kind", "turn"),
    Index("jobs_by_age", "submitted"),
    Index("jobs_by_run", "run", "generation"),
)

payloads = Table(
    "payloads",
    metadata,
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    _required("size", BigInteger),
    _required("matrix", LargeBinary),
)

checkpoints = Table(
    "checkpoints",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("run_id", Integer),
    Column("generation", Integer),
    Column("job_id", ForeignKey("payloads.job_id", ondelete="CASCADE")),
    _required("state", LargeBinary),
    _of_a_generation(),
    Index("checkpoints_by_generation", "run_id", "generation"),
    Index("checkpoints_by_job", "job_id"),
)

pieces = Table(
    "pieces",
    metadata,
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("attempt", Integer, primary_key=True),
    Column("number", Integer, primary_key=True),
    _required("identity", Text),
    _required("cutoff", Integer),
    _required("seconds", Double),
    _required("due", Double),  # when its search takes it back
    Column("worker", Text),
    _required("work", LargeBinary),
    Column("report", LargeBinary),
)

workers = Table(
    "workers",
    metadata,
    Column("name", Text, primary_key=True),
    _required("queue", Text),
    _required("threads", Integer),
    _required("seen", Double),
)

tokens = Table(
    "tokens",
    metadata,
    Column("digest", Text, primary_key=True),  # SHA-256; the token itself is not stored
    _required("name", Text),
    _required("added", Double),
)

used_links = Table(
    "used_links",
    metadata,
    Column("nonce", Text, primary_key=True),
    _required("used", Double),
)
