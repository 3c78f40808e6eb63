"""From a sorted file to categories and a threshold."""

import csv
import re

import pytest
from playwright.sync_api import expect

from tests.browser.visit import PHONE, assert_accessible, chart, classify, follow, press, topic_rows
from tests.support.tickets import tickets

pytestmark = pytest.mark.integration

MARKUP = "<img src=x> &amp; " + "W" * 60
SORTED = [
    *[("invoice refund payment", "Money")] * 3,
    *[("parcel courier delivery", MARKUP)] * 3,
    *[("password account reset", "Access")] * 3,
    ("invoice qqq xxx zzz", "Access"),  # the one mistake, and mostly of unknown words
]


def test_a_sorted_file_gives_categories_and_a_threshold_and_is_not_kept(visit, server, tmp_path):
    def evaluate(category_column):
        page.get_by_label("Sorted file").set_input_files(tmp_path / "sorted.csv")
        page.get_by_label("Category column", exact=True).fill(category_column)
        press(page, "Evaluate")

    def rows(table):
        return page.get_by_role("group", name=table, exact=True).locator("tbody tr")

    def assert_usable():
        assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
        assert page.locator("main img").count() == 0
        assert_accessible(page)

    with (tmp_path / "sorted.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([("text", "queue"), *SORTED])
    server.train(tickets("billing", "shipping", "login"), model="ui-evaluate", n_topics=3)
    corpora = server.client.get("/corpora").json()
    page = visit(server.url, "#view=evaluate&model=ui-evaluate", **PHONE)
    evaluate("queue")
    expect(page.get_by_role("region", name="Result")).to_contain_text("Accuracy90.0%")
    assert server.client.get("/corpora").json() == corpora
    expect(rows("Categories")).to_have_text(
        [f"{MARKUP}100.0%100.0%3", "Access100.0%75.0%4", "Money75.0%100.0%3"]
    )
    expect(rows("Confusions").get_by_role("cell")).to_have_text(["Access", "Money", "1", "25.0%"])

    threshold = page.get_by_role("region", name="Threshold")
    chart(page, "Threshold curve").locator(".point").first.wait_for()
    for _ in range(6):
        page.get_by_label("Least confidence").press("ArrowRight")
    picked = re.compile(r'Coverage90.0%Accuracy of those100.0%.*"min_confidence": 0.3 ')
    expect(threshold).to_contain_text(picked)
    press(page, "Adopt these categories")
    expect(page.get_by_text("Adopted the categories of 3 topics")).to_be_visible()
    assert_usable()

    rows("Suggested categories").filter(has_text=MARKUP).get_by_role("link").click()
    opened = topic_rows(page).filter(has_text="parcel")
    expect(opened.locator(".badge")).to_have_text(MARKUP)
    assert_usable()
    page.go_back()
    expect(threshold).to_contain_text(picked)
    page.go_forward()
    press(page, "Clear category")
    expect(opened.locator(".badge")).to_have_count(0)
    page.get_by_label("Category", exact=True).fill("Post")
    press(page, "Set category")
    expect(opened.locator(".badge")).to_have_text("Post")
    expect(classify(page, "parcel courier zzz qqq")).to_contain_text(
        re.compile(r"CategoryPost.*Confidence0\.[34]")
    )
    follow(page, "Evaluate")
    expect(page.get_by_text("categories have changed since")).to_be_visible()
