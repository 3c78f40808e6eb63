"""Steady /infer traffic and training jobs, while processes are killed and the database and the store pause.

    python -m benchmarks.chaos
    python -m benchmarks.chaos --kills 10 --sabotage    # every count must then be above zero

Two replicas and a worker, all of which train, share a private PostgreSQL and S3 server on loopback. Needs
Linux, PostgreSQL and the `integration` group. It ends with status 1 unless every count is zero.

Lost jobs        accepted, but with no version in the end, as when one fails
Published twice  further versions from one submission, which is repeated under its key until it is accepted
Wrong answers    unlike those of the downloaded version that the answer names
Failed requests  to a replica that was ready and was not killed. Killing a helper or its warm process
                 excuses `helper_died`, and a pause a 503 from the job routes, but never from /infer
Orphans          alive ten seconds after their parent was killed
"""

import argparse
import itertools
import json
import math
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import psutil

from lda_engine import Model, loads
from tests.durability.processes import WORKER, descendants, frozen, is_dead, warm_child
from tests.support.infrastructure import S3, Postgres
from tests.support.server import ROOT, Server, children_named, wait_until
from tests.support.stored import documents_on

NAMES = ("north", "south", "west")
THEMES = ("sea", "law", "art", "war")
PROBES = [["seaa", "seab", "lawc"], ["lawa", "arta", "wara"], ["artb"]]
HELPER_COPIES = 100  # of the probes: a batch this long goes to a helper
# Whatever is slow to start again is killed less often, or little would be running at any time.
VICTIMS = {"trainer": 55, "helper": 24, "warm process": 7, "worker": 7, "server": 7}
SETTINGS = {
    "LDA_LEASE_SECONDS": "2",  # so that some pauses outlast a lease, and jobs are taken over from the living
    "LDA_MAX_ATTEMPTS": "1000",
    "LDA_TRAINING_THREADS": "1",
    "LDA_CLEANUP_SECONDS": "5",
}
ORPHAN_SECONDS = 10
NOTICING_SECONDS = 1  # for which a helper may outlive its warm process
LONGEST_PAUSE_SECONDS = 4


class Spells:
    """The times during which something was amiss."""

    def __init__(self) -> None:
        self.spans: list[list[float]] = []

    def begin(self) -> None:
        self.spans.append([time.monotonic(), math.inf])

    def end(self, after: float = 0) -> None:
        self.spans[-1][1] = time.monotonic() + after

    def since(self, moment: float) -> bool:
        return any(end >= moment for _, end in self.spans)


class Node:
    """A replica or a worker, which is started again whenever it ends, as an orchestrator would."""

    def __init__(self, folder: Path, env: dict[str, str], *, serves: bool) -> None:
        self.server, self.serves = Server(folder, env=env), serves
        self.down, self.helper_kills = Spells(), Spells()
        self.down.begin()
        self.start()

    def start(self) -> None:
        with self.server.log_path.open("ab") as log:
            command = self.server.command if self.serves else WORKER
            self.process = subprocess.Popen(command, cwd=ROOT, env=self.server.env, stdout=log, stderr=log)

    @property
    def is_up(self) -> bool:
        return not self.down.since(time.monotonic())

    def tend(self, client: httpx.Client) -> None:
        if self.process.poll() is not None:
            self.start()
        elif not self.is_up:
            with suppress(httpx.TransportError):
                if not self.serves or client.get(f"{self.server.url}/health/ready", timeout=1).is_success:
                    self.down.end()

    def victims(self, kind: str) -> list[psutil.Process]:
        own, warm = psutil.Process(self.process.pid), warm_child(self.process.pid)
        match kind:
            case "trainer" | "helper":
                return children_named(f"lda-{kind}", self.process.pid)
            case "warm process":
                return [warm] if warm else []
            case "worker":
                return [own] if warm and not self.serves else []
        return [own] if self.serves else []


@dataclass
class Run:
    client: httpx.Client
    nodes: list[Node]
    pool: ThreadPoolExecutor
    over: threading.Event = field(default_factory=threading.Event)
    tending: threading.Lock = field(default_factory=threading.Lock)
    pauses: Spells = field(default_factory=Spells)
    seeds: Iterator[int] = field(default_factory=itertools.count)
    kills: Counter[str] = field(default_factory=Counter)
    jobs: dict[int, str] = field(default_factory=dict)
    """By seed, which is each submission's own."""
    answers: list[tuple[str, int, int, str]] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    orphans: list[Future[int]] = field(default_factory=list)

    @property
    def replicas(self) -> list[Node]:
        return [node for node in self.nodes if node.serves]

    def request(self, node: Node, method: str, path: str, **options: Any) -> httpx.Response | None:
        """The answer, if it is a success. A failure that nothing excuses is noted."""
        sent = time.monotonic()
        try:
            response = self.client.request(method, node.server.url + path, **options)
            if response.is_success:
                return response
            failure = f"{response.status_code} {response.text[:300]}"
        except httpx.TransportError as error:
            failure = repr(error)
        if not (
            node.down.since(sent)
            or ("helper_died" in failure and node.helper_kills.since(sent))
            or (failure.startswith("503") and path != "/infer" and self.pauses.since(sent))
        ):
            self.failures.append(f"{method} {path}: {failure}")
        return None

    def insist(self, method: str, path: str, **options: Any) -> httpx.Response:
        return wait_until(
            lambda: self.request(random.choice(self.replicas), method, path, **options), seconds=240
        )

    def infer(self, node: Node, copies: int, probes: list[list[str]] = PROBES) -> None:
        name = random.choice(NAMES)
        if response := self.request(
            node, "POST", "/infer", json={"model": name, "documents": probes * copies}
        ):
            answer = response.json()
            results = [(result["topic_key"], result["gamma"]) for result in answer["results"]]
            self.answers.append((name, answer["version"], copies, sys.intern(json.dumps(results))))

    def submit(self, name: str, seed: int, key: str = "") -> str:
        # A few tenths of a second of training, and a model unlike the one before.
        documents = documents_on(*THEMES, each=20 + seed % 17)
        options = {"n_topics": len(THEMES), "max_iter": 300, "tol": 0, "seed": seed, "promote": "always"}
        body = {"model": name, "documents": documents, **options}
        return self.insist("POST", "/train", json=body, headers={"Idempotency-Key": f"{seed}{key}"}).json()[
            "id"
        ]

    def job(self, job_id: str) -> dict[str, Any]:
        return self.insist("GET", f"/jobs/{job_id}").json()

    def has_ended(self, job_id: str) -> bool:
        return self.job(job_id)["finished_at"] is not None

    def train(self, name: str) -> None:
        seed = next(self.seeds)
        self.jobs[seed] = job_id = self.submit(name, seed)
        while not self.has_ended(job_id) and not self.over.wait(0.3):
            pass

    def pause(self, pids: list[int]) -> None:
        self.pauses.begin()
        with frozen(random.choice(pids)):
            time.sleep(random.uniform(0.5, LONGEST_PAUSE_SECONDS))
        self.pauses.end()

    def kill_one(self) -> bool:
        [kind] = random.choices(list(VICTIMS), list(VICTIMS.values()))
        if kind == "server" and not all(replica.is_up for replica in self.replicas):
            return False
        with self.tending, suppress(psutil.NoSuchProcess):
            found = [(node, each) for node in self.nodes for each in node.victims(kind) if not is_dead(each)]
            # On a slow machine, kills would otherwise come faster than anything can start.
            if found and any(node.victims("trainer") for node in self.nodes):
                self.kill(kind, *random.choice(found))
                return True
        return False

    def kill(self, kind: str, node: Node, victim: psutil.Process) -> None:
        if kind in ("server", "worker") and node.is_up:
            node.down.begin()
        victim.suspend()  # so that it starts no child after they are listed
        family = descendants(victim)
        takes_helpers = kind in ("helper", "warm process")
        if takes_helpers:
            node.helper_kills.begin()
        victim.kill()
        wait_until(lambda: is_dead(victim))
        if takes_helpers:
            node.helper_kills.end(after=NOTICING_SECONDS if family else 0)
        self.kills[kind] += 1
        self.orphans.append(self.pool.submit(count_survivors, family))

    def tend(self) -> None:
        with self.tending:
            for node in self.nodes:
                node.tend(self.client)

    def wait_until_whole(self) -> None:
        wait_until(lambda: all(node.is_up for node in self.nodes), seconds=600)


def count_survivors(family: list[psutil.Process]) -> int:
    with suppress(AssertionError):
        wait_until(lambda: all(map(is_dead, family)), seconds=ORPHAN_SECONDS)
    survivors = [process for process in family if not is_dead(process)]
    for process in survivors:
        process.kill()
    return len(survivors)


@contextmanager
def repeating(over: threading.Event, *chores: tuple[float, Callable[[], None]]) -> Iterator[None]:
    """Each chore on a thread of its own, with so many seconds between its turns."""

    def repeat(seconds: float, chore: Callable[[], None]) -> None:
        while not over.wait(seconds):
            chore()

    with ThreadPoolExecutor(len(chores)) as pool:
        threads = [pool.submit(repeat, *chore) for chore in chores]
        try:
            yield
        finally:
            over.set()
        for thread in threads:
            thread.result()


def sabotage(run: Run) -> None:
    """One fault of each kind, which the run's records do not explain."""
    node, seed = run.replicas[0], next(run.seeds)
    again = run.submit(NAMES[0], 0, key="-again")
    run.jobs[seed] = run.submit(NAMES[0], seed)
    run.insist("POST", f"/jobs/{run.jobs[seed]}/cancel")
    wait_until(lambda: run.has_ended(again), seconds=240)
    run.infer(node, 1, PROBES[::-1])
    run.request(node, "POST", "/infer", json={"model": "absent", "documents": PROBES})
    with run.tending:
        node.victims("warm process")[0].suspend()  # and so cannot notice its parent's death
        run.kill("server", node, psutil.Process(node.process.pid))


def is_right(model: Model | None, copies: int, answer: str) -> bool:
    if model is None:
        return False
    keys, gamma = zip(*json.loads(answer), strict=True)
    expected = model.infer(PROBES * copies)
    return list(keys) == [model.topic_keys[topic] for topic in expected.topic_id] and np.allclose(
        gamma, expected.gamma, rtol=1e-5
    )


def audit(run: Run) -> dict[str, int]:
    with suppress(AssertionError):
        wait_until(lambda: all(map(run.has_ended, reversed(run.jobs.values()))), seconds=240)
    jobs = {seed: run.job(job_id) for seed, job_id in run.jobs.items()}
    models = {
        (name, entry["version"]): loads(run.insist("GET", f"/models/{name}@{entry['version']}/file").content)
        for name in NAMES
        for entry in run.insist("GET", f"/models/{name}").json()["versions"]
    }
    seeds = {version: model.info.options.seed for version, model in models.items()}
    unpublished = [job for seed, job in jobs.items() if seeds.get((job["model"], job["version"])) != seed]
    answers, attempts = Counter(run.answers), sum(job["attempts"] for job in jobs.values())

    print(f"{run.kills.total()} kills: {dict(run.kills)}. {len(run.pauses.spans)} pauses.")
    print(f"{len(jobs)} jobs in {attempts} attempts; {len(models)} versions.")
    print(
        "Without a version:",
        dict(Counter((job["error"] or {}).get("code", job["status"]) for job in unpublished)),
    )
    print(
        f"{len(run.answers):,} answers, {sum(copies > 1 for _, _, copies, _ in run.answers):,} from helpers."
    )
    for failure, count in Counter(run.failures).most_common(10):
        print(f"{count} x {failure}")
    return {
        "Lost jobs": len(unpublished),
        "Published twice": len(seeds) - len(set(seeds.values())),
        "Wrong answers": sum(
            count
            for (name, version, copies, answer), count in answers.items()
            if not is_right(models.get((name, version)), copies, answer)
        ),
        "Failed requests": len(run.failures),
        "Orphans": sum(orphans.result() for orphans in run.orphans),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--interval", type=float, default=0.6, help="mean seconds between kills")
    parser.add_argument("--minutes", type=float, default=math.inf, help="stop killing after this long")
    parser.add_argument("--sabotage", action="store_true", help="add one fault for each count to find")
    parser.add_argument("--folder", type=Path, help="where to keep the logs (default: nowhere)")
    args = parser.parse_args()

    with ExitStack() as stack:
        folder = args.folder or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        postgres, s3 = stack.enter_context(Postgres()), stack.enter_context(S3())
        env = SETTINGS | {"LDA_DATABASE_URL": postgres.new_database()} | s3.new_bucket()
        # A new connection each time: one that was opened before a kill says nothing of the new process.
        client = httpx.Client(timeout=60, trust_env=False, limits=httpx.Limits(max_keepalive_connections=0))
        run = Run(stack.enter_context(client), [], stack.enter_context(ThreadPoolExecutor(32)))
        for name in ("replica-a", "replica-b", "worker"):
            run.nodes.append(node := Node(folder / name, env, serves=name != "worker"))
            stack.callback(lambda node=node: (node.process.kill(), node.process.wait()))
        stack.enter_context(repeating(threading.Event(), (0.2, run.tend)))
        run.wait_until_whole()
        list(run.pool.map(run.train, NAMES))
        time.sleep(1)  # for each replica to hear of the new names

        began = time.monotonic()
        with repeating(
            run.over,
            (15, lambda: run.pause([postgres.process.pid, s3.process.pid])),
            *((0.05, lambda name=name: run.train(name)) for name in NAMES),
            *((0.1, lambda node=node: run.infer(node, 1)) for node in run.replicas),
            *((0.5, lambda node=node: run.infer(node, HELPER_COPIES)) for node in run.replicas),
        ):
            while run.kills.total() < args.kills and time.monotonic() - began < 60 * args.minutes:
                time.sleep(random.uniform(0, 2 * args.interval))
                wait_until(run.kill_one, seconds=240)
        print(f"{time.monotonic() - began:.0f} seconds of chaos.")
        run.wait_until_whole()
        if args.sabotage:
            sabotage(run)
        counts = audit(run)
    for title, count in counts.items():
        print(f"{title:17}{count:>6}")
    sys.exit(any(counts.values()))


if __name__ == "__main__":
    main()
