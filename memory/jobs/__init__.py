"""Background work. The database is the queue of record; Celery only carries ids."""
