"""What people come to the explorer to do, from start to end."""

import csv
import io
import re

import pytest
from playwright.sync_api import expect

from tests.browser.proxy import behind_prefix
from tests.browser.visit import bar_words, chart, classify, downloaded, follow, press, rename, topic_rows
from tests.support.server import Server
from tests.support.tickets import tickets, write_tickets

pytestmark = pytest.mark.integration

TICKETS = tickets("billing", "shipping", "login")


def start_training(page, file, *, name=None, n_topics=3):
    page.get_by_label("File of documents").set_input_files(file)
    if name:
        page.get_by_label("Model name").fill(name)
    page.get_by_label("Number of topics").fill(str(n_topics))
    press(page, "Start training")


def test_a_newcomer_uploads_trains_explores_renames_and_infers(visit, tmp_path):
    # Behind a prefix, any address that is not relative is a 404 and fails the test.
    with Server(tmp_path) as server, behind_prefix(server, "/tools/lda") as url:
        page = visit(url)
        expect(page.get_by_role("heading", name="Train your first model")).to_be_visible()
        start_training(page, write_tickets(tmp_path / "tickets.csv", TICKETS))
        expect(page.get_by_text("Version 1 is ready and live")).to_be_visible()
        expect(chart(page, "Convergence chart")).to_contain_text(re.compile("Change in gamma.*Threshold"))

        scored = list(
            csv.DictReader(io.StringIO(downloaded(page, "Download scored file").decode("utf-8-sig")))
        )
        assert [row["id"] for row in scored] == [f"{n:03}" for n in range(len(TICKETS))]
        assert len({row["topic_id"] for row in scored[::3]}) == 1

        follow(page, "Explore the topics")
        expect(topic_rows(page)).to_have_count(3)
        expect(chart(page, "Topic map").locator(".point")).to_have_count(3)
        page.get_by_label("Find a word").fill("Currency")
        expect(topic_rows(page)).to_have_count(1)
        topic_rows(page).click()
        expect(bar_words(page).filter(has_text="invoice")).to_be_visible()
        rename(page, "Billing")
        expect(topic_rows(page)).to_contain_text("Billing")
        assert server.client.get(f"/topics/{scored[0]['topic_id']}").json()["label"] == "Billing"

        mixture = classify(page, "🙂 The Invoice, a refund and a payment for my parcel, zzz.")
        expect(mixture.get_by_role("button").first).to_contain_text("Billing")
        expect(mixture.locator("mark")).to_have_text(["Invoice", "refund", "payment", "parcel"])
        colours = mixture.locator("mark").evaluate_all(
            "ms => ms.map(m => getComputedStyle(m).backgroundColor)"
        )
        assert colours[0] == colours[1] == colours[2] != colours[3]
        expect(classify(page, "zzz")).to_contain_text("No known words")
        page.close()


def test_a_held_back_version_is_compared_promoted_and_rolled_back(visit, server, tmp_path):
    def live_version():
        return server.client.get("/models/ui-versions").json()["version"]

    server.train(TICKETS, model="ui-versions", n_topics=3)
    page = visit(server.url, "#view=train")
    page.get_by_label("Model name").fill("ui-versions")
    page.get_by_label("Make it live").select_option("never")
    page.get_by_text("More options").click()
    page.get_by_label("Algorithm").select_option("gibbs")
    start_training(page, write_tickets(tmp_path / "later.csv", tickets("billing", "shipping", "hardware")))
    expect(page.get_by_text("Version 2 is ready, but was held back")).to_be_visible()
    expect(chart(page, "Convergence chart")).to_contain_text("Perplexity")

    follow(page, "Compare")
    changes = page.locator(".changes > li")
    expect(changes).to_have_text(
        [re.compile(f) for f in ("^gone.*password", "^new.*battery", "^kept", "^kept")]
    )
    assert live_version() == 1
    press(page, "Promote version 2")
    expect(page.get_by_role("heading", level=1)).to_have_text("ui-versions version 2 live")
    assert live_version() == 2
    press(page, "Roll back to version 1")
    expect(page.get_by_role("heading", level=1)).to_have_text("ui-versions version 1 live")
    assert live_version() == 1

    follow(page, "Topics")
    expect(topic_rows(page).filter(has_text="password")).to_have_count(1)
    page.get_by_label("Version", exact=True).select_option("2")
    expect(topic_rows(page).filter(has_text="battery")).to_have_count(1)


def test_a_running_job_shows_progress_survives_a_reload_and_is_cancelled(visit, server):
    endless = {"model": "ui-endless", "algorithm": "gibbs", "max_iter": 1_000_000, "n_topics": 50}
    job = server.client.post("/train", json={"documents": TICKETS * 20, **endless}).json()
    try:
        page = visit(server.url, "#view=train")
        expect(page.get_by_text(re.compile(r"iteration [\d,]+ of at most 1,000,000"))).to_be_visible()
        page.reload()
        expect(chart(page, "Convergence chart")).to_contain_text("Perplexity")
        assert 0 < page.get_by_role("progressbar").evaluate("bar => bar.position") < 1
        press(page, "Cancel training")
        expect(page.get_by_text("Training was cancelled")).to_be_visible()
        assert server.client.get(f"/jobs/{job['id']}").json()["status"] == "cancelled"
    finally:
        server.client.post(f"/jobs/{job['id']}/cancel")


def test_a_refused_file_shows_the_cause_and_can_be_corrected(visit, server, tmp_path):
    page = visit(server.url, "#view=train", refusals=[422])
    page.get_by_text("Columns and encoding").click()
    page.get_by_label("Text column").fill("bdoy")
    start_training(page, write_tickets(tmp_path / "UI Corrected.csv", TICKETS))
    expect(page.get_by_role("alert")).to_contain_text("bdoy")
    page.get_by_label("Text column").fill("text")
    press(page, "Start training")
    expect(page.get_by_text("Version 1 is ready")).to_be_visible()
    assert server.client.get("/models/ui-corrected").json()["n_topics"] == 3


def test_a_key_is_asked_for_when_one_is_needed(visit, tmp_path):
    def give(key, *, because):
        expect(page.get_by_role("dialog")).to_contain_text(because)
        page.get_by_label("API key", exact=True).fill(key)
        page.keyboard.press("Enter")

    writer, reader = "writer-key-0123456789", "reader-key-0123456789"
    with Server(tmp_path, env={"LDA_API_KEYS": writer, "LDA_READ_API_KEYS": reader}) as server:
        server.client.headers["Authorization"] = f"Bearer {writer}"
        server.train(TICKETS, n_topics=3)
        page = visit(server.url, refusals=[401, 403])
        press(page, "Cancel")
        press(page, "Try again")
        give("wrong", because="needs an API key")
        give(reader, because="does not know that key")
        expect(topic_rows(page)).to_have_count(3)

        page.reload()
        assert b"invoice" in downloaded(page, "Download topics as CSV")
        page.get_by_label("Topic name").fill("Named with a key")
        press(page, "Rename")
        give(writer, because="may only read")
        expect(topic_rows(page).filter(has_text="Named with a key")).to_have_count(1)

        press(page, "Forget key")
        expect(page.get_by_role("dialog")).to_contain_text("needs an API key")
        page.close()
