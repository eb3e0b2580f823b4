"""What the commands on sequencing libraries share: reading them, and being brief about many."""

from typing import Any

from unseen.cli.options import amount
from unseen.cli.source import Source
from unseen.reading.options import Options
from unseen.reading.sequencing.plates import libraries_in
from unseen.show.library import Depth, in_brief
from unseen.values.spectrum import Spectrum
from unseen.values.survey import Samples


def depth(text: str) -> Depth:
    return Depth(amount(text.lower().removesuffix("x")), text.lower().endswith("x"))


def libraries_of(source: Source) -> Samples[Spectrum]:
    def briefly(files: Any, options: Options) -> Samples[Spectrum]:
        samples = libraries_in(files, options, in_parallel=True)
        samples.notes = tuple(in_brief(samples.notes))
        return samples

    return source.read(briefly)
