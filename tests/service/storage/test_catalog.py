from concurrent.futures import ThreadPoolExecutor

import pytest

from lda_engine import InvalidModelError, align, loads
from service.errors import ConflictError, CorruptDataError, InvalidRequestError, NotFoundError
from tests.support.infrastructure import on_each_database
from tests.support.stored import blob_keys, flip_a_byte, model_files, model_of, upload


def code_of(kind, call, *arguments, **options):
    with pytest.raises(kind) as caught:
        call(*arguments, **options)
    return caught.value.code


def name_topic(backend, topic_id, label):
    key = backend.registry.get("news").model.topic_keys[topic_id]
    return backend.catalog.name_topic("news", key, label=label)


@on_each_database
def test_versions_are_never_reused(backend):
    assert [upload(backend, "sea", "law").version for _ in range(2)] == [1, 2]
    assert upload(backend, "sea", "law", promote="never").version == 3
    backend.catalog.delete("news@3")
    assert upload(backend, "sea", "law").version == 4
    name_topic(backend, 0, "Sailing")

    backend.catalog.delete("news", force=True)

    assert backend.catalog.list() == ([], 0)
    assert blob_keys(backend) == []
    assert code_of(NotFoundError, backend.registry.get, "news") == "model_not_found"
    assert upload(backend, "sea", "law").version == 5
    assert backend.registry.get("news").model.labels == {}


@on_each_database
def test_simultaneous_uploads_each_get_a_version(open_backend):
    backends = [open_backend() for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        published = list(pool.map(lambda backend: upload(backend, "sea", "law"), backends * 3))
    assert sorted(publication.version for publication in published) == list(range(1, 13))
    record = backends[0].catalog.get("news")
    assert [version.version for version in record.versions if version.live] == [record.live_version]


@on_each_database
def test_an_upload_is_matched_to_the_live_version_and_labels_follow_keys(backend):
    upload(backend, "sea", "law", "art")
    first = name_topic(backend, 1, " Courts & Law ⚖ ").model

    upload(backend, "law", "art", "sea")

    second = backend.registry.get("news")
    assert (second.version, second.parent_version, second.record.source) == (2, 1, "uploaded")
    assert second.model.topic_keys == first.topic_keys
    assert second.model.infer([["lawa", "lawb"]]).topic_id[0] == 1
    assert second.model.labels == {first.topic_keys[1]: "Courts & Law ⚖"}
    name_topic(backend, 1, "Justice")
    assert loads(backend.catalog.download("news@1")[1]).label(1) == "Justice"
    name_topic(backend, 1, None)
    assert loads(backend.catalog.download("news@2")[1]).labels == {}


def test_labels_travel_to_another_name(backend):
    upload(backend, "sea", "law")
    name_topic(backend, 0, "Sailing")
    backend.catalog.upload("copy", backend.catalog.download("news")[1])
    assert list(backend.registry.get("copy").model.labels.values()) == ["Sailing"]


@pytest.mark.parametrize("label", ["x" * 201, "a\0b", "\ud800"])
def test_a_bad_label_is_refused(backend, label):
    upload(backend, "sea", "law")
    assert code_of(InvalidRequestError, name_topic, backend, 0, label) == "invalid_label"
    assert backend.registry.get("news").model.labels == {}


@pytest.mark.parametrize(("promote", "live"), [("if_stable", 1), ("always", 2), ("never", 1)])
def test_losing_a_named_topic(backend, promote, live):
    upload(backend, "sea", "law")
    name_topic(backend, 1, "Courts")

    publication = upload(backend, "sea", "art", promote=promote)

    assert publication.promoted == (live == 2)
    assert backend.registry.get("news").version == live
    [warning] = publication.warnings
    assert warning.code == "named_topic_gone"
    assert "'Courts'" in warning.detail
    assert backend.registry.get("news@2").model.labels == {}


def test_losing_an_unnamed_topic_holds_nothing_back(backend):
    upload(backend, "sea", "law")
    name_topic(backend, 0, "Sailing")
    publication = upload(backend, "sea", "art")
    assert (publication.promoted, publication.warnings) == (True, [])


def test_a_version_is_held_back_if_the_live_one_changed_meanwhile(backend):
    upload(backend, "sea", "law")
    parent = backend.catalog.live("news")
    upload(backend, "sea", "law", alpha=0.2)

    publication = backend.catalog.publish("news", align(model_of("sea", "law"), parent.model), parent=parent)

    assert (publication.version, publication.promoted) == (3, False)
    assert [warning.code for warning in publication.warnings] == ["live_version_changed"]


def test_labels_edited_while_a_version_is_made_stand(backend):
    upload(backend, "sea", "law")
    name_topic(backend, 0, "Sailing")
    name_topic(backend, 1, "Courts")
    parent = backend.catalog.live("news")
    name_topic(backend, 0, "Shipping")
    name_topic(backend, 1, None)

    backend.catalog.publish("news", align(model_of("sea", "law"), parent.model), parent=parent)

    loaded = backend.registry.get("news")
    assert (loaded.version, list(loaded.model.labels.values())) == (2, ["Shipping"])


@on_each_database
def test_what_is_missing_or_live_is_named(backend):
    upload(backend, "sea", "law", promote="never")
    catalog = backend.catalog
    assert code_of(NotFoundError, backend.registry.get, "news") == "no_live_version"
    assert code_of(NotFoundError, catalog.promote, "news", 999_999_999) == "version_not_found"
    assert code_of(NotFoundError, catalog.name_topic, "news@1", "t-\0", label="x") == "topic_not_found"
    assert code_of(NotFoundError, catalog.delete, "other", force=True) == "model_not_found"
    assert catalog.promote("news", 1).live_version == 1
    assert code_of(ConflictError, catalog.delete, "news") == "force_required"
    assert code_of(ConflictError, catalog.delete, "news@1", force=True) == "version_is_live"
    assert catalog.list(limit=10**30, offset=10**30) == ([], 1)


@pytest.mark.parametrize(
    "reference", ["", "News", "a" * 65, "news@0", "news@", "news\n", "../x", "news@" + "9" * 30]
)
def test_a_malformed_reference_is_refused(backend, reference):
    assert code_of(InvalidRequestError, backend.registry.get, reference) == "invalid_reference"


def test_an_invalid_upload_leaves_nothing(backend):
    with pytest.raises(InvalidModelError):
        backend.catalog.upload("news", model_of("sea", "law").to_bytes()[:-1])
    assert (backend.catalog.list().total, blob_keys(backend)) == (0, [])


@pytest.mark.parametrize(
    ("damage", "word"), [(flip_a_byte, "corrupt"), (lambda path: path.unlink(), "missing")]
)
def test_a_damaged_version_cannot_go_live_but_can_be_deleted(backend, damage, word):
    upload(backend, "sea", "law")
    [good] = model_files(backend)
    upload(backend, "sea", "law", promote="never")
    damage(next(path for path in model_files(backend) if path != good))

    with pytest.raises(CorruptDataError, match=f"news@2 is {word}"):
        backend.catalog.promote("news", 2)

    assert backend.registry.get("news").version == 1
    backend.catalog.delete("news@2")
    assert model_files(backend) == [good]


def categorised(**categories):
    """A model with one topic a theme, each in that category."""
    model = model_of(*categories)
    named = zip(model.topic_keys, categories.values(), strict=True)
    return model.with_categories({key: category for key, category in named if category})


def categories_of(backend, reference):
    return [topic.category for topic in loads(backend.catalog.download(reference)[1]).topics()]


@on_each_database
def test_a_version_brings_its_own_categories_and_changes_no_others(backend):
    backend.catalog.upload("news", categorised(sea="Leisure", law="Work", art=None).to_bytes())
    second = categorised(art="Leisure", law=None, sea="Travel")
    backend.catalog.upload("news", second.to_bytes(), promote="never")

    assert categories_of(backend, "news") == ["Leisure", "Work", None]
    assert categories_of(backend, "news@2") == ["Travel", "Work", "Leisure"]
    backend.catalog.name_topic("news", backend.registry.get("news").model.topic_keys[1], category=None)
    assert categories_of(backend, "news@2") == ["Travel", None, "Leisure"]


def test_what_a_user_does_to_categories_during_training_stands(backend):
    backend.catalog.upload("news", categorised(sea="Leisure", law="Work", art=None).to_bytes())
    parent = backend.catalog.live("news")
    for key, category in zip(parent.model.topic_keys[1:], [None, "Culture"], strict=True):
        backend.catalog.name_topic("news", key, category=category)

    backend.catalog.publish("news", align(model_of("sea", "law", "art"), parent.model), parent=parent)

    assert categories_of(backend, "news@2") == ["Leisure", None, "Culture"]


def test_an_edit_of_a_version_that_is_not_live_changes_only_that_one(backend):
    for promote in ("always", "never"):
        backend.catalog.upload("news", categorised(sea="Leisure", law="Work").to_bytes(), promote=promote)
    sea, law = backend.registry.get("news").model.topic_keys

    backend.catalog.name_topic("news@2", sea, category="Travel")
    backend.catalog.edit_categories("news", rename={}, topics={law: None}, version=2)

    assert categories_of(backend, "news") == ["Leisure", "Work"]
    assert categories_of(backend, "news@2") == ["Travel", None]


def test_many_categories_are_set_together_or_not_at_all(backend):
    backend.catalog.upload("news", categorised(sea="Leisure", law="Work").to_bytes())
    sea, law = backend.registry.get("news").model.topic_keys

    with pytest.raises(NotFoundError):
        backend.catalog.edit_categories("news", rename={"Work": "Jobs"}, topics={sea: "A", "t-gone": "B"})
    assert categories_of(backend, "news") == ["Leisure", "Work"]
    backend.catalog.edit_categories("news", rename={}, topics={sea: "A", law: "B"})
    assert categories_of(backend, "news") == ["A", "B"]


def test_a_category_that_is_restated_during_training_stands_but_an_earlier_edit_yields(backend):
    backend.catalog.upload("news", categorised(sea="Leisure", law=None).to_bytes())
    sea, law = backend.registry.get("news").model.topic_keys
    backend.catalog.name_topic("news", law, category="Work")
    parent = backend.catalog.live("news")
    backend.catalog.name_topic("news", sea, category="Leisure")

    backend.catalog.publish(
        "news", align(categorised(sea="Travel", law="Courts"), parent.model), parent=parent
    )

    assert categories_of(backend, "news@2") == ["Leisure", "Courts"]


@pytest.mark.parametrize(("category", "held_back"), [("Work", []), ("Courts", ["named_topic_gone"])])
def test_a_lost_topic_holds_a_version_back_unless_its_category_lives_on(backend, category, held_back):
    backend.catalog.upload("news", categorised(sea="Work", law=category).to_bytes())

    publication = backend.catalog.upload("news", categorised(sea=None, art=None).to_bytes())

    assert publication.promoted == (not held_back)
    assert [reason.code for reason in publication.held_back if "'Courts'" in reason.detail] == held_back


def just_before_a_file_is_read(backend, monkeypatch, change):
    def open_after_the_change(key):
        monkeypatch.undo()
        change()
        return backend.blobs.open(key)

    monkeypatch.setattr(backend.blobs, "open", open_after_the_change)


def test_a_version_is_uploaded_while_its_model_is_deleted(backend, open_backend, monkeypatch):
    other = open_backend()
    upload(other, "sea", "law")
    just_before_a_file_is_read(backend, monkeypatch, lambda: other.catalog.delete("news", force=True))
    published = upload(backend, "sea", "law")
    assert (published.version, published.promoted) == (2, True)
    assert backend.registry.get("news").parent_version is None


def test_a_version_that_is_deleted_while_it_loads_is_not_called_corrupt(backend, open_backend, monkeypatch):
    other = open_backend()
    for promote in ("always", "never", "never"):
        upload(other, "sea", "law", promote=promote)
    just_before_a_file_is_read(backend, monkeypatch, lambda: other.catalog.delete("news@3"))
    with pytest.raises(NotFoundError):
        backend.catalog.download("news@3")

    def replace_the_live_version():
        other.catalog.promote("news", 2)
        other.catalog.delete("news@1")

    just_before_a_file_is_read(backend, monkeypatch, replace_the_live_version)
    assert backend.registry.get("news").version == 2
