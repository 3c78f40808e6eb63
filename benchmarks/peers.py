"""The three trainers beside scikit-learn, gensim, tomotopy and topica: time, and quality by one judge.

    uv run --group benchmarks python -m benchmarks.peers corpus.txt --topics 100 --output results

Our trainers learn their priors and scikit-learn's are fixed, so it runs twice: with its own, and with ours.
Prints each run, then the medians. The folder gets the figures, every beta and alpha, and a chart.
"""

import json
import statistics
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.contenders import CONTENDERS, OURS
from benchmarks.workload import load_workload, parser_for

Runs = dict[str, list[dict[str, float]]]


def line(name: str, figures: dict[str, float]) -> str:
    return f"{name:<32}" + "".join(f"  {figure} {value:<8.5g}" for figure, value in figures.items())


def draw(runs: Runs, title: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for name, results in runs.items():
        seconds, perplexity = ([result[key] for result in results] for key in ("seconds", "perplexity"))
        label = f"lda-service {name}" if name in OURS else name
        axes.scatter(seconds, perplexity, marker="o" if name in OURS else "x", label=label)
    axes.set(
        xscale="log", xlabel="Seconds to train", ylabel="Held-out perplexity (lower is better)", title=title
    )
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--only", nargs="+", choices=list(CONTENDERS), default=list(CONTENDERS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--peer-seeds", type=int, default=1, help="for the other tools, which take longer")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--output", type=Path, default=Path("results"))
    args = parser.parse_args()
    work, runs = load_workload(args), defaultdict(list)
    args.output.mkdir(parents=True, exist_ok=True)
    print(work)

    for name in args.only:  # Warm-up: imports, compilation and worker processes.
        CONTENDERS[name](work.train[:20], work.n_topics, 0, args.threads)()
    for seed in range(args.seeds):
        for name in args.only:
            if name not in OURS and seed >= args.peer_seeds:
                continue
            train = CONTENDERS[name](work.train, work.n_topics, seed, args.threads)
            began = time.perf_counter()
            beta, alpha = train()
            runs[name].append({"seconds": time.perf_counter() - began} | work.judge(beta, alpha))
            np.savez(args.output / f"{name}-{seed}.npz", beta=beta, alpha=alpha)
            print(line(f"{name}, seed {seed}", runs[name][-1]), flush=True)

    print("\nMedians")
    for name, results in runs.items():
        print(line(name, {key: statistics.median(result[key] for result in results) for key in results[0]}))
    (args.output / "runs.json").write_text(json.dumps(runs, indent=1))
    draw(runs, str(work), args.output / "perplexity-by-time.png")


if __name__ == "__main__":
    main()
