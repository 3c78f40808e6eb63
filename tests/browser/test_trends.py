"""An analyst's whole job, with a file of dated complaints and only the page."""

import csv
import io
import re

import pytest
from playwright.sync_api import expect

from tests.browser.visit import PHONE, assert_accessible, chart, downloaded, follow, press, rename, topic_rows
from tests.support.tickets import tickets

pytestmark = pytest.mark.integration

CARD, NAME = "<b>card</b>", "<i>Fees</i>"
# Date, product, and how many are about billing and about logins. No date says whether its day comes first.
COMPLAINTS = [
    ("10/02/2024", CARD, 5, 15),
    ("11/03/2024", "loan", 5, 15),
    ("10/05/2024", CARD, 19, 1),
    ("12/06/2024", "loan", 5, 15),
    ("02/07/2024", "loan", 0, 3),
    ("01/01/1970", "loan", 0, 1),
]


def write_complaints(path):
    billing, login = iter(tickets("billing")), iter(tickets("login", each=50))
    with path.open("w", newline="") as stream:
        table = csv.writer(stream)
        table.writerow(["received", "product", "customer", "subject", "story"])
        for date, product, n_billing, n_login in COMPLAINTS:
            for texts in [billing] * n_billing + [login] * n_login:
                table.writerow([date, product, "Ann", "<img src=x>", next(texts)])
    return path


def test_a_category_s_point_at_the_top_leads_to_its_documents_and_its_table_is_the_chart(visit, server):
    months = {"2024-01": ("billing", "login", "shipping"), "2024-02": ("billing", "shipping")}
    documents = [
        {"text": text, "fields": {"month": month}} for month in months for text in tickets(*months[month])
    ]
    server.train(documents, model="ui-categories", n_topics=3, keep_documents=True)
    for topic in server.client.get("/topics?model=ui-categories").json()["topics"]:
        category = "Access" if "password" in [each["word"] for each in topic["words"]] else "Orders"
        server.client.patch(f"/topics/{topic['topic_key']}?model=ui-categories", json={"category": category})

    page = visit(server.url, "#view=trends&model=ui-categories&of=categories&topic=Access")
    listed = page.get_by_role("region", name="Documents")
    expect(listed).to_contain_text("Documents of “Access”")
    chart(page, "Trend chart").locator(".scatterlayer .trace").last.locator(".point").last.click(force=True)
    expect(listed).to_contain_text("1–6 of 80")
    rows = csv.DictReader(io.StringIO(downloaded(page, "Download table as CSV").decode("utf-8-sig")))
    assert [(row["count"], float(row["share"])) for row in rows if row["category"] == "Orders"] == [
        ("80", pytest.approx(2 / 3)),
        ("80", 1),
    ]


def test_an_analyst_finds_what_grew_last_quarter_and_for_which_product(visit, server, tmp_path):
    def choose(label, value):
        page.get_by_label(label, exact=True).select_option(value)

    def tick(group, name):
        return page.get_by_role("group", name=group, exact=True).get_by_label(name)

    def assert_usable():
        assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
        assert page.locator("main :is(img, b, i)").count() == 0
        assert_accessible(page)

    page = visit(server.url, "#view=train", **PHONE)
    page.get_by_label("Model name").fill("ui-trends")
    page.get_by_label("File of documents").set_input_files(write_complaints(tmp_path / "complaints.csv"))
    expect(page.get_by_role("group", name="First rows").get_by_role("cell", name=CARD)).to_have_count(5)
    tick("Text", "subject").check()
    tick("Text", "story").check()
    page.get_by_label("Keep the documents").check()
    tick("Columns to keep", "customer").uncheck()
    page.get_by_label("Number of topics").fill("2")
    page.get_by_text("Columns and encoding").click()
    with page.expect_response("**/preview?quoted=true"):
        choose("Quoted", "true")  # It is read again, and the ticks stay.
    expect(page.locator("[inert]")).to_have_count(0)
    assert_usable()
    press(page, "Start training")
    follow(page, "Explore the topics")

    documents = page.get_by_role("region", name="Documents")
    topic_rows(page).filter(has_text="invoice").click()
    press(page, "Read its documents")
    expect(documents).to_contain_text("1–6 of 34")
    expect(documents.locator("mark", has_text="invoice").first).to_be_visible()
    expect(documents.get_by_role("listitem").first).to_contain_text(re.compile("product: .*<img src=x>"))
    expect(documents).not_to_contain_text("Ann")
    press(page, "Next")
    expect(documents).to_contain_text("7–12 of 34")
    rename(page, NAME)
    assert_usable()

    follow(page, "Trends")
    choose("Order of dates", "day_first")
    choose("Period", "quarter")
    choose("Split by", "product")
    expect(page.get_by_text("2024-Q3 looks incomplete: it ends on 2024-07-02.")).to_be_visible()
    expect(page.get_by_text("1 document dated far from all the others, as on 1970-01-01")).to_be_visible()
    changes = page.get_by_role("region", name="Changes")
    expect(changes.get_by_role("table", name="Rose most").get_by_role("rowheader")).to_have_text(
        f"{NAME}most of all in {CARD}"
    )
    expect(changes).to_contain_text("2024-Q2 against 2024-Q1")
    rows = csv.DictReader(io.StringIO(downloaded(page, "Download table as CSV").decode("utf-8-sig")))
    grew = max(rows, key=lambda row: float(row["change"] or 0))
    assert (grew["value"], grew["across"], grew["label"], grew["count"]) == ("2024-Q2", CARD, NAME, "19")
    chart(page, "Trend chart").locator(".scatterlayer .trace").last.locator(".point").last.tap(force=True)
    expect(documents).to_contain_text("1–6 of 19")
    assert_usable()
    page.go_back()
    expect(documents).to_contain_text("1–6 of 24")
    choose("Only where", "product")
    choose("Is", CARD)
    expect(documents).to_contain_text("1–6 of 19")

    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Erase this version's documents")
    expect(page.get_by_text("were not kept, or were erased")).to_be_visible()
    assert server.client.get("/models/ui-trends/fields").status_code == 409
