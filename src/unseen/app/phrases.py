"""The library's rows in words: the cells of the page's tables, and its headlines."""

import math
from collections.abc import Callable, Sequence

from unseen.app.data import Data
from unseen.measures.batch import Row
from unseen.show.library import written
from unseen.values.display import for_people, readable
from unseen.values.notes import listing

Writer = Callable[[Row], str]
LIMITS = "95% interval"
SIGNIFICANT = 0.05


def ranked(rows: Sequence[Row], column: str) -> list[Row]:
    return sorted((row for row in rows if not math.isnan(row[column])), key=lambda r: -r[column])


def extremes(rows: Sequence[Row], column: str, phrase: Writer, lead: str) -> str:
    known = ranked(rows, column)
    if not known:
        return "These data cannot answer that. The notes below say why."
    most, least = known[0], known[-1]
    if len(rows) == 1:
        return f"{lead} {phrase(most)}."
    if phrase(most) == phrase(least):
        where = "each sample" if len(known) == len(rows) else listing(r["sample"] for r in known)
        return f"{lead} {phrase(most)} in {where}."
    ends = (f"{phrase(row)} in {row['sample']}" for row in (most, least))
    return f"{lead} {', and '.join(ends)}." + " The others lie between." * (len(known) > 2)


def cell(column: str) -> Writer:
    return lambda row: for_people(row[column])


def of_sample(data: Data, figure: str) -> Writer:
    return lambda row: for_people(getattr(data.samples.get(row["sample"]), figure, None))


def limits(write: Callable[[float], str] = for_people) -> Writer:
    def span(row: Row) -> str:
        low, high = row["low"], row["high"]
        if math.isnan(low) or math.isinf(low):
            return "-"
        return f"{write(low)} to {write(high)}" if math.isfinite(high) else f"{write(low)} or more"

    return span


def differences(what: str) -> dict[str, Writer]:
    return {
        what: cell("sample"),
        "Minus": cell("minus"),
        "Difference": cell("difference"),
        LIMITS: limits(),
    }


def verdict(row: Row) -> str:
    if math.isnan(row["low"]):
        return ""
    return "higher" if row["low"] > 0 else "lower" if row["high"] < 0 else "no clear difference"


def whole(number: float) -> str:
    return f"{math.ceil(number):,}" if math.isfinite(number) else "-"


def needed(number: float, write: Callable[[float], str] = whole) -> str:
    return "never" if math.isinf(number) else "-" if math.isnan(number) else write(number)


def percent(share: float) -> str:
    return written(share, "share")


def chance(p: float, equals: str = "") -> str:
    return "-" if math.isnan(p) else "< 0.001" if p < 0.001 else f"{equals}{p:.3f}"


def tested(tests: Sequence[Row], factor: str, counted: str, trend: bool) -> str:
    known = ranked(tests, "p")
    if not known:
        return f"{factor} cannot be tested: that takes several sites for each level."
    row = known[-1]
    size, p = readable(abs(row["difference"])), chance(row["p"], "= ")
    if row["p"] >= SIGNIFICANT:
        return (
            f"No effect of {factor} is clear from these data ({'lowest ' * (len(known) > 1)}p {p})."
        )
    if trend:
        way = "more" if row["difference"] > 0 else "fewer"
        return f"Yes. Sites have {size} {way} {counted} for each unit of {factor} (p {p})."
    upper, lower = (row["sample"], row["minus"])[:: 1 if row["difference"] > 0 else -1]
    clear = sum(each["p"] < SIGNIFICANT for each in known)
    others = f" In all, {clear} of the {len(known)} comparisons show a difference." * (
        len(known) > 1
    )
    return f"Yes: {upper} has {size} more {counted} than {lower} (p {p}).{others}"


def order_means(q: int, kinds: str) -> str:
    if not q:
        return "Richness is the Hill number of order q = 0."
    index = "Shannon" if q == 1 else "Simpson"
    return (
        f"The Hill number of order q = {q} is the number of equally common {kinds} "
        f"that would give the same {index} index."
    )


def coverage_means(data: Data) -> str:
    return data.terms.plain(
        "Coverage is the share of a site's draws that are of kinds already found."
    )


def about(row: Row) -> str:
    """A file of totals alone gives only a lower bound."""
    return "at least" if any(note.code == "only-totals" for note in row["notes"]) else "about"
