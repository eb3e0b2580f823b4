"""The report's plots, each with a caption that says how to read it."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from unseen.measures.batch import Spectra
from unseen.show import plots
from unseen.show.plots.chart import spanning
from unseen.show.plots.sheet import Panel, render
from unseen.show.report.findings import Findings
from unseen.values.stream import Stream

# In inches: narrow enough for its lettering to be read on a phone.
WIDTH = 4.4
# More curves than this only darken the crowd.
MOST_DRAWN = 57


class Figure(NamedTuple):
    title: str
    caption: str
    address: str
    """The picture itself. In an <img> an SVG can neither run a script nor disturb the page."""


def worth_drawing(samples: Spectra, highlight: Sequence[str]) -> Spectra:
    """Thin a crowd of samples to MOST_DRAWN that span its range, and any in `highlight`."""
    kinds = {name: sample.kinds for name, sample in samples.items() if sample}
    if len(kinds) <= MOST_DRAWN:
        return samples
    kept = {*spanning(kinds, MOST_DRAWN), *highlight}
    return {name: sample for name, sample in samples.items() if name in kept}


def figures(findings: Findings, samples: Spectra, highlight: Sequence[str]) -> Iterator[Figure]:
    for title, caption, panel in _panels(findings, samples):
        svg = render([partial(panel, highlight=highlight)], "svg", width=WIDTH).content
        yield Figure(title, caption, "data:image/svg+xml;base64," + b64encode(svg).decode())


def _panels(findings: Findings, samples: Spectra) -> Iterator[tuple[str, str, Panel]]:
    confidence = findings.confidence
    yield (
        "Discovery",
        "The kinds found as effort grows. The marker is the sample in hand. "
        "Where the curve flattens, more effort brings little.",
        partial(plots.discovery_curve, samples, confidence=confidence),
    )
    yield (
        "The model's fit",
        "How many kinds were seen k times. The forecast rests on the line, so the points "
        "should follow it, above all on the left.",
        partial(plots.spectrum_fit, samples, confidence=confidence),
    )
    # Without the counts of the commonest kinds there is no diversity to draw.
    if not all(sample.diagnosis.sample.censored for sample in findings.found.values()):
        yield from _diversity_panels(samples, confidence)
    if any(findings.checks.values()):
        yield (
            "The check",
            "Part of each sample was hidden, then forecast from the rest. "
            "A perfect forecast lies on the diagonal.",
            partial(plots.forecast_check, {name: findings.checks[name] for name in samples}),
        )


def _diversity_panels(samples: Spectra, confidence: float) -> Iterator[tuple[str, str, Panel]]:
    # Diversity describes the population, whatever order the draws came in.
    samples = {
        name: sample.unordered() if isinstance(sample, Stream) else sample
        for name, sample in samples.items()
    }
    yield (
        "Coverage",
        "The share of the population that belongs to kinds already found, in a random sample.",
        partial(plots.coverage_by_size, samples, confidence=confidence),
    )
    yield (
        "Kinds at equal coverage",
        "Compare samples here, along an upright line: they are then equally complete.",
        partial(plots.diversity_by_coverage, samples, 0, confidence=confidence),
    )
    yield (
        "Common kinds",
        "The number of equally common kinds that would be as diverse, by sample size.",
        partial(plots.diversity_by_size, samples, 1, confidence=confidence),
    )
    yield (
        "Hill profile",
        "The population's diversity. Higher orders give rare kinds less weight, "
        "so a steep fall means that a few kinds dominate.",
        partial(plots.hill_profile, samples, confidence=confidence),
    )
