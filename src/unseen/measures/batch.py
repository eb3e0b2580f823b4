"""Many samples at once: a row for every one, and no sample stops the others."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.util import find_spec
from itertools import product
from typing import Any

import numpy as np

from unseen.values.arguments import choose
from unseen.values.display import as_table, for_people, html_table, printable
from unseen.values.errors import InputError, UnseenError
from unseen.values.estimate import Band, Estimate
from unseen.values.spectrum import Spectrum

Row = dict[str, Any]
# What `unseen.read` returns, or any mapping of names. None is an empty sample.
Sites = Mapping[str, Spectrum | None]

EMPTY = "The sample is empty."
UNANSWERED = dict.fromkeys(Band._fields, math.nan)
FRAMES = {"pandas": "pandas", "polars": "polars", "arrow": "pyarrow", "pyarrow": "pyarrow"}


class Table(list[Row]):
    """Rows of results, each a dict with the same keys. `notes` holds a tuple of sentences."""

    def column(self, name: str) -> list[Any]:
        return [row[name] for row in self]

    def to_frame(self, library: str = "pandas") -> Any:
        """Convert to a "pandas", "polars" or "arrow" frame. A row's notes become one text."""
        import narwhals

        columns = {name: self.column(name) for row in self[:1] for name in row}
        if "notes" in columns:
            columns["notes"] = [" ".join(notes) for notes in columns["notes"]]
        backend: Any = choose(FRAMES, library, "library")
        if not find_spec(backend):
            raise InputError(f"This frame needs a library that is missing: pip install {backend}")
        return narwhals.from_dict(columns, backend=backend).to_native()

    def __str__(self) -> str:
        rows = [{name: row[name] for name in self._shown()} for row in self]
        return "\n".join([as_table(rows), *self._notes()]) if rows else "No rows."

    def _repr_html_(self) -> str:
        names = self._shown()
        return html_table(names, self, lambda r: (for_people(r[n]) for n in names), self._notes())

    def _shown(self) -> list[str]:
        return [name for row in self[:1] for name in row if name != "notes"]

    def _notes(self) -> list[str]:
        notes = (
            f"{row['sample']}: {note}" if "sample" in row else note
            for row in self
            for note in row.get("notes", ())
        )
        return list(map(printable, dict.fromkeys(notes)))


def batch(estimator: Callable[..., Estimate], samples: Sites, **arguments: Any) -> Table:
    """Ask every sample the same question. Lists of arguments give a row for each combination.

    A sample that is empty, or that the estimator refuses, gets rows of NaN and a note.

    >>> def seen(sample, scale):
    ...     return Estimate(sample.kinds * scale, 0, math.inf, "count")
    >>> table = batch(seen, {"pond": Spectrum({1: 3}), "bog": None}, scale=[1, 2])
    >>> table.column("sample"), table.column("value")
    (['pond', 'pond', 'bog', 'bog'], [3.0, 6.0, nan, nan])
    """
    lists = {name: np.ravel(value) for name, value in arguments.items() if np.ndim(value)}
    combinations = product(*(values.tolist() for values in lists.values()))
    asked = [dict(zip(lists, values, strict=True)) for values in combinations]
    arrays = {name: np.array([question[name] for question in asked]) for name in lists}

    def answer(sample: Spectrum) -> Iterable[Row]:
        estimate = estimator(sample, **arguments | arrays)
        for triple in estimate.triples():
            numbers = dict(zip(Band._fields, triple, strict=True))
            yield numbers | {"method": estimate.method, "notes": estimate.notes}

    return rows_by_sample(samples, answer, [row | UNANSWERED | {"method": ""} for row in asked])


def rows_by_sample(
    samples: Sites, answer: Callable[[Spectrum], Iterable[Row]], blanks: Sequence[Row]
) -> Table:
    """Fill in the `blanks` with each sample's `answer`, between its name and its notes.

    An empty or refused sample keeps the blanks. If there are refusals and no answer at all,
    the fault is likely the request's, and the first is raised. An answer may have more rows
    than there are blanks, which are then reused.
    """
    table, refusals, answered = Table(), [], False
    for name, sample in every_sample(samples).items():
        rows: list[Row] = [{"notes": (EMPTY,)}] * len(blanks)
        try:
            if sample is not None:
                rows, answered = list(answer(sample)), True
        except UnseenError as error:
            refusals.append(error)
            rows = [{"notes": (str(error),)}] * len(blanks)
        for place, row in enumerate(rows):
            table.append({"sample": name} | blanks[place % len(blanks)] | {"notes": ()} | row)
    if refusals and not answered:
        raise refusals[0]
    return table


def every_sample(samples: Sites) -> dict[str, Spectrum | None]:
    """List the samples in order, with the empty ones that `unseen.read` sets aside as None."""
    if isinstance(samples, Spectrum) or not isinstance(samples, Mapping):
        raise InputError(
            f"Expected samples by name, not a {type(samples).__name__}. "
            'Pass unseen.read(source), or a dict such as {"pond": sample}.'
        )
    return {name: samples.get(name) for name in getattr(samples, "names", samples)}
