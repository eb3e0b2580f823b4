"""What other tools say of a library's duplicates: Picard's and fgbio's histograms, or totals."""

import re
from itertools import takewhile
from pathlib import Path

import numpy as np

from unseen.measures.chances import log_binomial
from unseen.reading.options import Options
from unseen.reading.plan import Field, Plan
from unseen.reading.sequencing.formats import (
    Libraries,
    Totals,
    no_reads,
    optical_note,
    totals_in,
    unzipped,
)
from unseen.values.errors import InputError
from unseen.values.notes import Note
from unseen.values.sequencing import with_optical
from unseen.values.spectrum import Spectrum

LONGEST_FILE = 200_000_000
# A histogram may miss the totals beside it by this share of the duplicates.
MISMATCH = 0.02
# Larger groups simply shrink by the optical share.
LARGEST_MODELLED = 200
MOST_ROUNDS = 20_000

Row = dict[str, str]


def read_metrics(path: Path, source: str, name: str, form: str, options: Options) -> Libraries:
    metrics = Metrics(source, name, _lines(path, source), options.optical is not False)
    if form == "Picard":
        return metrics.picard()
    if form == "fgbio":
        return metrics.fgbio()
    return metrics.from_totals(form, metrics.totals(form))


class Metrics:
    """The lines of one file.

    An optical duplicate is one cluster read twice. Such reads grow in step with the depth and
    say nothing of the library, which would look poorer than it is.
    """

    def __init__(self, source: str, name: str, lines: list[str], without_optical: bool) -> None:
        self.source, self.name, self.lines = source, name, lines
        self.without_optical = without_optical

    def fgbio(self) -> Libraries:
        """Read family sizes from GroupReadsByUmi, or from CollectDuplexSeqMetrics.

        Of the latter's three kinds of family, the double-stranded one is the source molecule.
        """
        table = _table(self.lines)
        column = "ds_count" if "ds_count" in self.lines[0].split() else "count"
        shape = f"fgbio family sizes, from the column {column}"
        plan = self._plan("fgbio", shape, table, [column])
        return self._libraries(plan, {self.name: _spectrum(self._classes(table, column))})

    def picard(self) -> Libraries:
        """Read the metrics of MarkDuplicates or EstimateLibraryComplexity."""
        rows, histogram = self._section("LIBRARY\t", 0), self._section("## HISTOGRAM", 1)
        columns = list(histogram[0]) if histogram else []
        if columns[:1] == ["duplication_group_count"]:
            return self._library_complexity(rows, histogram)
        totals = [self._picard_totals(row) for row in rows]
        if "all_sets" in columns and any(each.unit == "pairs" for each in totals):
            return self._mark_duplicates(rows, histogram, totals)
        why = "it has no histogram of duplicates"
        why += ", which Picard keeps only for pairs" * all(each.unit != "pairs" for each in totals)
        if columns and "all_sets" not in columns:
            why = f"its {'/'.join(columns)} table is Picard's own forecast, not a histogram"
        return self.from_totals("Picard", totals or [Totals("", 0, 0)], why)

    def from_totals(self, form: str, totals: list[Totals], *remarks: str) -> Libraries:
        """Every molecule was read "once or more", and the total of reads is known."""
        spectra: dict[str, Spectrum | None] = {}
        notes = []
        for row, (library, reads, molecules, _, optical) in enumerate(totals, 1):
            name = (library or f"{self.name} {row}") if totals[1:] else self.name
            name += f" (row {row})" * (name in spectra)
            optical *= self.without_optical
            if not min(reads, 1) <= molecules <= reads - optical:
                sums = f"{molecules:,} distinct of {reads - optical:,} reads"
                raise InputError(f"{self.source}: its totals, {sums}, cannot both be right.")
            spectra[name] = None
            if molecules:
                counted = reads - optical
                sample = Spectrum({1: molecules}, censored=counted > molecules, draws=counted)
                spectra[name] = with_optical(sample, optical)
            if optical:
                notes.append(optical_note(name if totals[1:] else self.source, optical, reads))
        tool = {"totals": "a table's", "pairtools stats": "pairtools'"}.get(form, f"{form}'s")
        shape = f"{tool} totals of all and distinct {totals[0].unit}"
        fields = [Field("totals", "count", "no more is known of the copies of each molecule")]
        found = self._libraries(Plan(self.source, form, shape, fields), spectra, *notes)
        return found._replace(remarks=remarks)

    def totals(self, form: str) -> list[Totals]:
        if form == "totals":
            return totals_in(self.lines)
        self._only(r'\s*"?WRITTEN|\s*total_unmapped')
        found = (re.match(r'\s*"?([A-Za-z_ ]+?)"?:?\s+(\d+),?\s*$', line) for line in self.lines)
        row = dict(reversed([(match[1], match[2]) for match in found if match]))
        if form == "pairtools stats":
            mapped, distinct = (self._number(row, n) for n in ("total_mapped", "total_nodups"))
            return [Totals("", mapped, distinct, "mapped pairs")]
        # samtools counts both reads of a pair. Old versions list no optical duplicates.
        row = {"PAIRED": "0", "DUPLICATE PAIR OPTICAL": "0", "DUPLICATE SINGLE OPTICAL": "0"} | row
        paired, examined = self._number(row, "PAIRED"), self._number(row, "EXAMINED")
        names = ("DUPLICATE PAIR", "DUPLICATE PAIR OPTICAL")
        copies, optical = (self._number(row, name) for name in names)
        if paired // 2 >= examined - paired:
            return [Totals("", paired // 2, paired // 2 - copies // 2, "pairs", optical // 2)]
        copies += self._number(row, "DUPLICATE SINGLE")
        optical += self._number(row, "DUPLICATE SINGLE OPTICAL")
        return [Totals("", examined, examined - copies, "reads", optical)]

    def _picard_totals(self, row: Row) -> Totals:
        """Count the pairs, or the single reads of a library that is mostly those."""
        pairs = self._number(row, "READ_PAIRS_EXAMINED")
        singles = self._number(row, "UNPAIRED_READS_EXAMINED")
        if singles > pairs:
            copies = self._number(row, "UNPAIRED_READ_DUPLICATES")
            return Totals(row["LIBRARY"], singles, singles - copies)
        copies = self._number(row, "READ_PAIR_DUPLICATES")
        optical = self._number(row, "READ_PAIR_OPTICAL_DUPLICATES")
        return Totals(row["LIBRARY"], pairs, pairs - copies, "pairs", optical)

    def _mark_duplicates(
        self, rows: list[Row], histogram: list[Row], totals: list[Totals]
    ) -> Libraries:
        pairs, copies, optical = (
            sum(self._number(row, f"READ_{name}") for row in rows)
            for name in ("PAIRS_EXAMINED", "PAIR_DUPLICATES", "PAIR_OPTICAL_DUPLICATES")
        )
        apart = self.without_optical and "non_optical_sets" in histogram[0]
        column, optical = ("non_optical_sets", optical) if apart else ("all_sets", 0)
        classes = {k: f for k, f in self._classes(histogram, column).items() if f}
        notes = [optical_note(self.source, optical, pairs)] if optical else []
        spectrum, last = _spectrum(classes), max(classes, default=0)
        listed = sum(k * f for k, f in classes.items())
        lacking = pairs - copies - sum(classes.values())
        if lacking > 0 and pairs - optical - listed >= lacking * (last + 1):
            # Without READ_NAME_REGEX, Picard lists only the pairs that have no duplicate.
            spectrum = Spectrum(classes | {last + 1: lacking}, censored=True, draws=pairs - optical)
            text = (
                f"The histogram in {self.source} holds {listed:,} of its {pairs:,} pairs, as when "
                f"READ_NAME_REGEX is null. Of the other {lacking:,} molecules, only the total of "
                "reads is known. The BAM would give a closer forecast."
            )
            notes.append(Note("histogram-short", text, listed=listed, pairs=pairs))
        elif max(abs(lacking), abs(pairs - optical - listed)) > MISMATCH * copies:
            why = f"its histogram holds {listed:,} pairs, which does not fit them"
            return self.from_totals("Picard", totals, why)
        if len(rows) > 1:
            text = f"Picard pools the {len(rows)} libraries in {self.source}; the BAM would not."
            notes.append(Note("libraries-pooled", text, libraries=len(rows)))
        shape = f"Picard's sets of duplicate pairs, from the column {column}"
        plan = self._plan("Picard", shape, histogram, [column])
        return Libraries(
            plan, {self.name: spectrum and with_optical(spectrum, optical)}, notes=notes
        )

    def _library_complexity(self, rows: list[Row], histogram: list[Row]) -> Libraries:
        names, notes = list(histogram[0])[1:], []
        column = "READ_PAIR_OPTICAL_DUPLICATES"
        optical = {row["LIBRARY"]: self._number(row, column) for row in rows}
        spectra = {name: _spectrum(self._classes(histogram, name)) for name in names}
        for name, spectrum in spectra.items():
            if spectrum and optical.get(name) and self.without_optical:
                clusters = without_optical(spectrum, optical[name])
                spectra[name] = with_optical(clusters, optical[name])
                notes.append(optical_note(name, optical[name], spectrum.draws))
        if notes:
            text = "Picard gives only their total, so they are taken to fall at random."
            notes.append(Note("optical-modelled", text))
        shape = "Picard's groups of pairs with the same bases"
        found = spectra if names[1:] else {self.name: next(iter(spectra.values()), None)}
        return self._libraries(self._plan("Picard", shape, histogram, names), found, *notes)

    def _libraries(
        self, plan: Plan, spectra: dict[str, Spectrum | None], *notes: Note
    ) -> Libraries:
        empty = [] if any(spectra.values()) else [no_reads(self.source, "all its counts are zero")]
        return Libraries(plan, spectra, notes=[*notes, *empty])

    def _plan(self, form: str, shape: str, table: list[Row], used: list[str]) -> Plan:
        copies, *others = list(table[0]) if table else ["family_size"]
        fields = [
            Field(name, "count", "the molecules that have so many")
            if name in used
            else Field(name, "ignored", f"{', '.join(used)} holds the molecules")
            for name in others
        ]
        return Plan(self.source, form, shape, [Field(copies, "kind", "a number of reads"), *fields])

    def _section(self, title: str, skipped: int) -> list[Row]:
        start = self._only(title)
        return [] if start is None else _table(self.lines[start + skipped :])

    def _only(self, opening: str) -> int | None:
        """Find a line that a file of metrics has once."""
        starts = [number for number, line in enumerate(self.lines) if re.match(opening, line)]
        if starts[1:]:
            raise InputError(
                f"{self.source} joins {len(starts)} files of metrics. Give each alone."
            )
        return next(iter(starts), None)

    def _classes(self, table: list[Row], column: str) -> dict[int, int]:
        """The first column is the number of copies."""
        return {self._number(row, next(iter(row))): self._number(row, column) for row in table}

    def _number(self, row: Row, column: str) -> int:
        """Picard writes whole numbers as 2, 2.0 or 1.2E7."""
        cell = row.get(column, "")
        if re.fullmatch(r"\d{1,18}(\.\d+)?([eE]\+?\d\d?)?", cell) and float(cell).is_integer():
            return int(float(cell))
        problem = f"{column} holds {cell!r}, not a count"
        raise InputError(f"{self.source}: {problem}. Is the file cut short?")


def _lines(path: Path, source: str) -> list[str]:
    with unzipped(path, source) as (stream, _):
        content = stream.read(LONGEST_FILE)
    if len(content) == LONGEST_FILE:
        raise InputError(f"{source} is over {LONGEST_FILE / 1e6:g} MB, too long for metrics.")
    return content.decode("utf-8-sig", errors="replace").splitlines()


def _table(lines: list[str]) -> list[Row]:
    rows = [line.split("\t") for line in takewhile(str.strip, lines)]
    return [dict(zip(rows[0], row, strict=False)) for row in rows[1:]]


def _spectrum(classes: dict[int, int]) -> Spectrum | None:
    return Spectrum(classes) if any(k and f for k, f in classes.items()) else None


def without_optical(sample: Spectrum, optical: int) -> Spectrum:
    """Estimate the spectrum of true clusters, of which `optical` reads in all are second images.

    Each read is followed by an optical copy with the same chance q, so j clusters show as k
    reads with chance C(k − 1, j − 1) (1 − q)^j q^(k − j). EM undoes that mixing, and keeps the
    number of molecules.

    >>> without_optical(Spectrum({1: 9000, 2: 900, 3: 90, 4: 9, 5: 1}), 1111)
    Spectrum({1: 10000})
    """
    q = min(optical, sample.draws - sample.kinds) / sample.draws
    small = sample.k <= LARGEST_MODELLED
    k, f = sample.k[small, None], sample.f[small]
    j = np.arange(1, k.max(initial=1) + 1)
    chance = (1 - q) * np.exp(log_binomial(j - 1, k - 1, 1 - q))
    clusters = f @ (chance / chance.sum(axis=1, keepdims=True))
    for _ in range(MOST_ROUNDS):
        before, clusters = clusters, clusters * ((f / (chance @ clusters)) @ chance)
        if abs(clusters - before).max() < 1e-4:
            break
    # Rounding the running total keeps the sum whole.
    whole = np.diff(np.round(np.cumsum(clusters)), prepend=0)
    classes = dict(zip(j.tolist(), whole.tolist(), strict=True))
    for size, groups in zip(sample.k[~small].tolist(), sample.f[~small].tolist(), strict=True):
        shrunk = max(round(size * (1 - q)), 1)
        classes[shrunk] = classes.get(shrunk, 0) + groups
    return Spectrum(classes)
