"""The notes that say how each input was read, so that no guess is silent."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from unseen.values.notes import listing, number_of
from unseen.values.spectrum import Spectrum
from unseen.values.survey import Counts

MOST_ACCOUNTS = 6


class Account(NamedTuple):
    source: str
    how: str
    totals: str
    remarks: Sequence[str] = ()
    notes: Sequence[str] = ()


def totals_of(samples: Sequence[Spectrum | Counts | None], kinds: int | None = None) -> str:
    """Write "3 samples, 5 kinds, 31 draws". The kinds of several samples are not always known."""
    seen = [sample for sample in samples if sample is not None]
    if len(seen) == 1:
        kinds = seen[0].kinds if isinstance(seen[0], Spectrum) else len(seen[0])
    draws = sum(s.draws if isinstance(s, Spectrum) else sum(s.values()) for s in seen)
    effort = number_of(draws, "draw")
    if units := sum(sample.units or 0 for sample in seen):
        effort = f"presence in {number_of(units, 'unit')}"
    elif not all(sample.draws_known for sample in seen if isinstance(sample, Spectrum)):
        effort = f"at least {effort}"
    figures = [number_of(len(samples), "sample"), number_of(kinds, "kind") if kinds else "", effort]
    return ", ".join(filter(None, figures))


def notes_on(accounts: Sequence[Account], empty: Sequence[str]) -> Iterator[str]:
    """Give each of a few inputs a line. Of many, list only those with something to remark."""
    many = len(accounts) > MOST_ACCOUNTS
    if many:
        for how, inputs in Counter(account.how for account in accounts).items():
            yield f"Read {number_of(inputs, 'input')} as {how}."
    for source, how, totals, remarks, notes in accounts:
        if remarks or not many:
            yield "; ".join([f"Read {source} as {how}: {totals}", *remarks]) + "."
        yield from notes
    if empty:
        yield f"Nothing was seen in {listing(empty)}."
