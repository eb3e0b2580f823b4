"""What the commands on sequencing libraries share: reading them, and being brief about many."""

from pathlib import Path
from typing import Any

from unseen.cli.options import amount
from unseen.cli.source import Source
from unseen.reading.files import sample_name
from unseen.reading.options import Options
from unseen.reading.sequencing.plates import libraries_in
from unseen.show.library import Depth, in_brief
from unseen.values.errors import InputError
from unseen.values.notes import Note, number_of
from unseen.values.spectrum import Spectrum
from unseen.values.survey import Samples

# With one of these options, the user has said what the input counts.
STATED = ("shape", "kind", "count", "columns", "lines", "words", "characters", "ngram")
FEWEST_MOLECULES = 10
# A row or two of larger numbers are totals, not the classes of a histogram.
MOST_COPIES = 100


def depth(text: str) -> Depth:
    return Depth(amount(text.lower().removesuffix("x")), text.lower().endswith("x"))


def libraries_of(source: Source) -> Samples[Spectrum]:
    """Any log or table of statistics can be read as counts. Take those only on the user's word."""
    samples, options = source.read(_briefly), source.checked()
    tables = [plan for plan in samples.plans if plan.layout]
    if not tables or any(map(options.given, STATED)):
        return samples
    layouts = {sample_name(Path(plan.source)): plan.layout for plan in samples.plans}
    advice = f"If it does, say how to read it, such as {options.spell('shape', tables[0].layout)}."
    refused = {
        name: Note(
            "unread", f"{name} does not seem to count copies of molecules: {doubt}. {advice}"
        )
        for name, sample in samples.items()
        if (doubt := _doubt(sample, layouts.get(name, tables[0].layout)))
    }
    if refused and len(refused) == len(samples):
        raise InputError(next(iter(refused.values())))
    kept = {name: None if name in refused else samples.get(name) for name in samples.names}
    return Samples(kept, samples.notes, samples.unread | refused)


def _briefly(source: Any, options: Options) -> Samples[Spectrum]:
    samples = libraries_in(source, options)
    if not samples:
        raise InputError(" ".join(samples.notes) or "There are no reads to count.")
    samples.notes = tuple(in_brief(samples.notes))
    return samples


def _doubt(sample: Spectrum, layout: str) -> str:
    """A library has many molecules, and so many of them share their number of copies."""
    if layout in ("items", "records"):
        return "it is a list of lines"
    if layout == "histogram":
        return "it holds only totals" * (len(sample) <= 2 and min(sample) > MOST_COPIES)
    if layout and sample.kinds < FEWEST_MOLECULES:
        return f"it holds only {number_of(sample.kinds, 'number')}"
    return "most of its numbers differ" * (bool(layout) and len(sample) > 0.7 * sample.kinds)
