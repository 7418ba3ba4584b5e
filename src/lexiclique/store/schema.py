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

REVISION = "0001"
VERSION_TABLE = "lexiclique_version"

metadata = MetaData()


def _required(name: str, *arguments: Any) -> Column[Any]:
    return Column(name, *arguments, nullable=False)


runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("auto_tolerance", Text),  # what tolerance="auto" means in this run
    Column("auto_generation", Integer),  # the generation that settled it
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
    _required("time_limit", Double),  # the longest that a search was given
    _required("digest", Text),  # of the matrix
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
    ForeignKeyConstraint(
        ["run_id", "generation"],
        ["generations.run_id", "generations.generation"],
        ondelete="CASCADE",
    ),
    Index("curves_at_epsilon", "epsilon", "run_id", "generation", "k", "k_upper"),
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
    CheckConstraint("kind IN ('selection', 'analysis')", "jobs_kind"),
    CheckConstraint("state IN ('queued', 'running', 'done', 'failed', 'cancelled')", "jobs_state"),
    CheckConstraint("(state = 'done') = (result IS NOT NULL)", "jobs_result"),
    CheckConstraint("(state IN ('queued', 'running')) = (ended IS NULL)", "jobs_ended"),
    Index("jobs_by_state", "state", "kind", "submitted"),
    Index("jobs_by_age", "submitted"),
)

payloads = Table(
    "payloads",
    metadata,
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    _required("size", BigInteger),
    _required("matrix", LargeBinary),
)
