"""Many samples at once: a row for every one, and no sample stops the others."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.util import find_spec
from itertools import cycle, product
from typing import Any

import numpy as np

from unseen.forecasting.default import fitted_together
from unseen.values.arguments import choose
from unseen.values.display import (
    as_table,
    for_people,
    html_table,
    labelled_notes,
    printable,
    sizes_for_people,
)
from unseen.values.errors import InputError, MethodError, UnseenError
from unseen.values.estimate import Band, Estimate
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum
from unseen.values.survey import Survey

Row = dict[str, Any]
# What `unseen.read` returns, or any mapping of names. None is an empty sample.
Spectra = Mapping[str, Spectrum | None]
Sites = Spectra | Survey

EMPTY = Note("empty", "The sample is empty.")
# Lists of these, and of names, are taken in turn. Other lists go to the estimator as arrays.
ONE_AT_A_TIME = {"at_least", "base", "confidence", "cutoff"}
UNANSWERED = dict.fromkeys(Band._fields, math.nan)
FRAMES = {"pandas": "pandas", "polars": "polars", "arrow": "pyarrow", "pyarrow": "pyarrow"}


class Table(list[Row]):
    """Rows of results, each a dict with the same keys. `notes` holds a tuple of Notes."""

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
        rows = [{name: row[name] for name in self._shown()} for row in map(sizes_for_people, self)]
        return "\n".join([as_table(rows), *self._notes()]) if rows else "No rows."

    def _repr_html_(self) -> str:
        names, rows = self._shown(), [*map(sizes_for_people, self)]
        return html_table(names, rows, lambda r: (for_people(r[n]) for n in names), self._notes())

    def _shown(self) -> list[str]:
        return [name for row in self[:1] for name in row if name != "notes"]

    def _notes(self) -> list[str]:
        return list(map(printable, labelled_notes(self)))


def batch(estimator: Callable[..., Estimate], samples: Sites, **arguments: Any) -> Table:
    """Ask every sample the same question. Lists of arguments give a row for each combination.

    A sample that is empty, or that the estimator or one of its methods refuses, gets rows of NaN
    and a note.

    Parameters
    ----------
    estimator
        A function from a sample to an Estimate, such as `richness`.
    samples
        Samples by name, as `read` or `read_survey` gives them.
    **arguments
        The estimator's arguments.

    Examples
    --------
    >>> from unseen import richness
    >>> samples = {"pond": Spectrum({1: 4, 2: 2}), "bog": None}
    >>> table = batch(richness, samples, method=["chao1", "jackknife-1"])
    >>> table.column("sample"), table.column("value")
    (['pond', 'pond', 'bog', 'bog'], [9.5, 9.5, nan, nan])
    """
    lists = {name: np.ravel(value) for name, value in arguments.items() if np.ndim(value)}
    numbers = [n for n in lists if lists[n].dtype.kind in "iuf" and n not in ONE_AT_A_TIME]
    together = _combinations({name: lists[name].tolist() for name in numbers})
    in_turn = _combinations({name: lists[name].tolist() for name in lists if name not in numbers})
    arrays = {name: np.array([each[name] for each in together]) for name in numbers}

    def answer(sample: Spectrum, **case: Any) -> Iterable[Row]:
        estimate = estimator(sample, **arguments | arrays | case)
        for triple in estimate.triples():
            band = dict(zip(Band._fields, triple, strict=True))
            yield band | {"method": estimate.method, "notes": estimate.notes}

    blank = dict.fromkeys(lists) | UNANSWERED | {"method": ""}
    return rows_by_sample(samples, answer, [blank | each for each in together], in_turn)


def rows_by_sample(
    samples: Sites,
    answer: Callable[..., Iterable[Row]],
    blanks: Sequence[Row],
    cases: Sequence[Row] = ({},),
) -> Table:
    """Fill in the `blanks` with `answer(sample, **case)`, for each sample and each of the `cases`.

    A case, such as `{"method": "ace"}`, also fills the columns of its names. An empty, unread or
    refused sample keeps the blanks, and gets a note. An answer may have more rows than there are
    blanks, which are then reused. Where no sample can answer a case the fault is likely the
    request's, and is raised, unless a method refuses beside others.
    """
    named = [[_with_case(blank, case) for blank in blanks] for case in cases]
    unread = getattr(samples, "unread", {})
    table, answered = Table(), set()
    refusals: dict[int, UnseenError] = {}
    spectra = every_sample(samples)
    with fitted_together(spectra.values()):
        for (name, sample), (place, case) in product(spectra.items(), enumerate(cases)):
            rows: list[Row] = [{"notes": (unread.get(name, EMPTY),)}] * len(blanks)
            try:
                if sample is not None:
                    rows = list(answer(sample, **case))
                    answered.add(place)
            except UnseenError as error:
                refusals.setdefault(place, error)
                rows = [{"notes": (error.note,)}] * len(blanks)
            for row, blank in zip(rows, cycle(named[place])):
                table.append({"sample": name} | blank | {"notes": ()} | row)
    for place, refusal in refusals.items():
        if place not in answered and (len(cases) == 1 or not isinstance(refusal, MethodError)):
            raise refusal
    return table


def by_method(methods: Iterable[str | None]) -> list[Row]:
    """List the cases that set `methods` side by side."""
    return [{"method": method} for method in methods]


def every_sample(samples: Sites) -> dict[str, Spectrum | None]:
    """List the samples in order, with the empty ones that `unseen.read` sets aside as None."""
    spectra = samples.samples() if isinstance(samples, Survey) else samples
    if isinstance(spectra, Spectrum) or not isinstance(spectra, Mapping):
        raise InputError(
            f"Expected samples by name, not a {type(samples).__name__}. "
            'Pass unseen.read(source), or a dict such as {"pond": sample}.'
        )
    return {name: spectra.get(name) for name in getattr(spectra, "names", spectra)}


def _combinations(lists: Mapping[str, Sequence[Any]]) -> list[Row]:
    return [dict(zip(lists, values, strict=True)) for values in product(*lists.values())]


def _with_case(blank: Row, case: Row) -> Row:
    return blank | {name: case[name] for name in blank if case.get(name) is not None}
