"""The five questions, and the three of them that look ahead.

Each sets out its controls, calls the library, and words the result.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import unseen
from unseen.app import answers as say
from unseen.app.answers import LIMITS, Answer, Result, Writer
from unseen.app.comparisons import compare, treatment
from unseen.app.controls import Panel
from unseen.app.data import LIBRARY, Data
from unseen.app.markup import opening
from unseen.app.recipe import call
from unseen.measures.batch import Row
from unseen.measures.library import in_lab_words
from unseen.show import plots
from unseen.show.library import Questions, library_rows, short, written
from unseen.show.plate import VERDICTS, conclusion
from unseen.values.display import readable


def more(data: Data, panel: Panel) -> Answer:
    kinds, draws = data.words
    t = panel.number("t", "Further sampling", 1, 0.01, 1000, "times the effort so far")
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
        rows,
        "new",
        lambda row: f"about {say.roughly(row['new'])} new {kinds}",
        f"{effort} would find",
    )
    return Answer(
        headline,
        f"The solid line is the rarefaction curve, and the dashed line the forecast. New {kinds} "
        "are those that the sample has not shown yet.",
        say.highlighted(partial(plots.discovery_curve, data.samples, t), data, panel),
        [Result("The forecast", rows, columns, data.command("forecast", t=t), found)],
    )


def effort(data: Data, panel: Panel) -> Answer:
    kinds, draws = data.words
    goals = [("A complete enough sample", "coverage"), (f"A number of new {kinds}", "new")]
    if panel.menu("goal", "I want", goals, spread=True) == "coverage":
        coverage = panel.share("coverage", "Coverage", 95)
        target, goal = {"coverage": coverage}, f"{100 * coverage:g}% coverage"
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
        say.highlighted(figure, data, panel),
        [Result("The further effort", rows, columns, data.command("effort", **target), found)],
    )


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
        typed = data.command("library", depth=f"{times}x")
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
        typed, need = data.command("library", target=target), partial(written, unit="need")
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
        rows, typed = list(found.value), data.command("plate", budget=budget)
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
        say.highlighted(partial(plots.library_curve, libraries.value, times), data, panel),
        [Result("The libraries", rows, columns, typed, found)],
        {"samples": libraries.value, "terms": LIBRARY},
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


def _renamed(rows: Sequence[Row], value: str, **asked: Any) -> list[Row]:
    """Give the rows of a `batch` the names that the command has for their columns."""
    return [
        {"sample": row["sample"], **asked, value: row["value"]}
        | {name: row[name] for name in ("low", "high", "notes")}
        for row in rows
    ]
