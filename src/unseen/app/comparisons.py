"""The questions that set sites side by side: which is more diverse, and does a treatment matter."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import unseen
from unseen.app import answers as say
from unseen.app.answers import LIMITS, Answer, Result
from unseen.app.controls import Panel
from unseen.app.data import Data
from unseen.app.markup import opening
from unseen.app.preview import KINDS_DOWN
from unseen.app.recipe import call, command
from unseen.measures.batch import Row, Table
from unseen.measures.design import levels_of, subsampled_in
from unseen.measures.factor import as_slope
from unseen.reading.counting.part import AND
from unseen.show import figures, plots
from unseen.show.plots.chart import COLOURS
from unseen.show.report.factor import reversal
from unseen.values.display import readable
from unseen.values.errors import InputError
from unseen.values.notes import listing

SIGNIFICANT = 0.05
NAMES_A_TREATMENT = re.compile(r"treat|trt|tra[ti]+[ae]m|trattam|behandl", re.IGNORECASE)
FOOTINGS = [("At equal sample size", None), ("As observed, if effort was equal", "observed")]
AS_OBSERVED = (
    "Without counts, nothing says how much is unseen. So the sites are compared as they were "
    "observed, which is fair only if they had equal effort."
)


class NeedsTreatments(InputError):
    """No column could be a factor."""


class NeedsChoice(InputError):
    """Several columns could be the factor, and the page does not go looking for an effect."""


def compare(data: Data, panel: Panel) -> Answer:
    q, counted = _order(data, panel)
    if data.amounts:
        return _as_observed(data, panel, q, counted)
    kinds, draws = data.words
    by, level = _common_level(data, panel)
    found = call(unseen.compare, data.code, q=q, **level).named("sites")
    typed = partial(data.command, "compare", q=q, **level)
    columns = {
        "Sample": say.cell("sample"),
        opening(counted): say.cell("value"),
        LIMITS: say.limits(),
        "At coverage": say.cell("coverage", say.percent),
        f"At {draws}": say.cell("size"),
    }
    results = [Result("Diversity", found.value, columns, typed(), found)]
    best, leads = _most_diverse(found.value, counted)
    common = say.ranked(found.value, by)[-1][by]
    footing = (
        f"{say.percent(common)} coverage" if by == "coverage" else f"{readable(common)} {draws}"
    )

    sites = [("The most diverse", None), *((name, name) for name in data.samples)]
    against = panel.menu("against", "Set each site against", sites) or best
    gaps = call(unseen.differences, found, against=against)
    shown = say.differences("Sample") | {"Verdict": say.verdict}
    results += [
        Result(f"Differences from {against}", gaps.value, shown, typed(against=against), gaps)
    ]

    curves, values = figures.comparison(data.samples, found.value, [q], by)
    looks = [("Rarefaction curves", True), ("The values compared", False)]
    # Of many curves, most would be grey.
    looks = looks[:: 1 if len(data.samples.names) <= len(COLOURS) else -1]
    return Answer(
        _lead(found.value, best, f"At {footing}, {leads}"),
        f"{say.coverage_means(data)} {_order_means(q, kinds)}",
        say.highlighted(curves if panel.menu("look", "Figure", looks) else values, data, panel),
        results,
    )


def _common_level(data: Data, panel: Panel) -> tuple[str, dict[str, Any]]:
    """Return what the sites share, and the keywords that ask for it."""
    levels = [
        ("Equal coverage", ("coverage", False)),
        ("Equal sample size", ("size", False)),
        ("A coverage that I set", ("coverage", True)),
        ("A size that I set", ("size", True)),
    ]
    by, stated = panel.menu("by", "Compare at", levels, spread=True)
    if not stated:
        return by, {"by": by}
    if by == "coverage":
        return by, {by: panel.share("level", "Common coverage", 90)}
    smallest = min(sample.size for sample in data.samples.values())
    return by, {by: panel.number("size", "Common size", smallest, 1, 1e12, data.words[1])}


def _as_observed(data: Data, panel: Panel, q: int, counted: str) -> Answer:
    found = call(unseen.diversity_table, data.code, q=q, method="observed")
    value = say.or_nothing(data, say.cell("value"))
    columns = {"Sample": say.cell("sample"), opening(counted): value}
    typed = data.command("diversity", q=q, method="observed")
    return Answer(
        f"As observed, {_most_diverse(found.value, counted)[1]}",
        f"{AS_OBSERVED} {_order_means(q, data.terms.kind.many)}",
        say.highlighted(partial(plots.diversity_by_level, found.value, None, q), data, panel),
        [Result("Diversity", found.value, columns, typed, found)],
    )


def _most_diverse(sites: Table, counted: str) -> tuple[str, str]:
    """Name the most diverse site, and say so."""
    if not (ranked := say.ranked(sites, "value")):
        raise InputError(" ".join(sites[0]["notes"]))
    most = ranked[0]["value"]
    tied = [row["sample"] for row in ranked if row["value"] == most]
    leads = f"{listing(map(say.called, tied), 3)} {'have' if tied[1:] else 'has'} the most"
    return tied[0], f"{leads}: {readable(most)} {counted}."


def _lead(sites: Table, best: str, leads: str) -> str:
    """Say whether the site that leads is clearly ahead of all the others."""
    behind = unseen.differences(sites, against=best)
    known = say.ranked(behind, "difference")
    close = [row["sample"] for row in known if not row["high"] < 0]
    unknown = [row["sample"] for row in behind if math.isnan(row["difference"])]
    if close:
        leads = f"No site is clearly ahead. {leads}"
        leads += f" The data cannot tell it from {listing(map(say.called, close), 3)}."
    elif known:
        leads += " Its lead is clear."
    return leads + f" There is no estimate for {listing(unknown, 3)}." * bool(unknown)


def treatment(data: Data, panel: Panel) -> Answer:
    factors = _factors(data.survey(_design_options(data)).value)
    mixed = dict(_mixed(data))
    if not (factors or mixed):
        raise NeedsTreatments("No column says which treatment each sample had.")
    evident = [*filter(NAMES_A_TREATMENT.search, [*factors, *mixed])]
    evident = evident or factors[:1] * (not factors[1:])
    offered: list[tuple[str, str | None]] = [("Choose a column", None)] * (not evident)
    offered += [(name, name) for name in dict.fromkeys([*evident, *factors])]
    if not (factor := panel.menu("factor", "Treatment", offered)):
        raise NeedsChoice("Under “Treatment”, choose the column that you want to test.")
    if factor in mixed:
        raise InputError(
            f"The rows of {listing(map(say.called, mixed[factor]))} disagree in the column "
            f"{factor}, and a replicate can have only one level. Mend the file, or go back to the "
            "table, and change “Samples” or type those names under “Leave out”."
        )
    replicates = _replicates(data, panel, factor)
    if pooled := replicates.get("group") or replicates.get("sample"):
        factors = _factors(data.survey(_design_options(data, factor) | replicates).value)
    others = [(name, name) for name in factors if name != factor]
    hint = "If treatments were laid side by side, name the block or pair."
    block = panel.menu("block", "Blocks", [("None", None), *others], hint=hint) if others else None
    q, counted = _order(data, panel)

    options = _design_options(data, factor, block) | replicates
    if "independent" in replicates:
        options.pop("order", None)
    fitted = partial(call, unseen.compare_factor, data.survey(options), factor, q=q, block=block)
    code, method = fitted(), None
    if code.value.by != "observed":
        method = panel.menu("footing", "Compare the sites", FOOTINGS, spread=True)
        code = fitted(method=method) if method else code
    code, design = code.named("design"), code.value
    levels = [*dict.fromkeys(filter(None, design.levels.values()))]
    numbers = as_slope(levels) is not None
    controls = [("A trend" if numbers else "Each other", None), *zip(levels, levels, strict=True)]
    against = panel.menu("control", "Set the levels against", controls)
    tests, observed = design.differences(against), design.by == "observed"

    typed = partial(
        command, "compare", data.files, options, q=q, factor=factor, block=block, method=method
    )
    test = Result(
        "The test",
        tests,
        say.differences("Level") | {"p": lambda row: _chance(row["p"]), "Verdict": say.verdict},
        typed(pairs=True) if against is None else typed(against=against),
        code._replace(text=f"design.differences({'' if against is None else repr(against)})"),
    )
    columns = {
        "Sample": say.cell("sample"),
        "Level": lambda row: design.levels.get(row["sample"], ""),
        opening(counted): say.cell("value"),
    }
    sites = Result(
        "Each site",
        design.sites,
        columns if observed else columns | {LIMITS: say.limits()},
        typed(by=None if observed else design.by),
        code._replace(text="design.sites"),
    )
    group = pooled or options.get("group")
    replicate = f"the samples of one {group[-1]}" if group else "a sample"
    effort = data.terms.unit if any(data.survey(options).value.efforts) else data.terms.draw
    footing = "as observed" if observed else f"in samples of {design.footing.size:,} {effort.many}"
    advice = "" if replicates else "To pool subsamples first, see “Samples” under the table. "
    clear = [row for row in say.ranked(tests, "p") if row["p"] < SIGNIFICANT]
    return Answer(
        _tested(tests, factor, counted, footing, trend=numbers and against is None)
        + (reversal(design, clear[-1], data.terms) if clear else "")
        + (f" Each replicate is {replicate}, pooled." if pooled else ""),
        f"Each point is {replicate}, and counts as one independent replicate. {advice}"
        f"{_order_means(q, data.terms.kind.many)}",
        partial(plots.diversity_by_level, design.sites, design.levels, q, name=factor),
        [test, sites],
        {"samples": data.survey(options).value, "factor": factor, "block": block},
    )


def _replicates(data: Data, panel: Panel, factor: str) -> dict[str, Any]:
    """Where the samples look like subsamples, return the options that say what a replicate is."""
    survey = data.survey(_design_options(data, factor)).value
    if len(survey.names) < len(survey.units) or not (found := subsampled_in(survey, factor)):
        return {}
    column = found.column
    ways = [(f"Pooled by {' and '.join(found.group)}", True), ("Each sample on its own", False)]
    hint = f"Samples of one {column} share their {factor}, so they are likely subsamples."
    pooled = panel.menu("replicates", "Replicates", ways, hint=hint)
    # Amounts can be added up, but make no sampling units.
    option = "sample" if data.amounts and column not in data.described_by else "group"
    return {option: found.group} if pooled else {"independent": True}


def _design_options(data: Data, factor: str = "", block: str | None = None) -> dict[str, Any]:
    """Sites are the replicates, so they may be pooled by a column, but never into the levels."""
    options = {n: v for n, v in data.options.items() if n not in ("pool", "shares")} | data.metadata
    if factor and options.get("group", (factor,)) != (factor,):
        return options
    options = {n: v for n, v in options.items() if n not in ("group", "presence")}
    # Left to itself, the command would no longer name the sites by a column of the design.
    plan, table = data.plan, data.table
    if plan and table and not plan.numbered and "group" not in data.options:
        named = tuple(table.called(column) for column in plan.of("sample") if column >= 0)
        options |= {"sample": named} if {factor, block} & {*named} else {}
    return options


def _factors(survey: unseen.Survey) -> list[str]:
    """List the columns that sort the samples into levels or measure them, the former first."""
    labels = {
        field.name for plan in survey.plans for field in plan.columns if field.role == "sample"
    }
    found = {}
    for name in filter(None, survey.metadata):
        with suppress(InputError):
            given = levels_of(survey, name)
            levels = [*{*filter(None, given.values())}]
            numbers = as_slope(levels) is not None
            measures = numbers and name not in labels and [*given] != [*given.values()]
            if len(levels) > 1 and (measures or len(levels) < len(survey.names)):
                found[name] = numbers
    return sorted(found, key=found.__getitem__)


def _mixed(data: Data) -> Iterator[tuple[str, list[str]]]:
    """Give each column that is named as a treatment but changes within samples, with those."""
    table, plan = data.table, data.plan
    if not (table and plan) or plan.layout == KINDS_DOWN:
        return
    pooled = [c for name in data.options.get("group", ()) for c in table.find(name)]
    sites = [
        AND.join(key) for key in table.keys(pooled or [c for c in plan.of("sample") if c >= 0])
    ]
    for column, name in enumerate(table.header):
        if NAMES_A_TREATMENT.search(name) and name not in data.described_by:
            pairs = dict.fromkeys(zip(sites, table.cells(column), strict=True))
            levels = Counter(site for site, _ in pairs if site in data.samples.names)
            if mixed := [site for site, count in levels.items() if count > 1]:
                yield name, mixed


def _tested(tests: Table, factor: str, counted: str, footing: str, trend: bool) -> str:
    if not (known := say.ranked(tests, "p")):
        return f"{factor} cannot be tested: that takes several sites for each level."
    row: Row = known[-1]
    size, p = readable(abs(row["difference"])), f"p {_chance(row['p'], '= ')}"
    if row["p"] >= SIGNIFICANT:
        lowest = "lowest " * bool(known[1:])
        return (
            f"These data show no clear effect of {factor} on the {counted} {footing} ({lowest}{p})."
        )
    if trend:
        way = "more" if row["difference"] > 0 else "fewer"
        return f"Yes: {footing}, sites have {size} {way} {counted} as {factor} rises by 1 ({p})."
    upper, lower = (row["sample"], row["minus"])[:: 1 if row["difference"] > 0 else -1]
    clear = sum(each["p"] < SIGNIFICANT for each in known)
    others = f" A difference is clear in {clear} of the {len(known)} comparisons." * bool(known[1:])
    return f"Yes: {footing}, {upper} has {size} more {counted} than {lower} ({p}).{others}"


def _chance(p: float, equals: str = "") -> str:
    return "-" if math.isnan(p) else "< 0.001" if p < 0.001 else f"{equals}{p:.3f}"


def _order(data: Data, panel: Panel) -> tuple[int, str]:
    """Return the order of the Hill numbers, and what they then count."""
    kinds = data.terms.kind.many
    counted = [kinds, f"common {kinds}", f"dominant {kinds}"]
    labels = [f"All {kinds} (richness)", f"Common {kinds} (Shannon)", f"Dominant {kinds} (Simpson)"]
    q = panel.menu("q", "Count", zip(labels, range(3), strict=True), spread=True)
    return q, counted[q]


def _order_means(q: int, kinds: str) -> str:
    if not q:
        return "Richness is the Hill number of order q = 0."
    return (
        f"The Hill number of order q = {q} is the number of equally common {kinds} "
        f"that would give the same {'Shannon' if q == 1 else 'Simpson'} index."
    )
