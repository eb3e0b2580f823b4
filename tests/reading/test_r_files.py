"""Files that R wrote: files/r/make.R shows what each holds."""

import gzip
import random
from pathlib import Path

import pytest

from unseen import InputError, Spectrum, read, read_counts, read_survey

FILES = Path(__file__).with_name("files") / "r"
ALIKE, OTHERS, SEVERAL = FILES / "alike.rds", FILES / "others.rds", FILES / "several.rda"
OAK, BEECH, BIRCH, ELM = "Quercus robur", "Fagus sylvatica", "Betula pendula", "Ulmus glabra"
WOODS = {
    "Mill": {OAK: 9, BEECH: 1, BIRCH: 2},
    "Church": {BEECH: 12, BIRCH: 1, ELM: 3},
    "Heath": {OAK: 4, BEECH: 1, ELM: 1},
}
BY_SETTING = {"village": {OAK: 9, BEECH: 13, BIRCH: 3, ELM: 3}, "open": WOODS["Heath"]}
FORMS = """frame matrix transposed doubles long shuffled records tibble nested integer64 table xtabs
vectors items sparse phyloseq phyloseq_across"""


def asked(source, **options):
    with pytest.raises(InputError) as question:
        read(source, **options)
    return str(question.value)


@pytest.mark.parametrize("form", FORMS.split())
def test_every_form_of_a_table_gives_the_same_counts(form):
    assert read_counts(ALIKE, sheet=form) == WOODS


@pytest.mark.parametrize("name", ["workspace.RData", "old.rda", "native.rds"])
def test_every_form_of_a_file_gives_the_same_counts(name):
    assert read_counts(FILES / name) == WOODS


def test_what_a_workspace_holds_beside_its_data_is_named():
    (note,) = read(FILES / "workspace.RData").notes
    assert "left out the objects twice, bytes, scope, total, pointer, model" in note


def test_several_objects_are_asked_about_and_chosen_by_name():
    question = asked(SEVERAL)
    assert 'the object wide: 3 samples, 4 kinds, 34 draws\n    sheet="wide"' in question
    assert read_counts(SEVERAL, sheet="wide") == WOODS
    assert read_counts(SEVERAL, ignore=["herbs", "settings"]) == WOODS
    assert read(SEVERAL, sheet="wide,herbs", pool=True)["several"].kinds == 6
    assert "It holds wide, herbs, settings." in asked(SEVERAL, sheet="wood")


def test_tables_of_a_list_that_are_not_of_the_same_kinds_are_asked_about():
    assert "no kinds in common" in asked(OTHERS, sheet="layers")
    assert 'sheet="both$comm"' in asked(OTHERS, sheet="both")
    assert read_counts(OTHERS, sheet="both$comm") == WOODS


def test_a_frame_or_a_phyloseq_describes_the_samples():
    assert read_counts(SEVERAL, sheet="wide", metadata=SEVERAL, group="setting") == BY_SETTING
    assert read_counts(ALIKE, sheet="phyloseq", group="setting") == BY_SETTING
    survey = read_survey(ALIKE, sheet="phyloseq_across")
    assert survey.metadata == {"setting": ["village", "village", "open"]}


def test_abundances_need_no_option_unless_the_first_is_the_largest():
    expected = {"wood": Spectrum({1: 2, 2: 1, 14: 1}), "field": Spectrum({1: 1, 3: 1, 8: 1})}
    assert read(OTHERS, sheet="abundance") == expected
    assert read(OTHERS, sheet="ranked", shape="counts") == expected


@pytest.mark.parametrize(
    "name", ["ranked", "frequencies", "named_frequencies", "frequency_columns", "frequency_column"]
)
def test_what_may_be_incidence_frequencies_is_never_taken_for_abundances(name):
    assert 'shape="incidence"' in asked(OTHERS, sheet=name)


def test_incidence_frequencies_start_with_their_units():
    wood = Spectrum({1: 2, 2: 1, 7: 1}, units=10)
    field = Spectrum({1: 1, 5: 1}, units=5)
    assert read(OTHERS, sheet="frequencies", shape="incidence") == {"wood": wood, "field": field}
    assert [*read(OTHERS, sheet="named_frequencies", shape="incidence").values()] == [wood]
    assert read(OTHERS, sheet="frequency_columns", shape="incidence")["field"] == field
    assert "number of units" in asked(OTHERS, sheet="abundance", shape="incidence")
    assert "number of units" in asked(OTHERS, sheet="accents", shape="incidence")


def test_one_frequency_above_its_units_does_not_make_abundances_of_them_all():
    assert "incidence_freq" in asked(OTHERS, sheet="mistyped")


def test_places_in_unnamed_vectors_are_not_matched_as_kinds():
    assert "no names" in asked(OTHERS, sheet="abundance", pool=True)


def test_each_raw_incidence_matrix_is_a_sample_whose_empty_units_count():
    assert "presence=True" in asked(OTHERS, sheet="raw")
    found = read(OTHERS, sheet="raw", presence=True)
    assert {name: (s.kinds, s.draws, s.units) for name, s in found.items()} == {
        "wood": (3, 4, 3),
        "field": (3, 6, 3),
    }


def test_a_falling_sequence_is_read_whole():
    (found,) = read(OTHERS, sheet="falling", shape="counts").values()
    assert found == Spectrum.from_counts([5, 4, 3, 2, 1])


def test_a_table_of_one_factor_is_of_counts_or_may_be_a_histogram():
    assert read_counts(OTHERS, sheet="tally") == {"tally": {"a": 3, "b": 1, "c": 1}}
    assert 'shape="histogram"' in asked(OTHERS, sheet="classes")
    found = read(OTHERS, sheet="classes", shape="histogram")
    assert found == {"classes": Spectrum({1: 3, 2: 1, 7: 1})}


def test_margins_are_not_counted():
    assert read_counts(OTHERS, sheet="margins") == {"margins": {"a": 2, "b": 1}}
    assert read_counts(OTHERS, sheet="both_margins") == WOODS


def test_a_matrix_without_names_may_run_either_way():
    assert "which way it runs" in asked(OTHERS, sheet="bare")
    found = read(OTHERS, sheet="bare", shape="samples-by-kinds")
    assert [sample.draws for sample in found.values()] == [12, 16, 6]
    assert len(read(OTHERS, sheet="bare", shape="kinds-by-samples")) == 4


def test_an_array_of_three_dimensions_is_a_long_table():
    assert read_counts(OTHERS, sheet="cube", sample="site") == WOODS


def test_na_is_not_taken_for_zero():
    assert "'NA'" in asked(OTHERS, sheet="gap")
    assert read_counts(OTHERS, sheet="gap", missing=1) == WOODS


def test_a_factor_is_counted_only_on_request_and_then_by_its_levels():
    assert "a factor among its counts" in asked(OTHERS, sheet="numbered_levels")
    (found,) = read_counts(OTHERS, sheet="numbered_levels", count="count").values()
    assert found == {OAK: 10, BEECH: 2, BIRCH: 1, ELM: 1}


def test_dates_and_times_are_written_as_r_shows_them():
    days = ["2024-03-01", "2024-01-21", "2023-01-26", "2024-02-29"]
    assert list(read_counts(OTHERS, sheet="dated", sample="day")) == days
    assert read_counts(OTHERS, sheet="dated", sample="time")["2024-03-01T12:01:00"] == {BEECH: 1}


def test_each_string_is_decoded_as_r_marked_it():
    assert read_counts(OTHERS, sheet="accents") == {"accents": {"Épicéa": 1, "Mélèze": 2, "松": 5}}


def test_what_cannot_be_read_says_why():
    assert "incomplete" in asked(OTHERS, sheet="cut_spectrum")
    assert "ascii = TRUE" in asked(FILES / "ascii.rds")


def test_serialized_bytes_are_read_as_the_file_is():
    several = bytearray(gzip.decompress(ALIKE.read_bytes()))
    assert read_counts(several, sheet="frame") == WOODS
    assert read_counts(several, sheet="frame", metadata=SEVERAL, group="setting") == BY_SETTING


def test_a_file_that_is_cut_anywhere_is_refused(tmp_path):
    whole = (FILES / "plain.rds").read_bytes()
    assert read(FILES / "plain.rds") == {"plain": Spectrum({1: 2, 2: 1, 3: 1, 5: 1})}
    for length in range(6, len(whole)):
        (tmp_path / "cut.rds").write_bytes(whole[:length])
        assert "cut short" in asked(tmp_path / "cut.rds")


@pytest.mark.parametrize("form", ["long", "xtabs", "vectors", "sparse", "phyloseq"])
def test_a_damaged_byte_gives_counts_or_a_clear_error(form):
    whole, rng, outcomes = gzip.decompress(ALIKE.read_bytes()), random.Random(form), set()
    for _ in range(60):
        changed = bytearray(whole)
        changed[rng.randrange(6, len(whole))] = rng.choice([0, 1, 2, 13, 16, 19, 127, 254, 255])
        try:
            outcomes.add(bool(read(changed, sheet=form)))
        except InputError:
            outcomes.add(False)
    assert outcomes == {True, False}
