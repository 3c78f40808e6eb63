"""What people come to the explorer to do, from start to end."""

import os
import re
from unittest.mock import ANY

import pytest
from playwright.sync_api import expect

from tests.browser.proxy import behind_prefix
from tests.browser.visit import (
    assert_accessible,
    bar_words,
    chart,
    classify,
    downloaded,
    follow,
    press,
    rename,
    scored_rows,
    topic_rows,
)
from tests.support import api
from tests.support.server import Server, wait_until
from tests.support.tickets import tickets, write_tickets

pytestmark = pytest.mark.integration

TICKETS = tickets("billing", "shipping", "login")


def start_training(page, file, *, name=None, n_topics=3):
    if name:
        page.get_by_label("Model name").fill(name)
    page.get_by_label("File of documents").set_input_files(file)
    page.get_by_label("Number of topics").fill(str(n_topics))
    press(page, "Start training")


def test_a_newcomer_uploads_trains_explores_renames_and_infers(visit, tmp_path):
    # Behind a prefix, any address that is not relative is a 404 and fails the test.
    with Server(tmp_path) as server, behind_prefix(server, "/tools/lda") as url:
        page = visit(url)
        expect(page.get_by_role("heading", name="Train your first model")).to_be_visible()
        assert_accessible(page)
        start_training(page, write_tickets(tmp_path / "tickets.csv", TICKETS))
        expect(page.get_by_text("Version 1 is ready and live")).to_be_visible()
        expect(
            page.get_by_text("Read 120 documents as csv, text from “text”, ids from “id”.")
        ).to_be_visible()
        expect(chart(page, "Convergence chart")).to_contain_text(re.compile("Change in gamma.*Threshold"))

        scored = scored_rows(page)
        assert [row["id"] for row in scored] == [f"{n:03}" for n in range(len(TICKETS))]
        assert len({row["topic_id"] for row in scored[::3]}) == 1

        follow(page, "Explore the topics")
        expect(topic_rows(page)).to_have_count(3)
        expect(chart(page, "Topic map").locator(".point")).to_have_count(3)
        page.get_by_label("Find a topic or word").fill("Currency")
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


def test_a_model_is_retrained_with_its_options_compared_and_made_live(visit, server, tmp_path):
    def live_version():
        return server.client.get("/models/ui-versions").json()["version"]

    text = {"stop_words": ["ticket", "best regards"], "keep_numbers": True}
    first = server.train(TICKETS, model="ui-versions", n_topics=3, seed=7, text=text)
    page = visit(server.url, f"#view=train&model=ui-versions&job={first['id']}")
    expect(page.get_by_text("Version 1 is ready and live")).to_be_visible()
    page.get_by_text("More options").click()
    expect(page.get_by_label("Words to ignore")).to_have_value("ticket, best regards")
    page.get_by_label("Model name").fill("ui-another")
    expect(page.get_by_label("Words to ignore")).to_have_value("")
    page.get_by_label("Seed").fill("9")  # for the other model alone
    page.get_by_label("Model name").fill("ui-versions")
    expect(page.get_by_label("Seed")).to_have_value("7")
    page.get_by_label("Number of topics").fill("3")
    page.get_by_label("Keep numbers").uncheck()
    page.get_by_label("Make it live").select_option("never")
    page.get_by_label("Algorithm").select_option("gibbs")
    later = write_tickets(tmp_path / "later.csv", tickets("billing", "shipping", "hardware"))
    page.get_by_label("File of documents").set_input_files(later)
    page.get_by_label("Most iterations").fill("0")
    page.get_by_text("More options").click()
    press(page, "Start training")
    expect(page.get_by_label("Most iterations")).to_be_focused()
    page.get_by_label("Most iterations").fill("")
    with page.expect_request("**/train") as sent:
        press(page, "Start training")
    assert sent.value.post_data_json == {
        "n_topics": 3,
        "model": "ui-versions",
        "corpus_id": ANY,
        "promote": "never",
        "keep_documents": False,
        "algorithm": "gibbs",
        "text": {"keep_numbers": False},
    }
    expect(page.get_by_text("Version 2 is ready for you to compare")).to_be_visible()
    expect(chart(page, "Convergence chart").first).to_contain_text("Perplexity")
    options = server.client.get("/models/ui-versions@2").json()["options"]
    assert (options["seed"], options["text"]["stop_words"]) == (7, text["stop_words"])
    expect(page.get_by_label("Version", exact=True)).to_have_value("2")
    expect(page.get_by_role("listitem").first).to_have_text(re.compile("ui-versions@2.*succeeded"))
    server.client.put("/models/ui-versions/live", json={"version": 2}).raise_for_status()
    expect(page.get_by_text("Version 1 is no longer live")).to_be_visible()
    server.client.put("/models/ui-versions/live", json={"version": 1}).raise_for_status()

    follow(page, "Compare")
    changes = page.locator(".changes > li")
    expect(changes).to_have_text(
        [re.compile(f) for f in ("^gone.*password", "^new.*battery", "^kept", "^kept")]
    )
    assert_accessible(page)
    assert live_version() == 1
    page.get_by_role("button", name="Make live: version 2").dblclick()
    expect(page.get_by_role("heading", level=1)).to_have_text("ui-versions version 2 live")
    # The second click of a slow double-click finds another version's button under the pointer.
    page.get_by_role("button", name="Make live: version 1").dispatch_event("click", {"detail": 2})
    page.reload()
    expect(page.get_by_role("heading", level=1)).to_have_text("ui-versions version 2 live")
    assert live_version() == 2
    press(page, "Make live: version 1")
    expect(page.get_by_role("heading", level=1)).to_have_text("ui-versions version 1 live")
    assert live_version() == 1

    follow(page, "Topics")
    expect(topic_rows(page).filter(has_text="password")).to_have_count(1)
    page.get_by_label("Version", exact=True).select_option("2")
    expect(topic_rows(page).filter(has_text="battery")).to_have_count(1)


def test_an_upload_stays_only_if_it_is_kept_and_keeping_documents_is_inherited(visit, server, tmp_path):
    def stored():
        return set(server.data_dir.rglob("corpora/*"))

    def train(**options):
        with page.expect_response("**/train") as answer:
            start_training(page, file, **options)
        return answer.value.json()

    def wait_for(job, status):
        wait_until(lambda: server.client.get(f"/jobs/{job['id']}").json()["status"] == status)

    server.train(TICKETS, model="ui-private", n_topics=3, keep_documents=True)
    before, file = stored(), write_tickets(tmp_path / "private.csv", TICKETS)
    page = visit(server.url, "#view=train&model=ui-private", refusals=[422])
    expect(page.get_by_label("Keep the documents")).to_be_checked()
    assert train(n_topics=99_999)["code"] == "limit_exceeded"
    expect(page.get_by_role("alert")).to_be_visible()
    assert stored() == before

    page.get_by_label("Keep the documents").uncheck()
    job = train()
    page.close()
    wait_for(job, "succeeded")
    wait_until(lambda: stored() == before)
    assert not server.client.get("/models/ui-private@2").json()["documents_kept"]

    page = visit(server.url, "#view=train&model=ui-private")
    page.get_by_label("Keep the file").check()
    wait_for(train(), "succeeded")
    expect(page.get_by_label("Source")).to_contain_text("private.csv")
    assert len(stored() - before) == 1
    assert_accessible(page)
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Delete private.csv")
    expect(page.get_by_text("private.csv ·")).to_have_count(0)
    assert stored() == before


def test_every_active_job_shows_survives_a_reload_and_has_its_own_cancel(visit, server, tmp_path):
    def card(model):
        return page.get_by_role("article", name=f"Training {model}")

    # With so long a first trial, the choice of K can be watched.
    endless = {"model": "ui-endless", "algorithm": "gibbs", "max_iter": 1_000_000, "candidates": [2, 50]}
    job = server.client.post("/train", json={"documents": TICKETS * 20, **endless}).json()
    try:
        page = visit(server.url, "#view=train", refusals=[500])
        expect(card("ui-endless")).to_contain_text(re.compile("number of topics · trial 1 of at most 2"))
        assert card("ui-endless").get_by_role("progressbar").evaluate("bar => bar.position") == 0.5
        page.get_by_label("Model name").fill("ui-second")
        page.get_by_text("More options").click()
        page.get_by_label("Algorithm").select_option("gibbs")
        page.get_by_label("Most iterations").fill("1000000")
        start_training(page, write_tickets(tmp_path / "t.csv", TICKETS * 20), n_topics=50)
        expect(card("ui-second")).to_be_visible()
        page.reload()
        expect(card("ui-endless")).to_be_visible()
        with page.expect_response(lambda response: response.status == 500):
            page.route("**/jobs?*", lambda route: route.fulfill(status=500), times=1)
        card("ui-endless").get_by_role("button", name="Cancel training").click()
        expect(card("ui-endless")).to_contain_text("Training was cancelled")
        assert server.client.get(f"/jobs/{job['id']}").json()["status"] == "cancelled"
        expect(card("ui-second")).to_contain_text(re.compile(r"iteration [\d,]+ of at most 1,000,000"))
        expect(chart(page, "Convergence chart")).to_contain_text("Perplexity")
        assert_accessible(page)
        press(page, "Cancel training")
        expect(card("ui-second")).to_contain_text("Training was cancelled")
    finally:
        for model in ("ui-endless", "ui-second"):
            for job in server.client.get("/jobs", params={"model": model}).json()["jobs"]:
                server.client.post(f"/jobs/{job['id']}/cancel")


def test_a_colleagues_job_leaves_the_header_alone(visit, server):
    api.upload(server, "ui-mine", "baking", "space")
    job = server.train(TICKETS, model="ui-colleague", n_topics=3)
    page = visit(server.url, "#view=classify&model=ui-mine")
    # The first poll sees the job as it was a moment ago.
    running = job | {"status": "running", "version": None, "finished_at": None}
    page.route("**/jobs?status=running", lambda route: route.fulfill(json={"jobs": [running]}), times=1)
    follow(page, "Train")
    expect(page.get_by_role("article", name="Training ui-colleague")).to_contain_text("is ready and live")
    expect(page.get_by_label("Model", exact=True)).to_have_value("ui-mine")


def test_refusals_name_the_controls_and_the_corrected_file_trains_with_automatic_k(visit, server, tmp_path):
    page = visit(server.url, "#view=train&model=ui-new", refusals=[422, "ERR_UPLOAD_FILE_CHANGED"])
    alert, file = page.get_by_role("alert"), tmp_path / "export.csv"
    page.get_by_text("Columns and encoding").click()
    page.get_by_label("Text column", exact=True).fill("bdoy")
    start_training(page, write_tickets(file, TICKETS[:9]), name="ui-corrected", n_topics=99_999)
    expect(alert).to_contain_text("There is no column 'bdoy'. Set “Text column” to one of")
    page.get_by_label("Text column", exact=True).fill("text")
    press(page, "Start training")
    expect(alert).to_contain_text("raise LDA_MAX_TOPICS. Whoever runs the service can change")
    page.get_by_text("More options").click()
    page.get_by_label("Language").fill("klingon")
    page.get_by_label("Aim").select_option("likelihood")
    page.get_by_label("Guide").select_option("embeddings")
    with page.expect_request("**/train") as sent:
        press(page, "Start training")
    assert [sent.value.post_data_json[name] for name in ("fit_for", "guide")] == ["likelihood", "embeddings"]
    expect(alert).to_contain_text("“Language”: The language 'klingon' is unknown.")
    page.get_by_label("Language").fill("")
    for label in ("Aim", "Guide"):
        page.get_by_label(label).select_option("")

    os.utime(write_tickets(file, TICKETS), (0, 0))  # Chromium overlooks a change within a second
    page.get_by_label("Number of topics").fill("auto")
    press(page, "Start training")
    expect(alert).to_have_text("export.csv has changed or moved since you chose it. Choose it again.")
    start_training(page, file, n_topics="auto")
    expect(page.get_by_text(re.compile(r"Version 1 is ready and live. It took \d"))).to_be_visible()
    expect(page.get_by_label("Model", exact=True)).to_have_value("ui-corrected")
    model = server.client.get("/models/ui-corrected").json()
    assert model["corpus"]["n_documents"] == len(TICKETS)
    tried = [f"{each['n_topics']} {'chosen' * each['chosen']}" for each in model["selection"]]
    follow(page, "Versions")
    expect(page.get_by_text("Time of the last fit")).to_be_visible()
    page.get_by_text("Numbers of topics tried").click()
    expect(page.get_by_role("rowheader")).to_have_text(tried)


def test_a_server_of_model_files_offers_only_what_it_can_do(visit, tmp_path):
    model = api.model_of("baking", "football", "space")
    model.with_categories(dict.fromkeys(model.topic_keys[:2], "Weekend")).save(
        file := tmp_path / "m.safetensors"
    )
    with Server(tmp_path, arguments=[f"--model={file}"]) as server:
        page = visit(server.url, "#view=train")
        expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(["Topics", "Classify"])
        topic_rows(page).filter(has_text="orbit").click()
        expect(bar_words(page).first).to_have_text("orbit")
        expect(chart(page, "Topic map").locator(".point")).to_have_count(3)
        assert b"Weekend" in downloaded(page, "Download topics as CSV")
        writing = re.compile("Rename|Set|Merge|Split|Move|Adopt|Suggest|report|Correct|Erase")
        expect(page.get_by_role("button", name=writing)).to_have_count(0)
        expect(classify(page, "flour and dough")).to_contain_text("CategoryWeekend")
        expect(page.get_by_role("button", name=writing)).to_have_count(0)
        page.get_by_label("File to score").set_input_files(write_tickets(tmp_path / "t.csv", ["a goal"]))
        assert [row["category"] for row in scored_rows(page)] == ["Weekend"]
        page.close()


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
        give("mistyped", because="may only read")
        expect(page.get_by_role("dialog")).to_contain_text("does not know that key")
        assert_accessible(page)
        press(page, "Cancel")
        assert b"invoice" in downloaded(page, "Download topics as CSV")
        press(page, "Rename")
        give(writer, because="may only read")
        expect(topic_rows(page).filter(has_text="Named with a key")).to_have_count(1)

        press(page, "Forget key")
        expect(page.get_by_role("dialog")).to_contain_text("needs an API key")
        page.close()
