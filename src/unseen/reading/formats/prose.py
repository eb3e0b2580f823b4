"""Prose, as words, characters or runs of them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, filterfalse
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unseen.reading.counting.part import Part, Units, constant
from unseen.reading.options import GROUPING, PROSE, Options
from unseen.reading.plan import Field, Plan
from unseen.reading.tables.cells import FIRST_BYTES
from unseen.reading.workspace import Workspace
from unseen.values.arguments import Integers, encode
from unseen.values.notes import listing
from unseen.values.survey import Labels

Codes = NDArray[np.integer[Any]]

# Chinese and Japanese put no spaces between words. As in Unicode's default rules (UAX #29),
# each ideograph or hiragana stands alone.
STANDS_ALONE = "\u3005-\u3007\u3041-\u3096\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
UNSPACED = re.compile(f"[{STANDS_ALONE}\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff]")
JOINERS = "'\u200c\u200d"
Keys = NDArray[np.uint64]

BLOCK = 1 << 18
LONGEST_CACHED = 64
ODD = np.uint64(0x9E3779B97F4A7C15)
GAPS_TO_ZERO = bytes(b if b > 127 or chr(b).isalnum() or b == ord("'") else 0 for b in range(256))
GAP = re.compile(rb"[^\x80-\xff0-9A-Za-z']")


def read_prose(data: bytes, source: str, name: str, workspace: Workspace) -> Part:
    """Count in UTF-8 text. A word is a run of letters, marks and digits, with any inner '."""
    options = workspace.options
    options.obey([*PROSE, *GROUPING, "ignore", "fold_case"], "Prose has no columns")
    tokens, codes, counts = (_characters if options.characters else _words)(data, options)
    how, remarks = "characters" if options.characters else "words", []
    if options.ignore:
        # A list of stop words may well name some that a text lacks.
        workspace.match(options.ignore)
        ignored = {_normal(token, options) for token in options.ignore}
        kept = np.array([token not in ignored for token in tokens], dtype=bool)[codes]
        codes, counts = codes[kept], counts[kept]
        if lacking := sorted(ignored.difference(tokens)):
            remarks.append(f"found no {listing(lacking)} to ignore")
    if not options.characters and UNSPACED.search("".join(filterfalse(str.isascii, tokens))):
        remarks.append("for true words in a script without spaces, put spaces between them first")
    labels: Labels = tokens
    if options.ngram > 1:
        labels, codes = _ngrams(tokens, codes, options.ngram, "" if options.characters else " ")
        how, counts = f"runs of {options.ngram} {how}", constant(1, len(codes))
    ordered = not (options.unordered or options.presence or options.units)
    survey = Units.named([name]).survey(labels, (codes, constant(0, len(codes)), counts), ordered)
    shape = how + ", case folded" * bool(options.fold_case)
    return Part(Plan(source, "prose", shape, [Field(how, "kind", "as asked")]), survey, remarks)


def _normal(text: str, options: Options) -> str:
    return unicodedata.normalize("NFC", text.casefold() if options.fold_case else text)


def _words(data: bytes, options: Options) -> tuple[list[str], Codes, Integers]:
    """Return the distinct words, then codes of words and their counts, in order if it matters."""
    pieces, piece = numbered_pieces(data, options.progress)
    words, word, lengths = _words_of_pieces(pieces, options)
    if options.unordered and options.ngram == 1:
        return words, word, np.repeat(np.bincount(piece, minlength=len(lengths)), lengths)
    spans = np.column_stack([lengths.cumsum() - lengths, lengths]).astype(np.int32)
    blocks = np.array_split(piece, len(piece) // 100_000 + 1)
    codes = np.concatenate([word.take(_ranges(*spans.take(b, axis=0).T)) for b in blocks])
    return words, codes, constant(1, len(codes))


def _words_of_pieces(pieces: list[bytes], options: Options) -> tuple[list[str], Codes, Codes]:
    """Apply the rule for words once to each distinct piece, which may hold none or several."""
    listed = b" ".join([b"", *pieces, b""]).decode().replace("’", "'").replace("\xad", "")
    listed = _normal(listed, options)
    (_, *words), codes = encode(re.findall(f" |{_word_pattern(listed)}", listed))
    return words, codes[codes > 0].astype(np.int32) - 1, np.diff(np.flatnonzero(codes == 0)) - 1


def _ranges(starts: Codes, lengths: Codes) -> Codes:
    """Put the ranges from each start, of each length, end to end."""
    shifts = np.repeat(starts - lengths.cumsum() + lengths, lengths)
    shifts += np.arange(len(shifts))
    return shifts


def _word_pattern(text: str) -> str:
    """Python's \\w leaves out the marks that Indic vowels are, so list the text's own letters."""
    categories = {c: unicodedata.category(c)[0] for c in {*text, "a", "\u0301"}}
    alone = re.compile(f"[{STANDS_ALONE}]").match
    letters = "".join(c for c, kind in categories.items() if kind in "LN" and not alone(c))
    marks = "".join(c for c, kind in categories.items() if kind == "M")
    run = f"[{letters}][{letters}{marks}]*"
    return f"{run}(?:[{JOINERS}][{letters}{marks}]+)*|[{STANDS_ALONE}]"


def _characters(data: bytes, options: Options) -> tuple[list[str], Codes, Integers]:
    """White space is no character, but within a run it counts as one space."""
    text = data.decode("utf_8_sig")
    text = re.sub(r"\s+", " ", text).strip() if options.ngram > 1 else text
    points = np.frombuffer(_normal(text, options).encode("utf-32-le", "replace"), dtype="<u4")
    seen = np.zeros(0x110000, dtype=bool)
    seen[points] = True
    if options.ngram == 1:
        seen[[point for point in np.flatnonzero(seen) if chr(point).isspace()]] = False
        points = points[seen[points]]
    codes = (seen.cumsum(dtype=np.int32) - 1)[points]
    return list(map(chr, np.flatnonzero(seen))), codes, constant(1, len(codes))


@dataclass(frozen=True)
class Ngrams:
    """The labels of n-grams, spelt out only if they are asked for."""

    tokens: list[str]
    codes: Codes
    starts: Codes
    n: int
    gap: str

    def __len__(self) -> int:
        return len(self.starts)

    def __iter__(self) -> Iterator[str]:
        tokens = np.array(self.tokens, dtype=object)
        columns = (tokens[self.codes[self.starts + offset]] for offset in range(self.n))
        return map(self.gap.join, zip(*columns, strict=True))


def _ngrams(tokens: list[str], codes: Codes, n: int, gap: str) -> tuple[Ngrams, Codes]:
    """Lengthen the runs one token at a time, renumbering them only where they would overflow."""
    length = max(len(codes) - n + 1, 0)
    runs = codes[:length].astype(np.int64)
    for offset in range(1, n):
        if (int(runs.max(initial=0)) + 1) * len(tokens) >= 2**63:
            runs = np.unique(runs, return_inverse=True)[1]
        runs = runs * len(tokens) + codes[offset : offset + length]
    distinct, runs = np.unique(runs, return_inverse=True)
    starts = np.zeros(len(distinct), dtype=np.int64)
    starts[runs] = np.arange(length)
    return Ngrams(tokens, codes, starts, n, gap), runs


def numbered_pieces(data: bytes, progress: Callable[[float], object]) -> tuple[list[bytes], Codes]:
    """Return the distinct pieces of UTF-8 text, and the code of each piece in turn.

    Pieces end at ASCII spaces and punctuation. Nearly every piece has been met before.
    A cache of 64-bit keys finds those
    for a whole block at once, and only the rest go one by one through a dictionary.
    A piece of up to eight bytes is its own key, and a longer one is hashed.

    >>> numbered_pieces(b"to be, or not to be", print)
    1.0
    ([b'to', b'be', b'or', b'not'], array([0, 1, 2, 3, 0, 1], dtype=int32))
    """
    bits = min(max(len(data).bit_length() - 5, 4), 22)
    cached_key, cached_code = np.zeros(1 << bits, np.uint64), np.zeros(1 << bits, np.int32)
    known: dict[bytes, int] = defaultdict(count().__next__)
    blocks, start = [cached_code[:0]], 0
    while start < len(data):
        stop = gap.end() if (gap := GAP.search(data, start + BLOCK)) else len(data)
        block = b"\0" + data[start:stop].translate(GAPS_TO_ZERO) + bytes(8)
        inside = np.frombuffer(block, np.uint8) != 0
        edges = np.flatnonzero(inside[1:] != inside[:-1]) + 1
        starts, stops = edges[::2], edges[1::2]
        lengths = stops - starts
        keys, too_long = _keys(block, starts, lengths), lengths > LONGEST_CACHED
        slots = ((keys * ODD) >> np.uint64(64 - bits)).view(np.int64)
        new = np.flatnonzero((cached_key.take(slots) != keys) | too_long)
        # Where another key has the slot, the neighbouring one serves.
        slots[new] ^= cached_key[slots[new]] != 0
        new = new[(cached_key[slots[new]] != keys[new]) | too_long[new]]
        codes = cached_code.take(slots)
        spans = map(slice, starts[new].tolist(), stops[new].tolist())
        codes[new] = np.fromiter(map(known.__getitem__, map(block.__getitem__, spans)), np.int32)
        # The first to come keeps a slot, since it is likely the commoner.
        new = new[(cached_key[slots[new]] == 0) & ~too_long[new]]
        cached_key[slots[new]], cached_code[slots[new]] = keys[new], codes[new]
        blocks.append(codes)
        start = stop
        progress(start / len(data))
    return list(known), np.concatenate(blocks)


def _keys(block: bytes, starts: Integers, lengths: Integers) -> Keys:
    eights: Keys = np.ndarray(len(block) - 7, "<u8", block, strides=(1,))
    keys = eights[starts] & FIRST_BYTES.take(lengths, mode="clip")
    longer = np.flatnonzero(lengths > 8)
    for offset in range(8, LONGEST_CACHED, 8):
        if not longer.size:
            break
        mixed = keys[longer] * ODD
        rest = eights[starts[longer] + offset] & FIRST_BYTES.take(
            lengths[longer] - offset, mode="clip"
        )
        keys[longer] = (mixed ^ (mixed >> np.uint64(32))) * ODD ^ rest
        longer = longer[lengths[longer] > offset + 8]
    return keys
