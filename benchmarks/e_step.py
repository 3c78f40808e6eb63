"""`LDA.transform` beside scikit-learn's on the same topics and one thread: speed, and distance from exact.

    python -m benchmarks.e_step corpus.txt --topics 100

The exact answer is the float64 E-step of the tests, run to convergence. Last comes where our time goes.
"""

import timeit
from unittest.mock import patch

import numpy as np
from sklearn.decomposition import LatentDirichletAllocation
from threadpoolctl import threadpool_limits

from benchmarks.workload import load_workload, parser_for
from lda_engine import LDA, inference
from tests.engine.fitting.reference import gamma_of


def with_topics_of(ours: LDA) -> LatentDirichletAllocation:
    peer = LatentDirichletAllocation(ours.n_components)
    peer.components_, peer.exp_dirichlet_component_ = ours.components_, ours.beta_
    peer.doc_topic_prior_, peer.n_features_in_ = float(ours.alpha_[0]), ours.n_features_in_
    return peer


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--rounds", type=int, default=7, help="taken in turns; the median counts")
    parser.add_argument("--checked", type=int, default=500, help="documents compared with the exact answer")
    args = parser.parse_args()
    work = load_workload(args)
    # scikit-learn takes only a symmetric alpha, so both get the mean of the learned one.
    alpha = LDA(work.n_topics, random_state=0).fit(work.train).alpha_.mean()
    ours = LDA(work.n_topics, alpha=alpha, random_state=0).fit(work.train).set_params(n_jobs=1)
    models = {"lda-service": ours, "scikit-learn": with_topics_of(ours)}

    with threadpool_limits(1):
        seconds = [
            [
                timeit.timeit(lambda model=model: model.transform(work.test), number=1)
                for model in models.values()
            ]
            for _ in range(args.rounds + 1)
        ]
    rates = work.test.shape[0] / np.median(seconds[1:], axis=0)
    checked = work.test[: args.checked]
    exact = np.array([gamma_of(row, ours.beta_, ours.alpha_, tol=1e-7) for row in checked.toarray()])
    exact /= exact.sum(axis=1, keepdims=True)

    print(work)
    for (name, model), rate in zip(models.items(), rates, strict=True):
        theta = model.transform(checked)
        close, same = np.abs(theta - exact).sum(axis=1) < 0.01, theta.argmax(axis=1) == exact.argmax(axis=1)
        print(
            f"{name:<14}{rate:>9,.0f} a second, within 0.01: {close.mean():.1%}, same id: {same.mean():.1%}"
        )
    print(f"{'ratio':<14}{rates[0] / rates[1]:>8.1f}x")
    for limit in (0, 8, inference.MAX_ROUNDS):
        with patch.object(inference, "MAX_ROUNDS", limit):
            least = min(timeit.repeat(lambda: ours.transform(work.test), number=1, repeat=args.rounds))
        print(f"With at most {limit:,} rounds: {least / work.test.shape[0] * 1e6:.1f} us a document")


if __name__ == "__main__":
    main()
