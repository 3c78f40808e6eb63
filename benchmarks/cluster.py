"""An iteration of `vem` on two one-thread Dask workers beside two local threads: overhead and bytes moved.

    python -m benchmarks.cluster corpus.txt --topics 50 --copies 1 10

Bytes are those through the loopback interface, so nothing else may be using it.
"""

import tempfile
from pathlib import Path

import numpy as np
import psutil

from benchmarks.workload import load_workload, parser_for
from lda_engine import Cluster, Progress
from lda_engine.counts import Counts
from lda_engine.fitting import FitOptions, fit
from service.storage.blobs import Blobs, BlobShardStore
from tests.support.cluster import DaskCluster


def measure(shards: list[Counts], n_words: int, n_topics: int, cluster: Cluster | None):
    """The model's beta, and the median seconds and bytes of an iteration."""
    marks = []

    def mark(progress: Progress) -> None:
        if progress.record:
            marks.append((progress.record.seconds, psutil.net_io_counters(pernic=True)["lo"].bytes_sent))

    options = FitOptions(n_topics=n_topics, max_iter=8, tol=0, n_threads=2)
    found = fit(shards, n_words, options, cluster=cluster, progress=mark)
    return found.beta, *np.median(np.diff(marks, axis=0), axis=0)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 10], help="of the corpus, a run each")
    args = parser.parse_args()
    work = load_workload(args)
    print(work)
    with tempfile.TemporaryDirectory() as folder, DaskCluster(Path(folder)) as dask:
        cluster = Cluster(dask.address, BlobShardStore(Blobs(Path(folder).as_uri()), "shards"))
        for copies in args.copies:
            problem = [Counts.from_sparse(work.train)] * copies, work.train.shape[1], work.n_topics
            local_beta, local, _ = measure(*problem, None)
            beta, remote, moved = measure(*problem, cluster)
            print(
                f"{copies} x: local {local:.3f} s, cluster {remote:.3f} s an iteration "
                f"({remote - local:+.3f} s), "
                f"{moved / 1e6:.1f} MB moved; beta differs by {np.abs(beta - local_beta).max():.0e} at most"
            )


if __name__ == "__main__":
    main()
