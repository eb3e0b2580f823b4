"""Duplicate spectra from a sequencing lab's files: alignments, and other tools' histograms."""

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from unseen.reading.files import sample_name
from unseen.reading.sequencing.formats import ALIGNMENTS, format_of
from unseen.reading.sequencing.identity import Identity
from unseen.values.errors import InputError
from unseen.values.spectrum import Spectrum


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
