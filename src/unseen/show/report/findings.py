"""What every report works from, and the sections that all share: forecasts and the model's fit."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from statistics import median
from typing import Any

from unseen.forecasting.default import order_matters
from unseen.forecasting.forecast import NO_HORIZON
from unseen.forecasting.totals import has_only_totals
from unseen.measures.batch import Row, Spectra, rows_by_sample
from unseen.show import plots
from unseen.show.plots.chart import COLOURS, SPANNING, spanning
from unseen.show.report import methods
from unseen.show.report.parts import Figure, Grid, Section, Text, with_limits
from unseen.show.summary import USEFUL_T, Summary, assumes, summarise
from unseen.show.tables import horizon_cell
from unseen.values.display import readable, samples_by_note, times
from unseen.values.errors import MethodError
from unseen.values.notes import Note, listing
from unseen.values.spectrum import Spectrum
from unseen.values.terms import Terms

# More curves than this only darken the crowd. Five that span them span all the samples too.
MOST_DRAWN = 21
# The captions say what these do.
EXPLAINED = ("lower-bound", "upper-bound", "limiting-site", "common-level", "corrected", "empty")


class Findings:
    """The samples, how to speak of them, and the notes that their tables have brought so far."""

    def __init__(
        self,
        samples: Spectra,
        terms: Terms,
        confidence: float,
        highlight: Sequence[str] = (),
        levels: Mapping[str, str] | None = None,
    ) -> None:
        self.samples, self.terms, self.confidence = samples, terms, confidence
        self.highlight, self.levels = highlight, levels
        self.found = {name: each for name, each in samples.items() if each is not None}
        self.damaged = [name for name, each in self.found.items() if each.diagnosis.notes]
        self.presence = any(sample.units for sample in self.found.values())
        self.few = len(self.found) <= len(COLOURS)
        self.say = terms.plain
        self._noted: list[Row] = []

    @cached_property
    def summaries(self) -> dict[str, Summary]:
        def answer(sample: Spectrum) -> list[Row]:
            summary = summarise(sample, self.confidence)
            return [{"summary": summary, "notes": summary.notes}]

        rows = self.noted(rows_by_sample(self.found, answer, [{"summary": None}]))
        return {row["sample"]: row["summary"] for row in rows if row["summary"]}

    @cached_property
    def drawn(self) -> Spectra:
        return self.thinned(MOST_DRAWN)

    def thinned(self, most: int) -> Spectra:
        """Of a crowd, keep those that span its range, any highlighted, and one of each level."""
        kinds = {name: sample.kinds for name, sample in self.found.items()}
        if len(kinds) <= max(most, len(COLOURS)):
            return self.samples
        kept = {*spanning(kinds, most), *self.highlight}
        if self.levels:
            kept |= {*{self.levels.get(name): name for name in kinds}.values()}
        return {name: sample for name, sample in self.samples.items() if name in kept}

    def noted(self, rows: Sequence[Row]) -> Sequence[Row]:
        """Keep the notes of some rows for the end of the report."""
        self._noted += rows
        return rows

    def notes(self) -> dict[str, list[str]]:
        """Each note once, with the samples that it concerns."""
        notes = samples_by_note(self._noted)
        return {
            self.terms.note(note): names
            for note, names in notes.items()
            if getattr(note, "code", "") not in EXPLAINED
        }

    def row(self, name: str, cells: Mapping[str, Any]) -> Row:
        """Start a row with its sample's name, and put its headings in the user's words."""
        flagged = name + " †" * (name in self.damaged)
        return {"sample": flagged} | {self.say(heading): cell for heading, cell in cells.items()}

    def figure(self, title: str, caption: str, panel: partial[Any]) -> Figure:
        """The panel's first argument is what it shows: samples, or a table of them all."""
        if isinstance(shown := panel.args[0], Mapping) and len(shown) < len(self.samples):
            caption += f" {len(shown)} samples that span the range are shown."
        looks = {"highlight": self.highlight, "levels": self.levels, "terms": self.terms}
        return Figure.of(
            self.say(title), self.say(caption), panel, confidence=self.confidence, **looks
        )

    def sound(self, figures: Mapping[str, float]) -> dict[str, float]:
        """Leave out what is withheld, and the damaged samples unless all are."""
        known = {name: figure for name, figure in figures.items() if math.isfinite(figure)}
        return {n: figure for n, figure in known.items() if n not in self.damaged} or known

    def spread(self, lead: str, figures: Mapping[str, float], write: Any = readable) -> list[Text]:
        """Say in a sentence how the samples differ in something, if that is known."""
        if not (figures := self.sound(figures)):
            return []
        least, most = (pick(figures, key=figures.__getitem__) for pick in (min, max))
        low, middle, high = map(write, (figures[least], median(figures.values()), figures[most]))
        if low == high:
            where = f" in {listing(figures)}" * (len(figures) < len(self.found))
            return [Text(f"{self.say(lead)} is {low}{where}.")]
        typically = f", with a median of {middle}" * (len(figures) > 4)
        return [
            Text(f"{self.say(lead)} runs from {low} in “{least}” to {high} in “{most}”{typically}.")
        ]

    def cautions(self) -> list[Text]:
        if len(self.damaged) <= 3:
            notes = ((name, self.found[name].diagnosis.notes) for name in self.damaged)
            said = [f"† {name}: {self.terms.note(note)}" for name, own in notes for note in own]
        else:
            said = [
                f"† The counts look filtered, scaled or capped in {len(self.damaged):,} samples."
            ]
        if 0 < len(self.damaged) < len(self.found):
            said[-1] += " The ranges above leave such samples out."
        return [Text(sentence, "caution") for sentence in said]


def effort(sample: Spectrum) -> Row:
    """The cells that say how much was sampled."""
    units = sample.units or (sample.replicates.units if sample.replicates else None)
    draws = sample.draws if sample.draws_known else f"≥ {sample.draws:,}"
    return ({"units": units} if units else {}) | ({} if sample.units else {"draws": draws})


def gain(summary: Summary, t: float) -> str:
    value, low, high = (round(each, 1) for each in summary.new.triples()[USEFUL_T.index(t)])
    past = "*" * (t > summary.horizon or summary.horizon < NO_HORIZON)
    return with_limits({"value": value, "low": low, "high": high}) + past


def gains(findings: Findings) -> list[Text]:
    doubled = USEFUL_T.index(1)
    new = {name: round(each.new.value[doubled], 1) for name, each in findings.summaries.items()}
    return findings.spread("The number of new kinds that as much effort again should bring", new)


def forecasts(findings: Findings) -> Section:
    rows = [
        findings.row(
            name,
            {f"at {times(1 + t)}": gain(summary, t) for t in USEFUL_T[:-1]}
            | {"horizon": horizon_cell(summary.horizon)},
        )
        for name, summary in findings.summaries.items()
    ]
    caption = (
        "New kinds at so many times the present sample. Past the horizon (*), plan with the "
        "interval rather than the value."
    )
    figure = findings.figure(
        "Discovery",
        "The kinds found as effort grows. The marker is the sample in hand. Where a curve "
        "flattens, more effort brings little.",
        partial(plots.discovery_curve, findings.drawn),
    )
    assumed: dict[str, list[str]] = {}
    for name, summary in findings.summaries.items():
        assumed.setdefault(findings.say(assumes(summary)), []).append(name)
    texts = [
        Text(f"{listing(names)}: " * (len(assumed) > 1) + sentence)
        for sentence, names in assumed.items()
        if sentence
    ]
    return Section(
        "forecast",
        "What more sampling would find",
        texts,
        [Grid(findings.say(caption), rows)],
        [figure, model_fit(findings)],
        forecast_methods(findings.found.values()),
    )


def model_fit(findings: Findings) -> Figure:
    return findings.figure(
        "The model's fit",
        "How many kinds were seen once, twice and so on. The forecast rests on the line, which "
        "should follow what was observed, above all on the left.",
        partial(plots.spectrum_fit, findings.thinned(SPANNING)),
    )


def forecast_methods(samples: Iterable[Spectrum]) -> list[str]:
    listed = [*samples]
    presence = " (binomial for presence in units)" * any(sample.units for sample in listed)
    applies = {
        methods.FORECAST.format(presence=presence): not all(map(has_only_totals, listed)),
        methods.BY_UNITS: any(sample.replicates for sample in listed),
        methods.IN_ORDER: any(map(order_matters, listed)),
        methods.FROM_TOTALS: any(map(has_only_totals, listed)),
    }
    return [sentence for sentence, used in applies.items() if used]


def checks(findings: Findings) -> Section:
    from unseen.simulation.check import Check, check

    done: dict[str, Check | None] = dict.fromkeys(findings.samples)
    verdicts: dict[str, Note] = {}
    for name, sample in findings.found.items():
        try:
            done[name] = result = check(sample, confidence=findings.confidence)
        except MethodError as refusal:
            verdicts[name] = refusal.note.reworded(f"It cannot be checked. {refusal}")
        else:
            verdicts[name] = result.verdict
            findings.noted([{"sample": name, "notes": result.notes}])
    texts = [Text(f"{name}: {findings.terms.note(note)}") for name, note in verdicts.items()]
    if not findings.few:
        findings.noted([{"sample": name, "notes": (note,)} for name, note in verdicts.items()])
        outcomes = Counter(note.figures.get("outcome", "not checked") for note in verdicts.values())
        tally = ", ".join(f"{outcome} in {n:,}" for outcome, n in outcomes.most_common())
        texts = [Text(f"The verdicts, which the notes give in full: {tally}.")]
    texts.append(Text("t is the hidden part, as a multiple of the rest.", "aside"))
    if not any(done.values()):
        return Section("check", "The forecast, checked", texts)
    panel = partial(plots.forecast_check, {name: done[name] for name in findings.drawn})
    if findings.levels:
        panel = partial(panel, highlight=())  # Those name levels, and this plot has none.
    caption = (
        "Part of each sample was hidden, then forecast. A perfect forecast is on the diagonal."
    )
    figure = findings.figure("The check", caption, panel)
    return Section("check", "The forecast, checked", texts, (), [figure], [methods.CHECK])
