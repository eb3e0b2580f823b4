import gzip

import pytest

from unseen import InputError
from unseen.reading.sequencing import read_library, recognises


def bed(folder, *lines, name="lab.bed"):
    path = folder / name
    path.write_text("".join(line.replace(" ", "\t") + "\n" for line in lines))
    return path


def classes(path, **options):
    (sample,) = read_library(path, **options)[0].values()
    return dict(sample)


TRIMMED = ["c 10 60 a 0 +", "c 10 45 b 0 +", "c 20 70 c 0 -", "c 31 70 d 0 -", "c 90 140 e 0 +"]


def test_reads_of_one_length_are_keyed_by_their_five_prime_end(tmp_path):
    assert classes(bed(tmp_path, *TRIMMED)) == {1: 1, 2: 2}


def test_the_guess_between_reads_and_fragments_can_be_overruled(tmp_path):
    assert classes(bed(tmp_path, *TRIMMED), bed="fragments") == {1: 5}


def test_mates_on_separate_lines_count_once(tmp_path):
    lines = ["c 10 60 a/1 0 +", "c 10 60 b/1 0 +", "c 200 250 a/2 0 -", "c 200 250 b/2 0 -"]
    assert classes(bed(tmp_path, *lines)) == {2: 1}


def test_single_cell_fragments_carry_their_own_counts(tmp_path):
    lines = [
        "# id=run",
        "c 10 90 ACGTACGTAC-1 3",
        "c 10 90 TTGTACGTAC-1 1",
        "c 12 99 ACGTACGTAC-1 1",
    ]
    assert classes(bed(tmp_path, *lines, name="fragments.tsv")) == {1: 2, 3: 1}


def test_gzip_spaces_windows_line_ends_and_further_columns_are_read(tmp_path):
    text = "browser hide all\r\nc 1 50 a 0 + 1 50\r\nc 1 50 b 0 + 1 50\r\n\r\nc 1 50 c 0 - 1 50\r\n"
    path = tmp_path / "packed"
    path.write_bytes(gzip.compress(text.encode()))
    assert classes(path) == {1: 1, 2: 1}


def test_a_file_name_is_not_a_pattern(tmp_path):
    bed(tmp_path, "c 1 50", name="a1.bed")
    assert classes(bed(tmp_path, "c 1 50", "c 1 50", name="a[1]*.bed")) == {2: 1}


@pytest.mark.parametrize("last", ["c 2.5 90", "c 7", "c -4 90"])
def test_a_bad_line_far_down_is_refused(last, tmp_path):
    with pytest.raises(InputError, match="lacks a whole number"):
        classes(bed(tmp_path, *["c 1 50"] * 20_000, last))


def test_a_truncated_gzip_is_refused(tmp_path):
    data = gzip.compress("".join(f"c\t{n}\t{n + 50}\n" for n in range(50_000)).encode(), 1)
    (tmp_path / "cut.bed.gz").write_bytes(data[: len(data) // 2])
    with pytest.raises(InputError, match="end of GZIP"):
        classes(tmp_path / "cut.bed.gz")


@pytest.mark.parametrize(
    "lines",
    [
        ["newt 3 50", "toad 0 70", "frog 1 20"],
        ["pond 1 4", "pond 2 7", "pond 3 5", "bog 1 2", "bog 2 9"],
        ["1 900", "2 40"],
        ["kind pond bog", "newt 3 50"],
    ],
)
def test_tables_of_counts_are_not_taken_for_bed(lines, tmp_path):
    assert not recognises(bed(tmp_path, *lines, name="counts.tsv"))


def test_three_columns_along_a_contig_are_bed_under_any_name(tmp_path):
    assert recognises(bed(tmp_path, "chr1 5 55", "chr1 5 55", "chr1 80 130", name="reads.txt"))


def test_bed_has_no_tags(tmp_path):
    with pytest.raises(InputError, match="no tags"):
        classes(bed(tmp_path, "c 1 50"), umi="RX")


@pytest.mark.parametrize("strand", ["", " .", " +"])
@pytest.mark.parametrize("cell", ["S1#ACGTACGT{}-1", "A01+B0{}", "7712{}"])
def test_fragments_are_told_by_their_structure(cell, strand, tmp_path):
    lines = [f"c {9 * n} {9 * n + 50} {cell.format(n % 3)} {1 + n // 4}{strand}" for n in range(6)]
    assert classes(bed(tmp_path, *lines)) == {1: 4, 2: 2}


def test_a_mapping_quality_is_no_number_of_reads(tmp_path):
    assert classes(bed(tmp_path, "c 1 50 a 60 +", "c 1 50 b 60 +", "c 9 58 a 37 +")) == {1: 1, 2: 1}


def test_the_cells_of_fragments_can_be_pooled(tmp_path):
    path = bed(tmp_path, "c 10 90 ACGTACGTAC-1 3", "c 10 90 TTGTACGTAC-1 1")
    assert classes(path, cell=False) == {4: 1}


def test_runs_of_spaces_and_tabs_part_fields_alike(tmp_path):
    (path := tmp_path / "lab.bed").write_text(
        "c  1 \t50\ta 0 +\nc\t1\t50\tb\t0\t+\n c 1   50 c 0 -\n"
    )
    assert classes(path) == {1: 1, 2: 1}


def test_bedpe_is_keyed_by_both_reads_in_either_order(tmp_path):
    lines = ["c 1 50 d 7 60 a 9 + -", "d 9 60 c 1 45 b 9 - +", "c 1 50 d 7 99 c 9 + -"]
    assert classes(bed(tmp_path, *lines, ". -1 -1 . -1 -1 d 0 . .")) == {1: 1, 2: 1}
