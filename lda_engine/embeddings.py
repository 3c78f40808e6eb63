"""The sentence encoder that guides training. Serving never needs it."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lda_engine.errors import InvalidOptionsError, OutageError, TrainingError, listed
from lda_engine.threads import run_tasks

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2@751bff37182d3f1213fa05d7196b954e230abad9"
"""The ONNX export of sentence-transformers/all-MiniLM-L6-v2: English, 23 MB, and quick on a CPU.

The revision is fixed, so that a push to the hub cannot change what a seed gives.
"""

_NETWORKS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")  # the quickest first
_MOST_PIECES = 128  # what the usual encoders were trained on; a text's subject shows by then
_BATCH = 16
_BATCHES_BETWEEN_REPORTS = 32


class SentenceEncoder:
    """A transformer in ONNX form, with mean pooling."""

    def __init__(self, model: str | None = None) -> None:
        """`model` is a folder, or a hub's `name` or `name@revision`. By default, `LDA_EMBEDDING_MODEL`."""
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read as onnxruntime is imported
        try:
            import onnxruntime
            import tokenizers
        except ImportError as error:
            raise TrainingError(
                '`"guide": "embeddings"` needs the extra `embeddings`. Install `lda-service[embeddings]` '
                "where jobs are trained, or leave `guide` out.",
                "embeddings_unavailable",
            ) from error
        model = model or os.environ.get("LDA_EMBEDDING_MODEL") or DEFAULT_MODEL
        self._knows_only_english = model == DEFAULT_MODEL
        folder, network = _locate(model)
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = 1  # batches run side by side, so threads cannot change a result
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
            self._session = onnxruntime.InferenceSession(str(folder / network), settings)
        except Exception as error:  # the two libraries have no narrower class in common
            raise _unusable(model, error) from error
        self._padding, self._truncation = tokenizers.Padding(), tokenizers.Truncation(_MOST_PIECES)

    def check_language(self, languages: Sequence[str]) -> None:
        if self._knows_only_english and (others := [code for code in languages if code != "en"]):
            raise InvalidOptionsError(
                'The default encoder of `"guide": "embeddings"` knows English only, and the documents have '
                f"the language {listed(others)}. Set LDA_EMBEDDING_MODEL to a multilingual encoder, "
                "or leave `guide` out."
            )

    def embed(
        self,
        texts: Sequence[str],
        n_threads: int | None = None,
        keep_alive: Callable[[], None] = lambda: None,
    ) -> NDArray[np.float32]:
        """A unit vector for each of at least one text."""
        order = np.argsort([*map(len, texts)], kind="stable")  # a batch of like lengths needs little padding
        batches = [
            [texts[at] for at in order[first : first + _BATCH]] for first in range(0, len(order), _BATCH)
        ]
        parts: dict[int, NDArray[np.float32]] = {}
        for first in range(0, len(batches), _BATCHES_BETWEEN_REPORTS):
            keep_alive()

            def run(at: int, first: int = first) -> None:
                parts[first + at] = self._embed_batch(batches[first + at])

            run_tasks(run, min(_BATCHES_BETWEEN_REPORTS, len(batches) - first), n_threads)
        return np.concatenate([parts[at] for at in range(len(batches))])[np.argsort(order)]

    def _embed_batch(self, texts: list[str]) -> NDArray[np.float32]:
        encodings = self._tokenizer.encode_batch(texts, padding=self._padding, truncation=self._truncation)
        ids = np.array([encoding.ids for encoding in encodings], np.int64)
        mask = np.array([encoding.attention_mask for encoding in encodings], np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(
            None, {each.name: inputs[each.name] for each in self._session.get_inputs()}
        )
        sums: NDArray[np.float32] = np.einsum("dt,dth->dh", mask.astype(np.float32), states[0])
        sums /= np.linalg.norm(sums, axis=1, keepdims=True)
        return sums


def _locate(model: str) -> tuple[Path, str]:
    """The folder that has the model's files, and the quickest of its networks."""
    for network in _NETWORKS:
        # A large network keeps its weights beside it, as in model.onnx_data.
        folder = Path(model) if Path(model).is_dir() else _download(model, ["tokenizer.json", f"{network}*"])
        if not (folder / "tokenizer.json").is_file():
            raise _unusable(model, "found no tokenizer.json")
        if (folder / network).is_file():
            return folder, network
    raise _unusable(model, f"found no {' or '.join(_NETWORKS)}")


def _download(model: str, patterns: list[str]) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError, RevisionNotFoundError

    name, _, revision = model.partition("@")
    try:
        return Path(snapshot_download(name, revision=revision or None, allow_patterns=patterns))
    except (HFValidationError, RepositoryNotFoundError, RevisionNotFoundError) as error:
        raise _unusable(model, error) from error
    except Exception as error:  # the hub's client passes on those of its HTTP library
        raise OutageError(
            f"The sentence encoder {model!r} could not be fetched from the Hugging Face hub "
            f"({type(error).__name__}). Try again, or set LDA_EMBEDDING_MODEL to a folder that holds it.",
            "embeddings_unavailable",
        ) from error


def _unusable(model: str, cause: object) -> TrainingError:
    return TrainingError(
        f"The sentence encoder {model!r} cannot be loaded ({str(cause).strip()[:200]}). Set "
        "LDA_EMBEDDING_MODEL to a hub model or a folder with tokenizer.json and onnx/model.onnx.",
        "embeddings_unavailable",
    )
