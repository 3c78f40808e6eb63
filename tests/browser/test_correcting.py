"""Looking after a model that sorts into categories: corrections, new subjects, and a bad export."""

import csv
import random
import re

import pytest
from playwright.sync_api import expect

from tests.browser.visit import PHONE, assert_usable, classify, follow, press
from tests.support.tickets import tickets, write_tickets

pytestmark = pytest.mark.integration

TICKETS = tickets("billing", "shipping", "login")
QUEUES = ["Billing", "Shipping", "Login"] * 40
ODD_ONE = "<img src=x> invoice for the courier"


def write_sorted(path, queues):
    with path.open("w", newline="") as stream:
        csv.writer(stream).writerows([("text", "queue"), *zip(TICKETS, queues, strict=True)])
    return path


def test_names_alone_sort_a_file_and_its_boilerplate_is_shown(visit, server, tmp_path):
    signature = "Kind regards from the <img src=x> lighthouse, where every message is confidential."
    signed = [f"{text}.\n{signature}" if at % 2 else text for at, text in enumerate(TICKETS)]
    page = visit(server.url, "#view=train")
    page.get_by_label("Model name").fill("ui-names")
    page.get_by_label("File of documents").set_input_files(write_tickets(tmp_path / "t.csv", signed))
    page.get_by_label("Categories", exact=True).fill("Payments\nDelivery\nAccess: passwords")
    press(page, "Start training")
    press(page, "Show the boilerplate")
    card = page.get_by_role("article", name="Training ui-names")
    expect(card.get_by_role("blockquote").first).to_have_text(signature)
    expect(card).to_contain_text("of document 2 (in 50% of all)")
    assert_usable(page)
    expect(classify(page, "the courier lost my parcel")).to_contain_text("CategoryDelivery")


def test_a_model_learns_from_corrections_and_a_bad_export_is_held_back(visit, server, tmp_path):
    def region(name):
        return page.get_by_role("region", name=name, exact=True)

    page = visit(server.url, "#view=train", **PHONE)
    page.get_by_label("Model name").fill("ui-queues")
    page.get_by_label("File of documents").set_input_files(write_sorted(tmp_path / "may.csv", QUEUES))
    page.get_by_label("Category column").select_option("queue")
    page.get_by_label("Categories", exact=True).fill("Billing: money, and the like\n\nLogin\n")
    with page.expect_request("**/train") as sent:
        press(page, "Start training")
    assert sent.value.post_data_json["categories"] == {"Billing": "money, and the like", "Login": ""}
    expect(page.get_by_role("article", name="Training ui-queues")).to_contain_text("Accuracy100.0%")

    expect(classify(page, ODD_ONE)).to_contain_text(re.compile("Or else:.*(Billing|Shipping)"))
    page.get_by_role("group", name="Likely categories").get_by_role("button", name="Login").click()
    expect(page.get_by_text("Stored as “Login”")).to_be_visible()

    follow(page, "Evaluate")
    recent = write_tickets(
        tmp_path / "recent.csv", [*tickets("billing", "shipping", "login", each=150), *tickets("hardware")]
    )
    page.get_by_label("File to evaluate").set_input_files(recent)
    press(page, "Evaluate")
    subject = region("New subjects").get_by_role("listitem").first
    expect(subject.get_by_role("heading")).to_contain_text("battery")
    subject.get_by_role("checkbox").first.uncheck()
    n_ticked = subject.get_by_role("checkbox", checked=True).count()
    subject.get_by_label("Name of its category").fill("Hardware")
    subject.get_by_role("button", name="Make it a category").click()
    expect(subject).to_contain_text(f"Stored {n_ticked} documents as “Hardware”")
    doubtful = region("Worth labelling").get_by_role("listitem").filter(has_text="battery").first
    expect(doubtful.get_by_role("group", name="Likely categories").get_by_role("button")).to_have_count(3)
    doubtful.get_by_label("Its category").fill("Hardware")
    doubtful.get_by_role("button", name="Save").click()
    expect(doubtful).to_contain_text("Stored 1 document as “Hardware”")
    assert_usable(page)
    press(page, "Retrain with the corrections")
    expect(page.get_by_text("Version 2 is ready and live")).to_be_visible()
    expect(classify(page, "battery screen cable")).to_contain_text("CategoryHardware")

    follow(page, "Evaluate")
    page.get_by_label("File to evaluate").set_input_files(recent)
    page.get_by_label("Compare with").select_option("ui-queues@1")
    press(page, "Evaluate")
    expect(region("Comparison").locator("tbody tr").first).to_contain_text("Hardware")

    follow(page, "Categories")
    corrections = region("Corrections").get_by_role("listitem")
    expect(corrections).to_have_count(20)
    press(page, "Older")
    expect(corrections.filter(has_text="battery").first).to_be_visible()
    assert_usable(page)
    stored = server.client.get("/models/ui-queues/corrections").json()["total"]
    corrections.first.get_by_role("button", name="Erase").click()
    expect(region("Corrections")).to_contain_text(f"Corrections ({stored - 1})")
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Erase all")
    expect(corrections).to_have_count(0)

    follow(page, "Train")
    shuffled = random.Random(0).sample(QUEUES, len(QUEUES))
    page.get_by_label("File of documents").set_input_files(write_sorted(tmp_path / "june.csv", shuffled))
    expect(page.get_by_label("Category column")).to_have_value("queue")
    press(page, "Start training")
    card = page.get_by_role("article").filter(has_text="Version 3")
    expect(card).to_contain_text("Why it was held back")
    expect(card.locator(".badge").first).to_have_text("held back")
    (reason, *_) = server.client.get("/models/ui-queues@3").json()["held_back"]
    card.get_by_role("link", name="Compare").click()
    expect(page.get_by_role("listitem").filter(has_text="Version 3")).to_contain_text("held back")
    expect(page.get_by_text(reason["detail"][:40])).to_have_count(1)
    assert_usable(page)
