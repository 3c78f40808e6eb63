"""Training jobs: a queue in the database, and workers that lease jobs from it."""

from service.jobs.worker import Worker

__all__ = ["Worker"]
