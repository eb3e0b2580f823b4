"""Counts that come as numbers with their coordinates: BIOM, arrays and dictionaries."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from unseen.reading.labels import Naming, clean
from unseen.reading.numerals import read_numbers
from unseen.reading.options import Options
from unseen.reading.table import as_text
from unseen.reading.tally import Part, Place, Tally
from unseen.reading.vocabulary import look_like_species
from unseen.values.arguments import encode
from unseen.values.errors import InputError
from unseen.values.notes import left_out


def tally_of_cells(
    source: str,
    how: str,
    kinds: list[str],
    samples: list[str],
    cells: Sequence[Any],
    options: Options,
) -> Part:
    """`cells` holds three arrays: the index of the kind, the index of the sample, and the count."""
    options.refuse("kind", "count", "sample", "unit", "order", because=f"{source} has no columns")
    kind, sample = (np.asarray(indices, dtype=np.int64) for indices in cells[:2])
    try:
        values, value = np.unique(np.asarray(cells[2], dtype=float), return_inverse=True)
    except (TypeError, ValueError) as error:
        raise InputError(f"{source} must hold counts: {error}.") from None

    def where(code: int) -> str:
        entry = (value == code).argmax()
        return f"{source}, kind {kinds[kind[entry]]!r} of sample {samples[sample[entry]]!r},"

    texts = [as_text(value) or "NaN" for value in values.tolist()]
    counts = read_numbers(texts, where, decimal=".", presence=options.by_presence)[value]
    named = (None if name in options.ignore else Place(clean(name)) for name in samples)
    places, place = encode([None, *named])
    naming = Naming(look_like_species(kinds), options.fold_case, options.ignore)
    raw = Tally(
        kinds, list(filter(None, places)), kind, place[1:][sample] - 1, counts, naming=naming
    )
    tally, remarks = raw.named(counted=False)
    remarks += left_out("kind", (name.strip() for name in kinds if not clean(name)))
    remarks += left_out("sample", (name for name in samples if name in options.ignore))
    return Part(source, how, tally, remarks)
