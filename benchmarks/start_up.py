"""How soon the command and a server of one model file answer, and the memory that the idle server holds.

    python -m benchmarks.start_up ap.txt.gz --beside ../older-checkout

`--help` is set beside the other checkout's. The server is set beside a process that only imports FastAPI,
uvicorn and scikit-learn's LDA. Memory is the resident set, which for both is that of one process.
"""

import argparse
import http.client
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import psutil

from benchmarks.first_run import python_of
from benchmarks.http_load import infer_body, split_corpus
from lda_engine import TrainOptions, train
from tests.support.server import PROGRAM, ROOT, free_port

# scikit-learn imports pandas and Arrow if it finds them, which a plain install would not.
REFERENCE = """
import sys
sys.modules.update(dict.fromkeys(sys.argv[1:]))
import fastapi, uvicorn
from sklearn.decomposition import LatentDirichletAllocation
print(flush=True)
input()
"""


def seconds_for_help(checkout: Path) -> float:
    began = time.perf_counter()
    subprocess.run(
        [python_of(checkout), "-P", "-m", "service", "--help"],
        env=os.environ | {"PYTHONPATH": str(checkout)},
        check=True,
        capture_output=True,
    )
    return time.perf_counter() - began


def figures_of(process: subprocess.Popen, began: float) -> tuple[float, float, float]:
    """Seconds so far, those of them on a processor, and MiB once it is idle. Then it is ended."""
    seconds, running = time.perf_counter() - began, psutil.Process(process.pid)
    busy = sum(running.cpu_times()[:2])
    time.sleep(1)
    resident = sum(each.memory_info().rss for each in (running, *running.children(recursive=True)))
    process.terminate()
    return seconds, busy, resident / 2**20


def reference(*hidden: str) -> tuple[float, float, float]:
    began, command = time.perf_counter(), [sys.executable, "-c", REFERENCE, *hidden]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        return figures_of(process, began)


def first_answer(model: Path, text: str) -> tuple[float, float, float]:
    port, began = free_port(), time.perf_counter()
    command = [*PROGRAM, "serve", f"--port={port}", f"--model={model}"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(ConnectionError), closing(http.client.HTTPConnection("127.0.0.1", port)) as server:
                server.request("POST", "/infer", infer_body([text]), {"Content-Type": "application/json"})
                if server.getresponse().status == 200:
                    return figures_of(process, began)
                process.terminate()
            time.sleep(0.01)
    raise SystemExit(f"No answer from: {' '.join(command)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path, help="a file of documents")
    parser.add_argument("--beside", type=Path, help="another checkout, for --help")
    parser.add_argument("--documents", type=int, default=2_000, help="how many to train on")
    parser.add_argument("--topics", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=5, help="taken in turns; the median counts")
    args = parser.parse_args()

    def medians(measure):
        # The first round only lets Python compile its modules, and numba its kernels.
        return np.median([measure() for _ in range(1 + args.rounds)][1:], axis=0)

    if args.beside:
        ours, theirs = medians(lambda: [seconds_for_help(checkout) for checkout in (ROOT, args.beside)])
        print(f"--help: {ours:.2f} s beside {theirs:.2f} s, a ratio of {ours / theirs:.2f}\n")
    training, (asked, *_) = split_corpus(args.corpus, args.documents)
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.safetensors")
        train(training, TrainOptions(n_topics=args.topics)).save(model)
        ours, *others = medians(
            lambda: [first_answer(model, asked), reference("pandas", "pyarrow"), reference()]
        )
    print(f"{'':44}{'seconds':>9}{'on a CPU':>9}{'MiB':>9}")
    print(f"{'serve --model, to its first answer':44}" + "".join(f"{figure:>9.2f}" for figure in ours))
    for title, theirs in zip(("without pandas and Arrow", "with whatever is installed"), others, strict=True):
        print(f"{'The imports, ' + title:44}" + "".join(f"{figure:>9.2f}" for figure in theirs))
        print(f"{'  ratio':44}" + "".join(f"{figure:>9.2f}" for figure in ours / theirs))


if __name__ == "__main__":
    main()
