import re
import shutil
from html import unescape

import pytest

from unseen import InputError, Spectrum
from unseen.show import summary as wording
from unseen.show.report import report
from unseen.show.summary import summarise

SCRIPT = "<script>alert(1)</script>"
POND = Spectrum({1: 95, 2: 50, 3: 31, 4: 20, 6: 18, 11: 9, 40: 2})
FILTERED = Spectrum({2: 90, 3: 52, 4: 31, 5: 24, 9: 6, 40: 1})
SAMPLES = {
    SCRIPT: POND,
    "W" * 150: FILTERED,
    "plots": Spectrum({1: 9, 3: 4}, units=8),
    "bare": None,
}


@pytest.fixture(scope="module")
def page():
    return report(SAMPLES, title=SCRIPT, notes=[SCRIPT])


def test_the_answer_comes_first_in_the_terminals_words(page):
    sections = re.findall(r'<h2 id="(\w+)"', page)
    assert sections == ["answer", "plots", "tables", "notes", "methods"]
    answer, summary = unescape(page.partition('<h2 id="plots"')[0]), summarise(POND)
    for say in (wording.what_was_seen, wording.next_draw, wording.how_far):
        assert say(summary) in answer
    assert "as if they were filtered out" in answer
    assert "Nothing was seen in <bdi>bare" in answer


def test_the_page_has_no_script_and_refers_to_nothing_outside(page):
    assert "<script" not in page
    assert set(re.findall(r'(?:src|href)="(data:|.)', page)) == {"#", "data:"}
    assert page.count('src="data:image/svg+xml') == 6


def test_the_methods_give_the_version_and_only_sources_that_the_manual_cites(page, examples):
    methods = page.partition('id="methods"')[2]
    assert re.search(r"unseen \d+\.\d+", methods)
    manual = " ".join(path.read_text("utf-8") for path in (examples.parent / "docs").glob("*.md"))
    cited = re.findall(r"([A-Z]\w+(?: and \w+| et al\.)?) \(?(\d{4})", methods)
    assert len(cited) >= 5
    assert [each for each in cited if not re.search(r"{} \(?{}".format(*each), manual)] == []


def test_a_crowd_gets_an_overview_thinned_plots_and_full_tables(monkeypatch):
    monkeypatch.setattr("unseen.show.report.findings.MOST_DRAWN", 5)
    crowd = {f"s{i}": Spectrum({1: 10 + i, 2: 5}) for i in range(9)} | {"denoised": FILTERED}
    page = report(crowd)
    assert "runs from 15 in “s0” to 23 in “s8”, with a median of 19" in page
    assert "in 1 of the samples, which these figures leave out" in page
    assert "The plots show 5 of the samples" in page
    assert all(page.count(f'"row"><bdi>{name}') == 2 for name in crowd)


def test_a_report_of_nothing_says_so():
    page = report({"bare": None})
    assert "Nothing was seen" in page
    assert "<img" not in page


def test_a_withheld_chance_is_said_in_words():
    page = report(Spectrum({1: 40}, censored=True), check=True)
    assert "adds a new kind cannot be told from these counts" in page
    assert "cannot be checked" in page
    assert "nan%" not in page


def test_too_many_samples_are_refused_at_once():
    with pytest.raises(InputError, match="at most 5,000"):
        report({str(i): POND for i in range(5001)})


@pytest.mark.external
@pytest.mark.parametrize("width", [1280, 360])
def test_a_browser_shows_labels_as_text_with_no_request_and_no_error(page, width, tmp_path):
    from playwright.sync_api import sync_playwright

    (path := tmp_path / "report.html").write_text(page, "utf-8")
    requests, troubles = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
        tab.on("request", lambda request: requests.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            tab.on(event, lambda trouble: troubles.append(trouble))
        tab.goto(path.as_uri())

        assert tab.locator("h3").first.inner_text() == tab.title() == SCRIPT
        assert tab.evaluate("document.scripts.length") == 0
        assert tab.evaluate("[...document.images].filter(it => it.naturalWidth).length") == 6
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert troubles == []
