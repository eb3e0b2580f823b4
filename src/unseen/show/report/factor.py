"""The report's test of a factor, such as a treatment."""

import math
from collections import Counter
from functools import partial
from statistics import fmean

from unseen.measures.batch import Row, Table
from unseen.measures.design import Design
from unseen.measures.factor import as_slope
from unseen.show import plots
from unseen.show.report import methods
from unseen.show.report.findings import Findings
from unseen.show.report.parts import Grid, Section, Text, with_limits
from unseen.show.report.sites import ORDERS, by_order, cells
from unseen.values.display import readable
from unseen.values.notes import listing
from unseen.values.terms import Terms

MEASURES = {0: "richness", 1: "Shannon diversity", 2: "Simpson diversity"}
MOST_TOLD = 3


def tested(findings: Findings, design: Design, block: str | None) -> tuple[Section, list[Text]]:
    """Return the section, and its finding in a sentence or two."""
    table, say, factor = design.differences(), findings.say, design.factor
    notes = [note for row in table for note in row["notes"]]
    sizes = [note.figures["level"] for note in notes if note.code == "common-level"]
    effort = "units" if findings.presence else "draws"
    footing = say(f"at a common size of {readable(sizes[0])} {effort}" if sizes else "as observed")
    rows = [
        {
            "difference": f"{row['sample']} − {row['minus']}",
            "in": say(ORDERS[int(row["q"])]),
            "estimate": with_limits(row, "difference"),
            "p": _p(row["p"]),
        }
        for row in table
    ]
    counts = Counter(filter(None, design.levels.values()))
    replicates = listing((f"{level} ({n})" for level, n in counts.items()), most=12)
    blocks = f", within blocks of “{block}”" if block else ""
    texts = [
        Text(f"The samples are the replicates{blocks}: {replicates}. They are taken {footing}.")
    ]
    own = dict.fromkeys(n for n in notes if n.code not in ("common-level", "past-horizon"))
    texts += [Text(findings.terms.note(note), "aside") for note in own]
    plot = partial(plots.diversity_by_level, design.sites, design.levels, name=factor)
    figures = [
        findings.figure(
            f"{MEASURES[q].capitalize()} by level",
            f"Each sample {footing}.",
            partial(plot, q),
        )
        for q in (0, 1)
    ]
    pairs = len({(row["sample"], row["minus"]) for row in table})
    said = [
        methods.HILL,
        methods.FACTOR.format(blocks=" within blocks" * bool(block), footing=footing),
    ]
    said += [methods.SIDAK.format(pairs=pairs)] * (pairs > 1)
    grids = [Grid(f"Differences between the levels of “{factor}”.", rows)]
    section = Section("factor", f"Differences by {factor}", texts, grids, figures, said)
    return section, _verdict(table, design, footing, findings.terms)


def as_observed(findings: Findings, design: Design, verdict: list[Text]) -> Section:
    """Cover, or lists of kinds, allow no estimate of what was missed."""
    rows = [
        {"sample": name, f"{design.factor} ": design.levels.get(name, "")}
        | findings.row(name, cells(own))
        for name, own in by_order(design.sites).items()
    ]
    why = "These are not counts, so nothing can be said of completeness or of further sampling."
    grid = Grid(findings.say("Effective numbers of kinds, as observed."), rows)
    return Section("answer", "The answer", [*verdict, Text(why, "aside")], [grid])


def _verdict(table: Table, design: Design, footing: str, terms: Terms) -> list[Text]:
    """Go by richness, and turn to the other orders only where it shows nothing."""
    known = [row for row in table if math.isfinite(row["p"])]
    if not known:
        return [Text(f"“{design.factor}” cannot be tested with these samples.")]
    clear = [row for row in known if row["p"] < 1 - design.confidence]
    if not clear:
        return [Text(f"No order of diversity differs clearly with “{design.factor}”.")]
    order = min(row["q"] for row in clear)
    clear = sorted((row for row in clear if row["q"] == order), key=lambda row: row["p"])
    slope = as_slope([*{*filter(None, design.levels.values())}]) is not None
    told = "; ".join(_in_words(row, slope) for row in clear[:MOST_TOLD])
    more = f"; and so for {len(clear) - MOST_TOLD} more pairs" * (len(clear) > MOST_TOLD)
    lead = f"{footing[0].upper()}{footing[1:]}, {MEASURES[int(order)]} differs"
    return [
        Text(f"{lead} with “{design.factor}”: {told}{more}.{reversal(design, clear[0], terms)}")
    ]


def reversal(design: Design, row: Row, terms: Terms) -> str:
    """Say so where the level that is richer on a common footing is the poorer as observed."""
    seen: dict[str, list[int]] = {}
    for site, level in design.levels.items():
        seen.setdefault(level, []).append(getattr(design.samples.get(site), "kinds", 0))
    pair = row["sample"], row["minus"]
    if row["q"] or design.by == "observed" or not seen.keys() >= {*pair}:
        return ""
    first, second = (fmean(seen[level]) for level in pair)
    if (first - second) * row["difference"] >= 0:
        return ""
    return (
        f" Whole samples show the opposite, which matters if they had equal effort: on average "
        f"{readable(first)} {terms.kind.many} in “{pair[0]}”, "
        f"and {readable(second)} in “{pair[1]}”."
    )


def _in_words(row: Row, slope: bool) -> str:
    p = f"p {_p(row['p']) if row['p'] < 0.001 else '= ' + _p(row['p'])}"
    if slope:
        return f"it changes by {with_limits(row, 'difference')} for each 1, {p}"
    higher, lower = row["sample"], row["minus"]
    if row["difference"] < 0:
        higher, lower = lower, higher
        row = {"difference": -row["difference"], "low": -row["high"], "high": -row["low"]}
    return f"“{higher}” is above “{lower}” by {with_limits(row, 'difference')}, {p}"


def _p(p: float) -> str:
    return "-" if math.isnan(p) else "< 0.001" if p < 0.001 else f"{p:.3f}"
