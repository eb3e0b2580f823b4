import gzip
import os
import random
import subprocess
import sys
import threading
import tracemalloc
from collections import Counter, defaultdict
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pysam
import pytest

from unseen import InputError
from unseen.reading.options import Options
from unseen.reading.sequencing import bam, read_library, read_molecules, recognises, tally

HEADER = "@HD\tVN:1.6\tSO:coordinate\n" + "".join(f"@SQ\tSN:c{n}\tLN:9000000\n" for n in range(3))
GROUPS = "@RG\tID:a1\tSM:s\tLB:A\n@RG\tID:a2\tSM:s\tLB:A\n@RG\tID:b\tSM:s\tLB:B\n"
# CIGAR, bases clipped on the left, bases from there to the unclipped right end.
SHAPES = [("20M", 0, 20), ("3S17M", 3, 20), ("2H3S9M1I2M2D3S", 5, 21), ("5M900N9M2S4H", 0, 920)]
OTHER_TAGS = ["", "\tXB:B:s,1,0,59", "\tXZ:Z:" + "RGZb" * 80, "\tNM:i:70000\tXF:f:0\tXA:A:x"]


def line(name, flag, contig, position, cigar="20M", mate=("*", 0), insert=0, tags=""):
    fields = [name, flag, contig, position, 60, cigar, *mate, insert, "*", "*"]
    return "\t".join(map(str, fields)) + tags + "\n"


def write_bam(path, lines, header=HEADER):
    sam = path.with_suffix(".sam")
    sam.write_text(header + "".join(lines))
    pysam.view("-b", "--no-PG", "-o", str(path), str(sam), catch_stdout=False)
    return path


def in_order(lines):
    return sorted(lines, key=lambda text: (text.split("\t")[2], int(text.split("\t")[3])))


def template(rng, name, ends, tags):
    """The records of one copy of a molecule, with its ends clipped at random."""
    placed = []
    for contig, end, reverse in rng.sample(ends, len(ends)):
        cigar, clipped, length = rng.choice(SHAPES)
        placed.append((contig, end + clipped - length * reverse, cigar, reverse))
    for number, (contig, position, cigar, reverse) in enumerate(placed):
        flag, mate = 16 * reverse, ("*", 0)
        if len(placed) == 2:
            other = placed[1 - number]
            flag, mate = flag + 1 + 32 * other[3] + (64, 128)[number], other[:2]
        extra = rng.choice(OTHER_TAGS) + tags + rng.choice(OTHER_TAGS).replace("X", "Y")
        yield line(name, flag, contig, position, cigar, mate, 0, extra.replace("NM", "ZN", 1))
        if rng.random() < 0.05:
            yield line(name, flag + rng.choice([256, 2048]), "c1", rng.randint(1, 8 * 10**6))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A BAM of known molecules, and (library, ends, UMI) for each of its templates."""
    rng, lines, truth = random.Random(0), [], []

    def somewhere():
        return f"c{rng.randrange(3)}", rng.randrange(1000, 8 * 10**6, 9973), rng.random() < 0.5

    for _ in range(2500):
        first = somewhere()
        near = (first[0], first[1] + rng.choice([0, 15, 300, 30_000]), not first[2])
        ends = rng.choice([[first], [first, near], [first, near], [first, somewhere()]])
        for _ in range(rng.choice([1, 1, 2, 3, 7])):
            group, umi = rng.choice(["a1", "a2", "b"]), rng.choice(["ACGT", "ACGTACGTACGTA"])
            name = "r" * rng.randint(1, 40) + str(len(truth))
            lines += template(rng, name, ends, f"\tRG:Z:{group}\tRX:Z:{umi}")
            truth.append((group[0].upper(), tuple(sorted(ends)), umi))
    path = tmp_path_factory.mktemp("run") / "run.bam"
    return write_bam(path, in_order(lines), HEADER + GROUPS), truth


def spectra_of(keys):
    spectra = defaultdict(Counter)
    for key, copies in Counter(keys).items():
        spectra[key[0]][copies] += 1
    return {library: dict(classes) for library, classes in spectra.items()}


def counted(path, **options):
    return {name: dict(sample) for name, sample in read_library(path, **options)[0].items()}


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(bam, "CHUNK_BYTES", 1)
    monkeypatch.setattr(tally, "FEWEST_TO_SORT", 50)


def test_known_molecules_are_recovered_in_each_library(run):
    assert counted(run[0], umi=False) == spectra_of(key[:2] for key in run[1])


def test_a_umi_tells_apart_molecules_at_one_place(run, small_batches):
    assert counted(run[0]) == counted(run[0], umi="RX") == spectra_of(run[1])


def test_molecules_that_pile_up_are_counted_on_disk(run, small_batches, monkeypatch):
    monkeypatch.setattr(tally, "MOST_HELD", 10)
    monkeypatch.setattr(tally, "PILES", 4)
    assert counted(run[0]) == spectra_of(run[1])


def test_records_may_straddle_blocks_and_batches(run, small_batches, tmp_path):
    with pysam.BGZFile(str(tmp_path / "recut.bam"), "wb") as recut:
        recut.write(gzip.decompress(run[0].read_bytes()))
    assert counted(tmp_path / "recut.bam") == spectra_of(run[1])


def test_sam_is_recognised_by_content_and_counted_alike(run, tmp_path):
    packed = tmp_path / "no suffix"
    packed.write_bytes(gzip.compress(run[0].with_suffix(".sam").read_bytes(), 1))
    assert recognises(packed)
    assert counted(packed) == counted(run[0])


def test_preseq_pools_libraries_and_keys_by_leftmost_base(run, small_batches):
    with pysam.AlignmentFile(run[0]) as file:
        keys = [("run", r.reference_id, r.reference_start) for r in file if not r.is_secondary]
    assert counted(run[0], key="preseq") == spectra_of(keys)


def test_progress_rises_to_the_whole_file(run, small_batches):
    shares = []
    read_library(run[0], progress=shares.append)
    assert len(shares) > 10
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_cells_are_keyed_by_barcode_umi_and_gene_in_any_order(tmp_path, small_batches, monkeypatch):
    monkeypatch.setattr(tally, "MOST_HELD", 500)
    rng = random.Random(1)
    keys = [
        ("cells", rng.choice(["AAAC-1", "AAAG-1", "-"]), rng.randrange(900), rng.choice(genes))
        for genes in [["g1", "g2", "g1;g2", ""]] * 9000
    ]
    lines = [
        line(n, 0, "c0", rng.randint(1, 10**6), tags=f"\tCB:Z:{cell}\tUB:Z:{umi}")[:-1]
        + f"\tGX:Z:{gene}" * bool(gene)
        + "\n"
        for n, (_, cell, umi, gene) in enumerate(keys)
    ]
    assigned = [key for key in keys if key[1] != "-" and key[3] in ("g1", "g2")]
    assert counted(write_bam(tmp_path / "cells.bam", lines), cell="CB") == spectra_of(assigned)


def test_a_tag_that_no_read_has_is_named(run):
    with pytest.raises(InputError, match="without one value in UB"):
        read_library(run[0], umi="UB")


def test_one_library_name_in_two_samples_is_two_libraries(tmp_path):
    header = HEADER + "@RG\tID:x\tSM:liver\tLB:1\n@RG\tID:y\tSM:lung\tLB:1\n"
    lines = [line(n, 0, "c0", 9, tags=tag) for n, tag in enumerate(["\tRG:Z:x", "\tRG:Z:y", ""])]
    path = write_bam(tmp_path / "two.bam", lines, header)
    assert counted(path) == {"liver/1": {1: 1}, "lung/1": {1: 1}, "no read group": {1: 1}}


def test_a_read_whose_mate_was_filtered_out_still_matches_its_copies(tmp_path):
    firsts = [line(name, 99, "c0", 100, mate=("=", 300), insert=220) for name in "ab"]
    second = line("a", 147, "c0", 300, mate=("=", 100), insert=-220)
    libraries, notes = read_library(write_bam(tmp_path / "lost.bam", [*firsts, second]))
    assert libraries == {"lost": {2: 1}}
    assert "lack the mate" in notes[-1]


def test_memory_does_not_grow_with_the_file(tmp_path, small_batches):
    def peak(pairs):
        places = range(1, 200 * pairs, 200)
        lines = [line(p, 97, "c0", p, mate=("c2", p)) for p in places]
        lines += [line(p, 145, "c2", p, mate=("c0", p)) for p in places]
        path = write_bam(tmp_path / "far.bam", lines)
        tracemalloc.start()
        assert counted(path) == {"far": {1: pairs}}
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(40_000) < 1.2 * peak(10_000)


@pytest.mark.parametrize(("flag", "classes"), [(0, {1: 30}), (1024, {1: 29, 2: 1})])
def test_a_history_of_marking_without_a_marked_read_means_removal(flag, classes, tmp_path):
    header = HEADER + "@PG\tID:samtools.1\tPN:samtools\tCL:samtools markdup in.bam out.bam\n"
    lines = [*(line(n, 0, "c0", n) for n in range(1, 31)), line("again", flag, "c0", 30)]
    libraries, notes = read_library(write_bam(tmp_path / "marked.bam", lines, header))
    assert libraries == {"marked": classes}
    assert any("have been removed" in note for note in notes) == (not flag)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "is empty"),
        (lambda data: data[:9], "end-of-file marker"),
        (lambda data: data[: len(data) // 2], "end-of-file marker"),
        (lambda data: data[:-28], "end-of-file marker"),
        (lambda data: data[: len(data) // 2] + data[-28:], "block is broken"),
        (lambda data: data[:5000] + bytes(9) + data[5009:], "or damaged"),
    ],
)
def test_a_damaged_bam_is_refused(run, damage, message, tmp_path):
    (tmp_path / "bad.bam").write_bytes(damage(run[0].read_bytes()))
    with pytest.raises(InputError, match=message):
        read_library(tmp_path / "bad.bam")


def test_wrong_bytes_in_sound_blocks_never_give_a_traceback(run, tmp_path):
    rng, refused = random.Random(2), 0
    with pysam.AlignmentFile(run[0]) as file:
        opening = [read.to_string() + "\n" for read in file.head(6)]
    path = write_bam(tmp_path / "bad.bam", opening, HEADER + GROUPS)
    content = gzip.decompress(path.read_bytes())
    for _ in range(60):
        changed = bytearray(content)
        for _ in range(4):
            changed[rng.randrange(len(changed))] = rng.choice([0, 66, 127, 255])
        with pysam.BGZFile(str(path), "wb") as file:
            file.write(bytes(changed))
        try:
            read_library(path, umi="RX")
        except InputError:
            refused += 1
    assert 0 < refused < 60


def test_a_broken_sam_line_is_reported_in_htslibs_words(tmp_path):
    (tmp_path / "cut.sam").write_text(HEADER + line("a", 0, "c0", 5) + "b\t0\tc0")
    with pytest.raises(InputError, match=r"truncated or damaged: htslib.*line 6"):
        read_library(tmp_path / "cut.sam")


def test_the_missing_extra_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "pysam", None)
    with pytest.raises(InputError, match=r"pip install 'unseen\[bam\]'"):
        read_library(run[0])


@pytest.fixture
def reference_server(monkeypatch):
    """A server on loopback, where htslib is told to look for references. Lists the requests."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("REF_PATH", f"http://127.0.0.1:{server.server_port}/%s")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("REF_CACHE", raising=False)
        yield requests
        server.shutdown()


@pytest.fixture
def cram(tmp_path, reference_server):
    """A CRAM whose reference is gone."""
    bases = "".join(random.Random(3).choices("ACGT", k=500))
    reference, sam, path = (tmp_path / name for name in ("ref.fa", "in.sam", "lab.cram"))
    reference.write_text(f">c0\n{bases}\n")
    reads = [("a", 100, "20M", "b"), ("b", 103, "3S17M", "b"), ("c", 200, "20M", "a1")]
    lines = (
        f"{name}\t0\tc0\t{at}\t60\t{cigar}\t*\t0\t0\t{bases[at - 1 : at + 19]}\t*\tRG:Z:{group}\n"
        for name, at, cigar, group in reads
    )
    sam.write_text("@SQ\tSN:c0\tLN:500\n" + GROUPS + "".join(lines))
    pysam.view("-C", "-T", str(reference), "-o", str(path), str(sam), catch_stdout=False)
    reference.unlink()
    Path(f"{reference}.fai").unlink()
    return path


def test_a_cram_is_read_without_its_reference_or_the_network(cram, reference_server):
    assert counted(cram) == {"A": {1: 1}, "B": {2: 1}}
    assert reference_server == []
    # The server does hear from a reader that decodes the bases.
    decode = "import pysam, sys; list(pysam.AlignmentFile(sys.argv[1]))"
    assert subprocess.run([sys.executable, "-c", decode, cram], capture_output=True).returncode
    assert reference_server


def test_a_truncated_cram_is_refused(cram):
    cram.write_bytes(cram.read_bytes()[:-38])
    with pytest.raises(InputError, match="end-of-file marker"):
        read_library(cram)


def test_a_cram_of_many_small_contigs_needs_no_reference_either(tmp_path, reference_server):
    sam = Path(__file__).with_name("files") / "small_contigs.sam"
    reference, path = tmp_path / "ref.fa", tmp_path / "lab.cram"
    reference.write_text("".join(f">c{n}\n{'ACGT' * 75}\n" for n in range(8)))
    options = ["-C", "-T", str(reference), "--output-fmt-option", "multi_seq_per_slice=1"]
    pysam.view(*options, "-o", str(path), str(sam), catch_stdout=False)
    for file in tmp_path.glob("ref.fa*"):
        file.unlink()
    environment = dict(os.environ)
    assert counted(path) == {"lab": {1: 8, 2: 8}}
    assert (reference_server, dict(os.environ)) == ([], environment)


def test_a_file_that_only_ends_as_cram_is_not_given_to_htslib(cram):
    cram.write_bytes(b"{}" + cram.read_bytes())
    with pytest.raises(InputError, match="does not start as CRAM"):
        read_library(cram)


def test_a_library_without_reads_is_listed_beside_the_others(tmp_path):
    path = write_bam(
        tmp_path / "two.bam", [line("r", 0, "c0", 9, tags="\tRG:Z:b")], HEADER + GROUPS
    )
    assert read_molecules(path, "two.bam", "two", Options()).spectra == {"A": None, "B": {1: 1}}
