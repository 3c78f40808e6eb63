from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lda_engine import KeptDocuments, LDAError, ReadOptions, keep_documents, load, read_documents
from lda_engine.kept import writing
from lda_engine.kept.dates import days_of, period_of, read_days
from tests.support.api import THEMES, model_of
from tests.support.files import SAMPLES

MODEL = model_of("baking", "football", "space")
KEYS = list(MODEL.topic_keys)


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    words = [*THEMES["baking"], *THEMES["football"], *THEMES["space"], *["zzz"] * 20]
    return pd.DataFrame(
        {
            "text": [" ".join(random.choice(words, 3)) for _ in range(300)],
            "day": pd.Timestamp("2023-11-01") + pd.to_timedelta(random.integers(0, 300, 300), "D"),
            "product": random.choice(["card", "loan", None], 300),
            "stars": random.integers(8, 12, 300),
        }
    )


@pytest.fixture(scope="module")
def kept(frame):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(writing, "_GROUP_DOCUMENTS", 64)
        return keep_documents(MODEL, frame)


def with_field(values):
    return keep_documents(MODEL, [{"text": "flour", "fields": {"a": value}} for value in values])


def sizes(breakdown):
    return [(group.value, group.n_documents) for group in breakdown.groups]


def test_a_breakdown_equals_a_grouping_of_the_scores(frame, kept):
    inference = MODEL.infer(frame)
    theta = pd.DataFrame(inference.theta).where(pd.Series(inference.n_known > 0), axis=0)
    by = [frame["day"].dt.to_period("Q").dt.strftime("%Y-Q%q"), frame["product"]]
    expected = theta.groupby(by, dropna=False).mean().stack().rename_axis(["value", "across", "topic_id"])
    table = kept.breakdown("day", interval="quarter", across="product").to_frame()
    table = table.set_index(["value", "across", "topic_id"]).sort_index()
    assert table["share"].to_numpy() == pytest.approx(expected.sort_index().to_numpy(), abs=1e-6)
    change = table.groupby(["across", "topic_id"], dropna=False)["share"].diff()
    assert table["change"].to_numpy() == pytest.approx(change.to_numpy(), nan_ok=True)
    assert table["count"].sum() == (inference.n_known > 0).sum() < 300 == table["n_documents"].sum() / 3


@pytest.mark.parametrize("interval", ["week", "month", "quarter", "year"])
def test_each_point_leads_to_its_documents(kept, interval):
    for group in kept.breakdown("day", interval=interval, across="product").groups[:3]:
        for part in group.parts:
            page = kept.documents(KEYS[1], where={"day": group.value, "product": part.value})
            assert page.total == part.counts[KEYS[1]]


def test_pages_hold_each_of_a_topics_documents_once(frame, kept):
    scores = MODEL.infer(frame).to_frame().query("topic_id == 0")
    expected = list(scores["id"])
    ids = {
        order: [
            each.id for at in (0, 70) for each in kept.documents(0, order=order, limit=70, offset=at).items
        ]
        for order in ("typical", "random")
    }
    assert ids["typical"] != ids["random"]
    assert sorted(ids["random"]) == sorted(ids["typical"]) == sorted(expected)
    first = kept.documents(0).items[0]
    assert (first.text, first.fields["stars"]) == tuple(frame.loc[int(first.id) - 1, ["text", "stars"]])


def test_fields_have_kinds_and_numbers_their_order(kept):
    assert {each.name: each.kind for each in kept.fields} == {
        "day": "date",
        "product": "text",
        "stars": "number",
    }
    assert [group.value for group in kept.breakdown("Stars").groups] == [8, 9, 10, 11]
    assert sizes(with_field([True, False, True]).breakdown("a")) == [(True, 2), (False, 1)]
    assert sizes(with_field([5, "5", 5.0, "007", " "]).breakdown("a")) == [("5", 3), ("007", 1), (None, 1)]
    assert kept.breakdown("product", where=["stars=99"]).groups == []
    assert kept.breakdown("day", interval="day", where=["day=2030.."]).groups == []
    assert len(keep_documents(MODEL, [])) == 0


def test_values_past_the_limit_are_one_group():
    breakdown = with_field([1, 2, 2, 3, 3, 3, 4, None]).breakdown("a", limit=2)
    assert sizes(breakdown) == [(2, 2), (3, 3), (None, 2), (None, 1)]
    assert [group.rest for group in breakdown.groups] == [False, False, True, False]
    assert list(breakdown.to_frame("polars")["value"][::3]) == ["2", "3", "(the rest)", None]


def test_a_field_may_begin_late(monkeypatch):
    monkeypatch.setattr(writing, "_GROUP_DOCUMENTS", 1)
    kept = keep_documents(MODEL, ["flour", {"counts": {"goal": 2}, "fields": {"a=b": "2024-01-02"}}])
    assert sizes(kept.breakdown("a=b", interval="year")) == [("2024", 1), (None, 1)]
    assert kept.documents(1, where=["a=b=2024"]).items[0].text == "goal:2"


def test_a_rare_field_costs_no_column_and_is_asked_about_like_any_other(tmp_path):
    fields = [{f'é "{n % 200}"': f"2024-0{n // 200 + 1}-01", "all": 'é "7"'} for n in range(600)]
    kept = keep_documents(MODEL, [{"text": "flour", "fields": each} for each in fields], tmp_path / "kept")

    assert len(pq.read_schema(tmp_path / "kept")) < 10 < len(kept.fields) == 201
    assert sizes(kept.breakdown('é "7"', interval="quarter")) == [("2024-Q1", 3), (None, 597)]
    assert kept.documents(0, where={'é "7"': "2024-02"}).items[0].fields == fields[207]


@pytest.mark.parametrize(
    ("values", "groups"),
    [
        (["2024-03-01", "2024-03-01 10:00", "2 Mar 2024", "soon"], ["2024-03-01", "2024-03-02", None]),
        (["2024-03", "2024-01", "2024-03"], ["2024-01", "2024-03"]),
        (["1/2/24", "1/2/24", "2024-01-05", None], ["1/2/24", "2024-01-05", None]),
    ],
)
def test_without_an_interval_each_group_of_dates_leads_to_its_documents(values, groups):
    kept = with_field(values)
    found = sizes(kept.breakdown("a"))

    assert found == [(value, kept.documents(0, where={"a": value}).total) for value in groups]


def test_a_span_finds_numbers_and_is_refused_where_it_means_nothing():
    def total(values, span):
        return with_field(values).documents(0, where=[f"a={span}"]).total

    assert total([2019, 2020, "2023", 2024, "n/a", None], "2020..2023") == 2
    assert total([-1, 0.5, 3, 10], "..3") == 3
    assert total([1, 2], "5..") == 0
    assert total(["1..2", "b"], "1..2") == 1
    with pytest.raises(LDAError, match="no span"):
        total(["card", "loan"], "2020..2023")


def test_answers_follow_the_labels_and_categories_of_the_model(kept):
    model = MODEL.with_labels({KEYS[0]: "Cakes"}).with_categories(dict.fromkeys(KEYS[:2], "Leisure"))
    breakdown = kept.with_model(model).breakdown("product")
    shares = breakdown.groups[0].shares
    assert breakdown.topics[0].label == "Cakes"
    assert breakdown.groups[0].category_shares == {"Leisure": shares[KEYS[0]] + shares[KEYS[1]]}
    with pytest.raises(LDAError, match="another model"):
        kept.with_model(model_of("law", "space"))


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-31",
        "2024/3/31",
        "2024-03-31T23:59:59.123-08:00",
        "2024-03-31 00:00:00.000000Z",
        "2024-03-31 10:00:00 UTC",
        "31/03/2024",
        "3/31/24 1:05 PM",
        "3/31/2024, 1:05:09\u202fpm",
        "31.03.2024 13:05",
        "31. März 2024",
        "31-Mar-24",
        "31MAR2024",
        "31/Mar/24 3:04 PM",
        "March 31st, 2024 at 9:00 AM",
        "Sun, 31 Mar 2024 10:00:00 +0200 (CEST)",
        "31 de marzo de 2024",
        "Sun Mar 31 20:19:24 +0000 2024",
        "2024/03/31 9:00:00 AM GMT+1",
        "2024年3月31日",
        "20240331",
        "202403311000",
        "Sonntag, 31. März 2024 um 10:00 Uhr",
        "31 марта 2024 г.",
        "Sun 3/31/2024",
        "20240331T101500Z",
        "45382",
        "45382.75",
        "1711886400",
        "1711886400000",
    ],
)
def test_dates_are_read_as_exports_write_them(text):
    assert set(read_days([text])[text][:2]) - {0} == {date(2024, 3, 31).toordinal()}


@pytest.mark.parametrize(
    "text",
    ["n/a", "2024-02-30", "1.2.3", "12:30", "May", "4.5", "Order 12 2024", "15-Mar", "Mar 15", "9" * 70],
)
def test_other_values_are_no_dates(text):
    assert read_days([text])[text] == (0, 0, 0)


@settings(max_examples=100, derandomize=True)
@given(
    st.dates(date(1001, 1, 1), date(2998, 1, 1)), st.sampled_from(["day", "week", "month", "quarter", "year"])
)
def test_a_period_holds_exactly_its_days(day, interval):
    period = period_of(day.toordinal(), interval)
    days = days_of(period)
    edges = [days.start - 1, days.start, days.stop - 1, days.stop]
    assert [period_of(edge, interval) == period for edge in edges] == [False, True, True, False]


def test_one_date_settles_the_order_for_all_and_else_the_caller_does():
    assert sizes(with_field(["1/2/24", "13/2/24"]).breakdown("a", interval="month")) == [("2024-02", 2)]
    assert sizes(with_field(["1/2/24", "1/13/24"]).breakdown("a", interval="month")) == [("2024-01", 2)]
    for values in (["1/2/24"], ["1/2/24", "13/2/24", "2/13/24"]):
        kept = with_field(values)
        assert kept.fields[0].needs_date_order
        with pytest.raises(LDAError, match=r"'1/2/24'.*`date_order`"):
            kept.breakdown("a", interval="month")
        assert kept.breakdown("a", interval="day", date_order="month_first").groups[0].value == "2024-01-02"


@pytest.mark.parametrize(
    "text", ["Sep-24", "set 2024", "5 set 2024", "2024/9", "09.2024", "202409", "2024W37"]
)
def test_a_month_may_be_written_in_many_ways(text):
    assert period_of(read_days([text])[text][0], "month") == "2024-09"


@pytest.mark.parametrize(
    ("name", "options", "periods"),
    [
        ("date-yy-first.csv", {"date_order": "year_first"}, {"2024-01": 2, "2024-02": 2, "2024-03": 2}),
        ("date-form-korean.csv", {}, {"2024-01": 2, "2024-02": 2, "2024-03": 2}),
        ("date-year-only.csv", {"interval": "year"}, {"2021": 1, "2022": 2, "2023": 3}),
    ],
)
def test_the_dates_of_exported_files(name, options, periods):
    kept = keep_documents(MODEL, read_documents(SAMPLES / name, ReadOptions(keep_columns="*")))
    (field,) = kept.fields
    assert (field.kind, field.needs_date_order) == ("date", "date_order" in options)
    assert dict(sizes(kept.breakdown(field.name, **{"interval": "month"} | options))) == periods


def test_the_year_comes_first_only_where_that_is_the_only_reading_or_the_closer():
    assert sizes(with_field(["99/01/15", "98/12/01"]).breakdown("a"))[0] == ("1998-12-01", 1)
    kept = with_field(["15/01/24", "28/01/24", "03/02/24", "31/02/24"])
    assert sizes(kept.breakdown("a", interval="year")) == [("2024", 3), (None, 1)]


@pytest.mark.parametrize(
    ("name", "values", "kind", "group"),
    [
        ("version", ["4.1.12", "4.2.10", "14.2.11"], "text", "14.2.11"),
        ("Eingang", ["04.01.12", "14.01.12"], "date", "2012-01-04"),
        ("OrderDate", ["20260604"], "date", "2026-06-04"),
        ("candidate", ["20260604"], "number", "20260604"),
        ("month", ["202301"], "date", "2023-01"),
        ("a", ["2023Q1"], "date", "2023-Q1"),
    ],
)
def test_a_fields_kind_follows_its_values_and_its_name(name, values, kind, group):
    kept = keep_documents(MODEL, [{"text": "flour", "fields": {name: value}} for value in values])
    assert (kept.fields[0].kind, kept.breakdown(name).groups[0].value) == (kind, group)


def test_a_kind_can_be_overruled():
    assert sizes(with_field(["45382"]).with_kinds({"a": "date"}).breakdown("a")) == [("2024-03-31", 1)]
    as_text = with_field(["2024.1.2"]).with_kinds(["a=text"])
    assert (as_text.fields[0].kind, sizes(as_text.breakdown("a"))) == ("text", [("2024.1.2", 1)])
    with pytest.raises(LDAError, match="`field_kind` is 'date'"):
        with_field(["soon"]).with_kinds({"a": "date"})


def test_a_value_that_is_no_date_is_reported():
    breakdown = with_field(["2024-01-01", "2024-01-02", "soon", None]).breakdown("a", interval="year")
    assert sizes(breakdown) == [("2024", 2), (None, 2)]
    assert "1 of the documents, as in 'soon'" in breakdown.warnings[0].detail


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        ({"by": "colour"}, "one of: 'day', 'product', 'stars'"),
        ({"by": "product", "interval": "day"}, "Leave out `interval`"),
        ({"by": "day", "interval": "hour"}, "one of: day, week"),
        ({"by": "day", "where": ["product"]}, "FIELD=VALUE"),
        ({"by": "day", "where": {"day": "2024-13"}}, "2024-Q1"),
    ],
)
def test_a_bad_question_names_its_cure(kept, options, cure):
    with pytest.raises(LDAError, match=cure):
        kept.breakdown(**options)


def test_a_file_opens_again_with_its_warnings_and_shows_damage(tmp_path):
    path = tmp_path / "kept.parquet"
    keep_documents(MODEL, [{"id": "a", "text": "flour"}] * 3 + ["goal"] * 2, path)
    (warning,) = KeptDocuments(MODEL, path).warnings
    assert warning.code == "duplicate_ids"
    assert warning.detail.startswith("2 of the documents")
    path.write_bytes(path.read_bytes().replace(b"flour", b"floor"))
    with pytest.raises(LDAError, match="cannot be read"):
        KeptDocuments(MODEL, path).documents(0)


def test_a_file_of_the_first_format_opens():
    """Never regenerate it: add another."""
    fixtures = Path(__file__).parents[1] / "fixtures"
    model = load(fixtures / "model-v1.safetensors")
    kept = KeptDocuments(model, fixtures / "documents-v1.parquet")
    assert sizes(kept.breakdown("day", interval="month")) == [("2024-01", 1), ("2024-02", 1)]
    assert sizes(kept.breakdown("stars")) == [(5, 2)]
    assert sorted(each.id for key in model.topic_keys for each in kept.documents(key).items) == ["a", "b"]
