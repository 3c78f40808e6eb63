import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import csr_array

from lda_engine import Document, LDAError, ReadOptions, TrainOptions, read_documents, train
from tests.support.api import model_of, texts_on

MODEL = model_of("baking", "football")
COLUMNS = {
    "ticket_id": [7, 8, 9],
    "body": ["flour and dough", None, "a late goal"],
    "stars": [1.5, None, 2.0],
}
libraries = pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])


@libraries
def test_a_frame_is_read_as_its_file_is(library, tmp_path):
    pl.DataFrame(COLUMNS).write_parquet(tmp_path / "a.parquet")
    options = ReadOptions(keep_columns="*")
    documents = list(read_documents(library.DataFrame(COLUMNS), options))
    assert documents == list(read_documents(tmp_path / "a.parquet", options))
    assert documents[1] == Document("8", "", fields={"stars": None})


@libraries
def test_training_on_a_frame_or_a_series_is_training_on_its_texts(library):
    texts, options = texts_on("baking", "space"), TrainOptions(n_topics=2)
    keys = train(texts, options).topic_keys
    assert train(library.DataFrame({"stars": 3, "review": texts}), options).topic_keys == keys
    assert train(library.Series(texts), options).topic_keys == keys


@libraries
def test_results_come_in_the_library_that_the_documents_came_in(library):
    frame = library.DataFrame(COLUMNS)
    for given in (frame, frame["body"], library.Series([["flour"], None, ["goal"]])):
        results = MODEL.infer(given).to_frame()
        assert isinstance(results, library.DataFrame)
        assert list(results["topic_id"]) == [0, -1, 1]
        assert list(results["topic_key"])[::2] == list(MODEL.topic_keys)
    assert len(MODEL.infer(frame[:0]).to_frame()) == 0


@pytest.mark.parametrize(
    "index", [pd.Index([5, 5, 2]), pd.MultiIndex.from_product([["a"], [1, 2, 3]], names=["shop", None])]
)
def test_results_are_on_the_frames_own_index(index):
    frame = pd.DataFrame(COLUMNS, index=index)
    for given in (frame, frame["body"], read_documents(frame, ReadOptions(text_column="body"))):
        assert MODEL.infer(given).to_frame().index.identical(index)


def test_a_named_index_and_pandas_own_types_are_read():
    times = pd.to_datetime(["2024-03-01 10:00", None])
    frame = pd.DataFrame({"id": ["a", "b"], "text": ["flour", pd.NA], 0: times, "n": pd.array([1, None])})
    assert list(read_documents(frame.set_index("id"), ReadOptions(keep_columns="*"))) == [
        Document("a", "flour", fields={"0": "2024-03-01 10:00:00", "n": 1}),
        Document("b", "", fields={"0": None, "n": None}),
    ]


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ("flour", "one str"),
        ({"a": "flour"}, "one dict"),
        (Path("a.csv"), "Path.*read_documents"),
        (None, "NoneType"),
        (np.array([["7", "flour and dough in the oven"]], object), "ndarray"),
        (csr_array(np.eye(2)), "csr_array.*LDA"),
        (pl.LazyFrame(COLUMNS), "LazyFrame"),
        (pd.DataFrame([["a", "b"]], columns=["text", "text"]), "one name"),
        (
            pd.DataFrame({"a": ["one two three four"], "b": ["one two three four"]}),
            "text_column.*ReadOptions",
        ),
    ],
)
def test_what_would_iterate_into_nonsense_is_refused_by_name(given, named):
    for use in (MODEL.infer, MODEL.explain, train):
        with pytest.raises(LDAError, match=named):
            use(given)


def test_a_notebook_shows_the_topics_as_text():
    html = MODEL.with_labels({MODEL.topic_keys[0]: "<b>Cakes & pies"})._repr_html_()
    assert html.count("<tr>") == 3
    assert "&lt;b&gt;Cakes &amp; pies" in html
    assert "goal, striker" in html


def test_importing_the_service_loads_no_table_library():
    code = (
        "import sys, service.app, service.cli.train_command;"
        "print(*{'narwhals', 'pyarrow', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "\n"
