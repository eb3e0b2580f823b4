import re
import shutil
from html import unescape
from importlib.resources import files

import pytest

import unseen
from unseen import InputError, Spectrum
from unseen.show import summary as wording
from unseen.show.report import methods, report
from unseen.show.report.parts import with_limits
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


@pytest.fixture(scope="module")
def beetles(examples):
    return unseen.read(examples / "beetles.csv")


@pytest.fixture(scope="module")
def of_sites(beetles):
    return report(beetles)


def sections(page):
    return dict(re.findall(r'(?s)<h2 id="(\w+)">(.*?)(?=<h2|</main)', unescape(page)))


def cells(section):
    """The rows of a section's tables, headings included."""
    rows = re.findall(r"(?s)<tr>(.*?)</tr>", re.sub("</?bdi>", "", section).replace("\xa0", " "))
    return [re.findall(r"<t[hd][^>]*>(.*?)</t[hd]>", row) for row in rows]


def cited(page):
    return set(re.findall(r"<li>(\w+).*?\((\d{4})\)", sections(page)["references"]))


def test_sites_lead_with_one_table_in_their_own_words(of_sites):
    parts = sections(of_sites)
    assert [*parts] == [
        *("answer", "completeness", "comparison", "evenness", "asymptotic", "forecast"),
        *("notes", "methods", "references"),
    ]
    head, first, *others = cells(parts["answer"])
    assert head[:4] == ["sample", "individuals", "species seen", "coverage"]
    assert (first[:4], len(others)) == (["old_growth", "150", "56", "83.3%"], 2)
    assert "The lead of “old_growth” over “logged”" in parts["answer"]
    assert not re.search(r"(?i)\b(kinds?|draws?)\b", re.sub("<img.*?>", "", of_sites))


def test_the_tables_hold_the_librarys_figures(of_sites, beetles):
    parts, table = sections(of_sites), unseen.compare(beetles)
    assert cells(parts["comparison"])[1][2:] == [*map(with_limits, table[:3])]
    even = unseen.batch(unseen.evenness, beetles, q=[1, 2], coverage=table[0]["coverage"])
    found = [cell for row in cells(parts["evenness"])[1:] for cell in row[1:]]
    assert found == [*map(with_limits, even)]


def test_a_factor_is_tested_as_compare_does(examples):
    survey = unseen.read_survey(examples / "meadows.csv")
    page = report(survey, factor="treatment", block="field")
    tested = unseen.compare_factor(survey, "treatment", block="field").differences()
    assert [row[2:] for row in cells(sections(page)["factor"])[1:]] == [
        [with_limits(row, "difference"), f"{row['p']:.3f}"] for row in tested
    ]
    assert "“wild” is above “mown”" in sections(page)["answer"]
    assert ("Hartung", "2001") in cited(page)


def test_a_difference_at_a_common_size_names_it_and_owns_up_to_the_opposite(examples):
    header = ("plot", "use", "oak", "ash", "elm", "yew", "fir")
    plots = [(f"T{n}", "thinned", 2 + n % 2, 2, 2, 0, 0) for n in range(5)]
    plots += [(f"C{n}", "control", 200 + n, 3, 2, 2, 1) for n in range(5)]
    rows = [dict(zip(header, plot, strict=True)) for plot in plots]
    page = report(unseen.read_survey(rows, columns="oak:fir"), factor="use", terms="species,trees")
    answer = sections(page)["answer"]
    assert "At a common size of 12 trees, richness differs with “use”: “thinned” is above" in answer
    assert "on average 3 species in “thinned”, and 5 in “control”" in answer
    survey = unseen.read_survey(examples / "meadows.csv")
    assert "the opposite" not in report(survey, factor="treatment", block="field")


def test_cover_is_tested_as_observed_and_nothing_is_forecast():
    plots = zip("ABCDEF", ["mown"] * 3 + ["wild"] * 3, [2.5, 3, 4, 38, 45, 41], strict=True)
    rows = [{"plot": p, "use": use, "oak": 50.5, "ash": ash} for p, use, ash in plots]
    page = report(unseen.read_survey(rows, columns="oak:ash", shares=True), factor="use")
    assert [*sections(page)] == ["answer", "factor", "notes", "methods", "references"]
    assert "Shannon diversity differs with “use”: “wild” is above “mown”" in page
    assert cited(page) == {("Hartung", "2001"), ("Hill", "1973")}


def test_libraries_get_the_plate(examples):
    libraries = unseen.read(examples / "plate")
    answer = sections(report(libraries, budget=30e6))["answer"]
    head, *rows = cells(answer)
    shares = [float(row[head.index("share of pool")][:-1]) / 100 for row in rows]
    assert shares == pytest.approx(unseen.plate(libraries, 30e6).column("share"), abs=5e-4)
    assert "Make again: B1" in answer
    with pytest.raises(InputError, match="a budget or target is for libraries"):
        report(libraries, subject="texts", budget=30e6)


@pytest.mark.parametrize(
    ("name", "options", "title"),
    [
        ("exome.metrics", {}, "Complexity of the sequencing libraries"),
        ("letter.txt", {"words": True}, "How the number of distinct words grows"),
        ("visitors.txt", {}, "How the number of distinct kinds grows"),
    ],
)
def test_the_input_chooses_the_report(examples, name, options, title):
    page = report(unseen.read(examples / name, **options))
    assert f"<h1>{title}" in page
    assert "evenness" not in sections(page)


def test_one_sample_is_told_of_in_the_terminals_words():
    answer, summary = sections(report(POND))["answer"], summarise(POND)
    for say in (wording.what_was_seen, wording.next_draw, wording.how_far):
        assert say(summary) in answer


def test_awkward_samples_are_flagged_and_stop_nothing(page):
    assert "as if they were filtered out" in sections(page)["answer"]
    assert "There is no comparison. Some sites hold counts" in page
    assert "There are no counts for <bdi>bare" in page
    assert not re.search(r"\b(nan|inf)\b", re.sub("<img.*?>", "", page))


@pytest.mark.parametrize("subject", ["sites", "libraries", "texts"])
def test_no_subject_stumbles_on_a_tiny_or_censored_sample(subject):
    samples = {
        "pond": POND,
        "one": Spectrum({1: 1}),
        "no repeats": Spectrum({1: 100}),
        "capped": Spectrum({1: 40}, censored=True),
        "doubled": Spectrum({2: 60, 4: 20, 6: 9, 12: 3}),
        "denoised": FILTERED,
    }
    page = re.sub("<img.*?>", "", report(samples, subject=subject))
    assert len(cells(sections(page)["answer"])) == 1 + len(samples)
    assert not re.search(r"\b(nan|inf)", page)


def test_the_page_has_no_script_and_loads_nothing(page):
    assert "<script" not in page
    assert set(re.findall(r'src="(data:|.)', page)) == {"data:"}
    assert set(re.findall(r'href="(data:|https://doi.org/|.)', page)) == {
        *("#", "data:", "https://doi.org/")
    }


def test_the_references_are_lines_of_the_manuals_list(examples):
    listed = (examples.parent / "docs" / "references.md").read_text("utf-8").splitlines()
    own = (files("unseen.show.report") / "references.txt").read_text("utf-8").splitlines()
    assert [line for line in own if f"- {line}" not in listed] == []
    assert len(methods.works()) == len(own)


def test_every_citation_has_its_reference_and_every_reference_is_cited():
    sentences = " ".join(
        text for name, text in vars(methods).items() if name.isupper() and isinstance(text, str)
    )
    citations = re.findall(r"([A-Z]\w+(?: and \w+| et al\.)?) \(?(\d{4})", sentences)
    assert {*citations} == {(work.authors, work.year) for work in methods.works()}


def test_only_the_methods_that_were_used_are_cited(of_sites):
    assert re.search(r"unseen \d+\.\d+", sections(of_sites)["methods"])
    assert {("Chao", "1984"), ("Hurlbert", "1971"), ("Zou", "2008")} <= cited(of_sites)
    assert not {("Chao", "1987"), ("Hartung", "2001"), ("Lander", "1988")} & cited(of_sites)


def test_a_crowd_gets_an_overview_thinned_plots_and_full_tables(monkeypatch):
    monkeypatch.setattr("unseen.show.report.findings.MOST_DRAWN", 5)
    crowd = {f"s{i}": Spectrum({1: 10 + i, 2: 5}) for i in range(9)} | {"denoised": FILTERED}
    page = report(crowd)
    assert "Coverage runs from 35.7% in “s8” to 50.0% in “s0”, with a median of 41.7%" in page
    assert "The ranges above leave such samples out" in page
    assert "5 samples that span the range are shown" in page
    assert all(page.count(f'"row"><bdi>{name}') == 6 for name in crowd)


def test_a_report_of_nothing_says_so():
    page = report({"bare": None})
    assert "There are no counts for" in page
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

        assert tab.locator("tbody th").first.inner_text() == tab.title() == SCRIPT
        assert tab.evaluate("document.scripts.length") == 0
        assert (
            tab.evaluate("[...document.images].filter(it => it.naturalWidth).length")
            == page.count("<img")
            > 0
        )
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert troubles == []


def test_the_number_of_kinds_in_all_is_stated_one_way():
    page, total = report({"pond": POND}), unseen.richness(POND)
    assert page.count(with_limits({n: getattr(total, n) for n in ("value", "low", "high")})) >= 2
    assert "≥" not in page
