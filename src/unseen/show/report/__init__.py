"""One page to send to a colleague. It needs no network and runs no script."""

from collections.abc import Iterable, Sequence
from importlib.metadata import version
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from unseen.show import summary as wording
from unseen.show.plots.chart import COLOURS, OneOrMany, by_name
from unseen.show.report.findings import Findings, figures, worth_drawing
from unseen.values.arguments import check_confidence
from unseen.values.display import for_people
from unseen.values.errors import InputError
from unseen.values.terms import Terms

MOST_SAMPLES = 5000


def report(
    samples: OneOrMany,
    *,
    title: str | None = None,
    notes: Iterable[str] = (),
    check: bool = False,
    confidence: float = 0.95,
    highlight: Sequence[str] = (),
) -> str:
    """Write the answer in plain words, with plots, tables, notes and methods, as HTML.

    `notes` are sentences about the data, such as `read(...).notes`. With `check`, the forecast is
    also tested on each sample, which takes far longer than the rest.

    >>> from unseen import Spectrum
    >>> "17 draws of 13 kinds" in report({"pond": Spectrum({1: 9, 2: 4})})
    True
    """
    check_confidence(confidence)
    named = {name or "Sample": sample for name, sample in by_name(samples).items()}
    if len(named) > MOST_SAMPLES:
        raise InputError(
            f"A report holds at most {MOST_SAMPLES:,} samples; found {len(named):,}. "
            "Pool them with --group, or use `unseen FILE --format csv`."
        )
    findings = Findings(named, confidence, check=check)
    drawn = worth_drawing(named, highlight)
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["cell"] = for_people
    page = environment.from_string((files(__name__) / "page.html").read_text("utf-8")).render(
        title=title or "What more sampling would find",
        findings=findings,
        drawn=len(drawn),
        figures=figures(findings, drawn, highlight),
        few=len(named) <= len(COLOURS),
        reading=list(notes),
        wording=wording,
        terms=Terms(),
        version=version("unseen"),
    )
    # A file's name may hold bytes that are no text.
    return page.encode(errors="replace").decode()
