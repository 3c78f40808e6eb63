import numpy as np
import pytest
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from Stemmer import Stemmer

from lda_engine import InvalidModelError, InvalidOptionsError, Model, TrainOptions, loads, train
from tests.support.planted import Planted, topic_of

PLANTED = Planted.with_topics(4)


def texts(n_documents, **options):
    documents = PLANTED.documents(n_documents, **options)
    return [f"The Café's {' '.join(tokens).title()}, it is x_1 42." for tokens in documents]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"stop_words": "english", "strip_accents": "unicode", "max_df": 0.9},
        {"ngram_range": (1, 2), "lowercase": False, "min_df": 2},
        {"binary": True},
        {"vocabulary": [*PLANTED.vocabulary, "unseen"]},
    ],
)
def test_a_scikit_learn_model_gives_its_own_answers_on_raw_text(settings):
    vectorizer = CountVectorizer(**settings)
    lda = LatentDirichletAllocation(4, topic_word_prior=0.01, max_iter=8, random_state=0)
    lda.fit(vectorizer.fit_transform(texts(80)))
    lda.set_params(mean_change_tol=1e-9, max_doc_update_iter=10_000)
    new = [f"{text} unseen" for text in texts(30, length=8, alpha=0.5, seed=1)]

    model = loads(Model.from_sklearn(lda, vectorizer).to_bytes())

    np.testing.assert_allclose(model.infer(new).theta, lda.transform(vectorizer.transform(new)), atol=1e-3)


@pytest.mark.parametrize("name", ["tokenizer", "preprocessor", "analyzer"])
def test_a_custom_callable_is_refused_by_name(name):
    with pytest.raises(InvalidModelError, match=f"vectorizer's {name} is a custom callable"):
        Model.from_sklearn(LatentDirichletAllocation(), CountVectorizer(**{name: str.split}))


def test_objects_that_do_not_belong_together_are_refused():
    vectorizer = CountVectorizer().fit(["one two three"])
    lda = LatentDirichletAllocation(2, max_iter=1).fit(np.ones((2, 5)))
    for arguments, cause in [
        ((lda, vectorizer), "5 words and the vectoriser 3"),
        ((LatentDirichletAllocation(), vectorizer), "not a fitted LatentDirichletAllocation"),
        ((lda, CountVectorizer()), "vectoriser is not fitted"),
        ((lda, TfidfVectorizer()), "not a TfidfVectorizer"),
    ]:
        with pytest.raises(InvalidModelError, match=cause):
            Model.from_sklearn(*arguments)


def test_arrays_are_copied_and_counts_become_probabilities():
    counts, alpha = np.array([[3.0, 1.0], [0.0, 2.0]]), np.array([0.5, 0.25])
    model = Model.from_arrays(counts, alpha, np.array(["AAPL", "rose"]))
    counts[:], alpha[:] = 9, 9

    np.testing.assert_allclose(model.beta, [[0.75, 0.25], [0, 1]], atol=1e-12)
    assert model.alpha.tolist() == [0.5, 0.25]
    assert model.infer(["AAPL rose"])[0].n_known == 2


@pytest.mark.parametrize(
    ("beta", "alpha", "vocabulary", "cause"),
    [
        ([[-1, -2]], 1, ["a", "b"], "logarithms"),
        ([[np.nan, 1]], 1, ["a", "b"], "negative, NaN or infinite entry"),
        ([[1, 1], [0, 0]], 1, ["a", "b"], "Row 1 of beta is all zeros"),
        ([[1, 1], [1]], 1, ["a", "b"], "rectangular"),
        ([1, 1], 1, ["a", "b"], "topics x words"),
        ([[1], [1]], 1, ["a", "b"], "transpose"),
        ([[1, 1]], 0, ["a", "b"], "alpha ranges from 0"),
        ([[1, 1]], [1, 1], ["a", "b"], "alpha has the shape"),
        ([[1, 1]], 1, ["a", "a"], "more than once"),
        ([[1, 1]], 1, ["a", 2], "must be a string"),
        ([[1, 1]], 1, {"b": 1, "a": 0}, "in the order of beta's columns"),
    ],
)
def test_wrong_arrays_are_refused_with_the_cause(beta, alpha, vocabulary, cause):
    with pytest.raises(InvalidModelError, match=cause):
        Model.from_arrays(beta, alpha, vocabulary)


@pytest.mark.parametrize("mode", ["fresh", "refit", "update"])
def test_an_imported_model_can_be_retrained(mode):
    parent = Model.from_arrays(PLANTED.beta, 0.1, PLANTED.vocabulary)
    model = train(PLANTED.documents(200), TrainOptions(mode=mode, n_topics=4), parent=parent)

    assert model.topic_keys == parent.topic_keys
    assert [topic_of(model, k) for k in range(4)] == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("settings", "text", "marked"),
    [
        ({"strip_accents": "ascii"}, "Don’t “stop”", ["Don’t", "stop"]),
        ({"strip_accents": "ascii"}, "don—stop straße", ["don—stop", "straße"]),
        (
            {"strip_accents": "unicode"},
            "ﬁne cafe\u0301 don\u0301t stop™",
            ["ﬁne", "cafe\u0301", "don\u0301t", "stop™"],
        ),
        ({}, "İstop don", ["stop", "don"]),
        ({"ngram_range": (2, 2), "vocabulary": ["don", "don stop"]}, "don stop", []),
    ],
)
def test_an_explanation_marks_the_words_that_the_vectoriser_counted(settings, text, marked):
    vectorizer = CountVectorizer(**settings)
    lda = LatentDirichletAllocation(1, max_iter=1).fit(vectorizer.fit_transform(["don stop", text]))

    [explanation] = Model.from_sklearn(lda, vectorizer).explain([text])

    assert [text[span.start : span.end] for span in explanation.spans] == marked


def test_a_huge_word_opens_and_counts_but_is_cut_wherever_it_is_shown():
    huge = "x" * 100_000
    model = loads(Model.from_arrays([[9, 1], [1, 9]], 0.1, [huge, "small"]).to_bytes())

    assert model.infer([[huge]])[0].topic_id == 0
    assert model.infer(["small"])[0].label == "small, " + "x" * 192 + "…"
    assert [len(word.word) for word in model.topic(0).words] == [1000, 5]


SENTENCES = {
    "porter": "The company will provide the service and include a message for people in the city",
    "german": "Die Regierung sucht eine Lösung für die Frage, und die Entscheidung ist wichtig",
    "spanish": "El gobierno tiene un proyecto para el trabajo y el desarrollo de la ciudad",
    "russian": "Компания ищет решение, и эта работа — большая проблема",
}


@pytest.mark.parametrize("stemmer", SENTENCES)
def test_stems_without_their_stemmer_are_noticed_and_whole_words_are_not(stemmer):
    def convert(words, **options):
        return Model.from_arrays(np.eye(len(set(words))), 0.1, sorted(set(words)), **options)

    words = SENTENCES[stemmer].lower().replace(",", "").split()
    stems = Stemmer(stemmer).stemWords(words)
    with pytest.raises(InvalidOptionsError, match="seem to be stems") as raised:
        convert(stems)

    assert raised.value.choices == {"stemmer": [stemmer, "none"]}
    told, untold = (convert(stems, stemmer=name).infer([SENTENCES[stemmer]])[0] for name in (stemmer, "none"))
    assert told.n_known == told.n_tokens
    assert untold.n_known < untold.n_tokens
    assert convert(words + stems).n_topics > convert(words).n_topics
