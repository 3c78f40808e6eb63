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
    status, body = answer.locator(".response-col_status").inner_text(), answer.locator("code").inner_text()
    assert status in ("200", "201"), body
    block.locator(".opblock-summary-control").click()  # Open blocks slow every later step.
    return json.loads(body)


def test_the_examples_make_sense_in_order_on_an_empty_server(visit, tmp_path):
    with Server(tmp_path) as server, behind_prefix(server, "/lda") as url:
        page = visit(url)
        page.get_by_role("link", name="API docs").click()
        page.wait_for_url(f"{url}/docs")
        page.goto(f"{url}/docs/")
        expect(page).to_have_url(f"{url}/docs")
        assert try_it_out(page, "train")["status"] == "succeeded"
        topics = try_it_out(page, "list_topics")["topics"]
        named = try_it_out(page, "label_topic")
        assert (named["label"], named["category"]) == ("Baking", topics[0]["category"])
        results = try_it_out(page, "infer")["results"]
        for result, subject in zip(results, ["flour", "team", "planet"], strict=True):
            topic = topics[result["topic_id"]]
            assert (result["status"], result["topic_key"]) == ("ok", topic["topic_key"])
            assert subject in [entry["word"] for entry in topic["words"]]
        assert len({result["topic_id"] for result in results}) == 3
        assert results[0]["label"] == "Baking"
        assert try_it_out(page, "evaluate")["accuracy"] == 1
        try_it_out(page, "add_corrections")
        assert try_it_out(page, "edit_categories")["categories"] == ["Cooking", "Science", "Sport"]
        for operation in ("list_documents", "list_category_documents"):
            assert try_it_out(page, operation)["total"] == 5
        assert len(try_it_out(page, "get_trends")["groups"]) == 2
        page.close()
