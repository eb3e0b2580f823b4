"""Duplicate spectra from a sequencing lab's files: alignments, and other tools' histograms."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from unseen.reading.files import sample_name
from unseen.reading.options import Options
from unseen.reading.plan import Plan
from unseen.reading.sequencing.formats import ALIGNMENTS, format_of
from unseen.reading.sequencing.identity import Identity
from unseen.values.errors import InputError
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum


class Libraries(NamedTuple):
    """What one file gave."""

    plan: Plan
    spectra: dict[str, Spectrum | None]
    """By the name of the library. None stands for one with no reads to count."""
    remarks: Sequence[str] = ()
    """Clauses for the line that says how the file was read."""
    notes: Sequence[Note] = ()


def read_molecules(path: Path, source: str, name: str, options: Options) -> Libraries:
    """Count the copies of each molecule. `source` names the file, and `name` a lone library."""
    chosen = {key: getattr(options, key) for key in ("umi", "cell", "gene", "key", "bed")}
    given = {key: value for key, value in chosen.items() if value}
    found, said = read_library(path, progress=options.progress, **given)
    account, *others = (note.replace(str(path), source) for note in said)
    shape, *remarks = account.removeprefix(f"Read {source} as ").rstrip(".").split(": ")
    names = [name] if len(found) == 1 else list(found)
    return Libraries(
        Plan(source, str(format_of(path)), shape),
        dict(zip(names, found.values(), strict=True)),
        remarks,
        [Note("library", note) for note in others],
    )


def recognises(path: str | Path) -> bool:
    """Tell by its content whether a file is BAM, CRAM, SAM, BED, or Picard or fgbio metrics."""
    return format_of(Path(path)) is not None


def read_library(
    path: str | Path, *, progress: Callable[[float], object] = lambda share: None, **options: Any
) -> tuple[dict[str, Spectrum], tuple[str, ...]]:
    """Return the spectrum of each library in a file, and notes on how it was counted.

    A file of one library is named after the file. `options` are the fields of `Identity`:
    `umi`, `cell`, `gene`, `key`, `bed` and `seg_len`. `progress` hears the share read so far.
    """
    path, identity = Path(path), Identity(**options)
    form = format_of(path)
    if form is None:
        problem = "is not BAM, CRAM, SAM or BED, nor Picard or fgbio metrics"
        raise InputError(f"{path} {problem if path.is_file() else 'is not a file'}.")
    identity.check_applies(form, path)
    if form in ALIGNMENTS:
        if not (find_spec("pysam") and find_spec("deflate")):
            raise InputError(f"{path} is a {form} file. To read it: pip install 'unseen[bam]'")
        from unseen.reading.sequencing.alignments import read_alignments

        libraries, notes = read_alignments(path, form, identity, progress)
    elif form == "BED":
        from unseen.reading.sequencing.bed import read_bed

        libraries, notes = read_bed(path, identity, progress)
    else:
        from unseen.reading.sequencing.metrics import read_fgbio, read_picard

        libraries, notes = (read_picard if form == "Picard" else read_fgbio)(path)
    if len(libraries) == 1:
        libraries = {sample_name(path): libraries.popitem()[1]}
    return libraries, tuple(notes)
