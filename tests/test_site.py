"""The manual builds strictly as a site that can be searched and needs no other host."""

import re
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import unseen

ROOT = Path(__file__).parents[1]


def test_the_navigation_has_every_page():
    listed = re.findall(r"[\w-]+\.md", (ROOT / "mkdocs.yml").read_text("utf-8"))
    assert set(listed) == {page.name for page in ROOT.glob("docs/*.md")}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    copy = tmp_path_factory.mktemp("manual")
    shutil.copytree(ROOT / "docs", copy / "docs")
    shutil.copy(ROOT / "mkdocs.yml", copy)
    (copy / "src").symlink_to(ROOT / "src")
    subprocess.run([sys.executable, "-m", "zensical", "build", "--strict"], cwd=copy, check=True)
    return copy / "site"


@pytest.mark.external
def test_the_reference_has_every_public_name(site):
    shown = re.findall(r'id="unseen\.([\w.]+)"', (site / "functions/index.html").read_text("utf-8"))
    inner = (f"{p}.{name}" for p in ("plots", "simulation") for name in getattr(unseen, p).__all__)
    assert {*unseen.__all__, *inner} - set(shown) == set()


@pytest.mark.external
def test_a_search_finds_a_method_and_asks_no_other_host(site):
    from playwright.sync_api import sync_playwright

    handler, elsewhere = partial(SimpleHTTPRequestHandler, directory=site), []
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, sync_playwright() as driver:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        home = f"http://127.0.0.1:{server.server_port}/"
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.route(
            lambda url: not url.startswith(home),
            lambda route: (elsewhere.append(route.request.url), route.abort()),
        )
        page.goto(home)
        page.locator(".md-search__button").click()
        page.get_by_role("combobox").fill("Chao1")
        page.locator("ol a[href*='richness/']").first.click()
        page.wait_for_url("**/richness/**")
        server.shutdown()
    assert elsewhere == []
