"""Duplicate spectra from a sequencing lab's files: alignments, and other tools' histograms."""

import re
from collections.abc import Callable
from contextvars import ContextVar
from importlib.util import find_spec
from pathlib import Path

from unseen.reading.files import sample_name
from unseen.reading.options import OptionError, Options
from unseen.reading.sequencing.formats import (
    ALIGNMENTS,
    BED_LINES,
    IN_NAME,
    INTERVALS,
    KEYS,
    MATRIX,
    MOLECULE_INFO,
    NO_LIBRARY,
    Libraries,
    format_of,
    no_read_counts,
)
from unseen.values.arguments import choose
from unseen.values.errors import InputError
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum

__all__ = ["OBEYED", "Libraries", "read_library", "read_molecules", "recognises"]

# preseq's default for the longest pair that it joins.
SEG_LEN = 5000
PARTS = ("umi", "cell", "gene")
# The options that each format can obey. Any other format obeys none.
OBEYED = {
    **dict.fromkeys(ALIGNMENTS, (*PARTS, "key", "optical")),
    "BED": ("umi", "cell", "key", "bed", "optical"),
    "BEDPE": ("umi", "cell", "key", "optical"),
    "fragments": ("cell", "bed"),
    **dict.fromkeys(("FASTQ", "pairs"), ("umi", "cell", "optical")),
    **dict.fromkeys(("Picard", "samtools markdup"), ("optical",)),
}
# By the name of its first file, each library that `plates.libraries_in` has taken in hand.
BEGUN: ContextVar[dict[Path, Callable[[Options], Libraries]]] = ContextVar("begun")


def recognises(path: str | Path) -> bool:
    """Tell by its content whether a file is for `read_molecules` to read, or to refuse."""
    return Path(path).is_file() and format_of(Path(path)) is not None


def read_library(
    path: str | Path,
    *,
    umi: str | bool | None = None,
    cell: str | bool | None = None,
    gene: str | None = None,
    key: str | None = None,
    bed: str | None = None,
    optical: bool | None = None,
    seg_len: float = SEG_LEN,
    progress: Callable[[float], object] = lambda share: None,
) -> tuple[dict[str, Spectrum], tuple[Note, ...]]:
    """Return the spectrum of each library in a file, and notes on how it was counted.

    A file of one library is named after the file.

    Parameters
    ----------
    path
        The file to read.
    umi, cell, gene
        A SAM tag, or "name" for a barcode in the read's name. By default, whatever the reads
        carry is used. False leaves UMIs or cells out of the key.
    key
        "molecule", or "preseq" or "preseq-pe" to count as preseq does.
    bed
        Whether BED lines are "reads" or "fragments", in place of the guess from their lengths.
    optical
        False counts optical duplicates as copies.
    seg_len
        The longest pair that the key preseq-pe joins.
    progress
        Hears the share that has been read.
    """
    file = file_on_disk(path)
    options = Options(
        umi=umi, cell=cell, gene=gene, key=key, bed=bed, optical=optical, progress=progress
    )
    found = read_molecules(file, str(file), sample_name(file), options, seg_len)
    spectra = {name: sample for name, sample in found.spectra.items() if sample is not None}
    if not spectra:
        raise InputError(" ".join(found.notes))
    if len(spectra) == 1:
        spectra = {sample_name(file): spectra.popitem()[1]}
    return spectra, (found.account, *found.notes)


def read_molecules(
    path: Path, source: str, name: str, options: Options, seg_len: float = SEG_LEN
) -> Libraries:
    """Count the copies of each molecule. `source` names the file, and `name` a lone library."""
    if begun := BEGUN.get({}).get(path):
        return begun(options)
    form = checked_format(path, source, options)
    if form in ALIGNMENTS:
        from unseen.reading.sequencing.alignments import read_alignments

        return read_alignments(path, source, name, form, options, seg_len)
    if form in INTERVALS:
        from unseen.reading.sequencing.bed import read_bed

        return read_bed(path, source, name, form, options)
    if form == "FASTQ":
        from unseen.reading.sequencing.fastq import read_fastq

        return read_fastq([[path]], source, name, options)
    if form == MOLECULE_INFO:
        from unseen.reading.sequencing.molecule_info import read_all_molecules

        return read_all_molecules(path, source, name, options)
    from unseen.reading.sequencing.metrics import read_metrics

    return read_metrics(path, source, name, form, options)


def checked_format(path: Path, source: str, options: Options) -> str:
    """Name a file's format, if it holds a library and can obey the options."""
    form = format_of(path)
    if form == MATRIX:
        raise no_read_counts(source)
    if form is None or form in NO_LIBRARY:
        what = f"holds {form}" if form else "is not BAM, CRAM, SAM or BED, nor duplicate metrics"
        advice = "Give reads, or a histogram of their duplicates or k-mers"
        raise InputError(f"{source} {what}, so it has no copies of molecules to count. {advice}.")
    _check(options, form, source)
    if form in ALIGNMENTS and not (find_spec("pysam") and find_spec("deflate")):
        raise InputError(f"{source} is a {form} file. To read it: pip install 'unseen[bam]'")
    return form


def file_on_disk(path: str | Path) -> Path:
    if not Path(path).is_file():
        # It may be a URL or a connection string, with a password.
        shown = "That path" if re.search("[:@=]", str(path)) else path
        raise InputError(f"{shown} is not a file. A library is read from a file on disk.")
    return Path(path)


def _check(options: Options, form: str, source: str) -> None:
    """An option that would have no effect is an error, or its user would trust the result."""
    choose(KEYS, options.key or "molecule", "key")
    choose(BED_LINES, options.bed or "reads", "kind of BED line")
    as_preseq = options.key not in (None, "molecule")
    for name in (*PARTS, "key", "bed", "optical"):
        value = getattr(options, name)
        if value is None or (name == "key" and not as_preseq):
            continue
        given, is_tag = options.spell(name, value), name in PARTS and isinstance(value, str)
        if is_tag and value != IN_NAME and not re.fullmatch("[A-Za-z][A-Za-z0-9]", value):
            raise OptionError(f"A SAM tag has two characters, such as RX or CB; found {given}.")
        if is_tag and value != IN_NAME and form not in ALIGNMENTS:
            raise OptionError(f"{source} is a {form} file, which has no tags for {given}.")
        if name not in OBEYED.get(form, ()):
            raise OptionError(f"{source} is a {form} file, so {given} does not apply.")
        if as_preseq and value and name in ("cell", "gene", "bed"):
            raise OptionError(f"Give only one of {given} and {options.spell('key', options.key)}.")
