"""How deep to sequence: at a depth, for a number of molecules, or with a run to share."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import unseen
from unseen.app import answers as say
from unseen.app.answers import LIMITS, Answer, Result, Writer
from unseen.app.controls import Panel
from unseen.app.data import Data
from unseen.app.recipe import call
from unseen.measures.batch import Row
from unseen.measures.library import in_lab_words
from unseen.show import plots
from unseen.show.library import Questions, library_rows, short, written
from unseen.show.plate import VERDICTS, conclusion

COUNT, NEED = partial(written, unit="count"), partial(written, unit="need")


class Aim(NamedTuple):
    headline: str
    result: Result
    times: float
    """The depth that the figure must reach."""
    planned: dict[str, Any]
    """A budget or a target, for the report."""


def depth(data: Data, panel: Panel) -> Answer:
    libraries = data.libraries.value
    aims = [("See what going deeper gives", "times"), ("Reach a number of molecules", "target")]
    aims += [("Share a run between the libraries", "budget")] * (len(libraries.names) > 1)
    ask = {"times": _deeper, "target": _for_target, "budget": _shared}
    headline, result, times, planned = ask[panel.menu("aim", "I want to", aims, spread=True)](
        data, panel
    )
    counted = library_rows(libraries, Questions((), (), (), 0.95))
    now = {(row["sample"], row["measure"]): row["value"] for row in counted}

    def present(measure: str, unit: str = "count") -> Writer:
        return lambda row: written(now.get((row["sample"], measure), math.nan), unit)

    columns = {"Library": say.cell("sample"), **result.columns}
    if "budget" not in planned:
        columns["Reads so far"] = present("reads")
        columns["Molecules so far"] = present("molecules")
        columns["Duplicates so far"] = present("duplication_rate", "share")
    rows = [row | {"notes": in_lab_words(row["notes"])} for row in result.rows]
    figure = say.with_target(partial(plots.library_curve, libraries, times), planned.get("target"))
    named = () if "budget" in planned else say.ends(rows, "value")
    return Answer(
        headline,
        "A pair counts as one read. Where a curve flattens, further reads are mostly duplicates.",
        say.highlighted(figure, data, panel, named),
        [result._replace(rows=rows, columns=columns)],
        {"samples": libraries, "subject": "libraries", **planned},
    )


def _deeper(data: Data, panel: Panel) -> Aim:
    times = panel.number("times", "Total depth", 5, 1, 10_000, "times the reads so far")
    found = call(unseen.batch, unseen.molecules, data.libraries, times=times)
    rows = say.renamed(found.value, "value", measure="molecules_at_depth", times=times)
    columns = {f"Molecules at {times:,g}×": say.cell("value", COUNT), LIMITS: say.limits(COUNT)}

    def shown(row: Row) -> str:
        return f"{'at least' if _bound(row) else 'about'} {short(row['value'])} distinct molecules"

    lead = f"Sequencing to {times:,g} times the present depth would show"
    typed = data.command("library", depth=f"{times}x")
    result = Result("The libraries", rows, columns, typed, found)
    return Aim(say.extremes(rows, "value", shown, lead, short), result, times, {})


def _for_target(data: Data, panel: Panel) -> Aim:
    libraries = data.libraries.value
    most = max(library.kinds for library in libraries.values())
    target = _millions(panel, "target", "Distinct molecules", 2 * most)
    found = call(unseen.batch, unseen.reads_needed, data.libraries, molecules=target)
    rows = say.renamed(found.value, "value", measure="reads_for_molecules", at=target)
    columns = {"Total reads needed": say.cell("value", NEED), LIMITS: say.limits(NEED)}

    def needed(row: Row) -> str:
        reached = math.isfinite(row["value"])
        return (
            f"{'at most' if _bound(row) else 'about'} {short(row['value'])} total reads"
            if reached
            else "more reads than can be foreseen"
        )

    lead = f"Reaching {short(target)} molecules takes"
    result = Result("The libraries", rows, columns, data.command("library", target=target), found)
    times = _deepest(rows, "value", libraries)
    return Aim(say.extremes(rows, "value", needed, lead, short), result, times, {"target": target})


def _shared(data: Data, panel: Panel) -> Aim:
    libraries = data.libraries.value
    reads = sum(library.draws for library in libraries.values())
    budget = _millions(panel, "budget", "Further reads", 4 * reads)
    found = call(unseen.plate, data.libraries, budget=budget)
    columns = {
        "Share of the pool": say.cell("share", say.percent),
        "Reads to order": say.cell("further", COUNT),
        "Molecules after": say.cell("molecules_after", COUNT),
        LIMITS: say.limits(COUNT),
        "Verdict": lambda row: " ".join(
            VERDICTS[n.code] for n in row["notes"] if n.code in VERDICTS
        ),
    }
    if not any(map(columns["Verdict"], found.value)):
        del columns["Verdict"]
    result = Result("The pool", found.value, columns, data.command("plate", budget=budget), found)
    times = 1 + _deepest(found.value, "further", libraries)
    return Aim(conclusion(found.value, None), result, times, {"budget": budget})


def _bound(row: Row) -> bool:
    """A file of totals alone gives only the fewest molecules, and so the most reads."""
    return any(note.code == "only-totals" for note in row["notes"])


def _deepest(rows: Sequence[Row], reads: str, libraries: Any) -> float:
    return say.reach(
        row[reads] / libraries[row["sample"]].draws for row in rows if row["sample"] in libraries
    )


def _millions(panel: Panel, name: str, label: str, usual: float) -> int:
    return round(1e6 * panel.number(name, label, float(f"{usual:.1g}") / 1e6, 1e-6, 1e7, "million"))
