"""The sentence encoder that guides training. Serving never needs it."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lda_engine.errors import TrainingError
from lda_engine.threads import run_tasks

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
"""The ONNX export of sentence-transformers/all-MiniLM-L6-v2: English, 23 MB, and quick on a CPU."""

_NETWORKS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")  # the quickest first
_MOST_PIECES = 128  # what the usual encoders were trained on; a text's subject shows by then
_BATCH = 16
_BATCHES_BETWEEN_REPORTS = 32


class SentenceEncoder:
    """A transformer in ONNX form, with mean pooling."""

    def __init__(self, model: str | None = None) -> None:
        """`model` is a folder or a name on the Hugging Face hub. By default, `LDA_EMBEDDING_MODEL`."""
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
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = 1  # batches run side by side, so threads cannot change a result
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(_find(model, "tokenizer.json")).compile()
            self._session = onnxruntime.InferenceSession(_find(model, *_NETWORKS), settings)
        except Exception as error:  # the three libraries have no narrower class in common
            raise TrainingError(
                f"The sentence encoder {model!r} cannot be loaded ({str(error).strip()[:200]}). Set "
                "LDA_EMBEDDING_MODEL to a hub model that this machine can reach, or to a folder, with "
                "tokenizer.json and onnx/model.onnx.",
                "embeddings_unavailable",
            ) from error
        self._padding, self._truncation = tokenizers.Padding(), tokenizers.Truncation(_MOST_PIECES)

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


def _find(model: str, *names: str) -> str:
    """The path of the first of these files that the model has."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    cause = None
    for name in names:
        if (path := Path(model, name)).is_file():
            return str(path)
        if not Path(model).is_dir():
            try:
                return str(hf_hub_download(model, name))
            except EntryNotFoundError as error:
                cause = error
    raise FileNotFoundError(f"found no {' or '.join(names)}") from cause
