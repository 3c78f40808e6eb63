"""The service runs from a wheel and from a git URL, with its declared dependencies alone and no network."""

import shutil
import subprocess
import sys

import pytest

from tests.packaging.installed import find_uv, run
from tests.support.server import ROOT

pytestmark = [pytest.mark.integration, pytest.mark.timeout(600)]

# Runs what follows where loopback is the only network.
OFFLINE = [
    "env",
    "unshare",
    "--net",
    "--map-root-user",
    "sh",
    "-c",
    '/bin/ip link set lo up && exec "$@"',
    "sh",
]


@pytest.fixture(scope="module")
def shared_folder(tmp_path_factory):
    """Both installs use one environment, so that its dependencies are compiled once."""
    return tmp_path_factory.mktemp("installs")


def built_wheel(uv, sources, folder):
    # By way of the source distribution, so that both are known to be complete.
    run([uv, "build", "--python", sys.executable, "--out-dir", folder / "dist", sources])
    (wheel,) = (folder / "dist").glob("*.whl")
    return wheel


def git_url(uv, sources, folder):
    repository = shutil.copytree(sources, folder / "repository")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "Snapshot"]):
        run(["git", *arguments], cwd=repository)
    return f"git+{repository.as_uri()}"


def lend_compiled_kernels(environment):
    """numba takes them only for identical source. The container's test compiles from nothing."""
    (packages,) = environment.glob("lib/python*/site-packages")
    for compiled in (ROOT / "lda_engine").rglob("*.nb[cis]"):
        copy = packages / compiled.relative_to(ROOT)
        copy.parent.mkdir(exist_ok=True)
        shutil.copy(compiled, copy)


@pytest.mark.parametrize("requirement", [built_wheel, git_url])
def test_an_install_trains_and_serves_offline(requirement, sources, shared_folder, tmp_path):
    uv, environment, home = find_uv(), shared_folder / "environment", tmp_path / "home"
    home.mkdir()
    run([uv, "venv", "--allow-existing", "--python", sys.executable, environment], cwd=home)
    run([uv, "pip", "uninstall", "--python", environment, "lda-service"], cwd=home)
    run([uv, "pip", "install", "--python", environment, requirement(uv, sources, tmp_path)], cwd=home)
    lend_compiled_kernels(environment)

    use = [sys.executable, "-m", "tests.packaging.offline", environment / "bin" / "lda-service", home]
    if subprocess.run([*OFFLINE, "true"], capture_output=True, check=False).returncode:
        run(use, cwd=ROOT)
        pytest.skip("It works, but with the network on: this system lets no user make a network namespace.")
    assert run([*OFFLINE, *use], cwd=ROOT).split() == ["lo"]
