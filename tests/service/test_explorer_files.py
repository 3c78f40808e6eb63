"""How the explorer's files are served."""

import re


def test_the_page_may_load_only_from_the_service(server):
    page = server.client.get("/")
    policy = page.headers["Content-Security-Policy"].split("; ")
    assert {"default-src 'none'", "script-src 'self'", "connect-src 'self'"} <= set(policy)
    addresses = re.findall(r'(?:href|src)="([^#"]+)"', page.text)
    assert "explorer/js/main.js" in addresses
    assert {server.client.get(f"/{address}").status_code for address in addresses} == {200}


def test_the_chart_library_is_compressed_and_cached(server):
    library = server.client.get("/explorer/plotly.min.js")
    assert library.num_bytes_downloaded < len(library.content) / 2
    assert "max-age" in library.headers["Cache-Control"]
    again = server.client.get("/explorer/plotly.min.js", headers={"If-None-Match": library.headers["ETag"]})
    assert again.status_code == 304


def test_the_pages_own_files_are_revalidated(server):
    assert server.client.get("/explorer/js/main.js").headers["Cache-Control"] == "no-cache"


def test_nothing_else_of_the_chart_package_is_served(server):
    assert server.client.get("/explorer/templates/plotly.json").status_code == 404
