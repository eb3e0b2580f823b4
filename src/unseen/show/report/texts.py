"""The report on texts and logs: how the vocabulary grows, and how samples of one length compare."""

import math

from unseen.show.report import methods
from unseen.show.report.findings import Findings, effort, forecasts, gain, gains
from unseen.show.report.parts import Grid, Section, percent
from unseen.show.report.sites import Comparison, alone
from unseen.show.summary import Summary
from unseen.show.tables import horizon_cell


def of_texts(findings: Findings) -> list[Section]:
    # Vocabularies never near completion, so their field compares at one length.
    comparison = Comparison(findings, "size")
    rows = [
        findings.row(
            name,
            effort(summary.sample)
            | {"kinds": summary.sample.kinds, "seen once": _once(summary)}
            | {"next is new": _chance(summary)}
            | comparison.cell(name)
            | {"new kinds at 2x": gain(summary, 1), "horizon": horizon_cell(summary.horizon)},
        )
        for name, summary in findings.summaries.items()
    ]
    chances = {name: summary.chance_new.value for name, summary in findings.summaries.items()}
    texts = alone(findings) or [
        *findings.spread("The chance that the next draw adds a new kind", chances, percent),
        *comparison.verdict(),
        *gains(findings),
    ]
    caption = (
        "The answers. 2x is twice the present sample, and * marks a forecast past the horizon."
    )
    said = [methods.COVERAGE_BY_PRESENCE if findings.presence else methods.CHANCE_NEW]
    return [
        Section(
            "answer", "The answer", texts + findings.cautions(), [Grid(caption, rows)], (), said
        ),
        forecasts(findings),
        *([comparison.section()] if len(findings.found) > 1 else []),
    ]


def _once(summary: Summary) -> str:
    sample = summary.sample
    return f"{sample[1]:,} ({percent(sample[1] / sample.kinds)})"


def _chance(summary: Summary) -> str:
    if math.isnan(chance := summary.chance_new.value):
        return "withheld"
    return "≤ " * (not summary.sample.draws_known) + percent(chance)
