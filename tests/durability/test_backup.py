"""The manual's own commands back up an installation that is in use, and restore it elsewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.infrastructure import on_each_database, postgres_program
from tests.support.server import ROOT
from tests.support.stored import documents_on, ended, submit, upload, working


def run_from_the_manual(heading, env, folder):
    page = (ROOT / "docs/operations.md").read_text()
    block = re.search(rf"```console\n# {heading}\n(.*?)```", page, re.DOTALL)[1]
    programs = [Path(sys.executable).parent]
    if "LDA_DATABASE_URL" in env:
        programs.append(Path(postgres_program("pg_dump")).parent)
    path = os.pathsep.join([*map(str, programs), os.environ["PATH"]])
    script = re.sub(r"^\$ ", "", block, flags=re.MULTILINE)
    subprocess.run(["bash", "-euc", script], cwd=folder, env=os.environ | env | {"PATH": path}, check=True)


@on_each_database
def test_backup_and_restore(request, env, backend, open_backend, tmp_path):
    upload(backend, "sea", "law")
    upload(backend, "sea", "law", "art", promote="never")
    key = backend.registry.get("news").model.topic_keys[0]
    backend.catalog.name_topic("news", key, label="Sailing")
    corpus = backend.corpora.add(documents_on("sea"))
    job = submit(backend, "sea", "law", name="queued")
    before = backend.catalog.get("news"), backend.catalog.download("news@2")
    database = "PostgreSQL" if "LDA_DATABASE_URL" in env else "SQLite"

    run_from_the_manual(f"Back up {database}", env, tmp_path)
    shutil.rmtree(env["LDA_DATA_DIR"])
    env["LDA_DATA_DIR"] = str(tmp_path / "restored")
    if database == "PostgreSQL":
        env["LDA_DATABASE_URL"] = request.getfixturevalue("postgres").new_database()
    run_from_the_manual(f"Restore {database}", env, tmp_path)

    restored = open_backend()
    assert (restored.catalog.get("news"), restored.catalog.download("news@2")) == before
    assert restored.registry.get("news").model.label(0) == "Sailing"
    assert restored.corpora.get(corpus.id) == corpus
    with working(restored):
        assert ended(restored, job).status == "succeeded"
