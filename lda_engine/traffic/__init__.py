"""What recent documents say about a model: the subjects that it lacks, and the labels that it needs."""
