"""What a sweep of the sampler costs at several K, once the topics have formed.

python -m benchmarks.sweeps corpus.txt --topics 100 --beside 256 257 500 1000
"""

import timeit

import numpy as np

from benchmarks.workload import load_workload, parser_for
from lda_engine.counts import Counts
from lda_engine.fitting import FitOptions, Start
from lda_engine.fitting.likelihood.gibbs import Sampler


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--beside", type=int, nargs="+", default=[1000], help="other numbers of topics")
    parser.add_argument("--sweeps", type=int, default=60, help="before any is timed")
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    work = load_workload(args)
    shards, chains = [Counts.from_sparse(work.train)], {}
    for n_topics in (args.topics, *args.beside):
        options = FitOptions(n_topics=n_topics, n_threads=args.threads)
        sampler = Sampler(shards, work.train.shape[1], options, Start(), np.random.default_rng(0))
        for _ in range(args.sweeps):
            sampler.sweep()
        chains[n_topics] = sampler.chain
    turns = [[timeit.timeit(chain.sweep, number=1) for chain in chains.values()] for _ in range(15)]
    seconds = np.median(turns, axis=0)
    print(work)
    for n_topics, each in zip(chains, seconds, strict=True):
        print(f"K = {n_topics:<6}{1000 * each:>7.1f} ms a sweep, {each / seconds[0]:.2f} times the first")


if __name__ == "__main__":
    main()
