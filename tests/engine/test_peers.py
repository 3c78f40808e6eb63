"""Models that the real gensim and tomotopy trained."""

import warnings

import numpy as np
import pytest

from lda_engine import InvalidModelError, Model, load, loads
from service.cli import main
from tests.support.planted import Planted

pytestmark = pytest.mark.integration

PLANTED = Planted.with_topics(6)
TRAINING, HELD_OUT = PLANTED.documents(300), PLANTED.documents(200, length=15, alpha=0.2, seed=1)


@pytest.fixture(scope="module")
def gensim():
    import gensim

    return gensim


@pytest.fixture(scope="module")
def tomotopy():
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # from its extension module
        import tomotopy

    return tomotopy


@pytest.fixture(scope="module")
def by_gensim(gensim):
    words = gensim.corpora.Dictionary(TRAINING)
    return gensim.models.LdaModel(
        [*map(words.doc2bow, TRAINING)], 6, words, passes=4, alpha="auto", random_state=0
    )


def trained(lda):
    for tokens in [*TRAINING, ["rare"]]:
        lda.add_doc(tokens)
    lda.train(100, workers=1)
    return lda


@pytest.fixture(scope="module")
def by_tomotopy(tomotopy):
    return trained(tomotopy.LDAModel(k=6, min_df=2, rm_top=1, seed=1))


def test_a_gensim_model_gives_its_own_topics(by_gensim):
    theirs, _ = by_gensim.inference([*map(by_gensim.id2word.doc2bow, HELD_OUT)])
    model = loads(Model.from_gensim(by_gensim).to_bytes())

    assert (model.infer(HELD_OUT).topic_id == theirs.argmax(axis=1)).mean() >= 0.95
    assert (model.infer([*map(" ".join, HELD_OUT)]).topic_id == theirs.argmax(axis=1)).mean() >= 0.95
    assert [topic.words[0].word for topic in model.topics()] == [
        by_gensim.show_topic(k)[0][0] for k in range(6)
    ]


@pytest.fixture(scope="module")
def ensemble(gensim, by_gensim):
    corpus = [*map(by_gensim.id2word.doc2bow, TRAINING)]
    options = {"num_topics": 6, "passes": 3, "num_models": 3, "topic_model_class": "lda", "random_state": 0}
    return gensim.models.EnsembleLda(corpus=corpus, id2word=by_gensim.id2word, **options)


def test_a_gensim_ensemble_gives_its_own_topics(ensemble):
    theirs, _ = ensemble.inference([*map(ensemble.id2word.doc2bow, HELD_OUT)])
    assert theirs.shape[1] > 1

    for given in (ensemble, ensemble.generate_gensim_representation()):
        assert (Model.from_gensim(given).infer(HELD_OUT).topic_id == theirs.argmax(axis=1)).mean() >= 0.95


def test_a_word_that_gensim_rounds_away_counts_for_nothing(gensim):
    lda = gensim.models.LdaModel([[(0, 1)]], 2, {0: "light", 1: "faint"}, alpha=[0.1, 0.1], random_state=0)
    lda.expElogbeta[:] = [[1e-4, 1e-20], [1e-20, 1e-10]]
    assert lda.inference([[(0, 2), (1, 3)]])[0].argmax() == 0
    assert Model.from_gensim(lda).infer([["light"] * 2 + ["faint"] * 3])[0].topic_id == 0


def test_a_tomotopy_model_gives_its_own_topics(by_tomotopy):
    documents = [*map(by_tomotopy.make_doc, HELD_OUT)]
    first, second = (np.argmax(by_tomotopy.infer(documents, n, workers=1)[0], axis=1) for n in (100, 101))
    model = loads(Model.from_tomotopy(by_tomotopy).to_bytes())

    assert (model.infer(HELD_OUT).topic_id == first).mean() >= min(0.95, (first == second).mean()) - 0.02
    np.testing.assert_allclose(model.beta, [*map(by_tomotopy.get_topic_word_dist, range(6))], rtol=1e-4)
    np.testing.assert_allclose(model.shares * by_tomotopy.num_words, by_tomotopy.get_count_by_topics())


def test_what_cannot_be_converted_is_refused_with_the_cause(gensim, tomotopy, by_gensim):
    for convert, lda, cause in [
        (Model.from_gensim, gensim.models.LdaModel([[(0, 1)]], 2), "has no words"),
        (Model.from_gensim, gensim.models.LdaModel(None, 2, {0: "a"}), "not trained"),
        (Model.from_gensim, tomotopy.LDAModel(), "not gensim's LdaModel"),
        (Model.from_tomotopy, by_gensim, "not tomotopy's LDAModel"),
        (Model.from_tomotopy, tomotopy.HDPModel(), "HDPModel is not"),
        (Model.from_tomotopy, tomotopy.LDAModel(), "not trained"),
        (
            Model.from_tomotopy,
            trained(tomotopy.LDAModel(tomotopy.TermWeight.IDF, seed=1)),
            "weighs its terms",
        ),
    ]:
        with pytest.raises(InvalidModelError, match=cause):
            convert(lda)


def test_the_command_imports_saved_models(by_gensim, ensemble, by_tomotopy, tmp_path, capsys):
    def run(name):
        with pytest.raises(SystemExit) as ended:
            main(
                [
                    "import",
                    str(tmp_path / name),
                    "--from",
                    name.split(".")[0],
                    "--output",
                    str(tmp_path / "imported"),
                ]
            )
        return ended.value.code

    saved = {"gensim": by_gensim, "gensim.gz": by_gensim, "gensim.all": ensemble, "tomotopy": by_tomotopy}
    for name, lda in saved.items():
        lda.save(str(tmp_path / name))
        assert not run(name)
        assert load(tmp_path / "imported").info.source == name.split(".")[0]
    (tmp_path / "gensim.state").unlink()
    assert run("gensim") == 1
    assert "Keep its .state" in capsys.readouterr().err
