"""Prose, as words, characters or runs of them."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import filterfalse
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unseen.reading.formats.pieces import numbered_pieces
from unseen.reading.options import Options
from unseen.reading.tally import Labels, Part, Place, Tally, constant
from unseen.values.arguments import Integers, encode

Codes = NDArray[np.integer[Any]]

# Chinese and Japanese put no spaces between words. As in Unicode's default rules (UAX #29),
# each ideograph or hiragana stands alone.
STANDS_ALONE = "\u3005-\u3007\u3041-\u3096\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
UNSPACED = re.compile(f"[{STANDS_ALONE}\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff]")
JOINERS = "'\u200c\u200d"


def read_text(data: bytes, source: str, name: str, options: Options) -> Part:
    """Count in UTF-8 text. A word is a run of letters, marks and digits, with any inner '."""
    tokens, codes, count = (_characters if options.characters else _words)(data, options)
    if options.ignore:
        ignored = {_normal(token, options) for token in options.ignore}
        kept = np.array([token not in ignored for token in tokens], dtype=bool)[codes]
        codes, count = codes[kept], count[kept]
    how, remarks = "characters" if options.characters else "words", []
    if not options.characters and UNSPACED.search("".join(filterfalse(str.isascii, tokens))):
        remarks.append("for true words in a script without spaces, put spaces between them first")
    labels: Labels = tokens
    if options.ngram > 1:
        labels, codes = _ngrams(tokens, codes, options.ngram, "" if options.characters else " ")
        how, count = f"runs of {options.ngram} {how}", constant(1, len(codes))
    tally = Tally(
        labels, [Place(name)], codes, constant(0, len(codes)), count, not options.unordered
    )
    return Part(source, how + (", case folded" if options.fold_case else ""), tally, remarks)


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
