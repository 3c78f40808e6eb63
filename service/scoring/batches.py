"""Documents in, output out, a bounded batch at a time."""

from collections.abc import Callable, Collection, Iterable, Iterator

from lda_engine import DEFAULT_LIMITS, Document, Inference, LDAError, Limits, Model
from service.scoring.output import Csv, Extra, JsonLines, OutputFormat

BATCH_DOCUMENTS = 4096
BATCH_CHARACTERS = 2**21
BATCH_GAMMA_VALUES = 2**19
_CHARACTERS_A_TOKEN = 8


def score(
    model: Model,
    documents: Iterable[Document],
    *,
    format: OutputFormat,
    include: Collection[Extra] = (),
    on_batch: Callable[[Inference], None] | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Iterator[bytes]:
    """One output row a document, in order.

    A failure in the first batch raises before any output. A later one adds a last row that says so,
    and then raises: whoever misses the exception still cannot take the output for complete.
    """
    output = (Csv if format == "csv" else JsonLines)(model, include)
    header, n_scored = output.header(), 0
    try:
        for batch in _batches(documents, min(BATCH_DOCUMENTS, BATCH_GAMMA_VALUES // model.n_topics + 1)):
            inference = model.infer(batch, limits=limits)
            if on_batch:
                on_batch(inference)
            yield (b"" if n_scored else header) + output.batch(batch, inference)
            n_scored += len(batch)
    except Exception as error:
        if n_scored:
            code, cause = (
                (error.code, error.detail) if isinstance(error, LDAError) else ("internal_error", "")
            )
            yield output.failure(
                code, f"Incomplete: scoring stopped after {n_scored} documents. {cause}".strip()
            )
        raise
    if not n_scored:
        yield header


def _batches(documents: Iterable[Document], max_documents: int) -> Iterator[list[Document]]:
    batch: list[Document] = []
    size = 0
    for document in documents:
        batch.append(document)
        if document.text is not None:
            size += len(document.text)
        else:
            size += _CHARACTERS_A_TOKEN * len(document.tokens or document.counts or ())
        if len(batch) == max_documents or size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
