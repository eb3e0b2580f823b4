"""Checking a table on the page, and correcting how it was read."""

import re

import pytest

LONG = "site,species,count,males\nbog,newt,3,1\nbog,frog,5,2\npond,newt,1,1\npond,toad,7,4\n"


def totals(user):
    return " ".join(
        f"{n} {noun}" for n, noun in re.findall(r"<dd>(.*?)</dd><dt>(.*?)</dt>", user.page)
    )


def test_a_doubt_is_put_as_choices_beside_the_table(user):
    user.do("example", "pitfalls")
    assert "3 samples, 4 species, 33 individuals" in user.text
    assert "Carabus_auratus" in user.text
    assert "--" not in user.text
    assert totals(user.choose("holds counts")) == "3 samples 5 species 108 individuals"
    assert 'name="choice"' in user.do("undo").page


def test_a_doubt_must_be_settled_before_any_download(user):
    assert user.do("example", "pitfalls").attempt("download", "report").status == 422


def test_a_column_of_a_wide_table_is_left_out_and_put_back(user):
    user.do("example", "beetles")
    assert totals(user.do("role:2", "none")).endswith("390 individuals")
    assert totals(user.do("role:3", "none")) == "1 sample 56 species 150 individuals"
    assert totals(user.do("role:2", "count").do("role:3", "count")).endswith("1,010 individuals")


def test_correcting_a_count_does_not_merge_rows_of_one_label(user, examples):
    text = re.sub(r"(?m)^([A-F])\d,\w+", r"\1,mown", (examples / "meadows.csv").read_text())
    assert totals(user.drop({"a.csv": text})).startswith("18 samples")
    assert totals(user.do("role:3", "none")).startswith("18 samples 49 species")


def test_a_column_left_out_of_one_file_costs_another_none(user):
    user.drop(
        {"a.csv": "species,A,B\nnewt,1,2\nfrog,3,0", "b.csv": "species,C,D\nnewt,5,1\ntoad,1,1"}
    )
    assert totals(user.do("role:2", "none")) == "3 samples 12 individuals"


def test_the_counts_start_and_end_where_the_user_says(user):
    user.do("example", "pitfalls")
    assert totals(user.do("role:2", "first")) == "3 samples 5 species 108 individuals"
    assert totals(user.do("role:4", "first").do("role:5", "last")).endswith(
        "2 species 11 individuals"
    )


def test_a_column_that_looks_like_a_total_is_counted_if_the_user_insists(user, examples):
    assert totals(user.drop(examples / "ponds.csv").do("role:4", "count")).startswith("4 samples")


def test_a_row_that_looks_like_a_total_is_counted_if_the_user_insists(user, examples):
    assert "6 species" in totals(user.drop(examples / "ponds.csv").do("keep", 0))


def test_calling_the_names_samples_turns_the_table(user):
    user.do("example", "beetles").do("role:0", "sample")
    assert totals(user) == "68 samples 3 species 1,010 individuals"


def test_the_roles_of_a_long_table(user):
    user.drop({"long.csv": LONG}).do("role:2", "count").do("role:3", "count")
    assert "count and males are added up" in user.text
    assert totals(user.do("role:2", "none")) == "2 samples 3 species 8 individuals"
    assert totals(user.do("role:3", "none")) == "2 samples 3 species 4 records"
    assert totals(user.do("role:0", "unit")).startswith("1 sample 3 species 2 ")


def test_roles_that_are_not_enough_say_what_is_missing_and_give_no_answer(user):
    user.drop({"long.csv": LONG}).do("role:3", "none").do("role:1", "none")
    assert "Give the role “Species”" in user.text
    assert not totals(user)
    assert user.attempt("download", "csv:0").status == 422
    assert totals(user.do("role:1", "kind")) == "2 samples 3 species 16 individuals"


def test_a_sample_is_left_out_by_name_and_a_mistyped_name_can_be_undone(user):
    user.do("example", "meadows").set("Leave out", "A1")
    assert totals(user).startswith("17 samples")
    assert "“Leave out” (Z9) names no column" in user.set("Leave out", "Z9").text
    assert totals(user.do("restore", 1).do("restore", 0)).startswith("18 samples")


def test_a_sheet_is_chosen(user, workbook, examples):
    user.drop({"two.xlsx": workbook(beetles=(examples / "beetles.csv").read_text(), ponds=LONG)})
    assert totals(user.set("Sheet", "beetles")) == "3 samples 68 species 1,010 individuals"
    assert totals(user.set("Sheet", "ponds")).startswith("2 samples 3 species")


def test_ones_and_zeros_are_presence_or_lists(user, meadows):
    user.drop({"seen.csv": re.sub(r",[1-9]\d*", ",1", meadows[0])})
    assert totals(user.set("The numbers are", "Presence")) == "1 sample 50 species 18 plots"
    assert totals(user.set("The numbers are", "Cover")) == "18 samples 50 species"


def test_pasted_cells_are_read_and_can_be_saved(user):
    cells = "Species\tMill pond\tBog\r\nParus major\t4\t\r\nSitta europaea\t1\t2\r\n"
    user.drop({"pasted.tsv": cells}, "pasted")
    assert totals(user) == "2 samples 2 species 7 individuals"
    assert user.download("file:0") == cells.encode()


def test_one_of_two_dropped_files_is_said_to_hold_the_treatments(user, meadows):
    user.drop({"counts.csv": meadows[0], "design.csv": meadows[1]}).do("describe", 1)
    assert totals(user.set("Samples", "Pooled by field")).startswith("6 samples")
    assert totals(user.do("remove", 1)).startswith("18 samples")
    assert user.server.stored() == ["counts.csv"]


@pytest.mark.parametrize("measured", [True, False])
def test_two_files_that_do_not_read_together_are_offered_as_counts_and_design(
    user, meadows, measured
):
    header, *rows = meadows[1].splitlines()
    wider = [f"{header},stems,height", *(f"{r},{n}.5,{n + 2}.25" for n, r in enumerate(rows))]
    user.drop({"design.csv": "\n".join(wider) if measured else meadows[1], "a.csv": meadows[0]})
    assert "a.csv holds the counts, and design.csv the treatments 18 samples" in user.text
    assert "design.csv holds the counts" not in user.text
    assert totals(user.do("describe", 0)) == "18 samples 50 species 3,120 individuals"
    assert "holds the counts" not in user.text


def test_rows_of_one_label_are_added_up_by_the_control_that_the_page_names(user, examples):
    header, *rows = (examples / "meadows.csv").read_text().splitlines()
    lines = [f"{year},{row}" for year in (2015, 2022) for row in rows]
    user.drop({"a.csv": "\n".join([f"year,{header}", *lines])})
    assert "“Samples: pooled by” (plot) would add up" in user.text
    assert totals(user.set("Samples", "Pooled by plot")).startswith("18 samples")


def test_the_user_s_words_reach_the_answer(user):
    user.do("example", "beetles").set("Speak of", "OTUs and reads").ask("more")
    assert "OTUs so far Reads so far" in user.text


@pytest.mark.parametrize(
    "content",
    [b"", b"%PDF-1.4", b"PK\x03\x04cut", b"\xd0\xcf\x11\xe0cut", bytes(range(256)), b"a,b\n"],
)
def test_a_file_that_is_no_table_gets_a_reason(user, content):
    user.drop({"odd.xlsx": content})
    assert "could not be read yet" in user.text
    assert "odd.xlsx" in user.text
    assert "Set the" in user.text
    assert str(user.server.folder) not in user.page
