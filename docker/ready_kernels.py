"""The image's kernels: compiled for whole families of CPUs as it is built, and chosen as each Python starts.

numba would compile for the builder's own model of CPU, and no other could use the result.
"""

import os
import subprocess
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

_COMPILED = Path(__file__).with_name("kernels")
_V3 = {"avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave"}
# LLVM's names for each family and for what it needs. `generic` is any CPU of the image's architecture.
_NEEDS = {
    "x86-64-v4": _V3 | {"avx512bw", "avx512cd", "avx512dq", "avx512f", "avx512vl"},
    "x86-64-v3": _V3,
    "generic": set(),
}


def _runnable(families: list[str]) -> list[str]:
    from llvmlite.binding import get_host_cpu_features

    features = {name for name, present in get_host_cpu_features().items() if present}
    return [family for family in families if _NEEDS[family] <= features]


def _settings(family: str) -> dict[str, str]:
    return {"NUMBA_CPU_NAME": family, "NUMBA_CPU_FEATURES": ""}


def choose(families: list[str]) -> None:
    """The first that this CPU can run, unless the user or a parent process has chosen."""
    if "NUMBA_CPU_NAME" in os.environ or not (runnable := _runnable(families)):
        return
    os.environ.update(_settings(runnable[0]))
    # numba reads only a cache that it can write. Making a link is atomic, so containers may start together.
    for file in (_COMPILED / runnable[0]).glob("*/*"):
        with suppress(KeyError, OSError):
            link = Path(os.environ["NUMBA_CACHE_DIR"], file.parent.name, file.name)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(file)


def use_every_kernel() -> None:
    from lda_engine import Document, Model, TextOptions, TrainOptions, loads, train
    from service.processes.rehearsal import rehearse

    rehearse(training=True)
    themes = {
        "law": ["court", "judge", "trial", "jury", "verdict", "lawyer"],
        "space": ["orbit", "rocket", "planet", "galaxy", "telescope", "comet"],
    }
    tokens = [(theme, words[n % 3 :] * 3) for n in range(40) for theme, words in themes.items()]
    texts = [f"{' '.join(words)} item{n}" for n, (_, words) in enumerate(tokens)]
    taught = [Document(text=text, category=theme) for text, (theme, _) in zip(texts, tokens, strict=True)]

    def use(model: Model) -> None:
        model = loads(model.to_bytes())
        model.warm_up()
        for documents in (texts, [words for _, words in tokens]):
            model.infer(documents)
        model.explain(texts[:1])

    use(parent := train(taught, TrainOptions(n_topics=2, holdout=0.2)))
    for options in (
        TrainOptions(n_topics=2, text=TextOptions(phrases=True, stem=True)),
        TrainOptions(n_topics=2, fit_for="likelihood", holdout=0.2),
        TrainOptions(n_topics=2, algorithm="gibbs"),
        TrainOptions(n_topics=2, algorithm="online"),
        TrainOptions(mode="refit"),
    ):
        use(train(texts, options, parent=parent))
    # The sampler has a kernel for each size of row up to 128 topics, one for longer rows, and one for lists.
    for n_topics in (*range(16, 129, 16), 256, 257):
        train([words for _, words in tokens], TrainOptions(n_topics=n_topics, algorithm="gibbs", max_iter=10))
    use(train([words for _, words in tokens], TrainOptions(n_topics=2)))
    # As other tools write phrases.
    use(Model.from_arrays([[2, 1], [1, 2]], 0.1, ["court_judge", "orbit"]))


def build(families: list[str]) -> None:
    """Kernels are compiled by running them, so a family that the builder cannot run is left out."""
    families = _runnable(families)
    here = Path(__file__)
    command = [sys.executable, "-c", f"import {here.stem}; {here.stem}.use_every_kernel()"]
    runs = []
    for family in families:
        settings = _settings(family) | {"NUMBA_CACHE_DIR": str(_COMPILED / family)}
        runs.append(subprocess.Popen(command, cwd=here.parent, env=os.environ | settings))
    if any(run.wait() for run in runs):
        sys.exit("The kernels could not be compiled.")
    # Not an entry point's job: `docker exec` and Dask's containers pass that by.
    hook = Path(sysconfig.get_path("purelib"), f"{here.stem}.pth")
    hook.write_text(f"{here.parent}\nimport {here.stem}; {here.stem}.choose({families})\n")


if __name__ == "__main__":
    build(sys.argv[1].split())
