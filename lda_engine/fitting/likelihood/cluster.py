"""The E-step on a Dask cluster. Shards stay on the workers; topics go out and statistics come back."""

import io
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from itertools import cycle, pairwise
from typing import Any

import numpy as np

from lda_engine.counts import Counts, Shards
from lda_engine.errors import TrainingError
from lda_engine.fitting.likelihood.expectation import Piece, Statistics, add_up, expect, pieces_of
from lda_engine.fitting.types import Cluster, ShardStore
from lda_engine.kernels.table import Topics
from lda_engine.threads import split_documents

try:
    import dask.config
    import distributed
except ImportError as error:
    raise TrainingError("Training on a cluster needs `lda-service[dask]`.", "cluster_failed") from error

CONNECT_SECONDS = 10  # a wrong address should fail the job soon
SECONDS_WITHOUT_WORKERS = 60  # time for a lost worker to be restarted


@contextmanager
def resident_shards(cluster: Cluster, shards: Shards, keep_alive: Callable[[], None]) -> Iterator["Resident"]:
    try:
        client = distributed.Client(cluster.scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise _failure(f"no scheduler answers at {cluster.scheduler}") from error
    # The topics travel inside the task graph, which is large on purpose.
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        try:
            yield Resident(client, cluster.store, shards, keep_alive)
        except (CancelledError, distributed.KilledWorker, distributed.comm.CommClosedError) as error:
            raise _failure(str(error)) from error


class Resident:
    """Data enters through tasks, never by `scatter`, so Dask rebuilds what a lost worker held."""

    def __init__(
        self, client: Any, store: ShardStore, shards: Shards, keep_alive: Callable[[], None]
    ) -> None:
        self._client, self._keep_alive = client, keep_alive
        workers = self._await_workers()
        n_parts = len(workers) if len(shards) < 4 * len(workers) else 1
        self._pieces, homes = [], cycle(workers)
        for first, counts in pieces_of(shards):
            for start, stop in pairwise(sorted(set(split_documents(counts, n_parts)))):
                keep_alive()
                key, file = uuid.uuid4().hex, io.BytesIO()
                np.savez(file, *counts.rows(start, stop))
                store.put(key, file.getvalue())
                self._pieces.append(self._submit_near(next(homes), _load, store, key, first + start))

    def expect(self, topics: Topics, rounds: int) -> Iterator[Statistics]:
        """One result from each worker, for all the pieces that it holds."""
        self._wait(self._pieces)
        holders, by_worker = self._client.who_has(self._pieces), defaultdict(list)
        for piece in self._pieces:
            by_worker[min(holders.get(piece.key, ()), default=None)].append(piece)
        shared = self._client.submit(Topics, *topics, pure=False)
        results = [
            self._submit_near(home, _expect, shared, rounds, *held) for home, held in by_worker.items()
        ]
        while results:
            self._wait(results[:1])
            yield results.pop(0).result()

    def _submit_near(self, worker: str | None, function: Callable[..., Any], *arguments: Any) -> Any:
        place = {"workers": [worker], "allow_other_workers": True} if worker else {}
        return self._client.submit(function, *arguments, pure=False, **place)

    def _wait(self, futures: list[Any]) -> None:
        while not all(future.done() for future in futures):
            with suppress(TimeoutError), self._client.as_current():
                distributed.wait(futures, timeout=0.5)
                break
            self._await_workers()
        for future in futures:
            if future.status == "error":
                raise _failure(f"a task raised {future.exception()!r}")

    def _await_workers(self) -> list[str]:
        give_up_at = time.monotonic() + SECONDS_WITHOUT_WORKERS
        while True:
            self._keep_alive()
            if workers := sorted(self._client.nthreads()):
                return workers
            if time.monotonic() > give_up_at:
                raise _failure(f"it has had no worker for {SECONDS_WITHOUT_WORKERS} seconds")
            time.sleep(0.2)


def _failure(cause: str) -> TrainingError:
    return TrainingError(f"Training on the Dask cluster failed: {cause}.", "cluster_failed")


def _load(store: ShardStore, key: str, first: int) -> Piece:
    with np.load(io.BytesIO(store.get(key))) as arrays:
        return Piece(first, Counts(*arrays.values()))


def _expect(topics: Topics, rounds: int, *pieces: Piece) -> Statistics:
    n_threads = distributed.get_worker().state.nthreads
    return add_up(expect(piece, topics, rounds, n_threads) for piece in pieces)
