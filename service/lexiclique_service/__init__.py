"""The HTTP API, the dashboard, and the sweeper that looks after jobs."""
