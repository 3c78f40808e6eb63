"""Compile the common kernels once, before each test worker and its servers would do so side by side."""

import lda_engine
from tests.support.api import texts_on

if __name__ == "__main__":
    texts = texts_on("baking", "law")
    for fit_for in ("topic_id", "likelihood"):
        options = lda_engine.TrainOptions(n_topics=2, fit_for=fit_for, holdout=0.2)
        lda_engine.train(texts, options).infer(texts, include=["confidence"])
