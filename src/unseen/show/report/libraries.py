"""The report on sequencing libraries: the plate's plan, and what each would give at more depth."""

import math
from functools import partial

from unseen.measures.batch import Row, Table
from unseen.measures.plate import plate
from unseen.show import plots
from unseen.show.library import Depth, Questions, in_columns, library_rows, short
from unseen.show.plate import SHOWN, conclusion, verdict
from unseen.show.report import methods
from unseen.show.report.findings import Findings, forecast_methods, model_fit
from unseen.show.report.parts import Grid, Section, Text, percent
from unseen.values.errors import InputError

DEPTHS = [Depth(times, multiple=True) for times in (2, 5, 10)]
PRESENT = ("reads", "molecules", "duplication", "next duplicate")


def of_libraries(findings: Findings, budget: float | None, target: float | None) -> list[Section]:
    """Without a budget or a target, plan for as many reads again."""
    questions = Questions(DEPTHS, (0.5, 0.9), [target] if target else [], findings.confidence)
    rows: dict[str, list[Row]] = {}
    for row in findings.noted(library_rows(findings.found, questions)):
        rows.setdefault(row["sample"], []).append(row)
    cells = {name: in_columns(own, DEPTHS) for name, own in rows.items()}
    value = {name: {r["measure"]: r["value"] for r in own[::-1]} for name, own in rows.items()}
    rates = {name: own.get("duplication_rate", math.nan) for name, own in value.items()}
    gains = {
        name: own.get("molecules_at_depth", math.nan) / own.get("molecules", math.nan) - 1
        for name, own in value.items()
    }
    texts = findings.spread("The duplication rate", rates, percent)
    texts += findings.spread("The gain in kinds from twice the depth", gains, "{:.0%}".format)
    planned: dict[str, Row] = {}
    said = [methods.DUPLICATES]
    if len(findings.found) > 1 or budget or target:
        if not (budget or target):
            budget = sum(own["reads"] for own in value.values() if math.isfinite(own["reads"]))
            texts.append(
                Text(findings.say("No budget was given, so the plan is for as many draws again."))
            )
        try:
            plan = plate(findings.found, budget, target=target, confidence=findings.confidence)
        except InputError as error:
            texts.append(Text(f"There is no plan. {error}", "caution"))
        else:
            planned = _planned(findings, plan)
            texts.append(Text(conclusion(plan, target)))
            aim = (
                f"bring as many as possible to {short(target)} kinds"
                if target
                else "gain the most kinds"
            )
            said.append(methods.PLATE.format(aim=aim))
    answers = [
        findings.row(name, {h: own.get(h, "-") for h in PRESENT} | planned.get(name, {}))
        for name, own in cells.items()
    ]
    caption = "The answers. “Next duplicate” is the chance that one further draw is a duplicate."
    grid = Grid(findings.say(caption), answers)
    title = "The plate" if len(findings.found) > 1 else "The answer"
    return [
        Section("answer", title, texts + findings.cautions(), [grid], (), said),
        _deeper(findings, cells, rows),
    ]


def _planned(findings: Findings, plan: Table) -> dict[str, Row]:
    findings.noted(
        [row | {"notes": tuple(n for n in row["notes"] if n.code not in SHOWN)} for row in plan]
    )
    return {
        row["sample"]: {
            "further draws": short(row["further"]),
            "share of pool": percent(row["share"]),
            "kinds after": _counted(row["molecules_after"], row["low"], row["high"]),
            "verdict": verdict(row) or "keep",
        }
        for row in plan
    }


def _deeper(
    findings: Findings, cells: dict[str, dict[str, str]], rows: dict[str, list[Row]]
) -> Section:
    def later(name: str) -> Row:
        own = {heading: cell for heading, cell in cells[name].items() if heading not in PRESENT}
        deeper = [row for row in rows[name] if row["measure"] == "molecules_at_depth"]
        for heading, row in zip([*own], deeper, strict=False):
            own[heading] = (own[heading] + _limits(row["low"], row["high"])).removeprefix("- ")
        return own

    caption = (
        "Distinct kinds at so many times the present depth, and the total of draws at which the "
        "next is a duplicate with a chance of 50% or 90%. Past the horizon, plan with the interval."
    )
    curve = findings.figure(
        "Complexity",
        "Distinct kinds against depth. The marker is the library as sequenced. Where a curve "
        "flattens, further draws are mostly duplicates.",
        partial(plots.library_curve, findings.drawn),
    )
    grid = Grid(findings.say(caption), [findings.row(name, later(name)) for name in cells])
    said = forecast_methods(findings.found.values())
    return Section("forecast", "Sequencing deeper", (), [grid], [curve, model_fit(findings)], said)


def _counted(value: float | None, low: float, high: float) -> str:
    return "-" if value is None or math.isnan(value) else short(value) + _limits(low, high)


def _limits(low: float, high: float) -> str:
    return f" ({short(low)} to {short(high)})" if low < high < math.inf else ""
