import csv
import gzip
import inspect
import io
import json
import os
import pickle
import pty
import re
import subprocess
import sys
from contextlib import suppress
from typing import NamedTuple

import pytest

from lda_engine import ReadOptions, TextOptions, TrainOptions, load
from service.cli import demo, main
from service.cli.model_commands import infer
from service.cli.train_command import train
from service.jobs.queue import JobQueue
from service.scoring import BATCH_DOCUMENTS
from service.settings import Settings
from service.storage.backend import Backend
from tests.support.api import model_of
from tests.support.files import EXPORTS, LABELLED, REFUSED, SAMPLES, check_export
from tests.support.server import PROGRAM, ROOT, Server, wait_until
from tests.support.tickets import THEMES, tickets, write_tickets


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out)))


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that holds tickets.csv, expecting success unless told otherwise."""
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("LDA_")]:
        monkeypatch.delenv(name)
    write_tickets(tmp_path / "tickets.csv", tickets("billing", "shipping"))

    def run(line, *, status=0):
        with pytest.raises(SystemExit) as ended:
            main(line.split())
        outcome = Outcome(ended.value.code or 0, *capsys.readouterr())
        assert outcome.status == status, outcome.err
        return outcome

    return run


def test_train_then_topics_then_infer_with_no_server(run):
    trained = run("train tickets.csv --topics 2")
    assert "Published default@1, now live." in trained.err
    assert run("topics").out == trained.out

    marked = run("infer tickets.csv --bom --keep-blank-rows")
    assert marked.out.startswith("\ufeffid,")
    assert "Read 80 documents as csv, text from 'text', ids from 'id'." in marked.err

    rows = run("infer tickets.csv").rows
    assert [row["id"] for row in rows] == [f"{number:03}" for number in range(80)]
    assert all("invoice" in row["top_words"] for row in rows[0::2])
    assert all("parcel" in row["top_words"] for row in rows[1::2])
    topics = json.loads(run("topics --json --top-n 3 --model default@1").out)
    assert [len(topic["words"]) for topic in topics] == [3, 3]


def test_word_lists_are_read_from_files(run, tmp_path):
    (tmp_path / "stop.txt").write_text("invoice\nparcel\n")
    (tmp_path / "refund").write_text("never read")
    line = "train tickets.csv --topics 2 --output m.safetensors --stop-words"

    said = run(f"{line} stop.txt --stop-words refund --stop-words and/or --keep-words robots.txt,").err

    text = load("m.safetensors").info.options.text
    assert (text.stop_words, text.keep_words) == (("invoice", "parcel", "refund", "and/or"), ("robots.txt",))
    assert "Read 2 words from stop.txt." in said
    assert "write ./refund" in said
    assert "Cannot read the word list stpo.txt" in run(f"{line} stpo.txt", status=1).err
    (tmp_path / "stop.txt").write_bytes("für".encode("cp1252"))
    assert "not UTF-8" in run(f"{line} stop.txt", status=1).err


def test_exported_files_are_scored_or_refused_with_their_cure(run, tmp_path):
    def on(name, options):
        (tmp_path / name).write_bytes((SAMPLES / name).read_bytes())
        flags = (f"--{key.replace('_', '-')}={value}" for key, value in options.items())
        return f"{name} --model m.safetensors {' '.join(flags)}"

    (tmp_path / "m.safetensors").write_bytes(model_of("baking", "space").to_bytes())
    for name, expected in EXPORTS.items():
        scored = run(f"infer {on(name, expected.get('options', {}))} --include text")
        check_export(name, [(row["id"], row["text"]) for row in scored.rows])
        assert f"Read {len(scored.rows)} document" in scored.err
    for name, options, cure in REFUSED:
        assert re.search(cure, " ".join(run(f"evaluate {on(name, options)}", status=1).err.split()))
    for name, options, categories in LABELLED:
        found = json.loads(run(f"evaluate {on(name, options)} --json").out)
        assert {each["category"] for each in found["categories"]} == categories
    run(f"evaluate {on('label-NA.csv', {'category_column': 'queue', 'no_category': ''})}")


def test_import_publishes_a_mallet_state_or_a_model_file(run, tmp_path):
    header = "#doc source pos typeindex type topic\n#alpha : 0.1 0.1 \n#beta : 0.01\n"
    state = f"{header}0 NA 0 0 invoic 0\n1 NA 0 1 parcel 1\n"
    (tmp_path / "state.gz").write_bytes(gzip.compress(state.encode()))

    assert (
        "2 topics and 2 words. Published default@1, now live." in run("import state.gz --stemmer porter").err
    )
    (tmp_path / "new.txt").write_text("Two invoices\nThe parcels\n")
    assert [row["topic_id"] for row in run("infer new.txt").rows] == ["0", "1"]
    run("import state.gz --output m.safetensors")
    assert "Published other@1" in run("import m.safetensors --model other").err
    assert "Choose --stemmer from" in run("import state.gz --stemmer lancaster", status=1).err
    (tmp_path / "other.pickle").write_bytes(pickle.dumps({}))
    assert "not a model that can be imported" in run("import other.pickle", status=1).err


@pytest.mark.parametrize(
    ("start", "library"), [(b"\x80\x02cgensim.models\nLdaModel\n.", "gensim"), (b"LDA\0", "tomotopy")]
)
def test_import_unpickles_nothing_unasked(run, tmp_path, start, library):
    (tmp_path / "m.safetensors").write_bytes(start)
    (tmp_path / "state.gz").write_bytes(gzip.compress(start))

    for name in ("m.safetensors", "state.gz"):
        assert f"If you trust the file, give --from {library}." in run(f"import {name}", status=1).err


def test_a_model_file_needs_no_data_folder(run, tmp_path):
    run("train tickets.csv --topics 2 --output m.safetensors")
    run("infer tickets.csv --model m.safetensors --include text --include gamma --output scores.jsonl")
    first = json.loads((tmp_path / "scores.jsonl").read_text().splitlines()[0])
    assert first["gamma"] == load("m.safetensors").infer([first["text"]]).gamma[0].tolist()
    assert "invoice" in run("topics --model m.safetensors").out
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "m.safetensors",
        "scores.jsonl",
        "tickets.csv",
    ]


def test_topics_are_merged_and_split(run):
    def keys():
        return sorted({row["topic_key"] for row in run("infer tickets.csv").rows})

    run("train tickets.csv -k 2 --keep-documents")
    first, second = keys()
    run(f"train --merge {first},{second}")
    assert keys() == [first]
    run(f"train --split {first}")
    assert len(keys()) == 2
    assert "split" in run(f"train --split {first}=many", status=1).err


def test_every_option_of_the_api_is_a_flag():
    fields = {*TrainOptions.model_fields, *TextOptions.model_fields, *ReadOptions.model_fields} - {"text"}
    assert fields <= set(inspect.signature(train).parameters)
    assert set(ReadOptions.model_fields) <= set(inspect.signature(infer).parameters)


def test_flags_reach_the_model_and_a_refit_inherits_those_left_out(run):
    run(
        "train tickets.csv -k 2 --alpha 0.2,0.3 --seed 5 --min-df 2 --max-df 1.0 --stem "
        "--stop-words ticket,tax --stop-words bank --seed-topic money=invoice,refund -o a.safetensors"
    )
    run("train tickets.csv --mode refit --parent a.safetensors -o b.safetensors")
    first, second = load("a.safetensors"), load("b.safetensors")
    assert first.alpha.tolist() == [0.2, 0.3]
    assert first.info.options.seed == 5
    assert second.topic_keys == first.topic_keys
    for model in (first, second):
        assert "invoic" in model.vocabulary
        assert not {"ticket", "tax", "bank"} & set(model.vocabulary)
        assert list(model.labels.values()) == ["money"]


def test_a_version_that_loses_a_named_topic_is_held_back(run, tmp_path):
    run("train tickets.csv -k 2 --model help --seed-topic money=invoice,refund")
    write_tickets(tmp_path / "other.csv", tickets("login", "hardware"))
    held = run("train other.csv -k 2 --model help", status=3)
    assert "Published help@2, not live." in held.err
    assert re.search("Held back: .*money.*make help@2 live", held.err)
    assert "[money]" in run("topics --model help").out
    assert "help@3, now live" in run("train other.csv -k 2 --model help --promote always").err
    assert "password" in run("topics --model help").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("infer tickets.csv", "no model named 'default'.*lda-service train"),
        ("topics --model none.safetensors", "no model file none.safetensors"),
        ("topics --model tickets.csv", "not a model file"),
        ("train missing.csv", "missing.csv: No such file"),
        ("train tickets.csv --text-column body", "Set --text-column to one of: 'id', 'text'"),
        ("train tickets.csv --encoding klingon", "--encoding: unknown encoding"),
        ("train tickets.csv --language klingon", r"--language: .*de \(German\)"),
        ("train tickets.csv --topics 0", "--topics: Input should be greater than or equal to 1"),
        ("train tickets.csv --topics 5000", "LDA_MAX_TOPICS"),
        ("train tickets.csv --min-df 500", "--min-df = 500 removes every word"),
        ("train tickets.csv --seed-topic money", "billing=invoice,refund"),
        ("train tickets.csv --model Bad!", "'Bad!' is not a model name"),
        ("train tickets.csv --model a --output b", "not both"),
        ("train tickets.csv --output tickets.csv", "the file being read"),
        ("train tickets.csv --output no/such/m.safetensors", "Cannot write in no/such"),
        ("serve --host 192.0.2.1 --demo", "LDA_API_KEYS"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(run, line, message):
    outcome = run(line, status=1)
    *stages, error = outcome.err.splitlines()
    assert re.match(f"Error: .*{message}", error)
    assert ([line for line in stages if not line.startswith("Read")], outcome.out) == ([], "")


def test_a_bad_setting_is_named(run, monkeypatch):
    monkeypatch.setenv("LDA_MAX_TOPICS", "many")
    assert run("topics", status=1).err.startswith("Error: LDA_MAX_TOPICS: ")


def test_a_failure_part_way_leaves_the_earlier_output_as_it_was(run, tmp_path):
    run("train tickets.csv -k 2 -o m.safetensors")
    (tmp_path / "broken.jsonl").write_text('"refund"\n' * (BATCH_DOCUMENTS + 300) + '"cut of')
    (tmp_path / "scores.csv").write_text("earlier")
    before = set(tmp_path.iterdir())
    run("infer broken.jsonl --model m.safetensors -o scores.csv", status=1)
    assert (tmp_path / "scores.csv").read_text() == "earlier"
    assert set(tmp_path.iterdir()) == before
    assert run("infer broken.jsonl --model m.safetensors", status=1).rows[-1]["id"].startswith("ERROR")


def test_a_pipe_in_and_a_pipe_out_that_closes_early(run, tmp_path):
    run("train tickets.csv -k 2 -o m.safetensors")
    command = [*PROGRAM, "infer", "-", "--model", tmp_path / "m.safetensors"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        command, cwd=ROOT, env=os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0"}, **pipes
    ) as child:
        child.stdin.write(("id;text\n" + "ü7;refund\n" * 20_000).encode())
        child.stdin.close()
        _, first = child.stdout.readline(), child.stdout.readline().decode()
        child.stdout.close()
        assert child.stderr.read() == b""
    assert first.startswith("ü7,")
    assert "invoice" in first


def test_a_terminal_shows_a_progress_bar(run, tmp_path):
    screen, terminal = pty.openpty()
    command = [*PROGRAM, "train", tmp_path / "tickets.csv", "-k", "2", "-o", tmp_path / "m.safetensors"]
    shown = b""
    with subprocess.Popen(
        command, cwd=ROOT, stdout=terminal, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    ) as child:
        os.close(terminal)
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert child.returncode == 0
    assert re.search("Training.*━", shown.decode())


def test_a_running_server_picks_up_what_train_publishes(run, server, monkeypatch):
    monkeypatch.setenv("LDA_DATA_DIR", str(server.data_dir))
    run("train tickets.csv -k 2 --model from-the-shell")
    request = {"model": "from-the-shell", "documents": ["a refund of the invoice"]}
    wait_until(lambda: server.client.post("/infer", json=request).is_success)
    label = server.client.post("/infer", json=request).json()["results"][0]["label"]
    assert label.split()[0] in THEMES["billing"]


def test_the_worker_runs_a_queued_job_and_ends_on_sigterm(run, tmp_path):
    environment = os.environ | {"LDA_DATA_DIR": str(tmp_path / "data")}
    with Backend(Settings(data_dir=tmp_path / "data")) as backend:
        job = JobQueue(backend).submit("queued", TrainOptions(n_topics=2), documents=tickets(*THEMES))
        with subprocess.Popen([*PROGRAM, "worker"], cwd=ROOT, env=environment) as worker:
            try:
                wait_until(lambda: JobQueue(backend).get(job.id).finished, seconds=200)
            finally:
                worker.terminate()
        assert worker.returncode == 0
        assert JobQueue(backend).get(job.id).status == "succeeded"


def test_the_demo_trains_once_and_prints_a_curl_line_that_works(tmp_path):
    server = Server(tmp_path)
    server.command.append("--demo")
    with server:
        (curl,) = re.findall(r"curl (\S+) -H 'Content-Type: application/json' -d '(.*)'", server.log)
        answer = server.client.post(curl[0], content=curl[1], headers={"Content-Type": "application/json"})
        (result,) = answer.json()["results"]
        topics = [
            {entry["word"] for entry in topic["words"]}
            for topic in server.client.get("/topics").json()["topics"]
        ]
    assert {"server", "socket", "connection"} & topics[result["topic_id"]]
    for subject in ({"path", "directory"}, {"thread", "lock"}, {"module", "import"}):
        assert any(subject <= words for words in topics), topics
    with server:
        assert len(server.client.get("/models").json()["models"][0]["versions"]) == 1


def test_the_welcome_gives_an_address_that_can_be_opened():
    assert "http://127.0.0.1:81/docs" in demo.welcome("0.0.0.0", 81, needs_key=False)
    assert 'http://[::1]:81/infer -H "Authorization' in demo.welcome("::1", 81, needs_key=True)


def test_evaluate_and_uncertain_answers(run, tmp_path):
    model_of("baking", "space").save(tmp_path / "m.safetensors")
    (tmp_path / "known.csv").write_text("text,queue\n" + "oven,Food\norbit zzz yyy,Science\n" * 2 + "moon,\n")
    given = "known.csv --model m.safetensors"

    report = run(f"evaluate {given} --category-column queue")
    assert report.out.startswith("Accuracy 100.0% on 4 documents; skipped 1 without a category.")
    assert json.loads(run(f"evaluate {given} --category-column queue --json").out)["accuracy"] == 1
    assert "--category-column" in run(f"evaluate {given}", status=1).err
    rows = run(f"infer {given} --min-confidence 0.5 --include n_tokens").rows
    assert [(row["status"], row["n_tokens"]) for row in rows] == [
        *[("ok", "1"), ("uncertain", "3")] * 2,
        ("ok", "1"),
    ]


def test_documents_are_kept_read_broken_down_and_erased(run, tmp_path):
    rows = [f"{n},{text},{n % 2 + 1}/3/2024" for n, text in enumerate(tickets("billing", "shipping"))]
    (tmp_path / "dated.csv").write_text("\n".join(["id,text,opened", *rows]))
    run("train dated.csv -k 2 --keep-columns opened --keep-documents")
    assert run("fields").out.split()[3:] == ["80", "date", "opened"]
    assert run("documents 0 --limit 3").err == "3 of 40 documents.\n"
    assert "--date-order" in run("breakdown --by opened --interval month", status=1).err
    table = run("breakdown --by opened --interval month --date-order month_first").rows
    assert sorted(row["count"] for row in table) == ["0", "0", "40", "40"]

    run("train dated.csv --mode refit")
    assert run("documents 0 --limit 3").err == "3 of 40 documents.\n"
    run("train dated.csv --mode refit --no-keep-documents")
    assert "--keep-documents" in run("documents 0", status=1).err
    run("erase-documents --model default@2")
    assert "still have theirs: default@1" in run("erase-documents").err
    run("erase-documents --model default@1")
    assert not list(tmp_path.rglob("*.parquet"))
    assert "--model" in run("train dated.csv --keep-documents -o a.model", status=1).err


@pytest.mark.parametrize(
    ("program", "unneeded"),
    [
        ("from service.cli import main; main(['--help'])", {"lda_engine", "numpy", "pydantic"}),
        (
            "import service.app, service.cli.serve_commands as commands;"
            "service.app.create_app(commands.Settings(model_files=('a.safetensors',)))",
            {"sqlalchemy", "alembic"},
        ),
    ],
    ids=["help", "a server of files"],
)
def test_a_start_imports_only_what_it_needs(program, unneeded):
    ended = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", program], capture_output=True, check=True
    )
    imported = set(re.findall(r"\| +(\S+)", ended.stderr.decode()))
    assert "typer" in imported
    assert not imported & unneeded
