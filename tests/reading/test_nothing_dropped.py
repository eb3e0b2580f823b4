"""A column is counted or named in the account, and an option is obeyed or refused."""

import pytest

from unseen import InputError, read, read_counts, read_survey

RARE = "year,abra alba,bela nebu,cora gibb,dona vitt,ensi sili,fabu fabu,gari ferv"
ROWS = ["2001,4,0,31,0,2,9,0", "2002,0,3,12,1,0,40,2", "2003,7,1,0,0,5,22,0", "2004,1,0,55,3,0,0,6"]
COMMON = ["2100,3900", "2600,1700", "1800,3100", "2300,4400"]


def table(names, cells=COMMON):
    return "\n".join(map(",".join, zip([RARE, *ROWS], [names, *cells], strict=True)))


@pytest.mark.parametrize("name", ["nucu sp", "nucu spp.", "nucu indet", "nucu_sp2"])
@pytest.mark.parametrize("order", [{"order": "year"}, {"ordered": True}])
def test_the_commonest_species_are_counted(saved, name, order):
    survey = read_survey(saved(table(f"{name},nucu niti")), pool=True, **order)
    assert {name, "nucu niti"} < {*survey.kinds}


def test_a_common_species_beyond_a_covariate_is_asked_about(saved):
    cells = ["-1.5,3900", "-2.5,1700", "3.5,3100", "0.5,4400"]
    with pytest.raises(InputError, match="may or may not hold counts in the column nucu niti"):
        read(saved(table("temperature,nucu niti", cells)))


def test_the_column_of_the_order_still_names_the_units(saved):
    survey = read_survey(saved(table("nucu sp,nucu niti")), pool=True, order="year")
    assert survey.units == ["2001", "2002", "2003", "2004"]


def test_numbers_that_are_taken_for_labels_are_named(saved):
    cells = ["1990", "1991", "1995", "1993"]
    text = table("Zq", cells).replace("2002", "2001").replace("2004", "2003")
    assert "Zq" in read(saved(text), pool=True).notes[0]


@pytest.mark.parametrize("kind", [1, 2])
def test_a_field_of_lines_without_a_delimiter_is_refused(saved, kind):
    log = "".join(f'10.0.0.{n % 3} - - [1/May/2015] "GET /{n} HTTP/1.1" ok\n' for n in range(9))
    with pytest.raises(InputError, match=r"no delimiter .* cannot pick a field.* lines=True"):
        read(saved(log, "raw.log"), kind=kind)


def test_the_only_column_may_be_named_by_number(saved):
    path = saved("Parus major\nPica pica\nParus major\n")
    assert read_counts(path, kind=1)["data"] == {"Parus major": 2, "Pica pica": 1}


GROUPED = """taxon,group,t1,t2,t3,t4,t5,t6
Acari,general,1,0,4,0,2,9
Collembola,general,{}
Diptera,general,0,3,1,1,0,5
Isotoma viridis,collembola_dominants,8,1,0,20,3,2
Folsomia candida,collembola_dominants,2,0,5,7,1,1
"""


@pytest.mark.parametrize("counts", ["12,1,6,31,4,5", "10,0,5,27,4,3"])
def test_a_group_that_includes_other_rows_is_not_counted_twice(saved, counts):
    path = saved(GROUPED.format(counts))
    with pytest.raises(InputError, match=r"Collembola \(may include the 2 rows"):
        read(path)
    assert len(read_survey(path, ignore="Collembola").kinds) == 4
    assert len(read_survey(path, keep="Collembola").kinds) == 5
    assert len(read_survey(saved(GROUPED.format("1,0,6,2,0,3"))).kinds) == 5
