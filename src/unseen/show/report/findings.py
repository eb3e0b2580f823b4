"""The numbers, notes and pictures of a report."""

import math
from base64 import b64encode
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from unseen.forecasting.default import order_matters
from unseen.measures.batch import Sites, Spectra, every_sample
from unseen.measures.diversity import diversity
from unseen.show import plots
from unseen.show.plots.chart import spanning
from unseen.show.plots.sheet import Panel, render
from unseen.show.summary import Summary, at_double, summarise
from unseen.values.display import Row, for_people, readable, samples_by_note
from unseen.values.errors import MethodError
from unseen.values.estimate import Estimate
from unseen.values.notes import Note
from unseen.values.stream import Stream

if TYPE_CHECKING:
    from unseen.simulation.check import Check
ORDERS = {0: "all kinds, q = 0", 1: "common, q = 1", 2: "dominant, q = 2"}
# In inches: narrow enough for its lettering to be read on a phone.
WIDTH = 4.4
# More curves than this only darken the crowd.
MOST_DRAWN = 57


class Findings:
    def __init__(self, samples: Sites, confidence: float, *, check: bool) -> None:
        self.samples, self.confidence = every_sample(samples), confidence
        self.found = {name: each for name, each in self.samples.items() if each is not None}
        self.cautions = {name: each.diagnosis.notes for name, each in self.found.items()}
        self.any_presence = any(sample.units for sample in self.found.values())
        self.any_order = any(map(order_matters, self.found.values()))
        self.summaries: dict[str, Summary] = {}
        self._diversities: dict[str, Estimate] = {}
        # One sample at a time, since only recent fits are kept.
        for name, sample in self.found.items():
            self.summaries[name] = summarise(sample, confidence)
            self._diversities[name] = diversity(sample, list(ORDERS), confidence=confidence)
        self.checks: dict[str, Check | None] = dict.fromkeys(self.samples)
        self.verdicts = {name: self._checked(name) for name in self.found if check}

    def comparable(self) -> dict[str, Summary]:
        """The summaries of the sound samples, or of all if none is sound."""
        sound = {name: each for name, each in self.summaries.items() if not self.cautions[name]}
        return sound or self.summaries

    def sample_rows(self) -> Iterator[Row]:
        """The answer comes first, since a phone shows only the first columns."""
        for name, summary in self.summaries.items():
            sample = summary.sample
            yield {
                "sample": self._flagged(name),
                "kinds": sample.kinds,
                "new at t = 1": _with_limits(*(round(n, 1) for n in at_double(summary))),
                "horizon, t": summary.horizon,
                "next is new": _chance(summary),
                "seen once": sample[1],
                "draws": sample.draws if sample.draws_known else f"≥ {sample.draws:,}",
                **({"units": sample.units} if self.any_presence else {}),
            }

    def diversity_rows(self) -> Iterator[Row]:
        for name, estimate in self._diversities.items():
            cells = (_with_limits(*triple) for triple in estimate.triples())
            yield {"sample": self._flagged(name), **dict(zip(ORDERS.values(), cells, strict=True))}

    def notes(self) -> dict[str, list[str]]:
        """Each note once, with the samples that it concerns."""
        return samples_by_note({"sample": name, "notes": self._notes(name)} for name in self.found)

    def _notes(self, name: str) -> tuple[Note, ...]:
        check = self.checks.get(name)
        # That richness is a lower bound holds for every sample, so it stands above the table.
        of_diversity = (
            note if note in self.cautions[name] else note.about("Diversity")
            for note in self._diversities[name].notes
            if note.code != "lower-bound"
        )
        return (*self.summaries[name].notes, *of_diversity, *(check.notes if check else ()))

    def _flagged(self, name: str) -> str:
        return name + " †" * bool(self.cautions[name])

    def _checked(self, name: str) -> str:
        from unseen.simulation.check import check

        try:
            self.checks[name] = result = check(self.found[name], confidence=self.confidence)
        except MethodError as refusal:
            return str(refusal)
        return result.verdict


def _chance(summary: Summary) -> str:
    if math.isnan(chance := summary.chance_new.value):
        return "withheld"
    return "≤ " * (not summary.sample.draws_known) + f"{readable(100 * chance)}%"


def _with_limits(value: float, low: float, high: float) -> str:
    if math.isnan(value):
        return "withheld"
    limits = (
        f"at least {for_people(low)}"
        if math.isinf(high)
        else f"{for_people(low)} to {for_people(high)}"
    )
    return f"{readable(value)} ({limits})"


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
