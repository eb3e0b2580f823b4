import pandas as pd
import pytest

from unseen import InputError, Spectrum, read, read_counts

WIDE = "species,A,B,C,D\na,2,1,0,0\nb,0,3,1,0\n"
LONG = "plot,species,count\nA,a,2\nB,a,1\nB,b,3\nC,b,1\n"
METADATA = "#SampleID\thabitat\n#q2:types\tcategorical\nA\twood\nB\twood\nC\tfield\nD\tfield\n"
POOLED = {"wood": {"a": 3, "b": 3}, "field": {"b": 1}}


def test_an_empty_sample_keeps_its_name_and_place(saved):
    samples = read(saved(WIDE))
    assert (samples.names, samples.empty) == (("A", "B", "C", "D"), ("D",))
    assert samples.notes[-1] == "Nothing was seen in D."


@pytest.mark.parametrize("table", [WIDE, LONG])
def test_metadata_pools_samples_and_counts_empty_units(table, saved):
    options = {"metadata": saved(METADATA, "about.tsv"), "group": "habitat"}
    assert read_counts(saved(table), **options) == POOLED
    assert read(saved(table), presence=True, **options) == {
        "wood": Spectrum({1: 1, 2: 1}, units=2),
        "field": Spectrum({1: 1}, units=2),
    }


def test_metadata_may_be_a_frame_or_a_dictionary(saved):
    groups = {"A": "wood", "B": "wood", "C": "field"}
    frame = pd.DataFrame({"habitat": groups})
    assert read_counts(saved(LONG), metadata=groups) == POOLED
    assert read_counts(saved(LONG), metadata=frame, group="habitat") == POOLED


def test_a_sample_that_the_metadata_lacks_is_an_error_unless_ignored(saved):
    groups = {"A": "wood", "B": "wood"}
    with pytest.raises(InputError, match="no group for C"):
        read(saved(LONG), metadata=groups)
    assert list(read(saved(LONG), metadata=groups, ignore="C")) == ["wood"]


def test_a_group_may_be_a_column_of_the_table(saved):
    path = saved("plot,habitat,a,b\nA,wood,2,0\nB,wood,1,3\nC,field,0,1\nD,field,0,0\n")
    assert read_counts(path, group="habitat") == POOLED
    assert read(path, group="habitat", presence=True)["field"] == Spectrum({1: 1}, units=2)


def test_a_unit_where_nothing_was_seen_is_counted(saved):
    path = saved(LONG + "D,,\nE,a,0\n")
    assert read(path, unit="plot")["data"] == Spectrum({2: 2}, units=5)
    assert read(path, unit="plot", units=9)["data"].units == 9
    with pytest.raises(InputError, match="has 5 units"):
        read(path, unit="plot", units=4)


def test_plots_of_the_same_name_at_two_sites_are_two_units(saved):
    path = saved("site,plot,species\nA,1,a\nA,1,a\nB,1,a\nB,2,b\n")
    assert read(path, unit="plot")["B"] == Spectrum({1: 2}, units=2)
    assert read(path, unit="plot", pool=True)["data"] == Spectrum({1: 1, 2: 1}, units=3)


def test_counts_of_units_become_presence_data_with_their_number(saved):
    assert read(saved("a,3\nb,1\n"), units=4)["data"] == Spectrum({3: 1, 1: 1}, units=4)
    assert read(saved("k,f\n1,3\n"), units=4)["data"].units == 4
    with pytest.raises(InputError, match="'a' is present in 3 units"):
        read(saved("a,3\nb,1\n"), units=2)


def test_presence_needs_units(saved):
    with pytest.raises(InputError, match="no units to count"):
        read(saved("a,3\nb,1\n"), presence=True)


def test_files_are_samples_that_can_be_pooled_or_taken_as_units(saved):
    files = [saved("species\nAus bus\nAus bus\nCus\n", "x.txt"), saved("aus bus,2\n", "y.txt")]
    assert list(read(files)) == list(read(files[0].parent)) == ["x", "y"]
    assert read_counts(files, pool=True) == {"pooled": {"Aus bus": 4, "Cus": 1}}
    assert read(files, presence=True)["pooled"] == Spectrum({1: 1, 2: 1}, units=2)


def test_samples_of_one_name_in_two_files_stay_apart(saved):
    files = [saved(WIDE, "2023.csv"), saved(LONG, "2024.csv")]
    assert len(read(files).names) == 7


def test_histograms_cannot_be_pooled_or_labelled(saved):
    files = [saved("k,f\n1,3\n", "x.csv"), saved("k,f\n1,4\n", "y.csv")]
    with pytest.raises(InputError, match="kinds have no names"):
        read(files, pool=True)
    with pytest.raises(InputError, match="kinds have no names"):
        read_counts(files[0])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"kinds": "a"}, "no reading option 'kinds'"),
        ({"shape": "round"}, "no shape 'round'"),
        ({"words": True, "lines": True}, "only one of"),
        ({"metadata": "about.csv"}, "needs group="),
        ({"memory": "lots"}, "250MB or more"),
        ({"ngram": 0}, "ngram="),
        ({"table": "birds"}, "table="),
        ({"words": True, "unit": "plot"}, "unit="),
    ],
)
def test_an_option_that_makes_no_sense_is_refused(options, cause, saved):
    with pytest.raises(InputError, match=cause):
        read(saved(LONG), **options)


def test_the_sheet_of_the_metadata_can_be_chosen(tmp_path):
    from openpyxl import Workbook

    book, path = Workbook(), tmp_path / "ponds.xlsx"
    sheets = {
        "counts": [["species", "a", "b"], ["newt", 3, 1], ["frog", 0, 2]],
        "before": [["site", "use"], ["a", "farm"], ["b", "farm"]],
        "after": [["site", "use"], ["a", "farm"], ["b", "park"]],
    }
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    found = read_counts(path, sheet="counts", metadata=path, metadata_sheet="after", group="use")
    assert found == {"farm": {"newt": 3}, "park": {"newt": 1, "frog": 2}}
