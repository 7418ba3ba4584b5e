"""History and jobs, in SQLite or PostgreSQL."""
