"""From a sorted file to categories and a threshold."""

import csv
import re

import pytest
from playwright.sync_api import expect

from tests.browser.visit import PHONE, assert_usable, chart, classify, follow, press, topic_rows
from tests.support import api

pytestmark = pytest.mark.integration

MARKUP = "<img src=x> &amp; " + "W" * 60
SORTED = [
    *[("flour dough oven", "Bread")] * 3,
    *[("goal striker penalty", MARKUP)] * 3,
    *[("orbit rocket planet", "Aloft")] * 3,
    ("flour qqq xxx zzz", "Aloft"),  # the one mistake, and mostly of unknown words
]


def test_a_sorted_file_gives_categories_and_a_threshold_and_is_not_kept(visit, server, tmp_path):
    def evaluate(category_column):
        page.get_by_label("Category column").select_option(category_column)
        press(page, "Evaluate")

    def rows(table):
        return page.get_by_role("group", name=table, exact=True).locator("tbody tr")

    with (tmp_path / "sorted.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([("text", "queue", "blank"), *SORTED])
    api.upload(server, "ui-evaluate", "baking", "football", "space")
    corpora = server.client.get("/corpora").json()
    page = visit(server.url, "#view=evaluate&model=ui-evaluate", refusals=[422], **PHONE)
    page.get_by_label("File to evaluate").set_input_files(tmp_path / "sorted.csv")
    evaluate("blank")
    expect(page.get_by_role("alert")).to_contain_text("None of the 10 documents has a category")
    evaluate("queue")
    expect(page.get_by_role("region", name="Result")).to_contain_text("Accuracy90.0%")
    assert server.client.get("/corpora").json() == corpora
    expect(rows("Categories")).to_have_text(
        [f"{MARKUP}100.0%100.0%3", "Aloft100.0%75.0%4", "Bread75.0%100.0%3"]
    )
    expect(rows("Confusions").get_by_role("cell")).to_have_text(["Aloft", "Bread", "1", "25.0%"])

    threshold = page.get_by_role("region", name="Threshold")
    chart(page, "Threshold curve").locator(".point").first.wait_for()
    for _ in range(6):
        page.get_by_label("Least confidence").press("ArrowRight")
    picked = re.compile(r'Coverage90.0%Accuracy of those100.0%.*"min_confidence": 0.3 ')
    expect(threshold).to_contain_text(picked)
    press(page, "Adopt these categories")
    expect(rows("Changes of category").filter(has_text="no categoryBread")).to_have_count(1)
    assert_usable(page)
    press(page, "Adopt")
    expect(page.get_by_text("Adopted the categories of 3 topics")).to_be_visible()
    assert_usable(page)

    rows("Suggested categories").filter(has_text=MARKUP).get_by_role("link").click()
    opened = topic_rows(page).filter(has_text="striker")
    expect(opened.locator(".badge")).to_have_text(MARKUP)
    assert_usable(page)
    page.go_back()
    expect(threshold).to_contain_text(picked)
    page.go_forward()
    press(page, "Clear category")
    expect(opened.locator(".badge")).to_have_count(0)
    page.get_by_label("Category", exact=True).fill("Sport")
    press(page, "Set category")
    expect(opened.locator(".badge")).to_have_text("Sport")
    (answer,) = api.infer(server, "ui-evaluate", ["goal coach zzz"], include=["confidence"])["results"]
    shown = re.compile(f"CategorySport.*Confidence{answer['confidence']:.2f}")
    expect(classify(page, "goal coach zzz")).to_contain_text(shown)
    follow(page, "Evaluate")
    expect(page.get_by_text("categories have changed since")).to_be_visible()
    expect(threshold).to_contain_text(picked)


def test_a_doubtful_category_is_settled_from_a_menu(visit, server, tmp_path):
    (tmp_path / "sorted.csv").write_text("text,queue\nflour dough oven,Bread\ngoal striker penalty,NA\n")
    api.upload(server, "ui-doubt", "baking", "football")
    page = visit(server.url, "#view=evaluate&model=ui-doubt", refusals=[422])
    page.get_by_label("File to evaluate").set_input_files(tmp_path / "sorted.csv")
    page.get_by_label("Category column").select_option("queue")
    press(page, "Evaluate")
    for choice, n_categories in (("None", 2), ("NA", 1)):
        page.get_by_label("Choose the marks for no category").select_option(label=choice)
        press(page, "Evaluate")
        expect(page.get_by_role("group", name="Categories", exact=True).locator("tbody tr")).to_have_count(
            n_categories
        )
