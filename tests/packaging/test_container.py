"""The container files, as far as they can be tried with no container engine."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import yaml

from service.settings import Settings
from tests.packaging.installed import check_it_routes, check_it_works, clean_environment, run, serving
from tests.support.server import ROOT, free_port

TOOLS = Path(sys.executable).parent
NOBODY = 65534


def stages(file="Dockerfile"):
    """Each stage of the Dockerfile as (instruction, arguments) pairs."""
    text = re.sub(r"^#.*\n|\\\n", "", (ROOT / file).read_text(), flags=re.MULTILINE)
    return [
        [tuple(line.split(maxsplit=1)) for line in stage.splitlines()[1:] if line]
        for stage in text.split("FROM ")[1:]
    ]


@pytest.fixture(scope="module")
def compose():
    return yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


@pytest.mark.integration
def test_the_dockerfile_passes_hadolint():
    run([TOOLS / "hadolint", "--failure-threshold", "style", ROOT / "Dockerfile"])


def test_the_compose_file_follows_the_compose_specification():
    run([TOOLS / "check-jsonschema", "--builtin-schema", "vendor.compose-spec", ROOT / "docker-compose.yml"])


def test_the_image_runs_as_a_user_and_writes_only_to_its_volume():
    final = dict(stages()[-1])
    settings = dict(pair.split("=") for pair in final["ENV"].split())
    assert int(final["USER"].partition(":")[0]) > 0
    for name in ("LDA_DATA_DIR", "NUMBA_CACHE_DIR", "TMPDIR"):
        assert Path(settings[name]).is_relative_to(final["VOLUME"])
    assert "LDA_ALLOW_ANONYMOUS" not in settings


def test_the_image_and_make_use_the_same_uv():
    (version,) = re.findall(r"uv==(\S+)", (ROOT / "Dockerfile").read_text())
    assert f"UV_VERSION := {version}\n" in (ROOT / "Makefile").read_text()


def test_compose_publishes_one_port_and_to_this_machine_only(compose):
    published = {name: service["ports"] for name, service in compose.items() if "ports" in service}
    assert published == {"api": ["127.0.0.1:${LDA_PORT:-8000}:8000"]}
    assert [name for name, service in compose.items() if "profiles" not in service] == ["api"]
    profiles = {profile for service in compose.values() for profile in service.get("profiles", ())}
    assert profiles == {"postgres", "s3", "dask"}


def test_the_compose_defaults_are_settings_of_the_embedded_service(compose, monkeypatch):
    for name, value in compose["api"]["environment"].items():
        if name.startswith("LDA_"):
            assert name.removeprefix("LDA_").lower() in Settings.model_fields
            monkeypatch.setenv(name, re.sub(r"\$\{\w+:-(.*)\}", r"\1", value))
    settings = Settings()
    assert (settings.database_url, settings.store_url, settings.dask_scheduler) == (None, None, None)
    assert settings.run_jobs
    assert settings.allow_anonymous
    assert int(compose["api"]["stop_grace_period"].removesuffix("s")) > settings.shutdown_seconds


def every_kernel():
    return {
        f"{file.stem}.{name}"
        for file in (ROOT / "lda_engine").rglob("*.py")
        for name in re.findall(r"@kernel\s+def (\w+)", file.read_text())
    }


class Image:
    """Carries out the Dockerfile's instructions in a folder, as a user with no privileges."""

    def __init__(self, root):
        self.root = root
        self.port = free_port()
        self.user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
        for folder in ("base", "opt", "home", "models"):
            (root / folder).mkdir()
        (root / "base" / "python").symlink_to(self._usable_python())
        self.env = clean_environment() | {"PATH": f"{root}/base:/usr/bin:/bin", "HOME": f"{root}/home"}
        self.cwd = root

    def _usable_python(self):
        # Root's own interpreter may lie in a folder that nobody else can enter.
        for python in (Path(sys.executable).resolve(), Path("/usr/bin/python3")):
            check = f"{shlex.quote(str(python))} -c 'import ensurepip'"
            if (
                subprocess.run(check, shell=True, capture_output=True, check=False, **self.user).returncode
                == 0
            ):
                return python
        pytest.fail("No Python with venv that an unprivileged user can run. Install python3-venv.")

    def moved(self, text):
        """With the image's folders inside the root, and its port a free one on loopback."""
        text = re.sub(r"\b8000\b", str(self.port), text.replace("0.0.0.0", "127.0.0.1"))
        return re.sub(r"(?<![\w/])/(?=(opt/lda|data|build|models)\b)", f"{self.root}/", text)

    def apply(self, stage, context):
        for instruction, arguments in stage:
            arguments = self.moved(arguments)
            if instruction == "ENV":
                self.env |= dict(
                    pair.replace("$PATH", self.env["PATH"]).split("=") for pair in arguments.split()
                )
            elif instruction == "ARG":
                name, _, default = arguments.partition("=")
                self.env.setdefault(name, default.strip('"'))
            elif instruction == "WORKDIR":
                self.cwd = Path(arguments)
                self.cwd.mkdir(exist_ok=True)
            elif instruction == "COPY" and not arguments.startswith("--from"):
                *names, target = (word for word in arguments.split() if not word.startswith("--"))
                (self.cwd / target).parent.mkdir(exist_ok=True)
                for name in names:
                    (shutil.copytree if (context / name).is_dir() else shutil.copy)(
                        context / name, self.cwd / target
                    )
            elif instruction == "RUN":
                if arguments.startswith("useradd"):
                    # Adding a user takes root; the folders that are made for it are still made.
                    arguments = arguments.partition("&&")[2].replace("-o lda -g lda", "")
                if self.user:
                    run(["chown", "-hR", f"{NOBODY}:{NOBODY}", self.root])
                run(["sh", "-c", arguments], **self.process())

    def process(self, **env):
        return {"cwd": self.cwd, "env": self.env | env, **self.user}

    def seal(self):
        """Only the installed environment and the volume remain, and only the volume can be written."""
        for folder in ("build", "home"):
            shutil.rmtree(self.root / folder)
        run(["chmod", "-R", "a-w", self.root / "opt", self.root / "base"])
        self.root.chmod(0o555)


@pytest.mark.integration
@pytest.mark.timeout(600)
def test_the_images_own_commands_install_and_serve_without_privileges(sources, compose, tmp_path):
    build, final = stages()
    # Not under tmp_path, which only its owner can enter.
    with tempfile.TemporaryDirectory() as folder:
        image = Image(Path(folder))
        image.env["KERNEL_CPUS"] = "generic"  # One family is enough, and this one is never the host's own.
        image.apply(build, sources)
        image.apply(final, sources)
        image.seal()
        volume = Path(image.env["LDA_DATA_DIR"])
        assert list(volume.iterdir()) == []  # or containers would race to fill a new one
        fields = {instruction: image.moved(arguments) for instruction, arguments in final}
        start = json.loads(fields["ENTRYPOINT"]) + json.loads(fields["CMD"])
        health_check = json.loads(fields["HEALTHCHECK"].partition("CMD")[2])

        with serving(start, image.port, tmp_path / "log", **image.process(LDA_API_KEYS="secret")) as client:
            run(health_check, **image.process())
            client.headers["Authorization"] = "Bearer secret"
            check_it_works(client)
            (tmp_path / "model.safetensors").write_bytes(client.get("/models/taught/file").content)

        assert subprocess.run(health_check, capture_output=True, check=False, **image.process()).returncode
        image.apply(*stages("docker/model.Dockerfile"), tmp_path)
        with serving(start, image.port, tmp_path / "log", **image.process(LDA_READ_API_KEYS="key")) as client:
            client.headers["Authorization"] = "Bearer key"
            check_it_routes(client, "default")

        assert {file.is_symlink() for file in volume.rglob("*.nbc")} == {True}  # It compiled no kernel.
        assert every_kernel() == {
            re.sub(r"\..*\.(\w+)-.*", r".\1", file.name) for file in volume.rglob("*.nbi")
        }
        for role in ("dask-scheduler", "dask-worker"):
            # Every option is parsed before the help is shown.
            run([*compose[role]["entrypoint"], "--help"], **image.process())
