"""A field's own words for kinds, draws and units.

All text is written in those three neutral words, and is reworded only where it is shown.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

from unseen.values.errors import InputError
from unseen.values.notes import Note, shortened

_ANY = re.compile(r"\b(kind|draw|unit)s?\b", re.IGNORECASE)
# Not the verb, nor part of a flag, a keyword, a role, a path or a piece of code.
_NEUTRAL = (
    r"(?<![\w/\\.=`'\"{-])(?!(?<=\bto )draw\b|Draw\b(?! is))(?P<article>[Aa] )?(?:[Ss]ampling )?"
    r"(?P<noun>[Kk]ind|[Dd]raw|[Uu]nit)(?P<plural>s?)(?![\w/\\=`-]|\.\w)(?P<owns>'s?(?!\w))?"
)
_IRREGULAR = {"species": "species", "taxa": "taxon", "genera": "genus", "people": "person"}


class Noun(NamedTuple):
    one: str
    many: str

    @staticmethod
    def of(plural: str) -> "Noun":
        """Work out the singular, unless both are given.

        >>> [Noun.of(each).one for each in ("traps", "families", "bird species", "louse/lice")]
        ['trap', 'family', 'bird species', 'louse']
        """
        one, _, many = (part.strip() for part in plural.rpartition("/"))
        if not one and (last := re.search(f"(?i)({'|'.join(_IRREGULAR)})$", many)):
            one = many[: last.start() + 1] + _IRREGULAR[last[1].lower()][1:]
        regular = re.sub(r"((?<=ss|[cs]h)|(?<=x))es$|(?<!s)s$", "", re.sub("ies$", "y", many))
        return Noun(one or regular, many)


KIND, DRAW, UNIT = map(Noun.of, ("kinds", "draws", "units"))


@dataclass(frozen=True)
class Terms:
    """What to call kinds, draws and units.

    >>> Terms.named("species, individuals").say("A draw adds 1 kind; see --max-kinds.")
    'An individual adds 1 species; see --max-kinds.'
    """

    kind: Noun = KIND
    draw: Noun = DRAW
    unit: Noun = UNIT
    labels: frozenset[str] = frozenset()
    """The user's own names that hold a neutral word. Wherever one stands, it stays."""

    @staticmethod
    def named(words: str | Sequence[str], otherwise: "Terms | None" = None) -> "Terms":
        """Take up to three plurals, as a list or with commas. A blank keeps the word it had."""
        listed = words.split(",") if isinstance(words, str) else list(words)
        if len(listed) > 3 or not all(isinstance(w, str) and w.isprintable() for w in listed):
            raise InputError(
                "The terms are up to three plurals, for kinds, draws and units, such as "
                f"species,individuals,plots; found {words!r}."
            )
        nouns: dict[str, Any] = {
            role: noun
            for role, noun in zip(("kind", "draw", "unit"), map(Noun.of, listed), strict=False)
            if noun.many
        }
        return replace(otherwise or Terms(), **nouns)

    @staticmethod
    def of(samples: Any, given: "Wording" = None) -> "Terms":
        """The words that the plans of a Survey or of samples agree on, unless others are given."""
        if isinstance(given, Terms):
            return given
        plans = getattr(samples, "plans", ())
        found = [(each.kind, each.draw, each.unit) for each in (plan.terms for plan in plans)]
        kind, draw, unit = (
            nouns[0] if len({*nouns}) == 1 else neutral
            for neutral, *nouns in zip((KIND, DRAW, UNIT), *found, strict=True)
        )
        presence, stated = _sampling(samples)
        draw = Noun.of("occurrences") if presence and kind != KIND else draw
        terms = Terms(kind, draw, UNIT if stated else unit)
        names = getattr(samples, "names", samples if isinstance(samples, Mapping) else ())
        metadata = getattr(samples, "metadata", {})
        labels = chain(names, (plan.source for plan in plans), metadata, *metadata.values())
        return Terms.named(given or "", terms).keeping(labels)

    def keeping(self, labels: Iterable[str]) -> "Terms":
        """Add to the labels that must stay as they are."""
        risky = [*filter(_ANY.search, map(str, labels))]
        return replace(self, labels=self.labels.union(risky, map(shortened, risky)))

    def say(self, text: str) -> str:
        """Reword a sentence of ours, in which labels may stand."""
        kept = sorted((label for label in self.labels if label in text), key=len, reverse=True)
        spans = [found.span() for label in kept for found in _places(label, text)]

        def reworded(found: re.Match[str]) -> str:
            inside = any(start < found.end() and found.start() < end for start, end in spans)
            return found[0] if inside else self._in_place_of(found)

        return re.sub(_NEUTRAL, reworded, text)

    def plain(self, text: str) -> str:
        """Reword a text that holds no label."""
        return re.sub(_NEUTRAL, self._in_place_of, text)

    def note(self, note: str) -> str:
        """Reword a Note. Other text, and the names among a note's figures, stay as they are."""
        if not isinstance(note, Note) or note.code == "unread":
            return note
        terms = self.keeping(_texts(note.figures))
        if note.code != "read":
            return note.reworded(terms.say(note))
        # An account names columns in brackets, and rows and kinds after its totals.
        head, *clauses = note.split("; ")
        parts = re.split(r"(\(.*\)|the columns? .*:)", head)
        parts[::2] = map(terms.say, parts[::2])
        counted = (re.sub(r"^[\d,]+ \w+ \w+", lambda n: terms.say(n[0]), it) for it in clauses)
        return note.reworded("; ".join(["".join(parts), *counted]))

    def heading(self, column: str) -> str:
        """Reword the name of one of our columns, such as units_low."""
        return column if column in self.labels else "_".join(map(self.plain, column.split("_")))

    def _in_place_of(self, found: re.Match[str]) -> str:
        noun: Noun = getattr(self, found["noun"].lower())
        if noun in (KIND, DRAW, UNIT) and noun.one == found["noun"].lower():
            return found[0]
        word = noun.many if found["plural"] else noun.one
        if found["owns"]:
            word += "'" if word.endswith("s") else "'s"
        if found["article"]:
            word = f"{'an' if re.match('(?i)[aeio]|u(?!mi|[nst][aeiou])', word) else 'a'} {word}"
        return word[0].upper() + word[1:] if found[0][0].isupper() else word


LIBRARY = Terms.named("molecules, reads")
# As a keyword takes them: "species,individuals,plots", a list of the same, or None.
Wording = Terms | str | Sequence[str] | None


def _sampling(samples: Any) -> tuple[bool, bool]:
    """Whether these are presence data, and whether their units are only a stated number."""
    if hasattr(samples, "efforts"):
        return any(samples.efforts), bool(samples.stated_units) and not samples.by_presence
    listed = samples.values() if isinstance(samples, Mapping) else [samples]
    in_units = [sample for sample in listed if getattr(sample, "units", None)]
    return bool(in_units), any(not getattr(sample, "replicates", None) for sample in in_units)


def _places(label: str, text: str) -> Iterator[re.Match[str]]:
    return re.finditer(rf"(?<![^\W\d_]){re.escape(label)}(?![^\W\d_])", text)


def _texts(figures: object) -> Iterator[str]:
    if isinstance(figures, str):
        yield figures
    elif isinstance(figures, Mapping):
        yield from _texts([*figures.values()])
    elif isinstance(figures, list | tuple):
        yield from chain.from_iterable(map(_texts, figures))
