"""What one file, sheet or frame gave, and how its raw cells become a Survey."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from unseen.reading.options import Options
from unseen.reading.plan import Field, Plan
from unseen.reading.tables.cells import BLANK, JOINT, Named, Naming, clean
from unseen.reading.tables.vocabulary import is_total
from unseen.reading.workspace import Workspace
from unseen.values.arguments import Integers, encode
from unseen.values.notes import Note, listing, number_of, rows_left_out
from unseen.values.spectrum import Spectrum
from unseen.values.survey import Labels, Survey

# Joins the parts of a compound name where people see it.
AND = " | "


class Engine(Protocol):
    """Holds the entries of a Survey that lists only its units."""

    def spectra(self, survey: Survey) -> list[Spectrum | None]: ...

    def filled(self, survey: Survey) -> Survey: ...


@dataclass(frozen=True)
class Part:
    plan: Plan
    found: Survey | dict[str, Spectrum | None]
    """Spectra, if the kinds have no labels or have stayed in a database."""
    remarks: Sequence[str] = ()
    """Clauses for the line that says how it was read."""
    notes: Sequence[Note] = ()
    engine: Engine | None = None
    settled: bool = False
    """Whether a database has already pooled the samples as the options ask."""
    name: str = ""
    """Names the sample that pools all its units."""
    plans: Sequence[Plan] = ()
    """If it joins several parts, theirs."""


@dataclass
class Units:
    """The units that the distinct cells of a table's sample and unit columns stand for."""

    names: list[str]
    samples: list[str]
    """The sample of each."""
    code: NDArray[Any]
    """For each key of cells, its unit, or -1 if its rows are left out."""
    metadata: Mapping[str, Sequence[str]] = field(default_factory=dict)
    rows: list[Field] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    @staticmethod
    def named(names: Iterable[str]) -> "Units":
        """Each name is a sample of one unit."""
        distinct, code = encode(names)
        return Units(distinct, distinct, code)

    def survey(self, kinds: Labels, entries: Sequence[NDArray[Any]], ordered: bool) -> Survey:
        """`entries` holds three arrays: the kind, the unit and the count."""
        (kind, unit, count), (names, sample) = entries, encode(self.samples)
        described = kinds, self.names, kind, unit, count, names, sample, self.metadata
        return Survey(*described, ordered=ordered)


class Place(NamedTuple):
    sample: str
    unit: str


def units_of(
    plan: Plan,
    whole: str,
    keys: Sequence[Sequence[str]],
    named: Integers,
    workspace: Workspace,
    width: int,
) -> Units:
    """Read keys that hold `width` cells that name the sample, and then any that name the unit.

    Of a key's rows, `named` have a kind. `whole` names the sample where no column does.
    """
    options = workspace.options
    cells = [list(map(clean, key)) for key in keys]
    names = dict.fromkeys(chain.from_iterable(cells))
    workspace.match(names)
    dropped = {name: why for name in names if name and (why := _no_place(name, options))}
    spelt = _spellings(names, plan.naming.folds and plan.layout != "samples-by-kinds")
    place = plan.of("sample", "unit")
    rules = [(place.index(c), pattern, why) for c, pattern, why in plan.conditions if c in place]
    found: list[Place | None] = [None]
    unplaced, blank, excluded = 0, 0, Counter[str]()
    for key, rows in zip(cells, named.tolist(), strict=True):
        # A place whose rows all count nothing was no sample, not even an empty one.
        if whys := [why for n, pattern, why in rules if re.fullmatch(pattern, key[n], re.I)]:
            excluded[whys[0]] += rows
            found.append(None)
            continue
        sample, unit = (
            AND.join(spelt.get(n, n) for n in part if n) for part in (key[:width], key[width:])
        )
        sample = sample if width else whole
        unknown = options.by_presence and not (all(key[width:]) if key[width:] else sample)
        if dropped.keys() & key or unknown or not (sample or rows):
            unplaced += rows * (unknown and not dropped.keys() & key)
            found.append(None)
        else:
            blank += rows * (not sample)
            found.append(
                Place(sample or BLANK, (unit or BLANK) if key[width:] else sample or BLANK)
            )
    places, code = encode(found)
    listed = [place for place in places if place]
    excluded["without a unit"] = unplaced
    remarks = [remark for why, rows in excluded.items() for remark in rows_left_out(rows, why)]
    remarks += [f"put {number_of(blank, 'row')} without a sample in {BLANK}"] * bool(blank)
    remarks += _merged("samples", sorted({*spelt.values()}))
    rows_out = [_field(name, why, options) for name, why in dropped.items()]
    samples = [place.sample for place in listed]
    return Units([place.unit for place in listed], samples, code[1:] - 1, {}, rows_out, remarks)


def _no_place(name: str, options: Options) -> str | None:
    if name.casefold() in map(str.casefold, options.ignore):
        return "ignored"
    return "total" if is_total(name) and name not in options.keep and not options.verbatim else None


def _spellings(names: Iterable[str], folds: bool) -> dict[str, str]:
    """Where people type, Mill and mill are one site. The plots A and a may well be two."""
    first: dict[str, str] = {}
    for name in names if folds else ():
        if sum(map(str.isalpha, name)) > 2:
            first.setdefault(" ".join(name.casefold().split()), name)
    pairs = ((name, first.get(" ".join(name.casefold().split()), name)) for name in names)
    return {name: usual for name, usual in pairs if name != usual} if first else {}


def rounds(plan: Plan, options: Options) -> bool:
    """Tell whether the user vouches for counts that have a few fractions among them."""
    return options.as_counts and plan.holds == "counts"


def took_missing(cells: int, count: int | None) -> list[str]:
    return [f"took NA for {count} in {number_of(cells, 'cell')}"] * bool(cells)


def _merged(what: str, names: Sequence[str]) -> list[str]:
    shown = listing(name.replace(JOINT, AND) for name in names)
    return [f"merged {what} that differ only in case or spacing: {shown}"] * bool(names)


def _field(name: str, why: str, options: Options) -> Field:
    if why == "total":
        return Field(name, "total", "named as a total")
    reason = "names no species" if why == "unidentified" else f"given by {options.spell('ignore')}"
    return Field(name.replace(JOINT, AND), "ignored", reason)


def findings(
    named: Named, cells: Sequence[str], draws: Sequence[float], naming: Naming, options: Options
) -> tuple[list[Field], list[str]]:
    """Return the rows that naming left out, and remarks."""
    rows = [_field(name, why, options) for name, why in named.dropped.items()]
    remarks = _merged("names", named.merged)
    if naming.scientific or "unidentified" in named.dropped.values():
        lost = zip(cells, named.labels, draws, strict=True)
        others = {name for name, why in named.dropped.items() if why != "unidentified"}
        amount = sum(n for cell, label, n in lost if not label and clean(cell) not in ("", *others))
        remarks += [f"{number_of(round(amount), 'unidentified draw')} not counted"] * (amount >= 1)
    return rows, remarks


def labelled(
    plan: Plan, raw: Survey, workspace: Workspace, remarks: Sequence[str] = (), counted: bool = True
) -> Part:
    """Apply the rules for labels to a Survey of raw cells, where a unit of -1 is left out."""
    cells = list(raw.kinds)
    workspace.match(map(clean, cells) if workspace.options.ignore or workspace.options.keep else ())
    draws = np.bincount(raw.kind, raw.count * (raw.unit >= 0), len(cells)).tolist()
    named = plan.naming.labels(cells, draws, raw.count.max(initial=0) * counted)
    rows, said = findings(named, cells, draws, plan.naming, workspace.options)
    known = {row.name for row in (*plan.rows, *plan.columns) if row.role != "count"}
    plan = replace(plan, rows=[*plan.rows, *(row for row in rows if row.name not in known)])
    return Part(plan, relabelled(raw, named.labels), [*said, *remarks])


def relabelled(raw: Survey, labels: Iterable[str]) -> Survey:
    """Rename the kinds. Equal labels merge. Entries with no label, unit or count go."""
    distinct, codes = encode(chain([""], labels))
    kind = codes[1:][raw.kind] - 1
    kept = (kind >= 0) & (raw.unit >= 0) & (raw.count > 0)
    chosen = slice(None) if kept.all() else kept
    kinds = [label.replace(JOINT, AND) for label in distinct[1:]]
    return replace(
        raw, kinds=kinds, kind=kind[chosen], unit=raw.unit[chosen], count=raw.count[chosen]
    )


def constant(value: int, length: int) -> Integers:
    """Return an array of one value that takes no memory."""
    return np.broadcast_to(np.int64(value), length)


def joined(surveys: Sequence[Survey], naming: Naming) -> tuple[Survey, list[str]]:
    """Put surveys end to end. Their kinds are matched by name, and their samples must differ."""

    def shifted(arrays: Iterable[NDArray[Any]], sizes: Iterable[int]) -> Integers:
        starts = np.cumsum([0, *sizes])
        return np.concatenate(
            [a.astype(np.int64) + s for a, s in zip(arrays, starts, strict=False)]
        )

    columns = dict.fromkeys(name for survey in surveys for name in survey.metadata)
    raw = Survey(
        [label for survey in surveys for label in survey.kinds],
        [unit for survey in surveys for unit in survey.units],
        shifted((s.kind for s in surveys), (len(s.kinds) for s in surveys)),
        shifted((s.unit for s in surveys), (len(s.units) for s in surveys)),
        np.concatenate([survey.count for survey in surveys]),
        [name for survey in surveys for name in survey.names],
        shifted((s.sample_of_unit for s in surveys), (len(s.names) for s in surveys)),
        {n: [c for s in surveys for c in s.metadata.get(n, [""] * len(s.units))] for n in columns},
        by_presence=any(survey.by_presence for survey in surveys),
        stated_units={name: n for s in surveys for name, n in s.stated_units.items()},
        ordered=all(survey.ordered for survey in surveys),
    )
    if not naming.folds:
        return relabelled(raw, raw.kinds), []
    draws = np.bincount(raw.kind, raw.count, len(raw.kinds)).tolist()
    named = Naming(fold_case=True).labels(list(raw.kinds), draws)
    spellings = Counter(new for new, _ in {*zip(named.labels, raw.kinds, strict=True)})
    merged = sorted(name for name, ways in spellings.items() if ways > 1 and not naming.fold_case)
    return relabelled(raw, named.labels), _merged("names", merged)
