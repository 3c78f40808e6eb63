"""The questions that kept documents answer. Narrow columns are read whole; the others a group at a time."""

import io
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import IO, Any, Literal, Self, get_args

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from lda_engine.documents import Document, DocumentLike, as_documents
from lda_engine.errors import InvalidOptionsError, LimitExceededError, Notice, UnreadableFileError
from lda_engine.kept.answers import (
    Breakdown,
    DateOrder,
    DocumentPage,
    Interval,
    KeptDocument,
    KeptField,
    Subject,
)
from lda_engine.kept.breakdowns import break_down
from lda_engine.kept.fields import Columns, Fields, Where, check_choice, read_column
from lda_engine.kept.quotes import typical_order
from lda_engine.kept.scores import Scores, by_group
from lda_engine.kept.trend_answers import Trends
from lda_engine.kept.trends import find_trends
from lda_engine.kept.writing import INDEX_KEY, Index, write_documents
from lda_engine.limits import DEFAULT_LIMITS, Limits
from lda_engine.model.file import replacing
from lda_engine.model.model import Model
from lda_engine.readers import ReadOptions
from lda_engine.readers.columns import listing
from lda_engine.readers.frames import unframed

_MAX_PAGE_BYTES = 2**26
_BATCH_DOCUMENTS = 256


def keep_documents(
    model: Model,
    documents: Iterable[DocumentLike],
    path: str | os.PathLike[str] | None = None,
    *,
    n_threads: int | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> "KeptDocuments":
    """Score the documents and keep them, in the file `path` or else in memory.

    A DataFrame's other columns become fields.
    """
    checked = as_documents(unframed(documents, limits, ReadOptions(keep_columns=["*"])), limits)
    if path is None:
        memory = io.BytesIO()
        write_documents(model, checked, memory, None, n_threads)
        return KeptDocuments(model, memory)
    with replacing(Path(path)) as stream:
        write_documents(model, checked, stream, Path(path).parent, n_threads)
    return KeptDocuments(model, path)


class KeptDocuments:
    """The file that `keep_documents` wrote, with the model whose labels and categories the answers use."""

    def __init__(self, model: Model, file: str | os.PathLike[str] | IO[bytes]) -> None:
        self._model, self._source = model, file
        with self._open() as opened:
            self._index = Index.model_validate_json(opened.schema_arrow.metadata[INDEX_KEY])
            self._n_documents: int = opened.metadata.num_rows
        self._fields = Fields(self._index.fields, {})
        if self._index.topic_keys != model.topic_keys:
            raise InvalidOptionsError(
                "The documents were kept for another model. Keep them again for this one."
            )

    def with_model(self, model: Model) -> Self:
        """The same documents under the same model, after its labels, categories or ignored topics changed."""
        return type(self)(model, self._source).with_kinds(self._fields.kinds)

    def with_kinds(self, kinds: Where) -> Self:
        """The same documents with some fields' kinds overruled, as by `{"version": "text"}`."""
        changed = copy(self)
        overruled = {**self._fields.kinds, **dict(self._fields.conditions(kinds, "field_kind"))}
        changed._fields = Fields(self._index.fields, overruled)
        for name, kind in overruled.items():
            tally = self._index.fields[name]
            fitting = [tally.described("").kind, "text", "date" if tally.has_dates else None]
            check_choice("field_kind", kind, list(dict.fromkeys(fitting)))
        return changed

    def __len__(self) -> int:
        return self._n_documents

    def __iter__(self) -> Iterator[Document]:
        """Every document as it was given, to train on again."""
        with self._open() as file:
            names = file.schema_arrow.names
            columns = [name for name in ("id", "text", "fields", "categories", "words") if name in names]
            for batch in file.iter_batches(_BATCH_DOCUMENTS, columns=columns, use_threads=False):
                for row in batch.to_pylist():
                    yield Document(
                        id=row["id"],
                        category=row.get("categories") or None,
                        fields=json.loads(row["fields"]) or None,
                        **(json.loads(row["words"]) if row.get("words") else {"text": row["text"]}),
                    )

    def __repr__(self) -> str:
        return f"KeptDocuments({len(self):,} documents, fields {list(self._index.fields)})"

    @property
    def fields(self) -> list[KeptField]:
        return [self._fields.described(name) for name in self._index.fields]

    @property
    def warnings(self) -> list[Notice]:
        return self._index.warnings

    def documents(
        self,
        topic: int | str | None = None,
        *,
        category: str | None = None,
        order: Literal["typical", "random"] = "typical",
        limit: int = 20,
        offset: int = 0,
        where: Where = (),
        date_order: DateOrder | None = None,
    ) -> DocumentPage:
        """Those whose likeliest topic has this id or key, or else those that get this category.

        The typical order begins with good quotes. The random order is the same each time.
        """
        check_choice("order", order, ("typical", "random"))
        if limit < 1 or offset < 0:
            raise InvalidOptionsError("Give a `limit` from 1 and an `offset` from 0.")
        if (topic is None) == (category is None):
            raise InvalidOptionsError("Give either a topic or a `category`.")
        with self._open() as file:
            scores = Scores(file, self._model)
            if category is None:
                topic_ids = [self._topic_id(str(topic))]
                is_wanted, probability = (
                    scores.topic_ids == topic_ids[0],
                    read_column(file, "probability").to_numpy(),
                )
            else:
                number = self._category_number(category)
                topic_ids = np.flatnonzero(self._model.naming.answer_of_topic == number).tolist()
                is_wanted, probability = scores.answers("categories").numbers == number, scores.categorised[1]
            rows = np.flatnonzero(is_wanted & Columns(file, self._fields, date_order).matching(where))
            if order == "typical":
                rows = typical_order(file, self._model, topic_ids, rows, probability)
            else:
                np.random.default_rng(0).shuffle(rows)
            return DocumentPage(
                total=len(rows), items=_read_rows(file, rows[offset : offset + limit], probability)
            )

    def counts(self, of: Subject = "topics") -> dict[str | None, int]:
        """The documents of each topic, by key, with None for those that have no topic.

        Of "categories": those of each category, or of each topic without one, unless their topic is ignored.
        """
        check_choice("of", of, get_args(Subject))
        naming = self._model.naming
        with self._open() as file:
            scores = Scores(file, self._model)
            numbers = scores.topic_ids if of == "topics" else scores.answers(of).numbers
        names = (
            [*naming.keys]
            if of == "topics"
            else [*naming.categories, *(key for key in naming.keys if key not in self._model.categories)]
        )
        return dict(
            zip([None, *names], np.bincount(numbers + 1, minlength=len(names) + 1).tolist(), strict=True)
        )

    def breakdown(
        self,
        by: str,
        *,
        interval: Interval | None = None,
        across: str | None = None,
        where: Where = (),
        date_order: DateOrder | None = None,
        limit: int = 50,
    ) -> Breakdown:
        """The topics' shares for each value of a field, or for each period of a field of dates.

        `across` divides each group by a second field. A field's values past the commonest `limit` are one.
        """
        by, across = self._grouping(by, interval, across, limit)
        with self._open() as file:
            columns = Columns(file, self._fields, date_order)
            return break_down(
                self._model,
                columns,
                Scores(file, self._model),
                columns.matching(where),
                by=by,
                interval=interval,
                across=across,
                limit=limit,
            )

    def trends(
        self,
        by: str,
        *,
        interval: Interval | None = None,
        across: str | None = None,
        of: Subject = "topics",
        at: str | None = None,
        where: Where = (),
        date_order: DateOrder | None = None,
        limit: int = 50,
    ) -> Trends:
        """What rose and fell over a field of dates, or what stands out in one value of another field.

        `at` is a period, a span of them or a value. By default it is the last full period or the first value.
        """
        by, across = self._grouping(by, interval, across, limit)
        check_choice("of", of, get_args(Subject))
        if of == "categories" and not self._model.categories:
            raise InvalidOptionsError("The model has no categories. Give its topics some, or leave out `of`.")
        with self._open() as file:
            columns, answers = Columns(file, self._fields, date_order), Scores(file, self._model).answers(of)
            return find_trends(
                columns,
                answers,
                columns.matching(where),
                by=by,
                interval=interval,
                across=across,
                at=at,
                limit=limit,
            )

    @contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            with pq.ParquetFile(self._source, page_checksum_verification=True, pre_buffer=False) as file:
                if INDEX_KEY not in (file.schema_arrow.metadata or ()):
                    raise UnreadableFileError("This release's `keep_documents` did not write the file.")
                yield file
        except (pa.ArrowInvalid, OSError) as error:
            cause = ascii(str(error))[1:-1][:200]
            raise UnreadableFileError(f"The kept documents cannot be read ({cause}).") from error

    def _topic_id(self, topic: str) -> int:
        for topic_id, key in enumerate(self._model.topic_keys):
            if topic in (key, str(topic_id)):
                return topic_id
        raise InvalidOptionsError(
            f"There is no topic {topic[:60]!r}. Give a key, or an id from 0 to {self._model.n_topics - 1}."
        )

    def _category_number(self, category: str) -> int:
        if category not in (names := self._model.naming.categories):
            cure = f"Set `category` to one of: {listing(names)}." if names else "The model has none."
            raise InvalidOptionsError(f"There is no category {category[:60]!r}. {cure}")
        return names.index(category)

    def _grouping(
        self, by: str, interval: Interval | None, across: str | None, limit: int
    ) -> tuple[str, str | None]:
        """Checks the question, and gives its fields' exact names."""
        check_choice("interval", interval, (None, *get_args(Interval)))
        if limit < 1:
            raise InvalidOptionsError("Give a `limit` from 1.")
        return self._fields.named(by, "by"), None if across is None else self._fields.named(across, "across")


def _read_rows(file: Any, rows: NDArray[np.intp], probability: NDArray[np.float64]) -> list[KeptDocument]:
    ascending, size, found = np.sort(rows), 0, []
    for table, _, places in by_group(file, ascending, ["id", "text", "fields"]):
        taken = table.take(places)
        if (size := size + taken.nbytes) > _MAX_PAGE_BYTES and len(rows) > 1:
            raise LimitExceededError(f"These documents take over {_MAX_PAGE_BYTES:,} bytes. Lower `limit`.")
        found += [row | {"fields": json.loads(row["fields"])} for row in taken.to_pylist()]
    places = np.searchsorted(ascending, rows)
    return [
        KeptDocument(**found[at], probability=probability[row]) for at, row in zip(places, rows, strict=True)
    ]
