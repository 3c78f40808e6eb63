"""Training jobs: a queue in the database, workers that lease jobs from it, and their trainer processes."""
