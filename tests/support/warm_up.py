"""Compile the common kernels once, before each test worker and its servers would do so side by side."""

import lda_engine

DOCUMENTS = ["The judge and the jury heard the trial.", "Stocks and bonds fell in heavy trading."] * 20

if __name__ == "__main__":
    for algorithm in ("vem", "gibbs", "online"):
        options = lda_engine.TrainOptions(n_topics=2, algorithm=algorithm, holdout=0.2)
        lda_engine.train(DOCUMENTS, options).infer(DOCUMENTS)
