"""Latent Dirichlet allocation: train on text, infer topics, and retrain without renumbering them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lda_engine.documents import Document, DocumentLike, as_document, as_documents, in_batches
from lda_engine.errors import (
    EmptyVocabularyError,
    InvalidDocumentError,
    InvalidModelError,
    InvalidOptionsError,
    LDAError,
    LimitExceededError,
    Notice,
    OutageError,
    TrainingError,
    UnreadableFileError,
)
from lda_engine.fitting import Cluster, ShardStore
from lda_engine.limits import DEFAULT_LIMITS, Limits
from lda_engine.model.accuracy import Comparison, Evaluation
from lda_engine.model.descriptions import Changes, ModelInfo, Quality, Suggestion, Theme, Topic, WordTopic
from lda_engine.model.explanation import Explanation
from lda_engine.model.file import replacing
from lda_engine.model.model import Model, load, loads
from lda_engine.model.renaming import Renames
from lda_engine.model.results import Inference, Result
from lda_engine.model.traffic import Finding
from lda_engine.options import Label, TrainOptions
from lda_engine.progress import Iteration, Progress, ProgressCallback
from lda_engine.readers import (
    FILE_FORMATS,
    FilePreview,
    ReadOptions,
    ReadReport,
    preview_file,
    read_documents,
)
from lda_engine.retraining.corrections import checked_corrections, content_key
from lda_engine.retraining.inheritance import resolve_options
from lda_engine.retraining.matching import align
from lda_engine.retraining.promotion import RISKS
from lda_engine.text import TextOptions
from lda_engine.train import train

if TYPE_CHECKING:
    from lda_engine.estimator import LDA
    from lda_engine.kept.answers import Breakdown, DateOrder, DocumentPage, Interval, KeptField, Subject
    from lda_engine.kept.queries import KeptDocuments, keep_documents
    from lda_engine.kept.trend_answers import Trends
    from lda_engine.reporting.page import make_report

__all__ = [
    "DEFAULT_LIMITS",
    "FILE_FORMATS",
    "LDA",
    "RISKS",
    "Breakdown",
    "Changes",
    "Cluster",
    "Comparison",
    "DateOrder",
    "Document",
    "DocumentLike",
    "DocumentPage",
    "EmptyVocabularyError",
    "Evaluation",
    "Explanation",
    "FilePreview",
    "Finding",
    "Inference",
    "Interval",
    "InvalidDocumentError",
    "InvalidModelError",
    "InvalidOptionsError",
    "Iteration",
    "KeptDocuments",
    "KeptField",
    "LDAError",
    "Label",
    "LimitExceededError",
    "Limits",
    "Model",
    "ModelInfo",
    "Notice",
    "OutageError",
    "Progress",
    "ProgressCallback",
    "Quality",
    "ReadOptions",
    "ReadReport",
    "Renames",
    "Result",
    "ShardStore",
    "Subject",
    "Suggestion",
    "TextOptions",
    "Theme",
    "Topic",
    "TrainOptions",
    "TrainingError",
    "Trends",
    "UnreadableFileError",
    "WordTopic",
    "align",
    "as_document",
    "as_documents",
    "checked_corrections",
    "content_key",
    "in_batches",
    "keep_documents",
    "load",
    "loads",
    "make_report",
    "preview_file",
    "read_documents",
    "replacing",
    "resolve_options",
    "train",
]


# Loaded on first use: importing scikit-learn or Arrow takes longer than many a training job.
_LATE = {
    "LDA": "estimator",
    **dict.fromkeys(
        ("Breakdown", "DateOrder", "DocumentPage", "Interval", "KeptField", "Subject"), "kept.answers"
    ),
    **dict.fromkeys(("KeptDocuments", "keep_documents"), "kept.queries"),
    "Trends": "kept.trend_answers",
    "make_report": "reporting.page",
}


def __getattr__(name: str) -> Any:
    if name in _LATE:
        return getattr(import_module(f"lda_engine.{_LATE[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
