"""A corpus as word counts, split into training and held-out documents, and the one judge of every model."""

import argparse
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import normalized_mutual_info_score

from lda_engine import ReadOptions, read_documents
from lda_engine.counts import Counts
from lda_engine.evaluation import measures
from lda_engine.inference import EStep


@dataclass(frozen=True)
class Workload:
    train: csr_matrix
    test: csr_matrix
    test_labels: list[str] | None
    n_topics: int

    def __str__(self) -> str:
        documents, words = self.train.shape
        return f"{documents:,} documents, {self.train.sum():,} tokens, {words:,} words, K = {self.n_topics}"

    def judge(self, beta: np.ndarray, alpha: np.ndarray) -> dict[str, float]:
        """It sees only beta and alpha, so no tool is scored by its own formula."""
        beta = np.maximum(np.asarray(beta, np.float64), 1e-12)
        beta, alpha = (beta / beta.sum(axis=1, keepdims=True)).astype(np.float32), np.asarray(alpha, float)
        train, test = Counts.from_sparse(self.train), Counts.from_sparse(self.test)
        top_words = np.argsort(-beta, axis=1)[:, :10]
        scores = {
            "perplexity": measures.perplexity(beta, alpha, [test]),
            "npmi": float(measures.coherence(top_words, beta.shape[1], [train]).mean()),
            "diversity": measures.diversity(top_words),
        }
        if self.test_labels:
            topic_ids = EStep(beta, alpha)(test)[0].argmax(axis=1)
            scores["nmi"] = float(normalized_mutual_info_score(self.test_labels, topic_ids))
        return scores


def parser_for(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path, help="a file of documents")
    parser.add_argument("--topics", type=int, default=50)
    parser.add_argument("--train", type=int, help="how many documents to train on (default: the first 85%%)")
    parser.add_argument("--first-words", type=int, help="cut each document after this many words")
    parser.add_argument("--max-features", type=int, default=20_000)
    parser.add_argument("--vocabulary", type=Path, help="a file of words to use instead")
    parser.add_argument("--label-column", help="known classes, to compare topic ids with")
    return parser


def read_labels(corpus: Path, column: str) -> list[str]:
    return [row.text for row in read_documents(corpus, ReadOptions(text_column=column))]


def load_workload(args: argparse.Namespace) -> Workload:
    texts = [" ".join(document.text.split()[: args.first_words]) for document in read_documents(args.corpus)]
    texts = [re.sub(r"\d+", "", text) for text in texts]
    n_train = args.train or len(texts) * 85 // 100
    if args.vocabulary:
        vectorizer = CountVectorizer(vocabulary=args.vocabulary.read_text(encoding="utf-8").split())
    else:
        vectorizer = CountVectorizer(
            stop_words="english", min_df=2, max_df=0.95, max_features=args.max_features
        )
    labels = read_labels(args.corpus, args.label_column) if args.label_column else None
    train, test = vectorizer.fit_transform(texts[:n_train]), vectorizer.transform(texts[n_train:])
    return Workload(train, test, labels and labels[n_train:], args.topics)
