"""From a source to its samples: read each part, group the units, and give an account of it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from unseen.reading import formats
from unseen.reading.account import Account, Totals, notes_on
from unseen.reading.counting.part import Part, joined
from unseen.reading.databases import is_database, read_database
from unseen.reading.files import file_at, sample_name, visible_files
from unseen.reading.formats.parquet import Parquet
from unseen.reading.grouping import regrouped
from unseen.reading.options import CONTAINERS, OptionError, Options
from unseen.reading.plan import Plan, Question
from unseen.reading.questions import Found, answered
from unseen.reading.tables.cells import BLANK, Naming
from unseen.reading.workspace import Workspace
from unseen.values.errors import InputError
from unseen.values.notes import Note, listing
from unseen.values.spectrum import Shares, Spectrum
from unseen.values.stream import Stream
from unseen.values.survey import Samples, Survey

NO_USE = {
    "sheet": "No input is a workbook",
    "otu_label": "No input is a mothur shared file",
    "encoding": "No input is text",
    "table": "The input is not a database",
}


def samples_in(source: Any, options: Options) -> Samples[Any]:
    """Return each sample's Spectrum, or its Shares if those are allowed and it has no counts."""
    found = _read(source, options)
    assert isinstance(found, Samples)
    return found


def survey_in(source: Any, options: Options) -> Survey:
    found = _read(source, options)
    assert isinstance(found, Survey)
    return found


def _read(source: Any, options: Options) -> Found:
    with Workspace(options) as workspace:
        try:
            return _assembled(source, workspace)[0]
        except Question as question:
            return answered(question, lambda other: _assembled(source, other), workspace)


def _assembled(source: Any, workspace: Workspace) -> tuple[Found, Totals]:
    options, unread = workspace.options, dict[str, Note]()
    parts = _parts(source, workspace, unread)
    if options.regroups:
        parts = _together(list(parts), _name_of(source), workspace)
    found, accounts, plans = [], [], list[Plan]()
    # One part at a time, so that DuckDB's memory is free for the next.
    for part in parts:
        samples, remarks = _samples_of(part, workspace)
        found.append((part.plan.source, samples))
        accounts.append(Account(part, Totals.of(samples, part.found), remarks))
        plans += part.plans or [part.plan]
    _check_used(workspace, bool(unread))
    totals = Totals.of_all([account.totals for account in accounts])
    # An empty library is an answer, such as that of a control.
    if not totals.draws and not any(account.part.notes for account in accounts):
        said = "".join(f"; {remark}" for account in accounts for remark in account.clauses())
        sources = listing([source for source, _ in found] or ["the input"], most=3, longest=200)
        raise InputError(f"Nothing was seen in {sources}{said}.")
    names = _distinct_names(found, unread)
    if options.wants == "spectra":
        values = (sample for _, samples in found for sample in samples.values())
        named = dict(zip(names, [*values, *[None] * len(unread)], strict=True))
        empty = [name for name, sample in named.items() if sample is None]
        missing = dict(zip(names[len(names) - len(unread) :], unread.values(), strict=True))
        notes = tuple(notes_on(accounts, [name for name in empty if name not in missing], missing))
        return Samples(named, notes, missing, plans), totals
    survey, merged = _as_one([samples for _, samples in found], names, plans)  # type: ignore[misc]
    missing = dict(zip(names[len(survey.names) :], unread.values(), strict=True))
    accounts[-1].remarks.extend(merged)
    notes = tuple(notes_on(accounts, survey.empty, missing))
    return replace(survey, names=names, plans=plans, notes=notes, unread=missing), totals


def _parts(source: Any, workspace: Workspace, unread: dict[str, Note]) -> Iterator[Part]:
    """Read each file. Among several, one that fails goes into `unread` and stops no other."""
    options = workspace.options
    if is_database(source):
        yield read_database(source, workspace)
        return
    if not (paths := formats.paths_in(source)):
        yield from formats.read_in_memory(source, workspace)
        return
    if len({path.resolve() if path.exists() else path for path in paths}) < len(paths):
        raise OptionError("A file is named twice. Name each once.")
    inputs: list[Path | Parquet] = []
    for path in paths:
        whole = not path.is_dir() or (options.prose and not options.regroups)
        inputs += (
            [path] if whole else [parquet] if (parquet := Parquet.at(path)) else visible_files(path)
        )
    errors: list[InputError] = []
    for each in inputs:
        try:
            yield from _read_input(each, workspace)
        except (InputError, OSError) as failure:
            path = each if isinstance(each, Path) else each.file.path
            cause = f"Cannot read {path}: {getattr(failure, 'strerror', '')}."
            error = failure if isinstance(failure, InputError) else InputError(cause)
            errors.append(error)
            questions = [each for each in errors if isinstance(each, Question) and each.readings]
            # A pool without one of its files would be wrong, and a doubt may be that of them all.
            if isinstance(error, OptionError) or options.regroups or options.trial:
                raise error from None
            if len(errors) == len(inputs) or 2 * len(questions) >= len(inputs):
                raise [*questions, *errors][0] from None
            alone = " Read it alone to see its readings." * (error in questions)
            unread[str(path)] = Note("unread", f"{error}{alone}", source=str(path))


def _read_input(path: Path | Parquet, workspace: Workspace) -> list[Part]:
    if isinstance(path, Parquet):
        return [formats.read_parquet(path, workspace)]
    if not path.is_dir():
        return list(formats.read_file(file_at(path, workspace), workspace))
    # A folder of texts is one sample, and its files are the units.
    files = (file_at(each, workspace) for each in visible_files(path))
    parts = [part for file in files for part in formats.read_file(file, workspace)]
    survey, _ = joined([_labelled(part, "a corpus") for part in parts], Naming())
    remarks = [
        f"joined its {len(parts):,} files",
        *dict.fromkeys(r for p in parts for r in p.remarks),
    ]
    return [
        Part(replace(parts[0].plan, source=str(path)), survey.pool(path.resolve().name), remarks)
    ]


def _name_of(source: object) -> str:
    """Name the sample that pools all of a source. A database's table names its own."""
    if is_database(source):
        return ""
    paths = formats.paths_in(source)
    return sample_name(paths[0].resolve()) if len(paths) == 1 and str(paths[0]) != "-" else "pooled"


def _together(parts: list[Part], whole: str, workspace: Workspace) -> Iterator[Part]:
    """Join the parts, so that units of different files can be pooled."""
    options = workspace.options
    sizes = [len(part.found.units) if isinstance(part.found, Survey) else 0 for part in parts]
    # Files that each hold several units are each a sample of presences.
    apart = options.presence and not (options.pool or options.group) and options.metadata is None
    if len(parts) == 1:
        yield replace(parts[0], name=whole or parts[0].name)
        return
    if apart and (max(sizes) > 1 or not any(sizes)):
        yield from (replace(p, name=p.name or sample_name(Path(p.plan.source))) for p in parts)
        return
    surveys = [_labelled(part, "joining samples") for part in parts]
    naming = max((part.plan.naming for part in parts), key=lambda naming: naming.species)
    survey, merged = joined(surveys, naming)
    sources = listing((part.plan.source for part in parts), longest=200)
    shape = " and ".join(dict.fromkeys(part.plan.shape for part in parts))
    layout = "long" if any(part.plan.layout in ("long", "records") for part in parts) else ""
    clauses = dict.fromkeys(
        c for part in parts for c in Account(part, Totals(), []).clauses(counted=False)
    )
    plan = Plan(sources, parts[0].plan.format, shape, layout=layout)
    yield Part(plan, survey, [*clauses, *merged], name=whole, plans=[part.plan for part in parts])


def _labelled(part: Part, purpose: str) -> Survey:
    if not isinstance(part.found, Survey):
        raise InputError(
            f"{part.plan.source} is {part.plan.shape}, whose kinds have no names, and {purpose} "
            "needs them. Give the counts of named kinds, or the records."
        )
    return part.engine.filled(part.found) if part.engine else part.found


def _samples_of(
    part: Part, workspace: Workspace
) -> tuple[Survey | dict[str, Spectrum | Shares | None], list[str]]:
    options = workspace.options
    if isinstance(part.found, dict) and options.wants == "spectra":
        ready = (options.pool and len(part.found) == 1) or (options.presence and options.units)
        if part.settled or ready or not options.regroups:
            options.refuse("ordered", because=f"{part.plan.source} has no rows in order")
            return dict(part.found), []
    in_engine = part.engine if options.wants == "spectra" and not options.shares else None
    purpose = "joining samples" if options.wants == "spectra" else "this question"
    survey = (
        part.found if in_engine and isinstance(part.found, Survey) else _labelled(part, purpose)
    )
    survey, remarks = regrouped(survey, part, workspace)
    survey = replace(survey, independent=options.independent, plans=part.plans or [part.plan])
    survey = _with_its_order(survey, options)
    if options.wants != "spectra":
        return survey, remarks
    samples: Sequence[Spectrum | Shares | None]
    if in_engine:
        samples = in_engine.spectra(survey)
    else:
        listed = survey.shares() if survey.count.dtype.kind == "f" else survey.samples()
        samples = [listed.get(name) for name in survey.names]
    if options.ordered or part.plan.timed:
        samples = [each.timed() if isinstance(each, Stream) else each for each in samples]
    pairs = zip(survey.names, samples, strict=True)
    return {name: sample for name, sample in pairs if name != BLANK or sample is not None}, remarks


def _with_its_order(survey: Survey, options: Options) -> Survey:
    """Plots that are pooled stand in no order, unless a column gives one. Texts run on."""
    if options.ordered and not survey.ordered:
        if not survey.replicated.any():
            options.refuse("ordered", because="No sample has several units to put in order")
        turn = np.argsort(survey.unit, kind="stable")
        kind, unit, count = survey.kind[turn], survey.unit[turn], survey.count[turn]
        survey = replace(survey, kind=kind, unit=unit, count=count, ordered=True)
    if options.order is None and not options.ordered:
        in_plots = options.regroups and not options.prose and survey.replicated.any()
        return replace(survey, ordered=False) if in_plots else survey
    listed = np.bincount(survey.sample_of_unit, minlength=len(survey.names)).tolist()
    if any(units and units != own for units, own in zip(survey.efforts, listed, strict=True)):
        options.refuse(
            "order", "ordered", because="Not every unit has a row that says when it was taken"
        )
    return survey


def _check_used(workspace: Workspace, partly_read: bool) -> None:
    """An option that no input had a use for, or a name that none holds, is likely mistyped."""
    options = workspace.options
    for name in () if partly_read else CONTAINERS:
        if name not in workspace.used:
            options.refuse(name, because=NO_USE[name])
    for option in () if partly_read or workspace.cut else ("ignore", "keep"):
        for name in getattr(options, option):
            if name.casefold() not in workspace.matched:
                raise OptionError(
                    f"{options.spell(option, name)} names no column, row, sheet, sample or kind."
                )


def _distinct_names(found: Sequence[tuple[str, Any]], unread: Mapping[str, Note]) -> list[str]:
    """Samples of one name in different files stay apart."""
    pairs = [(source, name) for source, each in found for name in getattr(each, "names", each)]
    pairs += [(source, sample_name(Path(source))) for source in unread]
    uses = Counter(name for _, name in pairs)
    # A name is shared with others, and a path may name its owner.
    for depth in range(1, 40):
        names = [f"{Path(*Path(s).parts[-depth:])}: {n}" if uses[n] > 1 else n for s, n in pairs]
        if len({*names}) == len(names):
            return names
    raise OptionError("A file is named twice. Name each once.")


def _as_one(surveys: list[Survey], names: list[str], plans: list[Plan]) -> tuple[Survey, list[str]]:
    if len(surveys) == 1:
        return surveys[0], []
    starts = np.cumsum([0, *(len(survey.names) for survey in surveys)])
    renamed = []
    for survey, start in zip(surveys, starts, strict=False):
        own = names[start : start + len(survey.names)]
        stated = {
            new: survey.stated_units[old]
            for old, new in zip(survey.names, own, strict=True)
            if old in survey.stated_units
        }
        renamed.append(replace(survey, names=own, stated_units=stated))
    naming = max((plan.naming for plan in plans), key=lambda naming: naming.species)
    survey, remarks = joined(renamed, naming)
    return replace(survey, independent=surveys[0].independent), remarks
