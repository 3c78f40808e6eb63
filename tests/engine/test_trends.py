"""Trends, on changes that are planted."""

from collections import Counter
from datetime import date, timedelta

import numpy as np
import pytest

from lda_engine import LDAError, TrainOptions, keep_documents, make_report, train
from tests.support.api import model_of
from tests.support.tickets import tickets

MODEL = model_of("baking", "football", "space")
BAKING, FOOTBALL, SPACE = MODEL.topic_keys


def batch(day, n, n_baking, product="card"):
    """So many documents, of which so many are on baking and the others on football."""
    fields = {"day": day, "product": product}
    return [{"text": "flour" if at < n_baking else "goal", "fields": fields} for at in range(n)]


def daily(first, n_days, each=4):
    days = (date.fromisoformat(first) + timedelta(at) for at in range(n_days))
    return [document for day in days for document in batch(str(day), each, 1)]


def trends_of(documents, model=MODEL, **options):
    return keep_documents(model, documents).trends("day", **options)


def details(trends):
    return {warning.code: warning.detail for warning in trends.warnings}


@pytest.mark.parametrize(
    ("before", "after", "most_in"),
    [
        pytest.param(
            {"a": (200, 20), "b": (400, 200)}, {"a": (200, 70), "b": (800, 400)}, "a", id="b doubles"
        ),
        pytest.param({"a": (15, 1), "b": (900, 90)}, {"a": (20, 16), "b": (900, 108)}, "a", id="rare"),
        pytest.param({"b": (900, 90)}, {"a": (40, 30), "b": (900, 90)}, "a", id="new"),
        pytest.param({"a": (200, 120), "b": (400, 40)}, {"a": (200, 40), "b": (800, 80)}, "a", id="a fall"),
        pytest.param({"a": (200, 20), "b": (8, 8)}, {"a": (200, 20), "b": (80, 80)}, None, id="volume alone"),
        pytest.param({"a": (200, 20), "b": (900, 90)}, {"a": (200, 62), "b": (900, 270)}, None, id="in all"),
        pytest.param({"a": (2, 0), "b": (900, 90)}, {"a": (2, 1), "b": (900, 95)}, None, id="chance"),
    ],
)
def test_a_change_is_placed_in_the_product_whose_own_share_moved(before, after, most_in):
    documents = [
        document
        for month, products in (("2024-01", before), ("2024-02", after))
        for product, figures in products.items()
        for document in batch(month, *figures, product)
    ]
    (baking,) = (each for each in trends_of(documents, across="product").series if each.key == BAKING)
    assert baking.most_in == most_in


def test_stray_and_blank_dates_are_left_out_with_a_word():
    strays = batch("1970-01-01", 1, 0) + batch("2024-11-20", 1, 0) + batch("2099-01-01", 1, 0)
    planted = batch("2024-06-15", 60, 60)
    trends = trends_of(
        daily("2024-01-01", 182) + planted + strays + batch(None, 299, 0) + batch("soon", 1, 0)
    )

    assert [group.value for group in trends.groups] == [f"2024-0{month}" for month in range(1, 7)]
    assert (trends.first_day, trends.last_day) == (date(2024, 1, 1), date(2024, 6, 30))
    assert (trends.at, trends.against) == ("2024-06", "2024-05")
    rose = trends.series[0]
    assert (rose.key, rose.change.before, rose.change.after, rose.change.clear) == (BAKING, 0.25, 0.5, True)
    assert details(trends).keys() == {"undated_documents", "stray_dates"}
    assert "300 documents with no date" in details(trends)["undated_documents"]
    assert "'soon'" in details(trends)["undated_documents"]
    assert "3 documents" in details(trends)["stray_dates"]


@pytest.mark.parametrize(
    ("documents", "n_groups", "at", "codes"),
    [
        (daily("2024-01-01", 182) + batch("1970-01-01", 500, 0), 6, "2024-06", {"stray_dates"}),
        (daily("2024-01-01", 192), 7, "2024-06", {"incomplete_period"}),
        (daily("2024-01-01", 162) + batch("2024-07-02", 2, 0), 7, "2024-05", {"incomplete_period"}),
        (daily("2024-01-01", 182) + batch("2024-07-31", 2, 0), 7, "2024-06", {"thin_period"}),
        (daily("2021-01-01", 90) + daily("2024-01-01", 182), 9, "2024-06", set()),
        (
            [each for year in (1950, 1960, 1970, 1980) for each in batch(f"{year}-01-01", 40, 9)],
            4,
            "1980",
            set(),
        ),
        ([each for n in (1, 2, 3) for each in batch(f"2024Q{n}", 40, 9)], 3, "2024-Q3", set()),
        (batch("2024-03-05", 40, 9), 1, "2024", {"incomplete_period"}),
    ],
    ids=["zeros", "ends early", "ends early, but for two", "thin", "a pause", "decades", "quarters", "a day"],
)
def test_the_period_looked_at_is_the_last_sound_one(documents, n_groups, at, codes):
    trends = trends_of(documents)
    assert (len(trends.groups), trends.at, details(trends).keys()) == (n_groups, at, codes)


def test_without_a_change_hardly_any_is_called_clear():
    random, n_clear = np.random.default_rng(0), 0
    for _ in range(20):
        months = ("2024-01", "2024-02")
        documents = [each for month in months for each in batch(month, 150, random.binomial(150, 0.2))]
        n_clear += any(series.change.clear for series in trends_of(documents).series)
    assert n_clear <= 1


def test_a_span_is_set_against_as_many_periods_and_a_value_against_all_others():
    kept = keep_documents(MODEL, daily("2024-01-01", 182) + batch("2024-05-05", 72, 72, None))
    trends = kept.trends("day", at="2024-04..")
    assert (trends.at, trends.against) == ("2024-04..2024-06", "2024-01..2024-03")
    assert trends.series[0].change.after == (91 + 72) / (364 + 72)
    blank = kept.trends("product", at="").series[0].change
    assert (blank.before, blank.after) == (0.25, 1)
    assert "no_such_group" in details(kept.trends("day", at="2030"))
    assert kept.trends("day", where={"product": "absent"}).series == []
    assert kept.trends("product", where={"day": "2030"}).series == []
    with pytest.raises(LDAError, match="no categories"):
        kept.trends("day", of="categories")


def test_an_ignored_topic_counts_in_no_share():
    documents = [*batch("2024-01", 40, 10), *[{"text": "orbit", "fields": {"day": "2024-01"}}] * 60]
    kept = keep_documents(MODEL.with_ignored([SPACE]), documents)

    assert {each.key: each.shares for each in kept.trends("day").series} == {BAKING: [0.25], FOOTBALL: [0.75]}
    (group,) = kept.breakdown("day").groups
    assert group.counts == {BAKING: 10, FOOTBALL: 30}
    assert sum(group.shares.values()) == pytest.approx(1)
    assert kept.documents(SPACE).total == 60


def test_a_taught_model_s_categories_are_those_of_infer_also_after_they_change():
    # A courtesy decides the category, against all the words on which the topics rest.
    documents = [
        {"text": f"{text} {'kindly' if at % 3 else 'urgently'}", "category": "Calm" if at % 3 else "Urgent"}
        | {"fields": {"day": "2024-01"}}
        for at, text in enumerate(tickets("billing", "login", each=60))
    ]
    taught = train(documents, TrainOptions(n_topics=4, guide="none"), n_threads=1)
    kept = keep_documents(taught.with_categories({}), documents)
    answers = taught.infer(documents)
    assert answers.category != [taught.categories[key] for key in answers.topic_key]

    for model in taught, taught.with_categories({**taught.categories, taught.topic_keys[0]: "Other"}):
        now, expected = kept.with_model(model), Counter(model.infer(documents).category)
        assert Counter(now.breakdown("day").groups[0].category_counts) == expected
        table = now.trends("day", of="categories").to_frame()
        assert Counter(dict(zip(table["category"], table["count"], strict=True))) == expected
        assert {name: now.documents(category=name).total for name in expected} == expected
        assert all(f" · {n} documents" in make_report(model, kept) for n in expected.values())
