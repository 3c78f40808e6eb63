import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.server import ROOT


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """What a commit of the working tree would hold: no environment, caches or data."""
    listed = subprocess.run(
        ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"],
        cwd=ROOT,
        capture_output=True,
        check=True,
    )
    folder = tmp_path_factory.mktemp("sources")
    for name in map(Path, map(os.fsdecode, filter(None, listed.stdout.split(b"\0")))):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    return folder
