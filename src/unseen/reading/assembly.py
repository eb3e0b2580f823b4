"""From the parts that were read to named samples."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import TypeAlias, TypeVar

from unseen.reading.account import Account, notes_on, totals_of
from unseen.reading.grouping import group
from unseen.reading.options import Options
from unseen.reading.tally import BLANK_SAMPLE, Part, Sightings, Tally, joined
from unseen.values.errors import InputError
from unseen.values.notes import listing
from unseen.values.spectrum import Spectrum
from unseen.values.survey import Counts, Samples

Sample = TypeVar("Sample", bound=Spectrum | Counts)
Found: TypeAlias = tuple[dict[str, Sample | None], list[str]]


def spectra_of(part: Part, whole: str, options: Options) -> Found[Spectrum]:
    if isinstance(part.found, dict):
        settled = (options.pool and len(part.found) == 1) or (options.presence and options.units)
        if settled or not options.regroups:
            return part.found, []
    sightings = _labelled(part, "joining samples")
    grouping, remarks = group(part, sightings.places, whole, options)
    return dict(zip(grouping.names, sightings.spectra(grouping), strict=True)), remarks


def counts_of(part: Part, whole: str, options: Options) -> Found[Counts]:
    tally = _labelled(part, "this question").in_memory()
    grouping, remarks = group(part, tally.places, whole, options)
    return dict(zip(grouping.names, tally.counts(grouping), strict=True)), remarks


def assemble(
    parts: Iterable[Part],
    samples_of: Callable[[Part, str, Options], Found[Sample]],
    whole: str,
    options: Options,
) -> Samples[Sample]:
    """Group the places of each part, or of all together. `whole` names a pool of them all."""
    found: list[tuple[str, str, Sample | None]] = []
    accounts = []
    for part in _together(list(parts)) if options.regroups else parts:
        samples, remarks = samples_of(part, whole, options)
        if samples.get(BLANK_SAMPLE) is None:
            samples.pop(BLANK_SAMPLE, None)
        found += [(part.source, name, sample) for name, sample in samples.items()]
        kinds = (
            part.found.kinds_seen() if isinstance(part.found, Tally) and len(samples) > 1 else None
        )
        totals = totals_of(list(samples.values()), kinds)
        accounts.append(
            Account(part.source, part.how, totals, [*part.remarks, *remarks], part.notes)
        )
    if all(sample is None for _, _, sample in found):
        said = "".join(f"; {remark}" for account in accounts for remark in account.remarks)
        sources = ", ".join(account.source for account in accounts[:3]) or "the input"
        raise InputError(f"Nothing was seen in {sources}{said}.")
    named = _distinctly_named(found)
    empty = [name for name, sample in named.items() if sample is None]
    return Samples(named, notes_on(accounts, empty))


def _distinctly_named(found: list[tuple[str, str, Sample | None]]) -> dict[str, Sample | None]:
    """Samples of one name in different files stay apart."""
    uses = Counter(name for _, name, _ in found)
    named = {f"{source}: {name}" if uses[name] > 1 else name: s for source, name, s in found}
    if len(named) < len(found):
        raise InputError("A file is named twice. Name each once.")
    return named


def _labelled(part: Part, purpose: str) -> Sightings:
    if isinstance(part.found, dict):
        raise InputError(
            f"{part.source} is {part.how}, whose kinds have no names, and {purpose} needs them. "
            "Give the counts of named kinds, or the records."
        )
    return part.found


def _together(parts: list[Part]) -> list[Part]:
    """Join the parts, so that samples of different files can be pooled."""
    if len(parts) < 2:
        return parts
    tally, merged = joined([_labelled(part, "joining samples").in_memory() for part in parts])
    remarks = list(dict.fromkeys(remark for part in parts for remark in part.remarks))
    how = " and ".join(dict.fromkeys(part.how for part in parts))
    complete = all(part.lists_empty_places for part in parts)
    return [Part(listing(part.source for part in parts), how, tally, remarks + merged, complete)]
