from tests.support.infrastructure import backend, env, open_backend, postgres, s3

__all__ = ["backend", "env", "open_backend", "postgres", "s3"]
