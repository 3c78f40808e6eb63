"""The service runs from a wheel and from a git URL, with its declared dependencies alone."""

import shutil
import sys

import pytest

from tests.packaging.installed import check_it_works, clean_environment, find_uv, run, serving
from tests.support.server import ROOT, free_port

pytestmark = [pytest.mark.integration, pytest.mark.timeout(600)]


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
def test_an_install_serves_from_outside_the_checkout(requirement, sources, shared_folder, tmp_path):
    uv, environment, home = find_uv(), shared_folder / "environment", tmp_path / "home"
    home.mkdir()
    run([uv, "venv", "--allow-existing", "--python", sys.executable, environment], cwd=home)
    run([uv, "pip", "uninstall", "--python", environment, "lda-service"], cwd=home)
    run([uv, "pip", "install", "--python", environment, requirement(uv, sources, tmp_path)], cwd=home)
    lend_compiled_kernels(environment)
    program, port = environment / "bin" / "lda-service", free_port()

    command = [program, "serve", "--port", str(port)]
    with serving(command, port, tmp_path / "log", cwd=home, env=clean_environment()) as client:
        check_it_works(client)
    assert "court" in run([program, "topics"], cwd=home)
