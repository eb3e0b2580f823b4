"""docs/references.md lists each work that is cited by author and year."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LIST = ROOT / "docs" / "references.md"
CITING = [
    *ROOT.glob("docs/*.md"),
    *ROOT.glob("src/**/*.py"),
    *ROOT.glob("src/**/*.html"),
    *ROOT.glob("training/*.py"),
    ROOT / "README.md",
]
NAME = r"(?:van )?[A-Z][a-zà-ÿ]+(?:-?[A-Z][a-z]+)?"
INITIALS = re.compile(r",(?: (?:[A-Z]\.?-)?[A-Z]\.)+")
CITATION = re.compile(
    rf"(?P<names>(?:{NAME})(?:(?:, (?:{NAME}))* and (?:{NAME}))?)(?P<others> et al\.| and others)?"
    r"(?:'s)? \(?(?P<years>(?:19|20)\d\d(?:, (?:19|20)\d\d)*)(?=[);,.]| and )"
)


def listed():
    entries = re.findall(r"(?m)^- (.+?) \((\d{4})\)\. ", LIST.read_text("utf-8"))
    return [(re.split(", | and ", INITIALS.sub("", names)), year) for names, year in entries]


def unlisted(text):
    prose = INITIALS.sub("", re.sub(r"\s*\n[\s#]*", " ", text))
    return [
        found[0]
        for found in CITATION.finditer(prose)
        for year in found["years"].split(", ")
        if not any(year == when and _names_them(found, authors) for authors, when in WORKS)
    ]


def _names_them(citation, authors):
    names = re.split(", | and ", citation["names"])
    if citation["others"]:
        return len(authors) > 2 and authors[0] == names[-1]
    # A word of the sentence may stand before the names, as in "Here, Chao and Jost".
    return names[-len(authors) :] == authors and len(authors) >= min(len(names), 2)


WORKS = listed()


def test_every_citation_is_in_the_list():
    found = {path: unlisted(path.read_text("utf-8")) for path in CITING if path != LIST}
    assert {str(path.relative_to(ROOT)): cited for path, cited in found.items() if cited} == {}


@pytest.mark.parametrize(
    "text",
    [
        "Chao (1985)",
        "(Chao 1984, 1988)",
        "Chao and\n    Shen (2012)",
        "Chao et al. (2012)",
        "Good and Toulmin's (1953) sum",
        "Colwell, R. K. (2012). Models",
    ],
)
def test_a_work_that_is_not_listed_is_noticed(text):
    assert len(unlisted(text)) == 1


def test_the_list_is_in_order_and_gives_each_doi_once():
    first = [authors[0].replace("é", "e").casefold() for authors, _ in WORKS]
    dois = re.findall(r"doi\.org/(10\.\d+/\S+)>", LIST.read_text("utf-8"))
    assert first == sorted(first)
    assert len(dois) == len(set(dois)) > len(WORKS) / 2
