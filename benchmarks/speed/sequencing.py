"""Curves from large histograms, and a paired BAM against `samtools view -c` and pysam."""

import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.speed.inputs import write_histogram, write_molecule_info
from benchmarks.speed.timing import Comparison, command, process, python, watched_command
from benchmarks.speed.yardsticks import importing

READ_LENGTH = 100
CONTIGS, CONTIG_LENGTH = 4, 5_000_000
# The same count by a loop over pysam's records, as lean as it can be made. It lacks the checks,
# the libraries and the bounds on memory, and takes each UMI as it stands.
PLAIN_PYSAM = """
import gc, sys
from collections import Counter
import pysam

gc.disable()
with_umis, waiting, copies, repeated = sys.argv[2] == "True", {}, {}, []
for read in pysam.AlignmentFile(sys.argv[1], threads=2):
    flag = read.flag
    if flag & 0xB04:
        continue
    if flag & 16:
        operation, length = read.cigartuples[-1]
        end = ~(read.reference_end + length * (operation > 3))
    else:
        end = read.reference_start - read.query_alignment_start
    end += read.reference_id << 33
    name = read.query_name
    other = waiting.pop(name, None)
    if other is None:
        waiting[name] = end
        continue
    key = end << 44 ^ other if end < other else other << 44 ^ end
    if with_umis:
        key = key, read.get_tag("RX")
    names = copies.get(key)
    if names is None:
        copies[key] = [name]
    else:
        names.append(name)
classes = Counter()
for names in copies.values():
    clusters = 1
    if len(names) > 1:
        spots = sorted((t, int(x), int(y)) for t, x, y in (n.rsplit(":", 2) for n in names))
        for (tile, x, y), (next_tile, next_x, next_y) in zip(spots, spots[1:]):
            clusters += tile != next_tile or next_x - x > 100 or abs(next_y - y) > 100
    classes[clusters] += 1
print(sorted(classes.items()))
"""
PLAIN_H5PY = """
import sys, h5py

with h5py.File(sys.argv[1]) as file:
    for column in file.values():
        if isinstance(column, h5py.Dataset):
            column[()]
"""


def comparisons(scratch: Path) -> Iterator[Comparison]:
    for name, histogram in histograms().items():
        path = write_histogram(scratch / "library.hist", histogram, header="")
        curve = command("preseq", "lc_extrap", "-H", path)
        yield Comparison(f"10,000-row curve, {name}", curve, *importing())

    bam = scratch / "paired.bam"
    write_bam(bam, pairs=2_500_000)
    count = "`samtools view -c`", process("samtools", "view", "-c", bam)
    for line in ("library", "preseq lc_extrap -B -P"):
        job = watched_command(*line.split(), bam)
        yield Comparison(f"`{line}`, BAM of 5M paired reads", job, *count)
    copies = [shutil.copy(bam, scratch / f"well{number}.bam") for number in range(4)]
    job = "`plate`, 4 such BAMs", command("plate", *copies, "--budget", "1G")
    alone = "one at a time", command("plate", *copies, "--budget", "1G", "--memory", "1GB")
    yield Comparison(*job, *alone)
    for umis in (False, True):
        if umis:
            write_bam(bam, pairs=2_500_000, umis=True)
        job = f"`library`, that BAM{' with raw UMIs' * umis}", watched_command("library", bam)
        yield Comparison(*job, "a loop over pysam", python(PLAIN_PYSAM, bam, umis))

    run = write_molecule_info(scratch / "run.h5", cells=10_000, molecules=100_000_000)
    job = "`saturation`, 100M molecules in 10,000 cells", watched_command("saturation", run)
    yield Comparison(*job, "reading it in h5py", python(PLAIN_H5PY, run))


def histograms() -> dict[str, dict[int, int]]:
    """A skewed library as in RNA-seq, and a deep genome with repeats."""
    rng = np.random.default_rng(0)
    skewed = rng.poisson(500_000 / np.arange(1, 5_000_000) ** 0.9)
    skewed[0] = 500_000
    deep = rng.poisson(rng.gamma(3, 1 / 3, 2_000_000))
    with_repeats = Counter(tabulated(deep, 3000)) + Counter(tabulated(skewed))
    return {"largest count 500,000": tabulated(skewed), "6 billion reads": with_repeats}


def tabulated(counts: np.ndarray, scale: int = 1) -> dict[int, int]:
    k, f = np.unique(counts[counts > 0], return_counts=True)
    return dict(zip(k.tolist(), (f * scale).tolist(), strict=True))


def write_bam(path: Path, pairs: int, umis: bool = False) -> None:
    convert = ["samtools", "view", "-1", "--write-index", "-o", str(path), "-"]
    with subprocess.Popen(convert, stdin=subprocess.PIPE, text=True) as samtools:
        samtools.stdin.write("@HD\tVN:1.6\tSO:coordinate\n@RG\tID:lane1\tLB:library\n")
        samtools.stdin.writelines(f"@SQ\tSN:chr{c}\tLN:{CONTIG_LENGTH}\n" for c in range(CONTIGS))
        samtools.stdin.writelines(sam_lines(pairs, umis, np.random.default_rng(0)))


def sam_lines(pairs: int, umis: bool, rng: np.random.Generator) -> Iterator[str]:
    """Sorted pairs with duplicates, a tenth of the reads clipped and 1% of mates far away."""
    molecule, names = clusters(pairs, rng)
    contig, start, tlen = aligned_pairs(molecule, rng)
    barcodes = rng.choice(list(b"ACGT"), (2 * pairs, 10)).astype("u1").view("S10")[molecule, 0]
    tags = [f"\tRX:Z:{barcode.decode()}" if umis else "" for barcode in barcodes.tolist()]
    clip = rng.integers(1, 30, 2 * pairs) * (rng.random(2 * pairs) < 0.1)
    start[:pairs] += clip[:pairs]
    genome = rng.choice(list(b"ACGT"), CONTIG_LENGTH).astype("u1").tobytes().decode()
    qualities = rng.choice(list(b"F:,#"), 10**6, p=[0.88, 0.07, 0.04, 0.01])
    qualities = qualities.astype("u1").tobytes().decode()
    for reads in np.array_split(np.lexsort((start, contig)), 100):
        mates = (reads + pairs) % (2 * pairs)
        columns = reads, contig[reads], start[reads], clip[reads], contig[mates], start[mates]
        rows = np.column_stack([*columns, tlen[reads], rng.integers(0, 999_000, len(reads))])
        for read, c, at, clipped, mate_c, mate_at, length, q in rows.tolist():
            flag = (97 if read < pairs else 145) + 2 * (c == mate_c)
            matched = READ_LENGTH - clipped
            cigar = f"{matched}M" if not clipped else f"{clipped}S{matched}M"
            if clipped and read >= pairs:
                cigar = f"{matched}M{clipped}S"
            yield (
                f"{names[read % pairs]}\t{flag}\tchr{c}\t{at}\t60\t{cigar}\t"
                f"chr{mate_c}\t{mate_at}\t{length}\t{genome[at : at + READ_LENGTH]}\t"
                f"{qualities[q : q + READ_LENGTH]}\tNM:i:0\tMD:Z:{matched}\tRG:Z:lane1"
                f"{tags[read % pairs]}\n"
            )


def clusters(pairs: int, rng: np.random.Generator) -> tuple[np.ndarray, list[str]]:
    """Return each pair's molecule and name. One pair in twenty is an optical duplicate."""
    molecule = rng.integers(0, 3 * pairs // 2, pairs)
    spots = rng.integers((1101, 1000, 1000), (1679, 32_000, 37_000), (pairs, 3))
    optical = pairs // 20
    molecule[-optical:] = molecule[:optical]
    spots[-optical:] = np.add(spots[:optical], (0, 9, 16))
    return molecule, [f"A00123:45:HXXXXDSXX:1:{tile}:{x}:{y}" for tile, x, y in spots.tolist()]


def aligned_pairs(drawn: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Return the contig, start and signed insert size of all first reads, then of their mates."""
    molecules = drawn.max() + 1
    contig = rng.integers(0, CONTIGS, molecules)
    mate_contig = (contig + (rng.random(molecules) < 0.01)) % CONTIGS
    start = rng.integers(1, CONTIG_LENGTH - 1000, molecules)
    insert = rng.integers(200, 600, molecules)
    tlen = (insert * (contig == mate_contig))[drawn]
    return (
        np.concatenate([contig[drawn], mate_contig[drawn]]),
        np.concatenate([start[drawn], (start + insert - READ_LENGTH)[drawn]]),
        np.concatenate([tlen, -tlen]),
    )
