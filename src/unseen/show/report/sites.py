"""The report on sites: how complete they are, how they compare, and whether a factor matters."""

import math
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from unseen.measures.batch import Row, Table, batch
from unseen.measures.compare import SHALLOW, TINY, TOO_FAR, VAGUE, compare, differences
from unseen.measures.completeness import completeness
from unseen.measures.diversity import diversity_table
from unseen.measures.evenness import evenness, evenness_from
from unseen.measures.richness import richness
from unseen.show import plots
from unseen.show.report import methods
from unseen.show.report.findings import Findings, effort, forecasts, gain, gains
from unseen.show.report.parts import Grid, Section, Text, as_percent, percent, with_limits
from unseen.show.summary import as_much_again, how_far, next_draw, what_was_seen
from unseen.show.tables import horizon_cell
from unseen.values.display import for_people, readable
from unseen.values.errors import InputError
from unseen.values.estimate import Band, Estimate

ORDERS = {0: "kinds (q = 0)", 1: "Shannon (q = 1)", 2: "Simpson (q = 2)"}
# Asymptotes cost as much as all the rest, and in a longer table nobody reads them.
MOST_ASYMPTOTES = 60
ByOrder = dict[str, dict[float, Row]]


class Comparison:
    """The samples at a common coverage or size. One sample, or unlike ones, have no table."""

    def __init__(self, findings: Findings, by: str) -> None:
        self.findings, self.by, self.table, self.refusal = findings, by, Table(), ""
        if len(findings.found) > 1:
            try:
                self.table = compare(findings.found, by=by, confidence=findings.confidence)
            except InputError as error:
                self.refusal = findings.terms.note(error.note)
        self.rows = by_order(findings.noted(self.table))
        limits = (
            (row["sample"], note.figures["level"])
            for row in self.table
            for note in row["notes"]
            if note.code == "limiting-site"
        )
        limit: tuple[str, float | None] = next(limits, ("", None))
        self.limiting, self.level = limit
        self.aside = {
            row["sample"]
            for row in self.table
            if any(note.code in (TINY.code, VAGUE.code, TOO_FAR.code) for note in row["notes"])
        }

    @property
    def where(self) -> str:
        if self.by == "coverage":
            return f"{percent(self.level or 1)} coverage"
        return f"{readable(self.level or 0)} {'units' if self.findings.presence else 'draws'}"

    def cell(self, name: str) -> Row:
        return {f"kinds at {self.where}": with_limits(self.rows[name][0])} if self.table else {}

    def verdict(self) -> list[Text]:
        """Name the richest sample, and say whether the data tell it from the next."""
        values = {
            name: rows[0]["value"] for name, rows in self.rows.items() if name not in self.aside
        }
        ranked = sorted(sound := self.findings.sound(values), key=sound.__getitem__, reverse=True)
        spread = self.findings.spread(f"At {self.where}, the number of kinds", sound)
        if any(SHALLOW in row["notes"] for row in self.table):
            return [*spread, Text(self.findings.say(SHALLOW))]
        # Among many samples, or replicates, the gap between the first two means little.
        if len(ranked) < 2 or not self.findings.few or self.findings.levels:
            return spread
        (gap,) = differences(Table(self.rows[name][0] for name in ranked[:2]))
        told = "is clear" if gap["low"] > 0 else "could be chance"
        lead = f"The lead of “{ranked[0]}” over “{ranked[1]}”, {with_limits(gap, 'difference')}"
        return [Text(f"{spread[0].text} {lead}, {told}.")]

    def section(self) -> Section:
        findings, title = self.findings, f"Diversity at equal {self.by}"
        if not self.table:
            return Section("comparison", title, [Text(f"There is no comparison. {self.refusal}")])
        other = "size" if self.by == "coverage" else "coverage"
        write = for_people if other == "size" else percent
        rows = [
            findings.row(name, {f"{other} there": write(own[0][other])} | cells(own))
            for name, own in self.rows.items()
        ]
        caption = (
            f"Effective numbers of kinds at {self.where}. Order 0 counts all kinds alike, order 1 "
            "weighs them by their shares, and order 2 counts mostly the dominant ones."
        )
        limit = f" The common {self.by} is what “{self.limiting}” reaches with twice its effort."
        grids, said = [Grid(findings.say(caption) + limit, rows)], [methods.HILL]
        which = "all but the least sampled" if self.aside else "all"
        said += [methods.STANDARDISED.format(level=self.where, which=which)]
        said += [methods.BY_COVERAGE] * (self.by == "coverage")
        if findings.few and not findings.levels:
            caption = "Each sample less another. An interval that excludes 0 shows a difference."
            pairs = difference_rows(findings, differences(self.table))
            grids.append(Grid(caption, pairs, folded=len(pairs) > 6))
            said.append(methods.PAIRS)
        curve = plots.diversity_by_coverage if self.by == "coverage" else plots.diversity_by_size
        figures = [
            findings.figure(
                f"Kinds by {self.by}",
                f"Rarefaction and extrapolation. The upright line is the common {self.by}.",
                partial(curve, findings.drawn, 0, comparison=self.table),
            ),
            findings.figure(
                f"Kinds at equal {self.by}",
                f"Each sample at {self.where}, with its interval.",
                partial(plots.diversity_by_level, self.table, samples=findings.found),
            ),
        ]
        return Section("comparison", title, (), grids, figures, said)


def of_sites(findings: Findings, tested: Sequence[Text] = (), factor: str = "") -> list[Section]:
    """`tested` is what the test of a `factor` found."""
    confidence, found = findings.confidence, findings.found
    orders = [0, 1, 2] if len(found) <= MOST_ASYMPTOTES else [1]
    complete = by_order(findings.noted(batch(completeness, found, q=orders, confidence=confidence)))
    totals = by_sample(findings.noted(batch(richness, found, confidence=confidence)))
    comparison = Comparison(findings, "coverage")
    rows = [
        findings.row(name, {})
        | ({f"{factor} ": findings.levels.get(name, "")} if findings.levels else {})
        | findings.row(
            name,
            effort(summary.sample)
            | {"kinds seen": summary.sample.kinds, "coverage": percent(complete[name][1]["value"])}
            | {"kinds in all": with_limits(totals[name])}
            | comparison.cell(name)
            | {"new kinds at 2x": gain(summary, 1), "horizon": horizon_cell(summary.horizon)},
        )
        for name, summary in findings.summaries.items()
    ]
    texts = alone(findings) or [
        *findings.spread("Coverage", {n: own[1]["value"] for n, own in complete.items()}, percent),
        *comparison.verdict(),
        *tested,
        *gains(findings),
    ]
    caption = (
        "The answers. Coverage is the share of the population that belongs to the kinds seen. "
        "2x is twice the present sample, and * marks a forecast past the horizon."
    )
    return [
        Section(
            "answer", "The answer", texts + findings.cautions(), [Grid(findings.say(caption), rows)]
        ),
        _completeness(findings, complete, totals),
        *([comparison.section()] if len(found) > 1 else []),
        _evenness(findings, comparison),
        *([_asymptotes(findings)] if len(found) <= MOST_ASYMPTOTES else []),
        forecasts(findings),
    ]


def alone(findings: Findings) -> list[Text]:
    """A single sample is told of in the terminal's words."""
    if len(findings.summaries) != 1:
        return []
    (summary,) = findings.summaries.values()
    seen = what_was_seen(summary)
    sentences = [
        f"The sample holds {seen} {next_draw(summary)}",
        f"{as_much_again(summary)} {how_far(summary)}",
    ]
    return [Text(findings.say(sentence)) for sentence in sentences]


def _completeness(findings: Findings, complete: ByOrder, totals: dict[str, Row]) -> Section:
    def shares(own: dict[float, Row]) -> Row:
        cells = {"coverage (q = 1)": as_percent(own[1])}
        if 0 not in own:
            return cells
        most = "withheld" if math.isnan(own[0]["value"]) else f"≤ {percent(own[0]['value'])}"
        return {
            "of all kinds (q = 0)": most,
            **cells,
            "of the dominant (q = 2)": as_percent(own[2]),
        }

    rows = [
        findings.row(
            name,
            {"kinds seen": sample.kinds, "seen once": sample[1], "seen twice": sample[2]}
            | {"kinds in all": with_limits(totals[name])}
            | shares(complete[name]),
        )
        for name, sample in findings.found.items()
    ]
    caption = (
        "How much of each population has been found. The number of kinds in all errs low and has "
        "no upper limit, since any number of very rare ones may have escaped."
    )
    figures = (
        [
            findings.figure(
                "Coverage by effort",
                "The share of the population that belongs to the kinds found, as the sample grows.",
                partial(plots.coverage_by_size, findings.drawn),
            ),
            findings.figure(
                "Completeness by order",
                "Rare kinds count most on the left, and dominant ones on the right.",
                partial(plots.completeness_profile, findings.drawn),
            ),
        ]
        if findings.few
        else []
    )
    said = [methods.COVERAGE_BY_PRESENCE if findings.presence else methods.COVERAGE]
    said += [methods.COMPLETENESS] * (0 in next(iter(complete.values())))
    said += [
        methods.RICHNESS.format(estimator=methods.CHAO2 if findings.presence else methods.CHAO1)
    ]
    grids = [Grid(findings.say(caption), rows)]
    return Section("completeness", "Completeness", (), grids, figures, said)


def _evenness(findings: Findings, comparison: Comparison) -> Section:
    if comparison.table:
        even = {name: _evenness_from(own) for name, own in comparison.rows.items()}
        where = comparison.where
    else:
        table = batch(evenness, findings.found, q=[1, 2], confidence=findings.confidence)
        even, where = by_order(findings.noted(table)), "the sample's own size"
    rows = [findings.row(name, cells(own)) for name, own in even.items()]
    caption = f"Evenness at {where}: 0 if one kind dominates, and 1 if all are equally common."
    panel = partial(plots.evenness_profile, findings.drawn, coverage=comparison.level)
    says = "The faster a line falls, the more a few kinds dominate."
    figures = [findings.figure("Evenness by order", says, panel)] if findings.few else []
    said = [methods.HILL, methods.EVENNESS.format(level=where)]
    return Section("evenness", "Evenness", (), [Grid(findings.say(caption), rows)], figures, said)


def _evenness_from(own: dict[float, Row]) -> dict[float, Row]:
    """What `evenness` gives at that coverage, without a second search for the sample's size."""
    kinds, *hills = (Estimate(row["value"], row["low"], row["high"], "") for row in own.values())
    several = 1 if kinds.value > 1 + 1e-9 else np.nan
    bands = (several * evenness_from(hill, kinds, 1) for hill in hills)
    return {q: dict(zip(Band._fields, band, strict=True)) for q, band in enumerate(bands, 1)}


def _asymptotes(findings: Findings) -> Section:
    table = findings.noted(diversity_table(findings.found, confidence=findings.confidence))
    rows = [findings.row(name, cells(own)) for name, own in by_order(table).items()]
    caption = "Effective numbers of kinds in the whole population. Order 0 is a lower bound."
    says = "Higher orders give rare kinds less weight."
    panel = partial(plots.hill_profile, findings.drawn)
    figures = [findings.figure("Hill profile", says, panel)] if findings.few else []
    grids, said = [Grid(findings.say(caption), rows)], [methods.HILL, methods.ASYMPTOTIC]
    return Section("asymptotic", "Asymptotic diversity", (), grids, figures, said)


def difference_rows(findings: Findings, table: Iterable[Row]) -> list[Row]:
    pairs: dict[str, Row] = {}
    for row in table:
        name = f"{row['sample']} − {row['minus']}"
        heading = findings.say(ORDERS[int(row["q"])])
        pairs.setdefault(name, {"difference": name})[heading] = with_limits(row, "difference")
    return [*pairs.values()]


def cells(own: dict[float, Row]) -> Row:
    return {ORDERS[int(q)]: with_limits(row) for q, row in own.items()}


def by_order(table: Iterable[Row]) -> ByOrder:
    rows: ByOrder = {}
    for row in table:
        rows.setdefault(row["sample"], {})[row["q"]] = row
    return rows


def by_sample(table: Iterable[Row]) -> dict[str, Row]:
    return {row["sample"]: row for row in table}
