"""Tables as people and spreadsheets save them."""

import unicodedata

import openpyxl
import pytest

from unseen import InputError, read, read_counts

CLEAN = "species,north,007\nRhône émeraude,1200,\nNB,9,2\nIlex aquifolium,,1\n"
COUNTS = {"north": {"Rhône émeraude": 1200, "NB": 9}, "007": {"NB": 2, "Ilex aquifolium": 1}}
SEMICOLONS = CLEAN.replace(",", ";")
SAME = {
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "cp1252": SEMICOLONS.encode("cp1252"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "whole floats": CLEAN.replace("9", "9.0"),
    "decimal commas": SEMICOLONS.replace("9", "9,0").replace("1200", "1.200,0"),
    "thousands commas": CLEAN.replace("1200", '"1,200"'),
    "thousands points": SEMICOLONS.replace("1200", "1.200"),
    "thousands spaces": SEMICOLONS.replace("1200", "1\u00a0200"),
    "exponent": CLEAN.replace("1200", "1.2E+03"),
    "title": "Survey, spring\n\n" + CLEAN,
    "padded title": "Survey,,\n,,\n" + CLEAN,
    "details": "Site,Pond,\nDate,2024-05-01,\n" + CLEAN,
    "separator line": "sep=;\n" + SEMICOLONS,
    "blank rows": CLEAN.replace("\nNB", "\n\n,,\n  \nNB"),
    "trailing cells": CLEAN.replace("\n", ",,\n"),
    "spaces": CLEAN.replace(",", " , ").replace("\nNB", "\n\u00a0NB"),
    "upper case": CLEAN.replace("species", "SPECIES"),
    "total row": CLEAN + "TOTAL:,1209,3\n",
    "unlabelled total row": CLEAN + ",1209,3\n",
    "total row in Finnish": CLEAN + "Yhteensä,1209,3\n",
    "row of years": CLEAN + "Year,2020,2021\n",
    "header twice": CLEAN.replace("\nNB", "\nspecies,north,007\nNB"),
    "row numbers": '"","species","north","007"\n'
    + "".join(f'"{n}",{row}\n' for n, row in enumerate(CLEAN.splitlines()[1:], 1)),
    "total and family": "species,Family,north,007,Total\nRhône émeraude,F,1200,,1200\n"
    "NB,G,9,2,11\nIlex aquifolium,H,,1,1\n",
    "transposed": "Site,Elevation (m),Rhône émeraude,NB,Ilex aquifolium,Sum\n"
    "north,1.5,1200,9,,1209\n007,20,,2,1,3\nTotal,,1200,11,1,1212\n",
}


@pytest.mark.parametrize("variant", SAME)
def test_a_variant_gives_the_clean_result(variant, saved):
    found = read_counts(saved(SAME[variant]))
    assert (found, found.empty) == (COUNTS, ())


@pytest.mark.parametrize("label", ["蛊粉鲸劲", "!!!", "Лусо", "👨\u200d🔧"])
def test_valid_utf8_is_never_taken_for_another_encoding(label, saved):
    assert read_counts(saved(f"{label},1\n"), kind=1, count=2) == {"data": {label: 1}}


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("2.5", "not a whole number"),
        ("2.125", "not a whole number"),
        ("-1", "negative"),
        ("NA", "not a number"),
        ("about 9", "not a number"),
        ("x", "marks presence"),
        ("1e30", r"2\^53"),
    ],
)
def test_a_bad_cell_is_reported_with_file_line_and_column(cell, cause, saved):
    with pytest.raises(InputError, match=rf"data.csv, line 4, column 2 \(north\) .*{cause}"):
        read(saved("Title\n" + CLEAN.replace("9", cell)))


def test_a_number_that_reads_two_ways_asks_for_the_decimal_mark(saved):
    path = saved("species\tcount\na\t1.000\nb\t4\n")
    with pytest.raises(InputError, match="decimal="):
        read(path)
    assert read_counts(path, decimal=",")["data"]["a"] == 1000
    assert read_counts(path, decimal=".")["data"]["a"] == 1


def test_species_that_differ_in_case_or_spacing_are_merged_with_a_note(saved):
    found = read_counts(saved("species\nAus bus\naus bus\nAus  bus\nAus bus\nCus dus\n"))
    assert found == {"data": {"Aus bus": 4, "Cus dus": 1}}
    assert "differ only in case or spacing: Aus bus" in found.notes[0]


def test_case_matters_outside_species_lists_unless_it_is_folded(saved):
    path = saved("word,count\nBill,2\nbill,1\n")
    assert read_counts(path)["data"] == {"Bill": 2, "bill": 1}
    assert read_counts(path, fold_case=True)["data"] == {"Bill": 3}
    assert len(read_counts(saved("species\nAus bus\naus bus\n"), fold_case=False)["data"]) == 2


def test_total_and_year_are_words_in_a_word_list(saved):
    found = read_counts(saved("word,count\nthe,50\ntotal,3\nyear,2\nword,1\nTotal,56\n"))
    assert found["data"] == {"the": 50, "total": 3, "year": 2, "word": 1}


def test_a_total_below_a_long_table_makes_no_sample(saved):
    found = read_counts(saved("species,site,count\na,A,2\nb,B,1\nTotal,,3\n"))
    assert found.names == ("A", "B")


def test_samples_with_numbered_names_are_not_taken_for_details(saved):
    assert list(read(saved("OTU,Year 1,pH7,Day3\na,1,2,3\n"))) == ["Year 1", "pH7", "Day3"]


def test_details_of_a_site_are_not_counted_as_species(saved):
    found = read_counts(saved("site,Survey year,x,y,elev.m,sp1,sp2\nA,2020,5,6,70,1,2\n"))
    assert found == {"A": {"sp1": 1, "sp2": 2}}
    assert "left out the columns Survey year, x, y, elev.m" in found.notes[0]


def test_margins_are_known_by_their_sums_unless_chance_could_explain_them(saved):
    found = read_counts(saved("species,A,B,C,Σ\na,10,2,3,15\nb,0,2,9,11\n"))
    assert (found.names, "left out the column Σ" in found.notes[0]) == (("A", "B", "C"), True)
    assert read(saved("species,A,B,C\na,1,1,2\nb,0,1,1\n")).names == ("A", "B", "C")


def test_marks_and_cover_count_as_presence(saved):
    found = read_counts(saved("species,A,B,C\na,x,,x\nb,0.5,+,\nc,,,\n"), presence=True)
    assert (found["data"], found["data"].units) == ({"a": 2, "b": 2}, 3)


def test_an_unclosed_quote_is_an_error(saved):
    with pytest.raises(InputError, match="line 3: a quotation mark"):
        read(saved('species,count\na,1\n"b,2\nc,3\n'))


def test_a_row_with_a_cell_too_many_is_an_error(saved):
    with pytest.raises(InputError, match="line 3 has 3 cells"):
        read(saved("species,count\na,1\nb,1,200\nc,3\n"))


def test_a_line_past_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr("unseen.reading.files.LONGEST_LINE", 5_000_000)
    with pytest.raises(InputError, match="line 2 is longer than the limit"):
        read(saved("a\n" + "b" * 5_000_001))


@pytest.mark.parametrize("content", [b"", b"\n\n", b"\x89PNG\r\n\x1a\n" + bytes(99), b"k,f\n"])
def test_a_file_without_data_is_an_error(content, saved):
    with pytest.raises(InputError, match=r"is empty|not text|no rows"):
        read(saved(content))


def workbook(path, sheets, merge=None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if merge:
        sheet.merge_cells(merge)
    book.save(path)
    return path


def test_a_sheet_for_each_site_gives_a_sample_for_each(tmp_path):
    sheets = {
        "About": [["Counted in May"], ["by net"]],
        "pond": [["species", "n"], ["newt", 4]],
        "bog": [["species", "n"], ["frog", 1]],
    }
    path = workbook(tmp_path / "survey.xlsx", sheets)
    assert read_counts(path) == {"pond": {"newt": 4}, "bog": {"frog": 1}}
    assert "left out the sheet About" in read(path).notes[0]
    assert read_counts(path, sheet="bog") == {"bog": {"frog": 1}}
    assert read_counts(path, pool=True) == {"survey": {"newt": 4, "frog": 1}}


def test_a_site_merged_down_its_rows_belongs_to_each(tmp_path):
    rows = [["site", "species", "count"], ["pond", "newt", 4], [None, "frog", 1]]
    path = workbook(tmp_path / "merged.xlsx", {"Sheet": rows}, merge="A2:A3")
    assert read_counts(path) == {"pond": {"newt": 4, "frog": 1}}


def test_a_spreadsheet_error_is_not_taken_for_zero(tmp_path):
    rows = [["species", "A", "B"], ["newt", 4, "#DIV/0!"], ["frog", 1, 2]]
    with pytest.raises(InputError, match=r"sheet Sheet, row 2, column 3 \(B\) holds '#DIV/0!'"):
        read(workbook(tmp_path / "error.xlsx", {"Sheet": rows}))


def test_a_stray_far_cell_is_refused_before_it_fills_the_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "species", 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="XFD1048576, past the limit"):
        read(tmp_path / "far.xlsx")


VISITS = [["site", "species", "count"], ["A", "oak", 3], ["A", "ash", 1], ["B", "oak", 2]]
ASIDES = {
    "checklist": [["species", "family"], ["oak", "Fagaceae"], ["elm", "Ulmaceae"]],
    "Sheet2": [["Item", "Value"], ["Surveyor", "JS"], ["Year", 2020]],
    "About": [["Year", 2020], ["Plots", 12]],
    "Summary": [["species", "count"], ["oak", 5], ["ash", 1]],
}


@pytest.mark.parametrize("name", ASIDES)
def test_a_checklist_notes_or_a_summary_is_no_sample(tmp_path, name):
    path = workbook(tmp_path / "trees.xlsx", {name: ASIDES[name], "visits": VISITS})
    assert read_counts(path, pool=True) == {"trees": {"oak": 5, "ash": 1}}
    assert f"left out the sheet {name}" in read(path).notes[0]


def test_a_list_of_species_for_each_site_is_data(tmp_path):
    sheets = {"A": [["species"], ["oak"], ["ash"]], "B": [["Species"], ["oak"]]}
    sheets["C"] = [["species", "notes"], ["ash", "felled"]]
    path = workbook(tmp_path / "trees.xlsx", sheets)
    assert read_counts(path, presence=True) == {"trees": {"oak": 2, "ash": 2}}


@pytest.mark.parametrize(
    "rows",
    [
        [["site", "logs", "stumps"], ["A", 3, 4], ["B", 5, 6]],
        [["site", "shade", "litter"], ["A", 0.3, 4], ["B", 0.5, 6]],
        [["species", "total"], ["oak", 5], ["ash", 1]],
        [["species", "young", "old"], ["oak", 5, 1], ["oak", 2, 1], ["oak", 1, 1]],
    ],
)
def test_sheets_of_different_layouts_are_neither_mixed_nor_dropped(tmp_path, rows):
    path = workbook(tmp_path / "trees.xlsx", {"visits": VISITS, "other": rows})
    with pytest.raises(
        InputError, match=r"differently: visits, other\. Add one of these:\s.*\s+sheet=.visits"
    ):
        read(path)
    assert read_counts(path, ignore="other") == {"A": {"oak": 3, "ash": 1}, "B": {"oak": 2}}


RULED = {
    "markdown": "| species | count |\n|:--|--:|\n| oak | 2 |\n| ash | 1 |\n",
    "markdown below a title": "# Trees\n\nspecies | count\n--- | ---\noak | 2\nash | 1\n",
    "psql": " species | count \n---------+-------\n oak     |     2\n ash     |     1\n(2 rows)\n",
    "psql, one column": " species \n---------\n oak\n ash\n oak\n(3 rows)\n\n",
    "mysql": "+-----+\n| species |\n+-----+\n| oak |\n| ash |\n| oak |\n+-----+\n3 rows in set\n",
    "sqlite": "species  count\n-------  -----\noak      2    \nash      1    \n",
}


@pytest.mark.parametrize("name", RULED)
def test_rules_and_a_count_of_rows_are_no_data(name, saved, as_if_large):
    assert read_counts(saved(RULED[name])) == {"data": {"oak": 2, "ash": 1}}
    as_if_large()
    assert read_counts(saved(RULED[name])) == {"data": {"oak": 2, "ash": 1}}


def test_a_spreadsheets_subtotals_are_no_sampling_units(saved):
    rows = "site,species,count\nA1,oak,3\nA1 Total,,3\nB,oak,2\nB Total,,2\nGrand Total,,5\n"
    assert read(saved(rows), presence=True)["data"].units == 2


@pytest.mark.parametrize(
    "label", ["Ærø", "\u00d7", "µm", "°C", "aff.±", "½", "Écrevisse", "\u2013x"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_a_label_that_looks_odd_is_decoded_as_it_was_saved(label, encoding, saved):
    path = saved(f"{label}\nsp_1\n".encode(encoding))
    assert read_counts(path, lines=True) == {"data": {label: 1, "sp_1": 1}}
