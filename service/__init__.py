"""The HTTP service, its storage, its jobs and its command line."""
