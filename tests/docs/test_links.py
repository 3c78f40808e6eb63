"""Every relative link and image of the manual leads somewhere."""

import re
from itertools import pairwise
from urllib.parse import unquote, urlsplit

from tests.docs.pages import every_page, tokens


def targets(page):
    inline = [child for token in tokens(page) for child in token.children or []]
    return [target for child in inline if (target := child.attrs.get("href") or child.attrs.get("src"))]


def anchors(page):
    """The headings' anchors, as GitHub forms them."""
    headings = [text.content for opening, text in pairwise(tokens(page)) if opening.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    broken = []
    for target in targets(page):
        url = urlsplit(target)
        if url.scheme:
            continue
        path = page.parent / unquote(url.path) if url.path else page
        if not path.exists() or (url.fragment and path.suffix == ".md" and url.fragment not in anchors(path)):
            broken.append(target)
    return broken


@every_page
def test_relative_links_resolve(manual_page):
    assert broken_links(manual_page) == []


def test_missing_files_and_headings_are_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# The `top` one\n[a](#the-top-one) [b](page.md#gone) ![c](gone.png) [d](page.md)")
    assert broken_links(page) == ["page.md#gone", "gone.png"]
