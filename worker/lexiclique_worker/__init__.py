"""Celery workers: they claim jobs from SQL, do them, and write the results back."""
