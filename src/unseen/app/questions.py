"""The five questions, and the two of them about further sampling.

Each sets out its controls, calls the library, and words the result.
"""

import math
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import unseen
from unseen.app import answers as say
from unseen.app.answers import LIMITS, Answer, Result
from unseen.app.comparisons import compare, treatment
from unseen.app.controls import Panel
from unseen.app.data import Data
from unseen.app.libraries import depth
from unseen.app.markup import opening
from unseen.app.recipe import call
from unseen.measures.batch import Row
from unseen.show import plots
from unseen.values.display import readable

HORIZON = "Past the horizon, a forecast may be off by more than a quarter, so go by its interval."


def more(data: Data, panel: Panel) -> Answer:
    kinds, draws = data.words
    t = panel.number("t", "Further sampling", 1, 0.01, 1000, "times the effort so far")
    found = call(unseen.batch, unseen.forecast, data.code, t=t)
    rows = say.renamed(found.value, "new", t=t)
    columns = {
        "Sample": say.cell("sample"),
        f"New {kinds}": say.cell("new"),
        LIMITS: say.limits(),
        f"{opening(kinds)} so far": say.of_sample(data, "kinds"),
        f"{opening(draws)} so far": say.of_sample(data, "size"),
    }

    def new(row: Row) -> str:
        return f"about {say.roughly(row['new'])} new {kinds}"

    effort = "As much sampling again" if t == 1 else f"Another {t:,g} times the sampling so far"
    figure = partial(plots.discovery_curve, data.samples, t)
    return Answer(
        say.extremes(rows, "new", new, f"{effort} would find", say.roughly),
        f"The solid line is the rarefaction curve, and the dashed line the forecast. {HORIZON}",
        say.highlighted(figure, data, panel, say.ends(rows, "new")),
        [Result("The forecast", rows, columns, data.command("forecast", t=t), found)],
    )


def effort(data: Data, panel: Panel) -> Answer:
    (kinds, draws), samples = data.words, data.samples
    goals = [("A complete enough sample", "coverage"), (f"A number of new {kinds}", "new")]
    if panel.menu("goal", "I want", goals, spread=True) == "coverage":
        target = {"coverage": panel.share("coverage", "Coverage", 95)}
        goal = f"Reaching {100 * target['coverage']:g}% coverage"
    else:
        target = {"new": panel.number("new", f"New {kinds}", 5, 1, 1e12)}
        goal = f"Finding {target['new']:,} new {kinds}"
    found = call(unseen.batch, unseen.effort, data.code, **target)
    rows = say.renamed(found.value, "further", **target)

    def needed(row: Row) -> str:
        if math.isinf(further := row["further"]):
            return "more effort than can be foreseen"
        return f"about {say.whole(further)} more {draws}" if further else "nothing more"

    def multiple(row: Row) -> float:
        return float(row["further"] / getattr(samples.get(row["sample"]), "size", math.nan))

    def in_units(row: Row) -> str:
        pooled = getattr(samples.get(row["sample"]), "replicates", None)
        return say.needed(multiple(row) * pooled.units) if pooled else "-"

    columns = {
        "Sample": say.cell("sample"),
        f"More {draws} needed": say.cell("further", say.needed),
        LIMITS: say.limits(say.needed),
        "Times the effort so far": lambda row: say.needed(multiple(row), readable),
        f"{opening(draws)} so far": say.of_sample(data, "size"),
    }
    if not data.by_presence and any(sample.replicates for sample in samples.values()):
        columns[f"More {data.terms.unit.many} needed"] = in_units
    times = say.reach(1 + multiple(row) for row in rows)
    if "coverage" in target:
        end = math.ceil(times * statistics.median(sample.size for sample in samples.values()))
        end = max(end, *(sample.size for sample in samples.values()))
        figure = say.with_target(
            partial(plots.coverage_by_size, samples, end=end), target["coverage"]
        )
        explanation = f"{say.coverage_means(data)} The level line is your target."
    else:
        figure, explanation = partial(plots.discovery_curve, samples, times - 1), HORIZON
    return Answer(
        say.extremes(rows, "further", needed, f"{goal} takes", say.whole),
        explanation,
        say.highlighted(figure, data, panel, say.ends(rows, "further")),
        [Result("The further effort", rows, columns, data.command("effort", **target), found)],
    )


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
        pooled = data.by_presence or {*data.options} & {"pool", "group"}
        apart = "; see “Samples” and “The numbers are” under the table"
        yield "compare", "Needs two samples or more" + apart * bool(pooled and not data.unlabelled)
        if not pooled:
            yield "treatment", "Needs several samples"
