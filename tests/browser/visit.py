"""A watched browser page, and the steps that several tests take on it."""

import csv
import io
import re
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}


class Visit:
    """Gives a page, and checks on leaving that it logged no error and spoke only to the service.

    Chromium logs every refused request as an error; `refusals` lists the statuses, or the
    network errors, that the test provokes.
    """

    def __init__(self, browser, url, *, refusals=(), **options):
        self.context = browser.new_context(**{"viewport": {"width": 1400, "height": 900}} | options)
        self.context.set_default_timeout(60_000)
        self.url, self.refusals = url, refusals
        self.errors, self.requests = [], []

    def __enter__(self):
        self.context.on(
            "console", lambda message: message.type == "error" and self.errors.append(message.text)
        )
        self.context.on("weberror", lambda failure: self.errors.append(str(failure.error)))
        self.context.on("request", lambda request: self.requests.append(request.url))
        return self.context.new_page()

    def __exit__(self, *_):
        self.context.close()
        provoked = [r if isinstance(r, str) else f"responded with a status of {r}" for r in self.refusals]
        assert [error for error in self.errors if not any(text in error for text in provoked)] == []
        assert self.requests
        assert [url for url in self.requests if not url.startswith((f"{self.url}/", "blob:", "data:"))] == []


def assert_accessible(page):
    results = Axe().run(page)
    assert not results.violations_count, results.generate_report()


def assert_usable(page):
    """It fits the screen's width, no user's text has become an image, and it is accessible."""
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
    assert page.locator("main img, dialog img").count() == 0
    assert_accessible(page)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def downloaded(page, button):
    """The bytes of the file that the button saves."""
    with page.expect_download() as download:
        press(page, button)
    return Path(download.value.path()).read_bytes()


def scored_rows(page):
    return list(csv.DictReader(io.StringIO(downloaded(page, "Download scored file").decode("utf-8-sig"))))


def topic_rows(page):
    return page.get_by_role("listbox", name="Topics").get_by_role("option")


def chart(page, name):
    return page.get_by_role("img", name=re.compile(f"^{name}"))


def bar_words(page):
    return chart(page, "Word bars").locator(".ytick text")


def rename(page, label):
    page.get_by_label("Topic name").fill(label)
    press(page, "Rename")
    expect(page.get_by_role("heading", name=label, exact=True)).to_be_visible()


def classify(page, text):
    """The topic mixture, once it is shown."""
    follow(page, "Classify")
    page.get_by_label("Text to classify").fill(text)
    with page.expect_response("**/infer"):
        press(page, "Classify")
    return page.get_by_role("region", name="Topic mixture")
