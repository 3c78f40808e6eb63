"""From a file to an edited report, with nothing but the page."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.visit import assert_usable, downloaded, follow, press, rename, topic_rows
from tests.support.tickets import tickets, write_tickets

pytestmark = pytest.mark.integration

TICKETS = tickets("billing", "shipping", "login", "hardware")
MARKUP = "<img src=x> Money"


def test_a_file_becomes_an_edited_report(visit, server, tmp_path):
    def open_topic(word):
        topic_rows(page).filter(has_text=word).click()

    def confirm(button):
        page.get_by_role("dialog").get_by_role("button", name=button, exact=True).click()
        expect(page.get_by_role("dialog")).to_have_count(0)

    def theme(name):
        return page.get_by_role("listbox").get_by_role("group", name=name, exact=True).get_by_role("option")

    page = visit(server.url, "#view=train")
    page.get_by_label("Model name").fill("ui-report")
    page.get_by_label("File of documents").set_input_files(write_tickets(tmp_path / "t.csv", TICKETS))
    page.get_by_label("Number of topics").fill("3")  # one too few
    page.get_by_label("Keep the documents").check()
    press(page, "Start training")
    follow(page, "Explore the topics")
    press(page, "Suggest edits")
    suggested = page.get_by_role("dialog").get_by_role("button", name=re.compile("^Split"))
    expect(suggested).to_have_count(1)
    assert_usable(page)
    suggested.click()
    expect(topic_rows(page)).to_have_text([re.compile("25.0%")] * 4)

    open_topic("parcel")
    press(page, "Merge…")
    other = page.get_by_label("With the topic").get_by_role("option").filter(has_text="password")
    page.get_by_label("With the topic").select_option(other.get_attribute("value"))
    confirm("Merge")
    expect(topic_rows(page)).to_have_count(3)
    expect(page.locator(".topic-detail")).to_contain_text("50.0% of the documents")
    press(page, "Split…")
    confirm("Split")
    expect(page.get_by_role("heading", level=1)).to_have_text("ui-report version 4 live")
    expect(topic_rows(page)).to_have_text([re.compile("25.0%")] * 4)
    press(page, "Dismiss")

    open_topic("battery")
    press(page, "Set aside")
    expect(topic_rows(page)).to_have_text([*[re.compile("33.3%")] * 3, re.compile("battery.*set aside")])
    for word, name in (("invoice", MARKUP), ("parcel", "Parcels"), ("password", "Signing in")):
        open_topic(word)
        rename(page, name)

    page.get_by_label("Themes").fill("3")
    page.get_by_label("Themes").press("Enter")
    open_topic("parcel")
    page.get_by_role("button", name="Signing in").click()
    expect(theme("Signing in")).to_have_attribute("aria-selected", "true")
    press(page, "Move…")
    page.get_by_label("To the theme").select_option("Parcels")
    changes = page.get_by_role("group", name="Changes of category").locator("tbody tr")
    expect(changes).to_have_count(3)
    expect(changes.first).to_have_text("Signing inno categoryParcels")
    confirm("Move")
    expect(theme("Parcels")).to_have_count(2)
    assert_usable(page)
    follow(page, "Categories")
    press(page, "Rename or merge Parcels")
    page.get_by_label("New name").fill("Getting it")
    confirm("Rename")
    follow(page, "Topics")
    expect(theme("Getting it")).to_have_count(2)

    report = page.context.new_page()
    report.set_content(downloaded(page, "Download the report").decode())
    for name in ("Getting it", "Parcels", "Signing in", MARKUP):
        expect(report.get_by_role("heading").filter(has_text=name).first).to_be_visible()
    expect(report.get_by_role("heading").filter(has_text="battery")).to_have_count(0)
    text = report.locator("body").inner_text()
    assert any(ticket in text for ticket in TICKETS)
    assert report.locator("img").count() == 0
