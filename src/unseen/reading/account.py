"""The notes that say what was counted in each input and what was left out."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from unseen.reading.counting.part import Part
from unseen.reading.plan import LEFT_OUT, OF_THE_DESIGN
from unseen.values.notes import Note, left_out, listing, number_of, shortened
from unseen.values.spectrum import Spectrum
from unseen.values.survey import Survey

MOST_ACCOUNTS = 6
WIDE = ("kinds-by-samples", "samples-by-kinds")


class Totals(NamedTuple):
    samples: int = 0
    kinds: int | None = None
    """Those of several samples are not always known."""
    draws: float = 0
    units: int = 0
    measure: str = "draws"
    """Or "shares", or "at least" where a last class is open."""

    @staticmethod
    def of(samples: Survey | Mapping[str, Any], found: object) -> "Totals":
        """`found` is what the samples were made from, which may know their kinds."""
        survey = samples if isinstance(samples, Survey) else found
        kinds = int(np.count_nonzero(np.bincount(survey.kind))) if isinstance(survey, Survey) else 0
        if isinstance(samples, Survey):
            units = sum(filter(None, samples.efforts))
            measure = "shares" if samples.count.dtype.kind == "f" else "draws"
            return Totals(len(samples.names), kinds, samples.count.sum().item(), units, measure)
        seen: list[Any] = [sample for sample in samples.values() if sample is not None]
        kinds = seen[0].kinds if len(seen) == 1 else kinds
        if not all(isinstance(sample, Spectrum) for sample in seen):
            return Totals(len(samples), kinds, len(seen), 0, "shares")
        draws, units = sum(each.draws for each in seen), sum(each.units or 0 for each in seen)
        measure = "draws" if all(each.draws_known for each in seen) else "at least"
        return Totals(len(samples), kinds or None, draws, units, measure)

    @staticmethod
    def of_all(parts: Sequence["Totals"]) -> "Totals":
        if len(parts) == 1:
            return parts[0]
        samples, units = sum(each.samples for each in parts), sum(each.units for each in parts)
        measure = max((each.measure for each in parts), default="draws")
        return Totals(samples, None, sum(each.draws for each in parts), units, measure)

    def __str__(self) -> str:
        effort = "at least " * (self.measure == "at least") + number_of(int(self.draws), "draw")
        if self.units:
            effort = f"presence in {number_of(self.units, 'unit')}"
        elif self.measure == "shares":
            effort = "amounts that are no counts"
        kinds = [number_of(self.kinds, "kind")] if self.kinds else []
        return ", ".join([number_of(self.samples, "sample"), *kinds, effort])


class Account(NamedTuple):
    part: Part
    totals: Totals
    remarks: list[str]

    def clauses(self, counted: bool = True) -> list[str]:
        plan, clauses = self.part.plan, []
        names = [shortened(column.name) for column in plan.columns if column.role == "count"]
        if plan.layout in WIDE and counted and plan.of("count")[:1] > [-1]:
            span = (
                f"{len(names):,} columns, {names[0]} to {names[-1]}"
                if names[1:]
                else f"the column {names[0]}"
            )
            clauses.append(f"counted {span}")
        unused = [c for c in sorted(plan.columns, key=lambda c: c.place) if c.role in LEFT_OUT]
        unused = [column for column in unused if column.reason != OF_THE_DESIGN]
        if plan.layout not in ("", "histogram"):
            clauses += left_out("column", (c.name for c in unused if c.name or c.reason != "empty"))
        clauses += left_out("row", dict.fromkeys(r.name for r in plan.rows if r.role != "unit"))
        clauses += [
            f"took the numbers of units from the row {r.name}"
            for r in plan.rows
            if r.role == "unit"
        ]
        return [*clauses, *self.part.remarks, *self.remarks, *plan.remarks]


def notes_on(
    accounts: Sequence[Account], empty: Sequence[str], unread: Mapping[str, Note]
) -> Iterator[Note]:
    """Give each of a few inputs a line. Of many, list only those with something to remark."""
    many = len(accounts) > MOST_ACCOUNTS
    if many:
        for shape, inputs in Counter(account.part.plan.shape for account in accounts).items():
            yield Note("read", f"Read {number_of(inputs, 'input')} as {shape}.", inputs=inputs)
    for account in accounts:
        plan, totals, clauses = account.part.plan, account.totals, account.clauses()
        if account.clauses(counted=False) or not many:
            line = "; ".join([f"Read {plan.source} as {plan.shape}: {totals}", *clauses])
            figures = {
                name: getattr(totals, name) for name in ("samples", "kinds", "draws", "units")
            }
            yield Note("read", f"{line}.", source=plan.source, **figures)
        yield from account.part.notes
    yield from unread.values()
    if empty:
        yield Note("empty", f"Nothing was seen in {listing(empty)}.")
