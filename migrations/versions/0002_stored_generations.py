"""Generations are stored before they are analyzed, with their matrices and the user's own numbers.
Searches keep their work, and a service knows its people and its workers.

Columns are only added: SQLite before 3.35 cannot drop one.
"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

HISTORY_VIEW = """
CREATE VIEW history AS
SELECT runs.name AS run, run_id, generation, individuals, cases, distinct_vectors, error_diversity,
       correlation_diversity, clusters, best_total_error, evaluations, worst_case, best_epsilon,
       k, k_upper, bound, exact, coalesce(generations.auto_tolerance, tolerance) AS tolerance,
       maximize, epsilons, threshold, inclusive, sample_of
FROM generations
JOIN runs ON runs.id = run_id
JOIN settings ON settings.id = settings_id
"""


def upgrade() -> None:
    _widen_tables()
    _add_tables()
    _add_search_tables()
    _add_service_tables()
    op.execute("UPDATE jobs SET turn = 0")
    op.execute("DROP VIEW history")
    op.execute(HISTORY_VIEW)
    op.execute("UPDATE runs SET key = 'run ' || CAST(id AS TEXT)")
    # The first schema kept the jobs and matrices of deleted runs.
    op.execute("DELETE FROM jobs WHERE run NOT IN (SELECT name FROM runs) AND run IS NOT NULL")


def _widen_tables() -> None:
    op.add_column("runs", sa.Column("key", sa.Text()))
    op.add_column(
        "runs", sa.Column("revision", sa.BigInteger(), nullable=False, server_default="0")
    )
    op.add_column("runs", sa.Column("origin", sa.Text()))
    op.add_column("runs", sa.Column("origin_file", sa.Text()))
    op.add_column("runs", sa.Column("owner", sa.Text()))
    op.create_index("runs_by_key", "runs", ["key"], unique=True)
    op.create_index("runs_by_origin", "runs", ["origin"])

    op.add_column("generations", sa.Column("auto_tolerance", sa.Text()))
    op.add_column("generations", sa.Column("sample_of", sa.Integer()))
    op.add_column("generations", sa.Column("head_digest", sa.Text()))

    op.add_column("jobs", sa.Column("started", sa.Double()))
    op.add_column("jobs", sa.Column("is_provisional", sa.Boolean()))
    op.add_column("jobs", sa.Column("owner", sa.Text()))
    op.add_column("jobs", sa.Column("turn", sa.Double()))
    op.create_index("jobs_by_turn", "jobs", ["state", "kind", "turn"])
    op.create_index("jobs_by_run", "jobs", ["run", "generation"])


def _add_tables() -> None:
    op.create_table(
        "matrices",
        sa.Column("run_id", sa.Integer(), primary_key=True),
        sa.Column("generation", sa.Integer(), primary_key=True),
        sa.Column("keep", sa.Text(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("matrix", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id", "generation"],
            ["generations.run_id", "generations.generation"],
            ondelete="CASCADE",
        ),
    )
    op.create_index("matrices_by_run", "matrices", ["run_id", "generation", "keep", "size"])
    if op.get_bind().dialect.name == "postgresql":  # matrices come compressed already
        op.execute("ALTER TABLE matrices ALTER COLUMN matrix SET STORAGE EXTERNAL")

    op.create_table(
        "logged",
        sa.Column(
            "run_id", sa.Integer(), sa.ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("generation", sa.Integer(), primary_key=True),
        sa.Column("value", sa.Double()),
        sqlite_with_rowid=False,
    )


def _add_search_tables() -> None:
    op.create_table(
        "checkpoints",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("run_id", sa.Integer()),
        sa.Column("generation", sa.Integer()),
        sa.Column("job_id", sa.Text(), sa.ForeignKey("payloads.job_id", ondelete="CASCADE")),
        sa.Column("state", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id", "generation"],
            ["generations.run_id", "generations.generation"],
            ondelete="CASCADE",
        ),
    )
    op.create_index("checkpoints_by_generation", "checkpoints", ["run_id", "generation"])
    op.create_index("checkpoints_by_job", "checkpoints", ["job_id"])

    op.create_table(
        "pieces",
        sa.Column(
            "job_id", sa.Text(), sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("attempt", sa.Integer(), primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("identity", sa.Text(), nullable=False),
        sa.Column("cutoff", sa.Integer(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("due", sa.Double(), nullable=False),
        sa.Column("worker", sa.Text()),
        sa.Column("work", sa.LargeBinary(), nullable=False),
        sa.Column("report", sa.LargeBinary()),
    )


def _add_service_tables() -> None:
    op.create_table(
        "workers",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("queue", sa.Text(), nullable=False),
        sa.Column("threads", sa.Integer(), nullable=False),
        sa.Column("seen", sa.Double(), nullable=False),
    )
    op.create_table(
        "tokens",
        sa.Column("digest", sa.Text(), primary_key=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("added", sa.Double(), nullable=False),
    )
    op.create_table(
        "used_links",
        sa.Column("nonce", sa.Text(), primary_key=True),
        sa.Column("used", sa.Double(), nullable=False),
    )
