"""Gather places into samples: as they stand, pooled, by group, or as sampling units."""

from collections import Counter
from collections.abc import Mapping

from unseen.reading.options import Options
from unseen.reading.tally import BLANK_SAMPLE, Grouping, Part, Place
from unseen.values.arguments import encode
from unseen.values.errors import InputError
from unseen.values.notes import listing, number_of


def group(
    part: Part, places: list[Place], whole: str, options: Options
) -> tuple[Grouping, list[str]]:
    """Return the grouping and remarks on it. `whole` names a sample made of all the places."""
    has_units = any(place.unit for place in places)
    if options.presence and not has_units and len(places) < 2 and not options.units:
        raise InputError(
            f"{part.source} holds one sample, so --presence has no units to count. Name the "
            "column of units with --unit, or give --units if the counts are numbers of units."
        )
    unlisted: list[str] = []
    by_presence = options.by_presence or has_units
    if options.metadata is not None:
        from unseen.reading.metadata import groups_in

        names, unlisted = _groups_of(places, groups_in(options, places))
    elif options.pool or (options.presence and not has_units):
        names = [whole] * len(places)
    else:
        names = [place.sample for place in places]
    if not by_presence or part.lists_empty_places:
        unlisted = []
    samples, codes = encode(names + unlisted)
    remarks = [f"counted {number_of(len(unlisted), 'empty unit')} that only the metadata lists"]
    units = [options.units] * len(samples)
    if by_presence:
        units = [_units(name, seen, options) for name, seen in Counter(names + unlisted).items()]
    grouping = Grouping(samples, codes[: len(places)], units, by_presence)
    return grouping, remarks if unlisted else []


def _groups_of(places: list[Place], groups: Mapping[str, str]) -> tuple[list[str], list[str]]:
    """Return the group of each place, and of each row of the metadata that matches none."""
    keys = [
        place.sample if place.sample in groups else place.unit or place.sample for place in places
    ]
    groups = {BLANK_SAMPLE: BLANK_SAMPLE, **groups} if BLANK_SAMPLE in keys else groups
    if missing := [key for key in dict.fromkeys(keys) if not groups.get(key)]:
        raise InputError(
            f"The metadata gives no group for {listing(missing)}. "
            "Add them, or leave them out with --ignore."
        )
    used = set(keys)
    return [groups[key] for key in keys], [g for key, g in groups.items() if g and key not in used]


def _units(name: str, seen: int, options: Options) -> int:
    if options.units and options.units < seen:
        raise InputError(f"--units is {options.units:,}, but {name} has {seen:,} units.")
    return options.units or seen
