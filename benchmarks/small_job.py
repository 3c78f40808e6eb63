"""A job of 20 documents, from POST to `succeeded`, and the memory that the idle service holds.

    python -m benchmarks.small_job
    python -m benchmarks.small_job --beside ../older-checkout

The other checkout runs on its own `.venv` if it has one, and the two take turns.
"""

import argparse
import random
import re
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import psutil

from benchmarks.first_run import python_of
from tests.support.server import ROOT, Server

SUBJECTS = [
    "match goal league striker coach season referee stadium keeper penalty",
    "market shares profit bank investor earnings merger stock dividend broker",
]
DOCUMENTS = [" ".join(random.Random(n).choices(SUBJECTS[n % 2].split(), k=30)) for n in range(20)]


def server_from(checkout: Path, folder: Path) -> Server:
    server = Server(folder, env={"PYTHONPATH": str(checkout.resolve())})
    server.command[:1] = python_of(checkout), "-P"  # or the working directory's code would come first
    return server


def seconds_for_job(server: Server, name: str) -> float:
    began = time.perf_counter()
    server.train(DOCUMENTS, model=name, n_topics=2)
    return time.perf_counter() - began


def idle_mebibytes(server: Server) -> float:
    """Of all its processes. On Linux, pages that they share count once."""
    time.sleep(0.5)
    process = psutil.Process(server.process.pid)
    processes = process, *process.children(recursive=True)
    if sys.platform != "linux":
        return sum(each.memory_info().rss for each in processes) / 2**20
    # Not the proportional size of a library, which would fall with every other program that uses it.
    own, libraries = 0, Counter()
    for each in processes:
        own += 1024 * int(
            re.search(r"Pss_Anon: +(\d+)", Path(f"/proc/{each.pid}/smaps_rollup").read_text())[1]
        )
        libraries |= {area.path: area.rss - area.anonymous for area in each.memory_maps()}
    return (own + libraries.total()) / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--beside", type=Path, help="another checkout, to compare with")
    parser.add_argument("--jobs", type=int, default=7, help="how many to take each median of")
    args = parser.parse_args()
    checkouts = [ROOT, args.beside] if args.beside else [ROOT]

    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        for number, checkout in enumerate(checkouts):
            # Compiling the kernels is paid once an install, so it is left out.
            with server_from(checkout, Path(folder, f"compile-{number}")) as server:
                seconds_for_job(server, "compile")
        servers = [
            stack.enter_context(server_from(checkout, Path(folder, str(number))))
            for number, checkout in enumerate(checkouts)
        ]
        time.sleep(3)  # Readiness does not wait for the warm process.

        def medians(names: list[str]) -> list[float]:
            turns = [[seconds_for_job(server, name) for server in servers] for name in names]
            return [statistics.median(times) for times in zip(*turns, strict=True)]

        names = [f"model-{number}" for number in range(args.jobs)]
        rows = {
            "Idle before any job, MiB": [idle_mebibytes(server) for server in servers],
            "A server's first job, s": medians(["first"]),
            "A later job, s": medians(names),
            "One that replaces a live version, s": medians(names),
            "Idle after them, MiB": [idle_mebibytes(server) for server in servers],
        }
    print(f"{'':38}{'this':>9}" + (f"{'beside':>9}{'ratio':>9}" if args.beside else ""))
    for title, figures in rows.items():
        ratio = [figures[0] / figures[1]] if args.beside else []
        print(f"{title:38}" + "".join(f"{figure:>9.2f}" for figure in figures + ratio))


if __name__ == "__main__":
    main()
