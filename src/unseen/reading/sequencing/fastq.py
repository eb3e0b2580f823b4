"""Duplicate spectra before alignment, from the first bases of each read or pair.

One wrong base would make a copy look like a new molecule. So a key is three words of 16 bases,
and the keys are sorted from each word in turn. A misread key then lies beside its molecule's
other reads, in whichever order starts with a word that is right.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from unseen.reading.options import Options
from unseen.reading.plan import Field, Plan
from unseen.reading.sequencing.barcodes import OPENING_READS, Barcodes, Opening, barcodes_of
from unseen.reading.sequencing.formats import Libraries, no_reads, unzipped
from unseen.reading.sequencing.tally import (
    END_OF_GENOME,
    Columns,
    Piles,
    Tally,
    chosen,
    scratch_for,
)
from unseen.reading.sequencing.texts import LONGEST_TEXT, Texts, combined
from unseen.values.arguments import Integers
from unseen.values.errors import InputError
from unseen.values.notes import Note, number_of

KEY_BASES = 48
WORDS = ("first", "second", "third")
# The bases in which two copies may differ, for each read of the template.
MISMATCHES = 2
CHUNK_BYTES = 1 << 23
LONGEST_RECORD = 1 << 27
# From this share of the reads on, those that stay unmended are worth a warning.
NOISY = 0.01
# From Drop-seq's 20 to 10x's 28, and a few spare cycles. Then comes poly(dT), or 10x's 5' oligo.
BARCODE_BASES = range(20, 32)
PRIMED = re.compile("(?!.{0,8}T{10}).{20,30}(T{10}|TTTCTTATAT)")


@dataclass(frozen=True)
class Reads:
    names: Texts
    bases: Texts

    def __getitem__(self, part: slice) -> "Reads":
        columns = self.names, self.bases
        return Reads(*(Texts(each.data, each.starts[part], each.lengths[part]) for each in columns))

    @property
    def size(self) -> int:
        return len(self.names.starts)


def read_fastq(
    lanes: Sequence[Sequence[Path]], source: str, name: str, options: Options
) -> Libraries:
    """Count one library. Each lane is a file of reads, with any file of their mates."""
    files = [path for lane in lanes for path in lane]
    labels = {path: str(path) for path in files} | {files[0]: source}
    done, whole = Counter[Path](), sum(path.stat().st_size for path in files)

    def reads_of(path: Path) -> Iterator[Reads]:
        def heard(place: int) -> None:
            done[path] = place
            options.progress(done.total() / whole)

        return _records(path, labels[path], heard)

    batches = chain.from_iterable(_templates([*map(reads_of, lane)], source) for lane in lanes)
    if (first := next(batches, None)) is None:
        raise InputError(no_reads(source, "it is empty"))
    names = first[0].names.decoded(slice(OPENING_READS))
    barcodes = barcodes_of(Opening(names, range(len(names)), {}), source, options)
    if options.cell is None and "cell" not in barcodes.used and _holds_barcodes(first):
        raise InputError(
            f"The first reads of {source} seem to be cell barcodes and UMIs, which cannot be told "
            "from their misreadings before alignment. Give molecule_info.h5 or the tagged BAM. "
            f"To count distinct fragments instead, give {options.spell('cell', False)}."
        )
    left_out, mates = Counter[str](), len(first)
    with scratch_for(source) as scratch:
        piles, tally = Piles(scratch), Tally(scratch)
        for batch in chain([first], batches):
            if len(batch) != mates:
                raise InputError(f"Some lanes of {source} are paired, and others are not.")
            keyed = _keyed(batch, barcodes, left_out)
            piles.deal(keyed, keyed[WORDS[0]].astype(np.uint64))
        mended = _count(piles, tally, barcodes, MISMATCHES * mates * barcodes.by_position, scratch)

    spectrum, unit = tally.spectrum(), "pair" if mates > 1 else "read"
    start = f"the first {KEY_BASES // mates} bases of each read" * barcodes.by_position
    shape = "FASTQ, keyed by " + ", with ".join(filter(None, [start, str(barcodes)]))
    why = start or "the reads of one molecule start at many places"
    bases = Field("bases", "kind" if start else "ignored", why)
    plan = Plan(source, "FASTQ", shape, [bases, *barcodes.fields])
    if spectrum is None:
        return Libraries(plan, {name: None}, notes=[no_reads(source, "none has bases")])
    reads = spectrum.draws + tally.optical.total()
    remarks = [f"counted {number_of(reads, unit)}" + f" in {len(files)} files" * bool(files[1:])]
    remarks += [f"left out {number_of(n, unit)} {why}" for why, n in (+left_out).items()]
    notes = [_errors_note(source, mended, spectrum.kinds, reads, MISMATCHES * mates)] * bool(mended)
    return Libraries(plan, {name: spectrum}, remarks, notes + tally.notes({0: name}, source))


def _holds_barcodes(mates: Sequence[Reads]) -> bool:
    """In single-cell RNA the first read is a barcode and a UMI, and then ends or meets a primer."""
    if len(mates) < 2:
        return False
    firsts, seconds = (mate.bases.decoded(slice(OPENING_READS)) for mate in mates)
    lengths, others = set(map(len, firsts)), np.median([*map(len, seconds)])
    ends = len(lengths) == 1 and max(lengths) in BARCODE_BASES and others >= 1.5 * max(lengths)
    return ends or 2 * sum(bool(PRIMED.match(read)) for read in firsts) > len(firsts)


def _errors_note(source: str, mended: int, molecules: int, reads: int, most: int) -> Note:
    """Errors fall at random, so those that were found tell how many reads have too many."""
    from scipy.special import gammainc

    # Only a molecule's further reads can show an error.
    shown = min(mended / max(reads - molecules, 1), 0.99)
    missed = float(gammainc(most + 1, -2 * np.log1p(-shown))) * (reads - molecules) / molecules
    text = (
        f"{mended:,} reads in {source} are within {most} bases of another, and count as its "
        f"copies. Taken as read, they would add up to {mended / molecules:.1%} to the molecules."
    )
    if missed > NOISY:
        text += f" Reads with more errors may still add up to {missed:.0%}: align them to be sure."
    return Note("read-errors", text, reads=mended, inflation=mended / molecules, left=missed)


def _count(piles: Piles, tally: Tally, barcodes: Barcodes, most: int, scratch: ExitStack) -> int:
    """Mend the keys from each word in turn, and tally them. Return how many were changed."""
    for turn in (1, 2):
        following = Piles(scratch)
        for pile in piles:
            rows = _mended(pile, turn - 1, most)
            following.deal(rows, rows[WORDS[turn]].astype(np.uint64))
        piles = following
    mended = 0
    for pile in piles:
        rows = _mended(pile, 2, most)
        mended += int(rows["mended"].sum())
        site = combined(*(rows[word].astype(np.uint64) for word in WORDS))
        tally.add(barcodes.for_tally(site, rows) | {"library": np.zeros(len(site), np.int8)})
        tally.settle(END_OF_GENOME)
    return mended


def _mended(rows: Columns, turn: int, most: int) -> Columns:
    """Give each run of like neighbours the key in its middle, which is that of any majority."""
    lead, second, last = (rows[WORDS[(turn + n) % 3]].astype(np.uint64) for n in range(3))
    # The first bases, and then some bits of the others, so that equal keys stay together.
    order = np.argsort(lead << 32 | (second >> 12 << 12) | combined(second, last, lead) >> 52)
    rows = {name: column.take(order) for name, column in rows.items()}
    keys = np.array([rows[word] for word in WORDS])
    firsts = np.flatnonzero(np.append(True, _mismatches(keys[:, 1:], keys[:, :-1]) > most))
    sizes = np.diff(firsts, append=len(order))
    middles = keys.take(np.repeat(firsts + sizes // 2, sizes), axis=1)
    apart = _mismatches(keys, middles)
    misread = (apart > 0) & (apart <= most)
    words = dict(zip(WORDS, np.where(misread, middles, keys), strict=True))
    return rows | words | {"mended": rows["mended"] | misread}


def _mismatches(keys: NDArray[np.uint32], others: NDArray[np.uint32]) -> Integers:
    bits = keys ^ others
    return np.asarray(np.bitwise_count((bits | bits >> 1) & 0x55555555).sum(axis=0, dtype=np.uint8))


def _keyed(mates: Sequence[Reads], barcodes: Barcodes, left_out: Counter[str]) -> Columns:
    """Pack the first bases at two bits each. N passes for G, and a short read is filled with A."""
    size, width = mates[0].size, KEY_BASES // len(mates)
    letters = np.zeros((size, len(mates), width // 8), np.uint64)
    for place, mate in enumerate(mates):
        words = mate.bases.part(0, np.minimum(mate.bases.lengths, width)).words
        letters[:, place, : words.shape[1]] = words
    fours = letters.reshape(size, -1).view("<u4") >> 1 & 0x03030303
    # The product gathers the four codes in its top byte, with the first highest.
    packed = (fours * 0x40100401 >> 24).astype(np.uint8).view(">u4").astype(np.uint32)
    columns, kept = barcodes.read(mates[0].names, None, np.zeros(size, bool), left_out)
    if not barcodes.by_position:
        packed[:] = (columns["cell"] >> 32)[:, None]
    empty = np.all([mate.bases.lengths == 0 for mate in mates], axis=0)
    left_out["with no bases"] += int((empty & kept).sum())
    keyed = dict(zip(WORDS, packed.T, strict=True)) | columns | {"mended": np.zeros(size, bool)}
    return chosen(keyed, kept & ~empty)


def _templates(files: list[Iterator[Reads]], source: str) -> Iterator[list[Reads]]:
    """Yield reads with any mates, which stand in a second file or take turns in the first."""
    if len(files) == 1:
        if (first := next(files[0], None)) is None:
            return
        batches = chain([first], files[0])
        if not _are_mates(first[0::2], first[1::2], first.size // 2):
            yield from ([reads] for reads in batches)
            return
        pairs: Iterator[list[Reads]] = ([reads[0::2], reads[1::2]] for reads in batches)
    else:
        pairs = _in_step(files)
    for reads, mates in pairs:
        if reads.size != mates.size or not _are_mates(reads, mates, reads.size):
            raise InputError(
                f"The reads of {source} and their mates are out of step: their names or their "
                "numbers differ. Was one file cut short, or filtered alone?"
            )
        yield [reads, mates]


def _in_step(files: list[Iterator[Reads]]) -> Iterator[list[Reads]]:
    """Yield as many reads from one file as from the other, unless one ends early."""

    def refilled(rest: Reads | None, file: Iterator[Reads]) -> Reads | None:
        return rest if rest is not None and rest.size else next(file, None)

    held: list[Reads | None] = [None, None]
    with ThreadPoolExecutor(2) as readers:
        while found := [each for each in readers.map(refilled, held, files) if each is not None]:
            size = min(each.size for each in found)
            yield [each[:size] for each in found] + [found[0][:0]] * (len(found) == 1)
            held = [each[size:] for each in found]


def template_of(name: str) -> str:
    """Drop a mate's /1 or /2. SRA numbers its reads after one dot, and may number mates too."""
    return re.sub(r"/[1-4]$|(?<=\d)(\.\d+)\.[1-4]$", r"\1", name)


def _are_mates(reads: Reads, mates: Reads, size: int) -> bool:
    """Compare a few names, the first and the last among them."""
    ends = (slice(min(size, 20)), slice(max(size - 1, 0), size))
    names = (chain(*(each.names.decoded(part) for part in ends)) for each in (reads, mates))
    pairs = zip(*names, strict=True)
    return size > 0 and all(template_of(a) == template_of(b) for a, b in pairs)


def _records(path: Path, source: str, heard: Callable[[int], None]) -> Iterator[Reads]:
    """Yield a few megabytes of reads at a time: an even number, so that mates stay together."""
    rest, passed, ended = b"", 0, False
    with unzipped(path, source) as (content, file):
        while not ended:
            chunk = content.read(max(CHUNK_BYTES, len(rest)))
            heard(file.tell())
            if ended := not chunk:
                # The last read may have no bases, and the last line no end.
                rest = rest.rstrip()
                chunk = b"\n" * (-rest.count(b"\n") % 4 or 4) * bool(rest)
            data = np.frombuffer(b"".join([rest, chunk, bytes(LONGEST_TEXT)]), np.uint8)
            ends = np.flatnonzero(data == ord("\n"))
            ends = ends[: len(ends) if ended else len(ends) // 8 * 8]
            rest = data[ends[-1] + 1 if ends.size else 0 : -LONGEST_TEXT].tobytes()
            if len(rest) > LONGEST_RECORD:
                raise InputError(
                    f"{source} has a read of over {LONGEST_RECORD >> 22} million bases."
                )
            if ends.size:
                yield _parsed(data, ends, source, passed)
                passed += len(ends)


def _parsed(data: NDArray[np.uint8], ends: Integers, source: str, passed: int) -> Reads:
    starts = np.append(0, ends[:-1] + 1).reshape(-1, 4)
    lengths = (ends - (data[ends - 1] == ord("\r"))).reshape(-1, 4) - starts
    sound = (data[starts[:, 0]] == ord("@")) & (data[starts[:, 2]] == ord("+"))
    sound &= lengths[:, 1] == lengths[:, 3]
    if not sound.all():
        raise InputError(
            f"{source}, line {passed + 4 * int(sound.argmin()) + 1:,}: this is no read of four "
            "lines, with a quality for each base. Is the file cut short?"
        )
    titles = Texts(data, starts[:, 0] + 1, lengths[:, 0] - 1)
    return Reads(titles.part(0, titles.find(b" \t")), Texts(data, starts[:, 1], lengths[:, 1]))
