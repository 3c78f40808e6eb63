"""Real Chromium. Every test also fails on a console error, or on a request that leaves the service."""

import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.visit import Visit

# Without these, Chromium itself calls home.
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


# Playwright occupies the thread's event loop while it runs, so it must not outlive these modules.
@pytest.fixture(scope="module")
def browser():
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    assert executable, "these tests need `chromium` on PATH"
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=executable, args=QUIET)
        yield chromium
        chromium.close()


@pytest.fixture
def visit(browser):
    """`visit(service_url, path)` opens a page in a new browser profile."""
    with ExitStack() as stack:

        def open_page(url, path="", **options):
            page = stack.enter_context(Visit(browser, url, **options))
            page.goto(f"{url}/{path}")
            return page

        yield open_page
