"""The duplicate histograms in Picard's and fgbio's metrics files."""

from itertools import takewhile
from pathlib import Path

from unseen.reading.files import File, unpacked
from unseen.reading.options import Options
from unseen.reading.sequencing.optical import without_optical
from unseen.reading.workspace import Workspace
from unseen.values.errors import InputError
from unseen.values.spectrum import Spectrum

Table = list[dict[str, str]]
Found = tuple[dict[str, Spectrum], list[str]]


def read_picard(path: Path) -> Found:
    """Read MarkDuplicates or EstimateLibraryComplexity metrics, without optical duplicates.

    Those are one cluster read twice. They grow in step with the depth and say nothing of the
    library, which would look poorer than it is.
    """
    lines = _lines(path)
    metrics, histogram = _section(lines, "## METRICS CLASS"), _section(lines, "## HISTOGRAM")
    columns = list(histogram[0]) if histogram else []
    if columns[:1] == ["duplication_group_count"]:
        return _library_complexity(path, metrics, histogram)
    if "all_sets" in columns:
        return _mark_duplicates(path, metrics, histogram)
    found = (
        f"Its {'/'.join(columns)} table is Picard's own forecast, not a histogram of duplicates"
        if columns
        else "It has no histogram, as for single reads or when no duplicate was found"
    )
    raise InputError(
        f"{path} cannot be used. {found}. Give the BAM, or, for pairs, metrics with an all_sets "
        "column from a recent MarkDuplicates."
    )


def read_fgbio(path: Path) -> Found:
    """Read family sizes from GroupReadsByUmi, or from CollectDuplexSeqMetrics.

    Of the latter's three kinds of family, the double-stranded one is the source molecule.
    """
    table = _table(_lines(path))
    column = "ds_count" if table and "ds_count" in table[0] else "count"
    spectrum = _spectrum(path, _classes(path, table, column))
    return {path.stem: spectrum}, [f"Read {path} as fgbio family sizes, from the column {column}."]


def _mark_duplicates(path: Path, metrics: Table, histogram: Table) -> Found:
    column = "non_optical_sets" if "non_optical_sets" in histogram[0] else "all_sets"
    spectrum = _spectrum(path, _classes(path, histogram, column))
    pairs = sum(_number(path, row, "READ_PAIRS_EXAMINED") for row in metrics)
    listed = sum(k * f for k, f in _classes(path, histogram, "all_sets").items())
    notes = [f"Read {path} as Picard's sets of duplicate pairs, from the column {column}."]
    if optical := sum(_number(path, row, "READ_PAIR_OPTICAL_DUPLICATES") for row in metrics):
        notes.append(_optical_note(path.name, optical, pairs))
    if listed != pairs:
        notes.append(
            f"The histogram in {path} holds {listed:,} of the {pairs:,} pairs examined. "
            "If the difference is large, give the BAM instead."
        )
    if len(metrics) > 1:
        notes.append(f"Picard pools the {len(metrics)} libraries in {path}; the BAM would not.")
    return {path.stem: spectrum}, notes


def _library_complexity(path: Path, metrics: Table, histogram: Table) -> Found:
    rows = {row.get("LIBRARY"): row for row in metrics}
    libraries, notes = {}, [f"Read {path} as Picard's groups of pairs with the same bases."]
    for name in list(histogram[0])[1:]:
        libraries[name] = spectrum = _spectrum(path, _classes(path, histogram, name))
        if name in rows and (optical := _number(path, rows[name], "READ_PAIR_OPTICAL_DUPLICATES")):
            libraries[name] = without_optical(spectrum, optical)
            notes.append(_optical_note(name, optical, spectrum.draws))
            notes.append("Picard gives only their total, so they are taken to fall at random.")
    return libraries, list(dict.fromkeys(notes))


def _optical_note(name: str, optical: int, pairs: int) -> str:
    return (
        f"{optical:,} optical duplicates are left out of {name}, and out of every depth: "
        f"on the same sequencer, order {optical / max(pairs - optical, 1):.1%} more."
    )


def _lines(path: Path) -> list[str]:
    with Workspace(Options()) as workspace:
        plain = unpacked(File(str(path), path.stem, path), workspace)
        return plain.path.read_text("utf-8", errors="replace").splitlines()


def _section(lines: list[str], title: str) -> Table:
    starts = [number for number, line in enumerate(lines, 1) if line.startswith(title)]
    return _table(lines[starts[0] :]) if starts else []


def _table(lines: list[str]) -> Table:
    rows = [line.split("\t") for line in takewhile(str.strip, lines)]
    return [dict(zip(rows[0], row, strict=False)) for row in rows[1:]]


def _classes(path: Path, table: Table, column: str) -> dict[int, int]:
    """The first column is the number of copies."""
    return {_number(path, row, next(iter(row))): _number(path, row, column) for row in table}


def _spectrum(path: Path, classes: dict[int, int]) -> Spectrum:
    try:
        return Spectrum(classes)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _number(path: Path, row: dict[str, str], column: str) -> int:
    """Picard writes whole numbers as 2, 2.0 or 1.2E7."""
    cell = row.get(column, "")
    try:
        if float(cell).is_integer() and float(cell) >= 0:
            return int(float(cell))
    except ValueError:
        pass
    raise InputError(f"{path}: {column} holds {cell!r}, not a count. Is the file cut short?")
