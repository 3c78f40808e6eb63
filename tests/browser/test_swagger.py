"""Swagger UI works with no internet access, and its examples succeed as they stand."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.proxy import behind_prefix
from tests.support.server import Server

pytestmark = pytest.mark.integration


def try_it_out(page, operation):
    """The answer that Swagger UI shows for the operation's example."""
    block = page.locator(f".opblock[id$='-{operation}']")
    block.locator(".opblock-summary-control").click()
    block.get_by_role("button", name="Try it out").click()
    block.get_by_role("button", name="Execute").click()
    answer = block.locator(".live-responses-table tbody")
    expect(answer.locator(".response-col_status")).to_have_text("200")
    return json.loads(answer.locator(".highlight-code code").inner_text())


def test_the_examples_train_list_topics_and_infer_on_an_empty_server(visit, tmp_path):
    with Server(tmp_path) as server, behind_prefix(server, "/lda") as url:
        page = visit(url)
        page.get_by_role("link", name="API docs").click()
        page.wait_for_url(f"{url}/docs")
        page.goto(f"{url}/docs/")
        expect(page).to_have_url(f"{url}/docs")
        assert try_it_out(page, "train")["status"] == "succeeded"
        topics = try_it_out(page, "list_topics")["topics"]
        results = try_it_out(page, "infer")["results"]
        for result, subject in zip(results, ["flour", "team", "planet"], strict=True):
            topic = topics[result["topic_id"]]
            assert (result["status"], result["topic_key"]) == ("ok", topic["topic_key"])
            assert subject in [entry["word"] for entry in topic["words"]]
        assert len({result["topic_id"] for result in results}) == 3
        page.close()
