"""Which layout a table is taken to have, and when the reader asks."""

import pytest

from unseen import InputError, Spectrum, Stream, read, read_counts

CLASSES = Spectrum({1: 30, 2: 9, 5: 1})
AB = {"data": {"a": 2, "b": 1}}
TWO = {"A": {"a": 2, "b": 1}, "B": {"a": 4}}


@pytest.mark.parametrize(
    "text",
    [
        "1\t30\n2\t9\n5\t1\n",
        "1 30\n2 9\n3 0\n5 1\n",
        "   1    30\n   2     9\n   5     1\n",
        "5,1\n2,9\n1,30\n",
        "# A comment, with a comma\nk,f\n2,9\n1,30\n5,1\n",
        "f;k\n30;1\n9;2\n1;5\nTotal;\n".replace("Total;", "40;Total"),
        "r Nr\n1 30\n2 9\n5 1\n",
        "individuals,species\n1,30\n2,9\n5,1\n",
        "frequency,count\n0,500\n1,30\n2,9\n5,1\n",
        '"","k","f"\n"1",1,30\n"2",2,9\n"3",5,1\n',
        '[{"k": 1, "f": 30}, {"k": 2, "f": 9}, {"k": 5, "f": 1}]',
    ],
)
def test_a_histogram_is_known_with_or_without_a_header(text, saved):
    assert read(saved(text)) == {"data": CLASSES}


@pytest.mark.parametrize("last", ["3+", ">2", ">=3", "3 or more"])
def test_an_open_last_class_is_censored(last, saved):
    found = read(saved(f"# draws: 1,000\nk\tf\n1\t9\n2\t4\n{last}\t2\n"))
    assert found["data"] == Spectrum({1: 9, 2: 4, 3: 2}, censored=True, draws=1000)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("k,f\n1,3\n1,4\n", "line 3.* listed twice"),
        ("k,f\n1+,3\n2,4\n", "only the last class"),
        ("# draws: 2\nk,f\n1,3\n", "total is given as 2"),
        ("# units: 2\nk,f\n3,1\n", "only 2"),
    ],
)
def test_an_impossible_histogram_is_refused(text, cause, saved):
    with pytest.raises(InputError, match=cause):
        read(saved(text))


@pytest.mark.parametrize(
    "text", ["14\n1\n8\n1\n", "14,1,8,1", "14 1 8 1\n", "count\n14\n1\n0\n8\n1.0\n", "[14,1,8,1]"]
)
def test_a_short_list_of_numbers_is_of_counts(text, saved):
    assert read(saved(text))["data"] == Spectrum({1: 2, 8: 1, 14: 1})


@pytest.mark.parametrize(
    "text",
    [
        "a,2\nb,1\n",
        "a 2\nb 1\n",
        "2\ta\n1\tb\n",
        "      2 a\n      1 b\n",
        "   2 a\n   1 b\n",
        "kind,count\na,1\nb,1\na,1\n",
        "colour,votes\na,2\nb,1\n",
        "Vogel;Anzahl\na;2\nb;1\n",
        ",count\na,2\nb,1\n",
        "a\nb\na\n",
        "# Seen on Monday\nspecies\na\n\nb\na",
        "id,date,Taxon name\n1,2024-01-01,a\n2,2024-01-01,b\n3,2024-01-02,a\n",
        '{"word": "a"}\n{"word": "b", "n2": null}\n{"word": "a"}\n',
        '{"a": 2, "b": 1}',
    ],
)
def test_counts_by_kind_need_no_option(text, saved):
    assert read_counts(saved(text)) == AB


@pytest.mark.parametrize(
    "text",
    [
        "Plot,Species,Abundance\nA,a,2\nA,b,1\nB,a,4\n",
        "sample_id,taxon\nA,a\nA,b\nA,a\n" + "B,a\n" * 4,
        "site,bird,n\nA,a,2\nA,b,1\nB,a,4\n",
        "taxon,A,B,count\na,2,4,6\nb,1,0,1\n",
        "station,a,b\nA,2,1\nB,4,0\n",
        ",A,B,Phylum,Genus,Species\na,2,4,P,G,x\nb,1,0,P,G,x\n",
        '"species" "A" "B"\n"a" 2 4\n"b" 1 0\n',
    ],
)
def test_a_header_that_names_the_parts_needs_no_option(text, saved):
    assert read_counts(saved(text)) == TWO


@pytest.mark.parametrize(
    ("text", "flag", "options", "expected"),
    [
        (",A,B\na,2,4\nb,1,0\n", 'shape="kinds-by-samples"', {"shape": "kinds-by-samples"}, TWO),
        (",a,b\nA,2,1\nB,4,0\n", 'shape="samples-by-kinds"', {"shape": "samples-by-kinds"}, TWO),
        ("site,species,x\nA,a,2\nA,b,1\nB,a,4\n", 'count="x"', {"count": "x"}, TWO),
        ("user,page\nu,a\nv,b\nw,a\n", 'kind="page"', {"kind": "page"}, AB),
        ("a,7\nb,7\na,9\n", 'kind="1"', {"kind": 1}, AB),
        ("7,2\n3,1\n9,5\n", 'count="2", kind="1"', {"kind": 1, "count": 2}, None),
        ("4711\n4712\n4711\n", 'shape="items"', {"shape": "items"}, None),
        (
            "Site,A,B\nPica pica,1,2\n",
            "do not fit",
            {"shape": "kinds-by-samples"},
            {"A": {"Pica pica": 1}, "B": {"Pica pica": 2}},
        ),
        ("Shall I compare thee\nto a summer's day\n", "words=", {"words": True}, None),
        ("It was the best of times and of days\n", "words=", {"words": True}, None),
    ],
)
def test_two_readings_get_a_message_with_the_flag_that_settles_them(
    text, flag, options, expected, saved
):
    path = saved(text)
    with pytest.raises(InputError, match=flag):
        read(path)
    found = read_counts(path, **options)
    assert found == expected if expected else len(found["data"]) > 1


def test_numbered_kinds_with_counts_are_not_taken_for_a_histogram(saved):
    text = "".join(f"{kind},{kind * 7 % 11 + 1}\n" for kind in range(1, 60))
    with pytest.raises(InputError, match='shape="histogram"'):
        read(saved(text))
    assert read(saved("species,count\n" + text))["data"].kinds == 59


def test_labels_settle_the_orientation_where_the_corner_is_blank(saved):
    assert list(read(saved(",A,B\nQuercus robur,2,4\nFagus sylvatica,1,0\n"))) == ["A", "B"]
    assert list(read(saved(",oak,beech\nplot 1,2,4\nplot 2,1,0\n"))) == ["plot 1", "plot 2"]


def test_a_wide_table_without_a_header_does_not_lose_its_first_row(saved):
    with pytest.raises(InputError, match="no header"):
        read(saved("a,2,4\nb,1,0\n"), shape="kinds-by-samples")


def test_a_compound_key_keeps_its_parts_apart(saved):
    path = saved("x,y\na b,c\na,b c\na,b c\n,c\n")
    assert read_counts(path, kind=["x", "y"])["data"] == {"a b | c": 1, "a | b c": 2}


def test_an_epithet_is_joined_to_its_genus(saved):
    assert read(saved("genus,species\nAus,major\nBus,major\n"))["data"].kinds == 2


def test_items_may_hold_commas_spaces_and_hashes(saved):
    items = ["#python", "Aus bus L., 1758", "007", "7", "NA", "New York", "#python"]
    assert sum(read_counts(saved("\n".join(items)))["data"].values()) == 7
    assert read(saved("\n".join(items)))["data"].kinds == 6


@pytest.mark.parametrize(
    "text",
    [
        "customer\nc1\nc2\nc1\nc3\nc4\n",
        "customer_id\nann\nbob\nann\ncy\ndi\n",
        "Email address\n" + "".join(f"{name}@example.org\n" for name in "abacd"),
        "0\nann\nbob\nann\ncy\ndi\n",
    ],
)
def test_a_name_above_items_of_another_form_is_their_header(text, saved):
    assert dict(read(saved(text, "data.txt"))["data"]) == {1: 3, 2: 1}


@pytest.mark.parametrize(
    ("items", "name"),
    [
        (["Rome", "oslo"], "data.csv"),
        (["Rome", "oslo"] * 20, "data.txt"),
        (["rome", "oslo", "bern", "riga", "kyiv"], "data.txt"),
    ],
    ids=["in a CSV", "alone among repeats", "in another case"],
)
def test_a_first_item_that_may_be_a_header_is_asked_about(items, name, saved):
    path = saved("\n".join(["City", *items]), name)
    with pytest.raises(InputError, match=r"(?s)may be a header.*kind=.City.*shape=.items"):
        read(path)
    assert read(path, kind="City")["data"].draws == len(items)
    assert read(path, shape="items")["data"].draws == len(items) + 1


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("oak\nash\nelm\n", "data.txt"),
        ("Oak\nash\noak\n", "data.csv"),
        ("c1\nc2\nc3\n", "data.csv"),
        ("Parus major\nPica pica\nPica pica\n", "data.csv"),
    ],
)
def test_a_first_item_like_the_others_is_counted(text, name, saved):
    assert read(saved(text, name))["data"].draws == 3


@pytest.mark.parametrize(
    "text",
    [
        "2 New York\n1 Rome\n",
        "New York 2\nRome 1\n",
        "Birds seen\nParus major 2\nPica pica 1\n",
        "      2 200\n      1 404\n",
        "count,item\n2,200\n1,404\n",
    ],
)
def test_a_count_may_stand_beside_a_name_with_spaces_or_a_number(text, saved):
    assert list(read_counts(saved(text))["data"].values()) == [2, 1]


def test_three_columns_between_spaces_are_not_taken_for_names_with_spaces(saved):
    assert read_counts(saved("site species count\nA a 2\nA b 1\nB a 4\n")) == TWO


@pytest.mark.parametrize("form", ["{f:7} {k}\n", "{k:7} {f}\n"])
def test_uniq_of_small_numbers_may_be_a_histogram(form, saved):
    path = saved("".join(form.format(k=k, f=f) for k, f in CLASSES.items()))
    with pytest.raises(InputError, match='shape="histogram"'):
        read(path)
    assert read(path, shape="histogram") == {"data": CLASSES}
    assert read(path, shape="long")["data"].kinds == 3


def test_row_numbers_and_indices_are_not_counts(saved):
    names = ["Parus major", "Pica pica", "Turdus merula", "Sitta europaea"]
    rows = "".join(f"{n},{name},{n},1\n" for n, name in enumerate(names, 1))
    found = read(saved(f"No.,Species,Canopy,Shannon\n{rows},S,4,4\n,Simpson index,0.7,0.8\n"))
    assert {name: sample.draws for name, sample in found.items()} == {"Canopy": 10, "Shannon": 4}


def test_a_word_before_the_binomials_is_never_counted_unasked(saved):
    path = saved("plot,Litter,Parus major,Pica pica\nA,30,1,2\nB,45,0,1\n")
    with pytest.raises(
        InputError, match=r'Litter.*\n.* 4 draws\n.*columns="Parus major:Pica pica"'
    ):
        read(path)


def test_a_site_written_once_holds_for_the_rows_below_it(saved):
    assert read_counts(saved("site,species,n\nA,a,2\n,b,1\nB,a,3\n,a,1\n")) == TWO
    stray = read(saved("site,species\nA,a\nA,b\n,a\nB,a\n"))
    assert "put 1 row without a sample in (blank)" in stray.notes[0]


def test_a_row_of_groups_tells_repeated_column_names_apart(saved):
    found = read(saved(",Wood,,Field,\nspecies,1,2,1,2\na,1,2,3,4\nb,1,0,0,1\n"))
    assert list(found) == ["Wood 1", "Wood 2", "Field 1", "Field 2"]


@pytest.mark.parametrize("text", [">3\nACGT\n>1\nAAAC\n", "<html>\n<p>a\n<p>b\n</html>\n"])
def test_the_lines_of_sequences_and_markup_are_counted_only_on_request(text, saved):
    with pytest.raises(InputError, match=r"FAST[AQ]|HTML"):
        read(saved(text))
    assert read(saved(text), lines=True)["data"].draws == 4


def test_lines_are_taken_whole_when_asked(saved):
    found = read_counts(saved("species,count\n# a\n# a\n"), lines=True)
    assert found["data"] == {"species,count": 1, "# a": 2}


def test_a_mistyped_column_lists_those_that_exist(saved):
    with pytest.raises(InputError, match=r"no column 'spp'\. Its columns are site, species"):
        read(saved("site,species\nA,a\n"), kind="spp")


def test_incidence_lists_may_stand_in_columns_padded_with_na(saved):
    found = read(saved("wood,field\n5,3\n4,1\n1,NA\n"), shape="incidence")
    assert found == {"wood": Spectrum({4: 1, 1: 1}, units=5), "field": Spectrum({1: 1}, units=3)}
    with pytest.raises(InputError, match="number of units must come first"):
        read(saved("wood\t2\t5\t1\n"), shape="incidence")


def test_records_keep_their_order_and_counts_have_none(saved):
    draws = [f"k{n * n % 17}" for n in range(64)]
    path = saved("species\n" + "\n".join(draws))
    assert read(path)["data"] == Stream(draws)
    assert read(path, unordered=True)["data"] == Spectrum.from_items(draws)
    assert type(read(saved("a,2\nb,1\n"))["data"]) is Spectrum


def test_a_time_column_gives_the_order(saved):
    draws = [f"k{n // 3 + n % 2}" for n in range(40)]
    rows = [f"{kind},2024-01-01T10:{minute:02},{minute}" for minute, kind in enumerate(draws)]
    path = saved("species,time,minute\n" + "\n".join(sorted(rows)))
    assert read(path, order="time")["data"] == read(path, order="minute")["data"] == Stream(draws)
    with pytest.raises(InputError, match=r"line 2, column 2 .* two ways"):
        read(saved("species,date\na,01/02/2024\nb,02/01/2024\n"), order="date")


def test_a_scientific_name_is_preferred_to_a_common_one(saved):
    text = "common name,scientific name,count\ngull,Larus fuscus,1\ngull,Larus canus,2\n"
    assert [*read_counts(saved(text)).values()] == [{"Larus fuscus": 1, "Larus canus": 2}]
