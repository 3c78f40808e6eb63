import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from scipy.sparse import csr_array

from lda_engine import InvalidModelError, LimitExceededError, Limits, Model, TrainOptions, load, loads, train
from lda_engine.model.file import checksum

# Never write this file again: it stands for the files that users already have.
FIXTURE = Path(__file__).parents[1] / "fixtures" / "model-v1.safetensors"
DATA = FIXTURE.read_bytes()


def rewritten(data=DATA, **changes):
    """The fixture with some tensors changed (None removes one), under a right checksum."""
    tensors = safetensors.numpy.load(data)
    for name, change in changes.items():
        tensors[name] = change and np.ascontiguousarray(change(tensors.get(name)))
    tensors = {name: tensor for name, tensor in tensors.items() if tensor is not None}
    return safetensors.numpy.save(tensors | {"checksum": np.frombuffer(checksum(tensors), np.uint8)})


def as_json(change):
    return lambda tensor: np.frombuffer(json.dumps(change(json.loads(tensor.tobytes()))).encode(), np.uint8)


def manifest(**fields):
    return {"manifest": as_json(lambda stored: stored | fields)}


def test_a_version_1_file_opens_whole():
    model = load(FIXTURE)

    assert [model.label(k) for k in range(3)] == ["Law", "Küche & <Brot>", "rockets, launch, orbits"]
    assert model.topic_keys == ("t-1f0fda082af9", "t-ff2b3e02574c", "t-cb324b186c19")
    assert (model.info.options.mode, model.info.options.text.stem) == ("update", True)
    assert model.info.history and model.info.quality.perplexity > 1
    assert [notice.code for notice in model.info.warnings] == ["seed_words_missing"]
    assert [topic.topic_id for topic in model.changes.new] == [2]
    result = model.infer(["Supreme Court judges ruled on the rockets' orbits"])[0]
    np.testing.assert_allclose(result.gamma, [3.021, 0.024, 2.791], atol=0.01)


def test_a_version_2_file_opens_whole():
    model = load(FIXTURE.with_name("model-v2.safetensors"))

    assert [model.label(k) for k in range(2)] == ["Erste & <beste>", "delivery, adresse, lieferung"]
    assert model.categories == {"t-4aa4cf2320f8": "Billing", "t-b7e0a03e880a": "Shipping"}
    result = model.infer(["@ann Refund the credit card XXXX, not the Paket"], include=["confidence"])[0]
    assert (result.n_tokens, result.category) == (3, "Billing")
    np.testing.assert_allclose([*result.gamma, result.confidence], [3.231, 0.269, 0.461], atol=0.001)


def counts_in(data):
    tensors = safetensors.numpy.load(data)
    parts = [tensors[f"counts_{part}"] for part in ("data", "indices", "indptr")]
    return csr_array(tuple(parts), tensors["beta"].shape).toarray()


@pytest.mark.parametrize("fit_for", ["topic_id", "likelihood"])
def test_the_file_holds_the_word_counts(fit_for):
    model = train(["cats purr", "dogs bark loudly"] * 10, TrainOptions(n_topics=2, fit_for=fit_for))
    counts = counts_in(loads(model.to_bytes()).to_bytes())

    np.testing.assert_allclose(counts.sum(axis=0), 10, rtol=0.01)
    np.testing.assert_allclose(sorted(counts.sum(axis=1)), [20, 30], rtol=0.01)


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_file_keeps_its_beta_and_gains_its_counts(version):
    data = FIXTURE.with_name(f"model-v{version}.safetensors").read_bytes()
    before, converted = safetensors.numpy.load(data), loads(data).to_bytes()
    counts = counts_in(converted)

    np.testing.assert_array_equal(safetensors.numpy.load(converted)["beta"], before["beta"])
    np.testing.assert_allclose(counts.sum(axis=1), before["topic_tokens"], rtol=1e-3)
    assert (np.take_along_axis(counts, before["beta"].argmax(axis=1)[:, None], axis=1) > 1).all()


@pytest.mark.parametrize(
    "changes",
    [
        {"counts_data": None},
        {"counts_data": lambda values: values * np.nan},
        {"counts_indices": lambda words: words + 10_000},
        {"counts_indices": lambda words: words[1:]},
        {"counts_indptr": lambda bounds: bounds[[0, 2, 1, 3]]},
    ],
)
def test_wrong_counts_are_refused(changes):
    with pytest.raises(InvalidModelError, match="counts"):
        loads(rewritten(load(FIXTURE).to_bytes(), **changes))


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_model_can_be_retrained(version):
    parent = load(FIXTURE.with_name(f"model-v{version}.safetensors"))
    model = train(["The judge ruled on an appeal."] * 3, TrainOptions(mode="update"), parent=parent)
    assert (model.topic_keys, model.labels) == (parent.topic_keys, parent.labels)


def test_saving_loses_nothing_and_repeats_exactly(tmp_path):
    model = load(FIXTURE)
    model.save(tmp_path / "copy.safetensors")
    copy = load(tmp_path / "copy.safetensors")

    assert (copy.info, copy.changes, copy.labels) == (model.info, model.changes, model.labels)
    assert copy.to_bytes() == model.to_bytes()
    assert [path.name for path in tmp_path.iterdir()] == ["copy.safetensors"]


def test_a_transposed_array_and_awkward_words_survive():
    beta = np.random.default_rng(0).dirichlet(np.ones(4), 3).T.copy().T
    vocabulary = ("a\nb", '"', "भारतीय", " ")
    copy = loads(Model.from_arrays(beta, np.arange(1.0, 7.0)[::2], vocabulary).to_bytes())

    np.testing.assert_allclose(copy.beta, beta, rtol=1e-6)
    assert (copy.vocabulary, copy.alpha.tolist()) == (vocabulary, [1, 3, 5])


def test_any_changed_or_missing_byte_is_noticed():
    for position in np.random.default_rng(0).integers(len(DATA), size=300):
        flipped = DATA[:position] + bytes([DATA[position] ^ 1]) + DATA[position + 1 :]
        for damaged in (flipped, DATA[:position]):
            with pytest.raises(InvalidModelError):
                loads(damaged)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pickle.dumps({"beta": [1]}), "Pickles are never loaded"),
        (safetensors.numpy.save({"weight": np.ones(2)}), "not a topic model"),
    ],
    ids=["pickle", "other tensors"],
)
def test_another_kind_of_file_is_named(data, cause):
    with pytest.raises(InvalidModelError, match=cause):
        loads(data)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"lda_format": lambda version: version + 3}, "version 4.*Upgrade"),
        ({"alpha": None}, "'alpha' is missing"),
        ({"extra": lambda _: np.ones(1)}, "'extra' is missing, unknown"),
        ({"beta": lambda beta: beta.astype(np.float16)}, "'beta' is missing, unknown or of the wrong type"),
        ({"beta": lambda beta: beta * np.nan}, "beta ranges"),
        ({"beta": lambda beta: beta / 2}, "sum to 1"),
        ({"beta": lambda beta: beta.T}, "transpose"),
        ({"beta": lambda beta: beta.ravel()}, "topics x words"),
        ({"alpha": lambda alpha: -alpha}, "alpha ranges"),
        ({"alpha": lambda alpha: alpha[1:]}, "alpha has the shape"),
        ({"topic_scale": lambda scale: 0 * scale}, "topic_scale ranges"),
        ({"topic_tokens": lambda tokens: tokens * np.inf}, "topic_tokens ranges"),
        ({"vocabulary": as_json(lambda words: words[:1] + words[:-1])}, "more than once"),
        ({"vocabulary": as_json(lambda words: [1, *words[1:]])}, "must be a string|valid string"),
        ({"manifest": lambda _: np.frombuffer(b"[" * 10_000, np.uint8)}, "not valid"),
        (manifest(eta=-1), "eta is -1"),
        (manifest(topic_keys=["t-000000000000"] * 3), "same key"),
        (manifest(topic_keys=["0", "1", "2"]), "topic_keys"),
        (manifest(labels={"t-000000000000": "x"}), "no topic has"),
        (manifest(categories={"t-000000000000": "x"}), "no topic has"),
        (manifest(origins=[]), "one entry a topic"),
        (manifest(pipeline={"version": 99}), "text pipeline is not of version"),
        (manifest(info={"source": "trained", "requested": {"seed": "x"}}), "seed"),
        (manifest(info={"source": "trained", "history": [{"iteration": 1, "seconds": np.nan}]}), "history"),
    ],
)
def test_a_well_formed_file_with_wrong_contents_is_refused(changes, cause):
    with pytest.raises(InvalidModelError, match=cause):
        loads(rewritten(**changes))


@pytest.mark.parametrize("limit", ["max_topics", "max_model_cells"])
def test_a_model_past_a_limit_is_refused_by_name(limit):
    with pytest.raises(LimitExceededError, match=f"raise `{limit}`"):
        loads(DATA, limits=Limits(**{limit: 2}))
