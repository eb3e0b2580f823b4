"""UMIs, cells and optical duplicates, in reads whose true molecules are known."""

import random
from collections import Counter
from pathlib import Path

import pysam
import pytest

from unseen import InputError
from unseen.reading.options import Options
from unseen.reading.sequencing import read_library, read_molecules, tally

HEADER = "@SQ\tSN:c\tLN:900000000\n"


def bases(rng, length):
    return "".join(rng.choices("ACGT", k=length))


def cluster(rng, tiles=40):
    return 1101 + rng.randrange(tiles), rng.randint(1000, 30_000), rng.randint(1000, 30_000)


def illumina(rng):
    return "A01:7:HXYZ2DSXX:1:{}:{}:{}".format(*cluster(rng, 5000))


@pytest.fixture
def bam(tmp_path):
    def write(reads):
        """Each read is a name, a position and tags, and perhaps a flag and its mate's position."""
        lines = []
        for name, at, tags, *pair in sorted(reads, key=lambda read: read[1]):
            flag, mate = pair or (0, 0)
            fields = [name, flag, "c", at, 60, "30M", "=" if mate else "*", mate, 0, "*", "*"]
            lines.append("\t".join([*map(str, fields), *tags.split()]) + "\n")
        sam, path = tmp_path / "lab.sam", tmp_path / "lab.bam"
        sam.write_text(HEADER + "".join(lines))
        pysam.view("-b", "-o", str(path), str(sam), catch_stdout=False)
        return path

    return write


def classes(path, **options):
    (sample,) = read_library(path, **options)[0].values()
    return dict(sample)


def library(rng, molecules=90, places=30):
    """Yield each read's place and molecule, and two barcodes. Molecules get 1, 2 or 3 reads."""
    for molecule in range(molecules):
        barcodes = {"u": bases(rng, 10), "v": bases(rng, 7), "m": molecule}
        yield from [(1000 + 500 * (molecule % places), barcodes)] * (1 + 3 * molecule // molecules)


@pytest.mark.parametrize(
    ("name", "tags"),
    [
        ("{read}", "RX:Z:{u}"),
        ("{read}", "RX:Z:{u}-{v}"),
        ("{read}", "UR:Z:{noise} UB:Z:{u}"),
        ("{read}", "RX:Z:{noise} MI:Z:{m}"),
        ("{read}", "XM:Z:{u}"),
        ("{read}_{noise}", "BX:Z:{u}"),
        ("{read}:{u}", ""),
        ("{read}:{u}+{v}", ""),
        ("{read}:r{u}+r{v}", ""),
        ("{read}_{u}", ""),
        ("{read}_{u}/1", ""),
        ("{read}:UMI_{u}", ""),
        ("{read}:{u}_{v}", ""),
        ("SRR1.{n}_{u}", ""),
    ],
)
def test_umis_are_found_in_tags_and_names(name, tags, bam):
    rng, reads = random.Random(0), []
    for n, (at, barcodes) in enumerate(library(rng)):
        words = barcodes | {"read": illumina(rng), "n": n, "noise": bases(rng, 10)}
        reads.append((name.format(**words), at, tags.format(**words)))
    assert classes(bam(reads)) == {1: 30, 2: 30, 3: 30}
    assert classes(bam(reads), umi=False) == classes(bam(reads), key="preseq") == {6: 30}


@pytest.mark.parametrize(
    ("name", "tags"),
    [
        ("{read}#{u}/1", ""),
        ("{read}_1:N:0:{u}", ""),
        ("{read}:{index}", ""),
        ("{read}", "XM:Z:..h.{m}..z"),
        ("{read}", "XM:i:{m} MI:i:{m} XC:i:{m}"),
        ("{read}", "BC:Z:{u} BX:Z:{u}-1"),
    ],
)
def test_sample_indexes_and_other_uses_of_a_tag_are_no_umis(name, tags, bam):
    rng, reads = random.Random(0), []
    for at, barcodes in library(rng):
        words = barcodes | {"read": illumina(rng), "index": rng.choice(["ACGTAC"] * 9 + ["ACGTAN"])}
        reads.append((name.format(**words), at, tags.format(**words)))
    assert classes(bam(reads)) == {6: 30}


@pytest.mark.parametrize(
    ("name", "tags"),
    [
        ("{read}", "CB:Z:{cell}-1 UB:Z:{umi} GX:Z:{gene}"),
        ("{read}", "CB:Z:{cell} UB:Z:{umi}"),
        ("{read}", "XC:Z:{cell} XM:Z:{umi} gn:Z:{gene}"),
        ("{read}_{cell}_{umi}", "XT:Z:{gene}"),
        ("{read}:CELL_{cell}:UMI_{umi}:SAMPLE_ACGT", "XF:Z:{gene}"),
    ],
)
def test_the_reads_of_a_transcript_in_a_cell_may_start_anywhere(name, tags, bam):
    rng, reads = random.Random(1), []
    cells, umis = ([bases(rng, 12) for _ in range(n)] for n in (3, 30))
    for cell, umi, gene in ((c, u, g) for c in cells for u in umis for g in (1, 2)):
        for _ in range(2):
            words = {"read": illumina(rng), "cell": cell, "umi": umi, "gene": f"g{gene}"}
            at = gene * 10**7 + rng.randrange(300)
            reads.append((name.format(**words), at, tags.format(**words)))
    assert classes(bam(reads)) == {2: 180}


@pytest.mark.parametrize(("name", "tags"), [("r{n}", "CB:Z:{u}-1"), ("{u}:{read}", "")])
def test_cells_without_umis_are_keyed_by_position_too(name, tags, bam):
    rng, reads = random.Random(2), []
    for n, (at, barcodes) in enumerate(library(rng)):
        for shift in (0, 7):
            words = barcodes | {"read": illumina(rng), "n": f"{n}.{shift}"}
            reads.append((name.format(**words), at + shift, tags.format(**words)))
    assert classes(bam(reads)) == {1: 60, 2: 60, 3: 60}
    assert classes(bam(reads), cell=False) == {6: 60}


def test_genes_are_used_though_the_first_reads_of_cell_ranger_have_none(bam):
    with pytest.raises(InputError, match="without one value in GX"):
        classes(bam([("r", 5, "CB:Z:ACGT-1 UB:Z:ACGT xf:i:1")]))


def test_reads_that_cell_ranger_does_not_count_are_left_out(bam):
    reads = [("ACGT", 25), ("ACGT", 17), ("GGGG", 0), ("TTTT", 19)]
    tagged = [(f"r{xf}", 5, f"CB:Z:ACGT-1 UB:Z:{umi} GX:Z:g xf:i:{xf}") for umi, xf in reads]
    assert classes(bam(tagged)) == {2: 1}


@pytest.mark.parametrize("umi", [None, "RX"])
@pytest.mark.parametrize(
    ("one_way", "other_way"), [("AACC-GGT", "GGT-AACC"), ("AACCGGTA", "GGTAAACC")]
)
def test_the_strands_of_a_duplex_are_one_molecule(umi, one_way, other_way, bam):
    def pair(name, flags, value):
        tags = f"RX:Z:{value}"
        return [(name, 100, tags, flags[0], 300), (name, 300, tags, flags[1], 100)]

    top, bottom = (99, 147), (163, 83)
    one = pair("a", top, one_way) + pair("b", bottom, other_way)
    assert classes(bam(one), umi=umi) == {2: 1}
    assert classes(bam(one + pair("c", top, other_way)), umi=umi) == {1: 1, 2: 1}
    already_sorted = pair("a", top, "AACCGGTA") + pair("b", bottom, "AACCGGTA")
    assert classes(bam(already_sorted), umi=umi) == {2: 1}


def test_a_umi_on_only_one_mate_serves_the_pair(bam):
    firsts = [(umi, 100, "", 163, 300) for umi in ("AAAA", "CCCC")]
    seconds = [(umi, 300, f"BX:Z:{umi}", 83, 100) for umi in ("AAAA", "CCCC")]
    assert classes(bam(firsts + seconds)) == {1: 2}


@pytest.mark.parametrize(
    ("length", "places", "error"), [(10, 300, 0.03), (12, 1, 0.03), (6, 99, 0)]
)
def test_misread_umis_are_no_new_molecules(length, places, error, bam):
    rng, reads, truth = random.Random(3), [], Counter()
    for molecule in range(2000):
        at, umi = 1000 + molecule % places, bases(rng, length)
        for _ in range(rng.choice([1, 2, 5, 9, 14])):
            truth[at, umi] += 1
            wrong = rng.randrange(length)
            read = umi[:wrong] + bases(rng, 1) + umi[wrong + 1 :] if rng.random() < error else umi
            reads.append((f"r{len(reads)}", at, f"RX:Z:{read}"))
    found, true = classes(bam(reads)), Counter(truth.values())
    assert (sum(found.values()), found[1]) == pytest.approx((len(truth), true[1]), rel=error / 2)
    if error:
        assert classes(bam(reads), umi="RX")[1] > 1.4 * true[1]


def with_optical(rng, name, apart, share=0.2):
    reads, truth = [], Counter()
    for molecule in range(1500):
        truth[copies := rng.choice([1, 1, 1, 2, 3])] += 1
        for tile, x, y in (cluster(rng, 600) for _ in range(copies)):
            spots = [(x, y), (x + apart, y - apart // 2)][: 1 + (rng.random() < share)]
            reads += [(name.format(tile, *spot), 1000 + molecule, "") for spot in spots]
    return reads, truth


@pytest.mark.parametrize("apart", [13, 1500])
@pytest.mark.parametrize(
    "name",
    ["A01:7:HXYZ2DSXX:1:{}:{}:{}", "HWI-ST9:3:{}:{}:{}#0/1", "M:1:000000000-A1:1:{}:{}:{}_1:N:0:1"],
)
def test_optical_duplicates_are_set_aside(name, apart, bam, monkeypatch):
    monkeypatch.setattr(tally, "FEWEST_TO_SORT", 500)
    reads, truth = with_optical(random.Random(4), name, apart)
    libraries, notes = read_library(bam(reads))
    assert dict(libraries["lab"]) == truth
    assert notes[-1].figures["duplicates"] == len(reads) - libraries["lab"].draws
    for off in ({"optical": False}, {"key": "preseq"}):
        assert read_library(bam(reads), **off)[0]["lab"].draws == len(reads)


@pytest.mark.parametrize(("molecules", "copies", "lost"), [(300, 3, 0), (2, 10_000, 0.005)])
def test_neighbours_by_chance_are_no_optical_duplicates(molecules, copies, lost, bam):
    rng = random.Random(5)
    names = ("M:1:F:1:{}:{}:{}".format(*cluster(rng, 4)) for _ in range(molecules * copies))
    reads = [(name, 1 + n % molecules, "") for n, name in enumerate(names)]
    assert read_library(bam(reads))[0]["lab"].draws == pytest.approx(len(reads), rel=1.2 * lost)


def test_one_spot_in_two_lanes_is_two_clusters(bam):
    assert classes(bam([(f"M:1:F:{lane}:1101:500:500", 9, "") for lane in (1, 2)])) == {2: 1}


def test_the_names_in_bed_count_as_those_in_bam(tmp_path):
    rng, lines = random.Random(6), []
    for at, barcodes in library(rng):
        tile, x, y = cluster(rng, 5000)
        names = [f"M:1:F:1:{tile}:{x + shift}:{y}:{barcodes['u']}" for shift in (0, 9)]
        lines += [f"c\t{at}\t{at + 50}\t{name}\t60\t+\n" for name in names]
    (path := tmp_path / "lab.bed").write_text("".join(lines))
    assert classes(path) == {1: 30, 2: 30, 3: 30}
    assert classes(path, umi=False, optical=False) == {12: 30}


def test_the_plan_says_what_is_used_and_what_is_set_aside(bam):
    path = bam([("M:1:F:1:1101:5:5", 9, "CB:Z:AC-1 UB:Z:ACGT UR:Z:ACGA GX:Z:g1")])
    plan = read_molecules(Path(path), "lab.bam", "lab", Options(cell=False)).plan
    assert {field.name: field.role for field in plan.columns} == {
        "CB": "ignored",
        "UB": "kind",
        "UR": "ignored",
        "GX": "ignored",
        "tile, x and y in the name": "metadata",
        "position": "kind",
    }


@pytest.mark.parametrize(
    "options",
    [{"umi": True}, {"cell": "name"}, {"optical": True}, {"gene": "GX"}, {"bed": "reads"}],
)
def test_asking_for_what_the_reads_lack_is_refused_by_its_keyword(options, bam):
    with pytest.raises(InputError, match=f"{next(iter(options))}="):
        classes(bam([("r", 5, "")]), **options)
