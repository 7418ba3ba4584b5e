"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

# For people who read the database directly.
HISTORY_VIEW = """
CREATE VIEW history AS
SELECT runs.name AS run, run_id, generation, individuals, cases, distinct_vectors, error_diversity,
       correlation_diversity, clusters, best_total_error, evaluations, worst_case, best_epsilon,
       k, k_upper, bound, exact, tolerance, maximize, epsilons, threshold, inclusive
FROM generations
JOIN runs ON runs.id = run_id
JOIN settings ON settings.id = settings_id
"""


def upgrade() -> None:
    op.create_table(
        "jobs",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("idempotency_key", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("run", sa.Text(), nullable=True),
        sa.Column("generation", sa.Integer(), nullable=True),
        sa.Column("options", sa.Text(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("losses", sa.Integer(), nullable=False),
        sa.Column("worker", sa.Text(), nullable=True),
        sa.Column("due", sa.Double(), nullable=False),
        sa.Column("submitted", sa.Double(), nullable=False),
        sa.Column("ended", sa.Double(), nullable=True),
        sa.Column("progress", sa.Text(), nullable=True),
        sa.Column("result", sa.Text(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("error_type", sa.Text(), nullable=True),
        sa.CheckConstraint("(state = 'done') = (result IS NOT NULL)", name="jobs_result"),
        sa.CheckConstraint("(state IN ('queued', 'running')) = (ended IS NULL)", name="jobs_ended"),
        sa.CheckConstraint("kind IN ('selection', 'analysis')", name="jobs_kind"),
        sa.CheckConstraint(
            "state IN ('queued', 'running', 'done', 'failed', 'cancelled')", name="jobs_state"
        ),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("idempotency_key"),
    )
    op.create_index("jobs_by_age", "jobs", ["submitted"])
    op.create_index("jobs_by_state", "jobs", ["state", "kind", "submitted"])
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("auto_tolerance", sa.Text(), nullable=True),
        sa.Column("auto_generation", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "settings",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("maximize", sa.Boolean(), nullable=False),
        sa.Column("tolerance", sa.Text(), nullable=False),
        sa.Column("epsilons", sa.Text(), nullable=False),
        sa.Column("threshold", sa.Double(), nullable=False),
        sa.Column("inclusive", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("digest"),
    )
    op.create_table(
        "generations",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("generation", sa.Integer(), nullable=False),
        sa.Column("settings_id", sa.Integer(), nullable=False),
        sa.Column("individuals", sa.Integer(), nullable=False),
        sa.Column("cases", sa.Integer(), nullable=False),
        sa.Column("distinct_vectors", sa.Integer(), nullable=False),
        sa.Column("error_diversity", sa.Double(), nullable=False),
        sa.Column("correlation_diversity", sa.Double(), nullable=True),
        sa.Column("clusters", sa.Integer(), nullable=True),
        sa.Column("best_total_error", sa.Double(), nullable=True),
        sa.Column("evaluations", sa.Double(), nullable=True),
        sa.Column("worst_case", sa.BigInteger(), nullable=False),
        sa.Column("best_epsilon", sa.Double(), nullable=True),
        sa.Column("k", sa.Integer(), nullable=True),
        sa.Column("k_upper", sa.Integer(), nullable=True),
        sa.Column("bound", sa.Double(), nullable=True),
        sa.Column("bound_lower", sa.Double(), nullable=True),
        sa.Column("exact", sa.Boolean(), nullable=True),
        sa.Column("measures", sa.Text(), nullable=False),
        sa.Column("time_limit", sa.Double(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["settings_id"],
            ["settings.id"],
        ),
        sa.PrimaryKeyConstraint("run_id", "generation"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "payloads",
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("matrix", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job_id"),
    )
    op.create_table(
        "tags",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "key"),
    )
    op.create_table(
        "curves",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("generation", sa.Integer(), nullable=False),
        sa.Column("epsilon", sa.Double(), nullable=False),
        sa.Column("k", sa.Integer(), nullable=False),
        sa.Column("k_upper", sa.Integer(), nullable=False),
        sa.Column("members", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id", "generation"],
            ["generations.run_id", "generations.generation"],
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("run_id", "generation", "epsilon"),
    )
    op.create_index(
        "curves_at_epsilon", "curves", ["epsilon", "run_id", "generation", "k", "k_upper"]
    )
    op.execute(HISTORY_VIEW)
    if op.get_bind().dialect.name == "postgresql":  # matrices come compressed already
        op.execute("ALTER TABLE payloads ALTER COLUMN matrix SET STORAGE EXTERNAL")
