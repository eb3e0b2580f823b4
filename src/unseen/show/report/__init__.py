"""One page to send to a colleague. It needs no network and runs no script."""

from collections.abc import Iterable, Sequence
from importlib.metadata import version
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from unseen.measures.batch import Spectra
from unseen.measures.design import Design, compare_factor
from unseen.show.plots.chart import OneOrMany, by_name
from unseen.show.report import factor as testing
from unseen.show.report import methods
from unseen.show.report.findings import Findings, checks
from unseen.show.report.libraries import of_libraries
from unseen.show.report.parts import Section
from unseen.show.report.sites import of_sites
from unseen.show.report.texts import of_texts
from unseen.values.arguments import check_confidence, choose
from unseen.values.display import for_people
from unseen.values.errors import InputError
from unseen.values.stream import Stream
from unseen.values.terms import KIND, LIBRARY, Terms, Wording

MOST_SAMPLES = 5000
TITLES = {
    "sites": "Diversity and completeness of the samples",
    "libraries": "Complexity of the sequencing libraries",
    "texts": "How the number of distinct kinds grows",
}
OF_TEXTS = ("words", "lemmas", "n-grams", "character types")


def report(
    samples: OneOrMany,
    *,
    title: str | None = None,
    notes: Iterable[str] = (),
    subject: str | None = None,
    factor: str | None = None,
    block: str | None = None,
    budget: float | None = None,
    target: float | None = None,
    check: bool = False,
    confidence: float = 0.95,
    highlight: Sequence[str] = (),
    terms: Wording = None,
) -> str:
    """Write the answers, with their tables, figures, methods and references, as one HTML page.

    Parameters
    ----------
    samples
        One sample, samples by name, or a Survey.
    title, notes
        The heading, and sentences about the data, such as `read(...).notes`.
    subject
        "sites", "libraries" or "texts", which also suits logs. By default, what the input shows.
    factor, block
        Columns of a Survey's metadata, to test as `compare_factor` does.
    budget, target
        For libraries, the further reads and the molecules wanted, as in `plate`.
    check
        Also test the forecast on each sample, which takes far longer than the rest.
    confidence, highlight, terms
        The level of the intervals, the samples to colour, and your words; see `unseen.plots`.

    Examples
    --------
    >>> from unseen import Spectrum
    >>> "17 draws of 13 kinds" in report({"pond": Spectrum({1: 9, 2: 4})})
    True
    """
    check_confidence(confidence)
    if (count := len(getattr(samples, "names", None) or by_name(samples))) > MOST_SAMPLES:
        raise InputError(
            f"A report holds at most {MOST_SAMPLES:,} samples; found {count:,}. "
            "Pool them with --group, or use `unseen FILE --format csv`."
        )
    design = _design(samples, factor, block, confidence)
    observed = design is not None and design.by == "observed"
    named = {} if observed else {name or "Sample": each for name, each in by_name(samples).items()}
    words, planned = Terms.of(samples, terms), budget is not None or target is not None
    subject = subject or ("sites" if design else "libraries" if planned else _subject(named, words))
    usual_title = choose(TITLES, subject, "subject")
    if (design and subject != "sites") or (planned and subject != "libraries"):
        raise InputError("A factor is tested for sites, and a budget or target is for libraries.")
    if subject == "libraries" and words.kind == KIND:
        words = LIBRARY.keeping(words.labels)
    findings = Findings(named, words, confidence, highlight, design.levels if design else None)

    if design:
        sections = _with_test(findings, design, block)
    elif not findings.found:
        sections = []
    elif subject == "libraries":
        sections = of_libraries(findings, budget, target)
    else:
        sections = of_texts(findings) if subject == "texts" else of_sites(findings)
    sections += [checks(findings)] if check and findings.found else []
    usual_title = "Observed diversity of the samples" if observed else usual_title
    return _page(title or words.plain(usual_title), sections, findings, notes)


def _design(
    samples: OneOrMany, factor: str | None, block: str | None, confidence: float
) -> Design | None:
    if factor is not None:
        return compare_factor(samples, factor, block=block, confidence=confidence)  # type: ignore[arg-type]
    if block is not None:
        raise InputError("A block pairs the levels of a factor. Name the factor too.")
    return None


def _subject(samples: Spectra, terms: Terms) -> str:
    """Things of no known sort that come in an order are a log."""
    if terms.kind == LIBRARY.kind:
        return "libraries"
    logged = terms.kind == KIND and any(isinstance(each, Stream) for each in samples.values())
    return "texts" if logged or terms.kind.many in OF_TEXTS else "sites"


def _with_test(findings: Findings, design: Design, block: str | None) -> list[Section]:
    test, verdict = testing.tested(findings, design, block)
    if not findings.found:
        return [testing.as_observed(findings, design, verdict), test]
    sections = of_sites(findings, verdict, design.factor)
    return [*sections[:3], test, *sections[3:]]


def _page(title: str, sections: list[Section], findings: Findings, notes: Iterable[str]) -> str:
    said = dict.fromkeys(sentence for section in sections for sentence in section.methods)
    paragraph = findings.say(" ".join([*said, methods.ASSUMED] if said else []))
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["cell"] = for_people
    page = environment.from_string((files(__name__) / "page.html").read_text("utf-8")).render(
        title=title,
        sections=sections,
        findings=findings,
        reading=[findings.terms.note(note) for note in notes],
        methods=paragraph,
        works=methods.cited_in(paragraph),
        version=version("unseen"),
    )
    # A file's name may hold bytes that are no text.
    return page.encode(errors="replace").decode()
