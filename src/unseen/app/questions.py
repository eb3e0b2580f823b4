"""The five questions. Each sets out its controls, calls the library, and words the result."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import unseen
from unseen.app import phrases as say
from unseen.app.controls import Panel
from unseen.app.data import Data
from unseen.app.markup import opening
from unseen.app.phrases import LIMITS, Writer
from unseen.app.recipe import Code, call, command
from unseen.measures.batch import Row
from unseen.measures.design import levels_of
from unseen.measures.factor import as_slope
from unseen.measures.library import in_lab_words
from unseen.show import plots
from unseen.show.library import Questions, library_rows, short, written
from unseen.show.plate import VERDICTS, conclusion
from unseen.show.plots.chart import COLOURS
from unseen.values.display import readable
from unseen.values.errors import InputError
from unseen.values.notes import listing


class Result(NamedTuple):
    """A table, with the command and the Python that print its numbers."""

    title: str
    rows: Sequence[Row]
    """As in the command's CSV."""
    columns: Mapping[str, Writer]
    command: str
    code: Code


class Answer(NamedTuple):
    headline: str
    explanation: str
    figure: partial[Any]
    results: list[Result]


class NeedsTreatments(InputError):
    """No column could be a factor."""


def more(data: Data, panel: Panel) -> Answer:
    kinds, draws = data.words
    t = panel.number("t", "Further sampling", 1, 0.01, 1000, "times the effort so far", step=0.5)
    found = call(unseen.batch, unseen.forecast, data.code, t=t)
    rows = _renamed(found.value, "new", t=t)
    columns = {
        "Sample": say.cell("sample"),
        f"{opening(draws)} so far": say.of_sample(data, "size"),
        f"{opening(kinds)} so far": say.of_sample(data, "kinds"),
        f"New {kinds}": say.cell("new"),
        LIMITS: say.limits(),
    }
    effort = "As much sampling again" if t == 1 else f"Another {t:,g} times the sampling so far"
    headline = say.extremes(
        rows, "new", lambda row: f"about {readable(row['new'])} new {kinds}", f"{effort} would find"
    )
    return Answer(
        headline,
        f"The solid line is the rarefaction curve, and the dashed line the forecast. New {kinds} "
        "are those that the sample has not shown yet.",
        partial(plots.discovery_curve, data.samples, t, highlight=_highlight(data, panel)),
        [Result("The forecast", rows, columns, _command(data, "forecast", t=t), found)],
    )


def effort(data: Data, panel: Panel) -> Answer:
    kinds, draws = data.words
    goals = [("A complete enough sample", "coverage"), (f"A number of new {kinds}", "new")]
    if panel.menu("goal", "I want", goals, spread=True) == "coverage":
        percent = panel.number("coverage", "Coverage", 95, 1, 99.999, "%")
        target, goal = {"coverage": round(percent / 100, 10)}, f"{percent:g}% coverage"
        figure = partial(plots.coverage_by_size, data.samples)
        explanation = say.coverage_means(data)
    else:
        new = panel.number("new", f"New {kinds}", 5, 1, 1e12)
        target, goal = {"new": new}, f"{new:,} new {kinds}"
        figure = partial(plots.discovery_curve, data.samples)
        explanation = "“Never” means that the sample gives no sign of so many left to find."
    found = call(unseen.batch, unseen.effort, data.code, **target)
    rows = _renamed(found.value, "further", **target)

    def needed(row: Row) -> str:
        if math.isinf(row["further"]):
            return "more than sampling is likely to give"
        return (
            f"about {say.whole(row['further'])} more {draws}" if row["further"] else "nothing more"
        )

    def times(row: Row) -> str:
        sample = data.samples.get(row["sample"])
        return say.needed(row["further"] / sample.size, readable) if sample else "-"

    columns = {
        "Sample": say.cell("sample"),
        f"{opening(draws)} so far": say.of_sample(data, "size"),
        f"More {draws} needed": lambda row: say.needed(row["further"]),
        LIMITS: say.limits(say.needed),
        "Times the effort so far": times,
    }
    return Answer(
        say.extremes(rows, "further", needed, f"Reaching {goal} takes"),
        explanation,
        partial(figure, highlight=_highlight(data, panel)),
        [Result("The further effort", rows, columns, _command(data, "effort", **target), found)],
    )


def compare(data: Data, panel: Panel) -> Answer:
    kinds, draws = data.words
    q, counted = _order(data, panel)
    columns: dict[str, Writer] = {"Sample": say.cell("sample")}
    if data.amounts:
        found = call(unseen.diversity_table, data.code, q=q, method="observed").named("sites")
        typed = _command(data, "diversity", q=q, method="observed")
        footing, figure = (
            "As observed",
            partial(plots.hill_profile, data.samples, method="observed"),
        )
        explanation = "Without counts, nothing says how much is unseen. So the sites are compared "
        explanation += "as they were observed, which is fair only if they had equal effort."
    else:
        levels = [("Equal coverage", "coverage"), ("Equal sample size", "size")]
        by = panel.menu("by", "Compare at", levels, spread=True)
        found = call(unseen.compare, data.code, q=q, by=by).named("sites")
        typed = _command(data, "compare", q=q, by=by)
        level = next((row[by] for row in found.value if math.isfinite(row[by])), math.nan)
        footing = (
            f"At {say.percent(level)} coverage"
            if by == "coverage"
            else f"At {say.whole(level)} {draws}"
        )
        curve = plots.diversity_by_coverage if by == "coverage" else plots.diversity_by_size
        figure, explanation = partial(curve, data.samples, q), say.coverage_means(data)
        columns |= {
            opening(draws): say.cell("size"),
            "Coverage": lambda r: say.percent(r["coverage"]),
        }
    columns |= {opening(counted): say.cell("value")} | (
        {} if data.amounts else {LIMITS: say.limits()}
    )
    results = [Result("Diversity", found.value, columns, typed, found)]
    ranked = say.ranked(found.value, "value")
    if not ranked:
        raise InputError(" ".join(found.value[0]["notes"]))
    best = ranked[0]
    tied = [row["sample"] for row in ranked if row["value"] == best["value"]]
    leads = f"{listing(tied, 3)} {'are' if tied[1:] else 'is'} the most diverse"
    headline = f"{footing}, {leads}, with {readable(best['value'])} {counted}."
    if not data.amounts and ranked[1:]:
        sites = [("The most diverse", None), *((name, name) for name in data.samples)]
        against = panel.menu("against", "Set each site against", sites) or best["sample"]
        gaps = call(unseen.differences, found, against=against)
        typed = _command(data, "compare", q=q, by=by, against=against)
        shown = say.differences("Sample") | {"Verdict": say.verdict}
        results.append(Result(f"Differences from {against}", gaps.value, shown, typed, gaps))
        behind = unseen.differences(found.value, against=best["sample"])
        close = [row["sample"] for row in say.ranked(behind, "difference") if not row["high"] < 0]
        headline += (
            f" The data cannot tell it from {listing(close, 3)}."
            if close
            else " Its lead is clear."
        )
    figure = partial(figure, highlight=_highlight(data, panel))
    return Answer(headline, f"{explanation} {say.order_means(q, kinds)}", figure, results)


def treatment(data: Data, panel: Panel) -> Answer:
    # Each site is a replicate, so sites are pooled only into others, and never into the levels.
    options = {n: v for n, v in data.options.items() if n not in ("pool", "shares")} | data.metadata
    apart = {n: v for n, v in options.items() if n not in ("group", "presence")}
    factors = _factors(data.survey(apart).value)
    if not factors:
        raise NeedsTreatments("No column says which treatment each sample had.")
    factor = panel.menu("factor", "Treatment", zip(factors, factors, strict=True))
    others = [(name, name) for name in factors if name != factor]
    hint = "Where treatments were laid side by side, name the block or pair."
    block = panel.menu("block", "Blocks", [("None", None), *others], hint=hint) if others else None
    q, counted = _order(data, panel)
    options = apart if options.get("group", (factor,)) == (factor,) else options
    design = call(unseen.compare_factor, data.survey(options), factor, q=q, block=block).named(
        "design"
    )
    levels = [*dict.fromkeys(filter(None, design.value.levels.values()))]
    numbers = as_slope(levels) is not None
    controls = [("A trend" if numbers else "Each other", None), *zip(levels, levels, strict=True)]
    against = panel.menu("control", "Set the levels against", controls)
    tests = design.value.differences(against)
    typed = partial(command, "compare", data.files, options, q=q, factor=factor, block=block)
    asked = "" if against is None else f"against={against!r}"
    columns = say.differences("Level") | {
        "p": lambda row: say.chance(row["p"]),
        "Verdict": say.verdict,
    }
    results = [
        Result(
            "The test",
            tests,
            columns,
            typed(pairs=against is None or None, against=against),
            design._replace(text=f"design.differences({asked})"),
        ),
        Result(
            "Each site",
            design.value.sites,
            {
                "Sample": say.cell("sample"),
                "Level": lambda row: design.value.levels.get(row["sample"], ""),
                opening(counted): say.cell("value"),
            }
            | ({} if design.value.by == "observed" else {LIMITS: say.limits()}),
            typed(by="size" if design.value.by == "size" else None),
            design._replace(text="design.sites"),
        ),
    ]
    return Answer(
        say.tested(tests, factor, counted, trend=numbers and against is None),
        f"Each point is a site, which is a replicate. {say.order_means(q, data.terms.kind.many)}",
        partial(plots.diversity_by_level, design.value.sites, design.value.levels, q, name=factor),
        results,
    )


def _factors(survey: unseen.Survey) -> list[str]:
    """List the columns that sort the samples into levels, the likeliest treatment first."""
    found = {}
    for name in survey.metadata:
        try:
            levels = [*{*filter(None, levels_of(survey, name).values())}]
        except InputError:
            continue
        numbers = as_slope(levels) is not None
        if name and len(levels) > 1 and (numbers or len(levels) < len(survey.names)):
            found[name] = numbers, len(levels)
    return sorted(found, key=found.__getitem__)


def depth(data: Data, panel: Panel) -> Answer:
    libraries, counted = data.libraries, partial(written, unit="count")
    goals = [("See what going deeper gives", "times"), ("Reach a number of molecules", "target")]
    goals += [("Share a run between the libraries", "budget")] * (len(data.samples.names) > 1)
    goal = panel.menu("aim", "I want to", goals, spread=True)
    now = {
        (r["sample"], r["measure"]): r["value"]
        for r in library_rows(libraries.value, Questions((), (), (), 0.95))
    }

    def present(measure: str, unit: str = "count") -> Writer:
        return lambda row: written(now.get((row["sample"], measure), math.nan), unit)

    columns = {
        "Library": say.cell("sample"),
        "Reads so far": present("reads"),
        "Molecules so far": present("molecules"),
    }
    times: float = 10
    if goal == "times":
        times = panel.number("times", "Total depth", 5, 1, 10_000, "times the reads so far")
        found = call(unseen.batch, unseen.molecules, libraries, times=times)
        rows = _renamed(found.value, "value", measure="molecules_at_depth", times=times)
        typed = _command(data, "library", depth=f"{times}x")
        columns |= {"Duplicates": present("duplication_rate", "share")}
        columns |= {
            f"Molecules at {times:,g}×": lambda row: counted(row["value"]),
            LIMITS: say.limits(counted),
        }
        lead = f"Sequencing to {times:,g} times the present depth would show"
        headline = say.extremes(
            rows,
            "value",
            lambda row: f"{say.about(row)} {short(row['value'])} distinct molecules",
            lead,
        )
    elif goal == "target":
        most = max(each.kinds for each in data.samples.values())
        target = _millions(panel, "target", "Distinct molecules", 2 * most)
        found = call(unseen.batch, unseen.reads_needed, libraries, molecules=target)
        rows = _renamed(found.value, "value", measure="reads_for_molecules", at=target)
        typed, need = _command(data, "library", target=target), partial(written, unit="need")
        columns |= {"Total reads needed": lambda row: need(row["value"]), LIMITS: say.limits(need)}

        def needed(row: Row) -> str:
            reached = math.isfinite(row["value"])
            return f"about {short(row['value'])} reads in all" if reached else "a new library"

        headline = say.extremes(rows, "value", needed, f"Reaching {short(target)} molecules takes")
    else:
        budget = _millions(
            panel, "budget", "Further reads", 4 * sum(each.draws for each in data.samples.values())
        )
        found = call(unseen.plate, libraries, budget=budget)
        rows, typed = list(found.value), _command(data, "plate", budget=budget)
        columns |= {
            "Reads to order": lambda row: counted(row["further"]),
            "Share of the pool": lambda row: written(row["share"], "share"),
            "Molecules after": lambda row: counted(row["molecules_after"]),
            LIMITS: say.limits(counted),
            "Verdict": lambda row: next(
                (VERDICTS[n.code] for n in row["notes"] if n.code in VERDICTS), ""
            ),
        }
        headline = conclusion(found.value, None)
    rows = [row | {"notes": in_lab_words(row["notes"])} for row in rows]
    return Answer(
        headline,
        "A pair counts as one read. Where a curve flattens, further reads are mostly duplicates.",
        partial(plots.library_curve, libraries.value, times, highlight=_highlight(data, panel)),
        [Result("The libraries", rows, columns, typed, found)],
    )


def _millions(panel: Panel, name: str, label: str, usual: float) -> int:
    return round(1e6 * panel.number(name, label, float(f"{usual:.1g}") / 1e6, 1e-6, 1e7, "million"))


class Question(NamedTuple):
    title: str
    answer: Callable[[Data, Panel], Answer]


QUESTIONS = {
    "more": Question("What would more sampling find?", more),
    "effort": Question("How much more do I need?", effort),
    "compare": Question("Which site is more diverse?", compare),
    "treatment": Question("Does the treatment matter?", treatment),
    "depth": Question("How deep should I sequence?", depth),
}


def obstacles(data: Data) -> Iterator[tuple[str, str]]:
    """Name each question that these data cannot answer, with the reason."""
    if data.sequenced:
        yield from (
            (name, "For surveys, not sequencing files") for name in QUESTIONS if name != "depth"
        )
    elif data.unlabelled:
        yield "treatment", "Needs a table with named species"
    else:
        yield "depth", "Needs reads, or a histogram of duplicates"
    if data.amounts:
        yield from ((name, "Needs counts or presence") for name in ("more", "effort", "depth"))
    if len(data.samples) < 2 and not data.sequenced:
        yield "compare", "Needs two samples or more"


def _command(data: Data, name: str, **own: Any) -> str:
    return command(name, data.files, data.options, **own)


def _order(data: Data, panel: Panel) -> tuple[int, str]:
    kinds = data.terms.kind.many
    orders = [
        (f"All {kinds} (richness)", 0),
        (f"Common {kinds} (Shannon)", 1),
        (f"Dominant {kinds} (Simpson)", 2),
    ]
    q = panel.menu("q", "Count", orders, spread=True)
    return q, f"{('', 'common ', 'dominant ')[q]}{kinds}"


def _highlight(data: Data, panel: Panel) -> tuple[str, ...]:
    if len(data.samples.names) <= len(COLOURS):
        return ()
    options = [("Five that span the range", ()), *((name, (name,)) for name in data.samples)]
    return tuple(panel.menu("highlight", "Colour in the figure", options))


def _renamed(rows: Sequence[Row], value: str, **asked: Any) -> list[Row]:
    """Give the rows of a `batch` the names that the command has for their columns."""
    return [
        {"sample": row["sample"], **asked, value: row["value"]}
        | {name: row[name] for name in ("low", "high", "notes")}
        for row in rows
    ]
