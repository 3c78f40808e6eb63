"""How often an imported model gives a held-out document the topic that its own tool gives it.

    uv run --group benchmarks python -m benchmarks.imports corpus.txt [--mallet path/to/bin/mallet]

`itself` is the tool against a second run of its own inference. `tokens` and `text` are the import, given the
tool's tokens or the raw text; `no stemmer` is the text when the import is not told the stemmer.
"""

import argparse
import subprocess
import tempfile
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import tomotopy
from gensim.corpora import Dictionary
from gensim.models import LdaModel, Phrases
from gensim.parsing.preprocessing import STOPWORDS, preprocess_string
from gensim.utils import simple_preprocess

from lda_engine import Model, read_documents


def by_gensim(train, test, n_topics, _folder):
    words = Dictionary(train)
    words.filter_extremes(no_below=3)
    lda = LdaModel([*map(words.doc2bow, train)], n_topics, words, passes=2, chunksize=500, random_state=0)
    return partial(Model.from_gensim, lda), [lda.inference([*map(words.doc2bow, test)])[0] for _ in range(2)]


def by_tomotopy(train, test, n_topics, _folder):
    lda = tomotopy.LDAModel(k=n_topics, min_df=3, seed=1)
    for tokens in train:
        lda.add_doc(tokens)
    lda.train(200, workers=1)
    # Its inference has a fixed seed, so one more iteration stands in for a second run.
    runs = [lda.infer([*map(lda.make_doc, test)], n, workers=1)[0] for n in (100, 101)]
    return partial(Model.from_tomotopy, lda), runs


def by_mallet(program, train, test, n_topics, folder):
    def mallet(arguments):
        subprocess.run([program, *arguments.split()], cwd=folder, check=True, capture_output=True)

    for name, documents in {"train": train, "test": test}.items():
        lines = (f"{number} - {' '.join(tokens)}\n" for number, tokens in enumerate(documents))
        (folder / f"{name}.txt").write_text("".join(lines), encoding="utf-8")
    mallet(r"import-file --input train.txt --output train --keep-sequence --token-regex \S+")
    mallet("import-file --input test.txt --output test --keep-sequence --use-pipe-from train")
    mallet(
        f"train-topics --input train --num-topics {n_topics} --num-iterations 300 --optimize-interval 10 "
        "--random-seed 1 --output-state state.gz --inferencer-filename inferencer"
    )
    runs = []
    for seed in (1, 2):
        mallet(
            f"infer-topics --input test --inferencer inferencer --output-doc-topics out --random-seed {seed}"
        )
        runs.append(np.loadtxt(folder / "out")[:, 2:])
    return partial(Model.from_mallet, folder / "state.gz"), runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path, help="a file of English documents")
    parser.add_argument("--documents", type=int, default=3000, help="a quarter of them is held out")
    parser.add_argument("--topics", type=int, default=20)
    parser.add_argument("--mallet", type=Path, help="MALLET's launcher; without it, MALLET is left out")
    args = parser.parse_args()
    texts = [document.text for document in islice(read_documents(args.corpus), args.documents)]
    texts = [text for text in texts if preprocess_string(text) and set(simple_preprocess(text)) - STOPWORDS]
    n_train = len(texts) * 3 // 4
    words = [[word for word in simple_preprocess(text) if word not in STOPWORDS] for text in texts]
    phrases = Phrases(words[:n_train], min_count=3).freeze()
    preparations = {
        "words": (words, None),
        "phrases": ([phrases[tokens] for tokens in words], None),
        "stems": ([*map(preprocess_string, texts)], "porter"),
    }
    tools = {"gensim": by_gensim, "tomotopy": by_tomotopy}
    if args.mallet:
        tools["MALLET"] = partial(by_mallet, args.mallet.resolve())

    print(f"{'':18}" + "".join(f"{name:>12}" for name in ("itself", "tokens", "text", "no stemmer")))
    for tool, run in tools.items():
        for name, (tokens, stemmer) in preparations.items():
            with tempfile.TemporaryDirectory() as folder:
                convert, runs = run(tokens[:n_train], tokens[n_train:], args.topics, Path(folder))
                theirs, again = np.argmax(runs, axis=2)
                model = convert(stemmer=stemmer)
                found = [again, *(model.infer(given[n_train:]).topic_id for given in (tokens, texts))]
                found += [convert(stemmer="none").infer(texts[n_train:]).topic_id] if stemmer else []
            shares = "".join(f"{(ours == theirs).mean():>12.1%}" for ours in found)
            print(f"{tool:<9}{name:<9}{shares}", flush=True)


if __name__ == "__main__":
    main()
