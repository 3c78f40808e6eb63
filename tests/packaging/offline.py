"""`python -m tests.packaging.offline PROGRAM FOLDER`: a user's first day with an installed copy."""

import sys
from pathlib import Path

import psutil

from tests.packaging.installed import (
    CATEGORIES,
    DOCUMENTS,
    check_it_routes,
    check_it_works,
    clean_environment,
    run,
    serving,
)
from tests.support.server import free_port


def use(program, home):
    # A home of its own, so that no cache of downloads can stand in for the network.
    env = {name: value for name, value in clean_environment().items() if not name.startswith(("HF_", "XDG_"))}
    place, port = {"cwd": home, "env": env | {"HOME": str(home)}}, free_port()
    serve = [program, "serve", f"--port={port}"]
    with serving(serve, port, home / "log", **place) as client:
        check_it_works(client)
    assert "court" in run([program, "topics"], **place)

    rows = map(",".join, [("text", "category"), *zip(DOCUMENTS, CATEGORIES, strict=True)])
    (home / "news.csv").write_text("\n".join(rows))
    run([program, "train", "news.csv", "--category-column=category", "--output=news.safetensors"], **place)
    with serving([*serve, "--model=news.safetensors"], port, home / "log", **place) as client:
        check_it_routes(client, "default")


if __name__ == "__main__":
    use(sys.argv[1], Path(sys.argv[2]))
    print(*(name for name, interface in psutil.net_if_stats().items() if interface.isup))
