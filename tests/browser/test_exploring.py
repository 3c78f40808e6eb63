"""Looking at a model: charts, downloads, keyboard, phone, size, and users' text."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect

from lda_engine import Model
from tests.browser.visit import (
    PHONE,
    assert_accessible,
    assert_usable,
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
from tests.support.files import as_xlsx
from tests.support.tickets import tickets

pytestmark = pytest.mark.integration

TICKETS = [*tickets("billing", "shipping", "login"), *["invoice refund payment overdraft"] * 2]
LONGEST_NAME = "ui-" + "w" * 61
MARKUP = ["1984", "<b>bold</b>", "<img src=x>", '<a href="x">a</a>', "&amp;", r"$\input{x}$", "%{x}"]


def upload(server, name, beta, vocabulary):
    model = Model.from_arrays(beta, np.full(len(beta), 0.1), vocabulary)
    server.client.post(f"/models/{name}/versions", files={"file": model.to_bytes()}).raise_for_status()
    return f"#model={name}"


@pytest.fixture(scope="module")
def address(server):
    version = server.train(TICKETS, model=LONGEST_NAME, n_topics=3)["version"]
    return f"#model={LONGEST_NAME}&version={version}"


def test_the_relevance_slider_demotes_a_word_that_every_topic_uses(visit, server):
    beta = np.array([[0.5, 0.4, 0.1, 1e-9], [0.5, 1e-9, 0.2, 0.3]])
    page = visit(
        server.url, upload(server, "ui-relevance", beta, ["common", "own", "shared", "other"]) + "&topic=0"
    )
    expect(bar_words(page)).to_have_text(["common", "own", "shared", "other"])
    page.get_by_label("Relevance").press("Home")
    expect(bar_words(page)).to_have_text(["own", "common", "shared", "other"])


def test_a_bubble_opens_its_topic_and_the_address_keeps_it(visit, server, address):
    page = visit(server.url, f"{address}&topic=0")
    bubble = chart(page, "Topic map").locator(".textpoint").filter(has_text="2 ")
    bubble.hover(force=True)
    expect(chart(page, "Topic map").locator(".hovertext")).to_contain_text("Topic 2")
    bubble.click(force=True)
    expect(page.locator(".topic-detail")).to_contain_text("Topic 2 ·")
    page.reload()
    expect(page.locator("#topic-2")).to_have_attribute("aria-selected", "true")


def test_an_address_outlives_retraining_and_back_retraces_each_step(visit, server):
    api.upload(server, "ui-shared", "baking", "football", "space")
    page = visit(server.url, "#model=ui-shared")
    title = page.locator(".topic-detail h2")
    for word in ("goal", "orbit"):
        topic_rows(page).filter(has_text=word).click()
    page.get_by_label("Relevance").press("ArrowLeft")
    expect(page).to_have_url(re.compile("relevance"))
    shared = page.url
    for word in ("goal", "flour"):
        page.go_back()
        expect(title).to_contain_text(word)
    for key in ("ArrowDown", "ArrowDown"):
        page.get_by_role("listbox").press(key)
    page.go_back()
    expect(title).to_contain_text("flour")

    api.upload(server, "ui-shared", "baking", "space")  # space takes the id that football had
    page.goto(shared)
    expect(page.get_by_role("heading", level=1)).to_have_text("ui-shared version 1 not live")
    expect(title).to_contain_text("orbit")
    expect(page.get_by_label("Relevance")).to_have_value("0.95")
    page.get_by_label("Version", exact=True).select_option("2")
    expect(page.locator(".topic-detail")).to_contain_text(re.compile("orbit.*Topic 1 ·"))
    page.go_back()
    topic_rows(page).filter(has_text="goal").click()
    page.get_by_label("Version", exact=True).select_option("2")
    expect(page.get_by_text("Version 2 does not have the topic")).to_be_visible()


def test_a_search_finds_words_names_and_keys_and_outlasts_a_change_of_view(visit, server, address):
    page = visit(server.url, address)
    topic_rows(page).filter(has_text="parcel").click()
    page.get_by_label("Find a topic or word").fill("overdraft")
    page.keyboard.press("Enter")
    expect(topic_rows(page)).to_have_text([re.compile(r"(9[5-9]|100)\.\d% of “overdraft”")])
    expect(bar_words(page).filter(has_text="invoice")).to_be_visible()
    assert len(server.client.get(f"/topics?model={LONGEST_NAME}&word=overdraft").json()["topics"]) == 1

    topics = server.client.get(f"/topics?model={LONGEST_NAME}").json()["topics"]
    (login,) = [topic for topic in topics if "password" in [entry["word"] for entry in topic["words"]]]
    for text in ("passwords", login["label"], login["topic_key"]):
        page.get_by_label("Find a topic or word").fill("overdraft")
        expect(topic_rows(page)).to_contain_text(["overdraft"])
        page.get_by_label("Find a topic or word").fill(text)
        expect(topic_rows(page).first).to_have_id(f"topic-{login['topic_id']}")
    classify(page, "a parcel")
    follow(page, "Topics")
    expect(topic_rows(page)).to_have_count(1)
    expect(bar_words(page).filter(has_text="invoice")).to_be_visible()
    page.go_back()
    expect(page.locator("mark")).to_have_text(["parcel"])


def test_a_slow_rename_drops_no_other_and_a_failed_text_keeps_no_bars(visit, server):
    api.upload(server, "ui-slow", "baking", "football", "space")
    page = visit(server.url, "#model=ui-slow", refusals=[404, "ERR_FAILED"])
    held = []
    page.route(re.compile(r"/topics/[^?]+\?model=[^&]+$"), lambda route: held.append(route), times=1)
    for topic_id, name in enumerate(["First\n", "Second\n", "Half typed"]):
        page.locator(f"#topic-{topic_id}").click()
        page.get_by_label("Topic name").press_sequentially(name)
    held[0].continue_()
    expect(topic_rows(page).locator(".name")).to_have_text(["First", "Second", re.compile("orbit")])
    expect(page.get_by_label("Topic name")).to_have_value("Half typed")

    expect(bar_words(page).first).to_have_text("orbit")
    page.route(re.compile(r"/topics/[^?]+\?"), lambda route: held.append(route), times=2)
    page.get_by_label("Topic name").press("Enter")
    page.locator("#topic-0").click()
    expect(bar_words(page)).to_have_count(0)
    mixture = classify(page, "flour")
    held[1].abort()
    expect(page.get_by_role("alert")).to_contain_text("was not renamed")
    press(page, "Dismiss")
    expect(mixture).to_contain_text("First")
    server.client.delete("/models/ui-slow?force=true").raise_for_status()
    press(page, "Classify")
    expect(page.get_by_role("alert")).to_have_text(
        "There is no such model. Reload the page to see what there is now."
    )
    expect(mixture).not_to_contain_text("First")


def test_tables_and_charts_are_downloaded(visit, server, address):
    page = visit(server.url, address)
    assert b"invoice" in downloaded(page, "Download topics as CSV")
    assert rb"\begin{" in downloaded(page, "Download topics as LaTeX")
    expect(bar_words(page).first).to_be_visible()
    assert downloaded(page, "Download word bars as PNG").startswith(b"\x89PNG")
    expect(chart(page, "Topic map").locator(".point")).to_have_count(3)
    assert b"by similarity" in downloaded(page, "Download topic map as SVG")
    follow(page, "Versions")
    assert b"Change in gamma" in downloaded(page, "Download convergence chart as SVG")


def test_a_scored_sheet_lines_up_with_its_input_and_says_what_was_read(visit, server, address, tmp_path):
    rows = [
        ["March"],
        ["Ticket ID", "State", "Words"],
        ["007", "open", "café invoice"],
        [],
        ["009", "shut", "parcel"],
    ]
    (file := tmp_path / "new.xlsx").write_bytes(as_xlsx(Tickets=rows, Notes=[["Who"], ["Ann"]]))
    page = visit(server.url, f"{address}&view=classify", refusals=[422])
    page.get_by_label("File to score").set_input_files(file)
    press(page, "Download scored file")
    page.get_by_label("Choose the sheet").select_option("Tickets")
    press(page, "Download scored file")
    expect(page.get_by_role("alert")).to_contain_text("No column seems to hold sentences")
    page.get_by_label("Choose the text column").select_option("Words")
    assert_accessible(page)

    scored = [(row["id"], row["text"], row["topic_id"] != "") for row in scored_rows(page)]
    assert scored == [("007", "café invoice", True), ("", "", False), ("009", "parcel", True)]
    expect(page.get_by_role("status").locator("p")).to_have_text(
        [
            "Read 2 documents as xlsx, sheet “Tickets”, text from “Words”, ids from “Ticket ID”.",
            "Passed over sheets: Notes.",
            "Passed over title rows: 1.",
            "Passed over blank rows: 4.",
        ]
    )
    assert downloaded(page, "Download scored file").startswith(b"\xef\xbb\xbfid,")
    plain = server.client.post(
        f"/infer/file?model={LONGEST_NAME}&sheet=Tickets&text_column=Words", files={"file": file.read_bytes()}
    )
    assert [line[:3] for line in plain.content.splitlines()] == [b"id,", b"007", b"009"]


def test_the_keyboard_alone_opens_renames_and_classifies(visit, server, address):
    def tab_to(target, key="Tab"):
        expect(target).to_be_visible()
        for _ in range(30):
            page.keyboard.press(key)
            if target.evaluate("element => element === document.activeElement"):
                return
        pytest.fail(f"{target} cannot be reached")

    page = visit(server.url, address)
    tab_to(page.get_by_role("listbox"))
    page.keyboard.press("End")
    page.keyboard.press("ArrowUp")
    expect(topic_rows(page).nth(1)).to_have_attribute("aria-selected", "true")
    tab_to(page.get_by_label("Topic name"))
    page.keyboard.type("Typed\n")
    expect(topic_rows(page).nth(1)).to_contain_text("Typed")

    tab_to(page.get_by_role("link", name="Classify"), "Shift+Tab")
    page.keyboard.press("Enter")
    tab_to(page.get_by_label("Text to classify"))
    page.keyboard.type("a parcel")
    page.keyboard.press("Control+Enter")
    expect(page.locator("mark")).to_have_text(["parcel"])


@pytest.mark.parametrize("screen", [{}, PHONE | {"color_scheme": "dark"}], ids=["desktop", "dark phone"])
def test_every_view_fits_the_screen_and_is_accessible(visit, server, address, screen):
    page = visit(server.url, address, **screen)
    topic_rows(page).last.click()
    expect(bar_words(page).first).to_be_in_viewport()
    page.evaluate("scrollTo(0, 0)")
    page.reload()
    expect(bar_words(page).first).to_be_in_viewport()
    for picker in ("Model", "Version"):
        assert page.get_by_label(picker, exact=True).bounding_box()["width"] > 75
    rename(page, "W" * 200)
    assert_usable(page)
    expect(classify(page, "invoice parcel password " + "w" * 300).locator("mark")).to_have_count(3)
    assert_usable(page)
    follow(page, "Versions")
    expect(chart(page, "Convergence chart")).to_contain_text("Iteration")
    assert_usable(page)
    follow(page, "Train")
    for summary in ("More options", "Columns and encoding"):
        page.get_by_text(summary).click()
    expect(page.get_by_text("Recent jobs")).to_be_visible()
    assert_usable(page)


def test_labels_words_and_documents_stay_text(visit, server):
    beta = np.array([np.arange(7.0, 0, -1), np.arange(1.0, 8)]) / 28
    page = visit(server.url, upload(server, "ui-markup", beta, MARKUP) + "&topic=0")
    label, document = "<b>x</b> <img src=x> &lt; 5% _", "<img src=x> <script>a</script> 1984 &lt;"
    expect(bar_words(page)).to_have_text(MARKUP)
    rename(page, label)
    expect(topic_rows(page).filter(has_text=label)).to_have_count(1)
    chart(page, "Topic map").locator(".textpoint").filter(has_text="0 <b>x").hover(force=True)
    expect(chart(page, "Topic map").locator(".hovertext")).to_contain_text(label)
    assert page.locator("main img, .plot a").count() == 0

    page.get_by_label("Relevance").press("ArrowLeft")
    picture = ElementTree.fromstring(downloaded(page, "Download word bars as SVG"))
    texts = ["".join(text.itertext()) for text in picture.findall(".//{*}text")]
    assert set(MARKUP) <= set(texts)
    assert f"Topic 0 of ui-markup@1: {label}" in texts
    latex = downloaded(page, "Download topics as LaTeX").decode()
    assert r"\&lt; 5\% \_" in latex
    assert r"\input" not in latex

    mixture = classify(page, document)
    expect(mixture.get_by_role("group")).to_have_text(document)
    expect(mixture.get_by_role("button").filter(has_text=label)).to_have_count(1)
    assert page.locator("main img, main script").count() == 0


def test_five_hundred_topics_are_listed_without_waiting_for_the_chart_library(visit, server):
    beta = np.random.default_rng(0).dirichlet(np.full(2_000, 0.05), 500)
    large = upload(server, "ui-large", beta, [f"word{n}" for n in range(2_000)])
    page = visit(server.url, "#view=classify&model=ui-large")
    held = []
    page.route("**/plotly.min.js", lambda route: held.append(route))
    with page.expect_request("**/plotly.min.js"):
        page.goto(f"{server.url}/{large}")
    expect(topic_rows(page)).to_have_count(500)
    page.locator("#topic-499").click()
    expect(page.locator(".topic-detail")).to_contain_text("Topic 499 ·")
    held[0].continue_()
    expect(chart(page, "Topic map").locator(".point")).to_have_count(500)


def test_a_link_to_a_missing_model_says_so(visit, server, address):
    page = visit(server.url, f"#model={LONGEST_NAME}&version=999")
    expect(page.get_by_role("heading", name="No such model or version")).to_be_visible()
    assert_accessible(page)
    follow(page, "Show another")
    expect(topic_rows(page).first).to_be_visible()
