import numpy as np
import pytest

from unseen import InputError, Spectrum
from unseen.reading.sequencing import read_library
from unseen.reading.sequencing.metrics import without_optical


def picard(folder, libraries, *histogram):
    lines = [
        "## htsjdk.samtools.metrics.StringHeader",
        "",
        "## METRICS CLASS\tpicard.sam.DuplicationMetrics",
        "LIBRARY\tREAD_PAIRS_EXAMINED\tREAD_PAIR_DUPLICATES\tREAD_PAIR_OPTICAL_DUPLICATES"
        "\tUNPAIRED_READS_EXAMINED\tUNPAIRED_READ_DUPLICATES\tESTIMATED_LIBRARY_SIZE",
        *("\t".join([*library.split(), "0", "0"][:6]) + "\t" for library in libraries),
        "",
        *["## HISTOGRAM\tjava.lang.Double"] * bool(histogram),
        *(row.replace(" ", "\t") for row in histogram),
    ]
    path = folder / "lab.txt"
    path.write_text("\n".join(lines) + "\n\n")
    return path


def test_mark_duplicates_is_read_without_optical_duplicates(tmp_path):
    header = "BIN CoverageMult all_sets optical_sets non_optical_sets"
    rows = ["1.0 1.0 80 0 84", "2.0 1.6 10 4 6", "3.0 1.9 0 0 0"]
    libraries, notes = read_library(picard(tmp_path, ["A 100 10 4"], header, *rows))
    assert libraries == {"lab": {1: 84, 2: 6}}
    assert "order 4.2% more" in notes[-1]
    assert read_library(tmp_path / "lab.txt", optical=False)[0] == {"lab": {1: 80, 2: 10}}


def test_pooled_libraries_are_pointed_out(tmp_path):
    path = picard(
        tmp_path, ["A 7E6 4 0", "B 5000020 6 0"], "set_size all_sets", "1.0 1.2E7", "2.0 10"
    )
    libraries, notes = read_library(path)
    assert libraries == {"lab": {1: 12_000_000, 2: 10}}
    assert "pools the 2 libraries" in notes[-1]


def test_a_histogram_of_singletons_alone_is_completed_from_the_totals(tmp_path):
    libraries, notes = read_library(picard(tmp_path, ["A 100 25 0"], "set_size all_sets", "1.0 60"))
    assert libraries["lab"] == Spectrum({1: 60, 2: 15}, censored=True, draws=100)
    assert (libraries["lab"].draws, notes[-1].code) == (100, "histogram-short")


def test_totals_without_a_duplicate_are_a_histogram(tmp_path):
    assert read_library(picard(tmp_path, ["A 100 0 0"]))[0] == {"lab": {1: 100}}


def test_a_library_of_single_reads_is_not_judged_by_its_few_pairs(tmp_path):
    found, _ = read_library(picard(tmp_path, ["A 3 0 0 900 200"], "set_size all_sets", "1.0 3"))
    assert found["lab"] == Spectrum({1: 700}, censored=True, draws=900)


def test_library_complexity_gives_a_spectrum_for_each_library(tmp_path):
    rows = ["duplication_group_count A B", "1 90 9000", "2 5 900", "3 0 90", "4 0 9", "5 0 1"]
    libraries, _ = read_library(picard(tmp_path, ["A 100 5 0", "B 11111 1111 1111"], *rows))
    assert libraries == {"A": {1: 90, 2: 5}, "B": {1: 10_000}}


@pytest.mark.parametrize(
    ("histogram", "message"),
    [
        (
            ["BIN VALUE", "1.0 1.0", "2.0 2"],
            "BIN/VALUE table is Picard's own forecast",
        ),
        ([], "no histogram"),
        (["set_size all_sets", "1.0 90", "2.0 40"], "does not fit them"),
    ],
)
def test_metrics_without_a_usable_histogram_give_their_totals(histogram, message, tmp_path):
    found, notes = read_library(picard(tmp_path, ["A 100 25 5"], *histogram))
    assert found["lab"] == Spectrum({1: 75}, censored=True, draws=95)
    assert found["lab"].optical == 5
    assert message in notes[0]


def test_a_histogram_that_is_cut_short_is_refused(tmp_path):
    with pytest.raises(InputError, match="cut short"):
        read_library(picard(tmp_path, ["A 100 25 0"], "set_size all_sets", "1.0 50", "2.0"))


def test_optical_duplicates_known_only_in_total_are_taken_out():
    rng = np.random.default_rng(0)
    clusters = rng.negative_binomial(2, 0.7, 400_000)
    clusters = np.append(clusters[clusters > 0], 1000)
    optical = rng.negative_binomial(clusters, 0.85)
    found = without_optical(Spectrum.from_counts(clusters + optical), int(optical.sum()))
    truth = Spectrum.from_counts(clusters)
    assert found.kinds == truth.kinds
    assert found.draws == pytest.approx(truth.draws, rel=1e-3)
    assert [found[k] for k in (1, 2, 3)] == pytest.approx([truth[k] for k in (1, 2, 3)], rel=0.02)


@pytest.mark.parametrize(
    "text",
    [
        "family_size count fraction fraction_gt_or_eq_family_size\n1 8 0.8 1\n3 2 0.2 0.2\n",
        "family_size cs_count ss_count ds_count\n1 5 12 8\n2 3 1 0\n3 1 0 2\n",
    ],
)
def test_fgbio_families_are_molecules(text, tmp_path):
    (tmp_path / "sizes.txt").write_text(text.replace(" ", "\t"))
    assert read_library(tmp_path / "sizes.txt")[0] == {"sizes": {1: 8, 3: 2}}


def test_joined_files_of_metrics_are_refused(tmp_path):
    path = picard(tmp_path, ["A 100 0 0"])
    path.write_text(path.read_text() * 2)
    with pytest.raises(InputError, match="joins 2 files"):
        read_library(path)


MARKDUP = "samtools markdup: warning\n\nCOMMAND: samtools markdup\n" + "".join(
    f"{name}: {n}\n"
    for name, n in {"READ": 90, "WRITTEN": 60, "EXAMINED": 90, "DUPLICATE PAIR": 0}.items()
)


def test_lines_of_a_log_may_stand_before_the_metrics(tmp_path):
    path = picard(tmp_path, ["A 100 0 0"])
    path.write_text("\n--------\n" + path.read_text())
    assert read_library(path)[0] == {"lab": {1: 100}}
    path.write_text(MARKDUP + "DUPLICATE SINGLE: 30\n")
    library = read_library(path)[0]["lab"]
    assert (library.draws, library.kinds) == (90, 60)
    path.write_text(path.read_text() * 3)
    with pytest.raises(InputError, match="joins 3 files"):
        read_library(path)
