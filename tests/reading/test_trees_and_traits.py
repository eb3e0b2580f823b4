import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest

from unseen import InputError, read_distances, read_traits, read_tree

NEXUS = """#NEXUS
[written by a program; it's a comment]
BEGIN TAXA; DIMENSIONS NTAX=3; TAXLABELS oak 'red, beech' pine; END;
BEGIN TREES;
  {}
  TREE * best = [&R] ((1[&rate=0.1,range={{1,2}}]:1,2:1)0.98:2,3:3);
END;
"""


def depths(tree):
    return dict(zip(tree.names, tree.depth[tree.tips].tolist(), strict=True))


@pytest.mark.parametrize("table", ["", "TRANSLATE 1 oak, 2 'red, beech', 3 pine;"])
def test_nexus_tips_get_their_names(tmp_path, table):
    path = tmp_path / "tree.nex.gz"
    path.write_bytes(gzip.compress(NEXUS.format(table).encode()))
    assert depths(read_tree(path)) == {"oak": 3, "red, beech": 3, "pine": 3}


def test_newick_takes_quotes_comments_support_and_line_breaks():
    text = (
        "( ('it''s (a):b;[c]':1e-1 ,\n d'Urvillea:0.5[x] )'95/100':2, Pinus nigra : 3,e:0)root:7;"
    )
    expected = {"it's (a):b;[c]": 2.1, "d'Urvillea": 2.5, "Pinus nigra": 3, "e": 0}
    assert depths(read_tree(text)) == expected


def test_a_ladder_of_any_depth_is_read():
    tips = 20_000
    tree = read_tree("(" * tips + "first:1" + "".join(f",t{i}:1):1" for i in range(tips)) + ";")
    assert tree.depth.max() == tips


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("((a:1,b:1):1,c:", "cut short"),
        ("((a:1,b:1):1,c:2;", "closing bracket"),
        ("(a:1,b:1)):1;", "stray"),
        ("(a:1(b:1,c:1):1);", "comma"),
        ("((a,b),c);", "no branch lengths"),
        ("((a:1,b):1,c:2);", "branch to b has no length"),
        ("(a:1,b:-2);", "branch to b has the length '-2'"),
        ("(a:1,b:1);(a:2,b:2);", "2 trees"),
        ("species,count\na,1\n", "no tree"),
    ],
)
def test_a_bad_tree_is_refused_with_the_cause(tmp_path, text, cause):
    (path := tmp_path / "tree.nwk").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_tree(path)


@pytest.mark.parametrize(
    "text",
    [
        "species,mass,diet\ntit,1.5,insect\njay,5.5,NA\nowl,2.5,mouse\n",
        "species;mass;diet\ntit;1,5;insect\njay;5,5;\nowl;2,5;mouse\n",
        '"","species","mass","diet"\n1,tit,1.5,insect\n2,jay,5.5,NA\n3,owl,2.5,mouse\n',
        "mass\tdiet\ntit\t1.5\tinsect\njay\t5.5\tNA\nowl\t2.5\tmouse\n",
    ],
)
def test_gowers_distance_skips_gaps(tmp_path, text):
    (path := tmp_path / "traits.csv").write_text(text)
    traits = read_traits(path)
    assert traits.names == ["tit", "jay", "owl"]
    assert traits.between(np.arange(3)).tolist() == [[0, 1, 0.625], [1, 0, 0.75], [0.625, 0.75, 0]]


def test_a_frame_names_its_kinds_in_the_index_or_the_first_column():
    frame = pd.DataFrame({"species": ["tit", "jay", "owl"], "guild": [1, 2, 3], "x": [0, 1, None]})
    for source in (frame, frame.set_index("species")):
        traits = read_traits(source, use=["guild"], categories=["guild"])
        assert traits.names == ["tit", "jay", "owl"]
        assert (traits.between(np.arange(3)) == 1 - np.eye(3)).all()


def test_a_slip_among_numbers_does_not_make_categories():
    with pytest.raises(InputError, match="'12g' for owl"):
        read_traits({"tit": {"mass": 1}, "jay": {"mass": 2}, "owl": {"mass": "12g"}})


def test_kinds_without_a_common_trait_are_named():
    with pytest.raises(InputError, match="both tit and jay"):
        read_traits({"tit": {"mass": 1}, "jay": {"wing": 2}}).between(np.arange(2))


def test_one_triangle_in_any_order_is_a_matrix(tmp_path):
    (path := tmp_path / "d.csv").write_text(
        ",c,Parus.major,b\nParus major,,0,\nb,,.2,0\nc,0,.3,.4\n"
    )
    assert read_distances(path).matrix.tolist() == [[0, 0.2, 0.3], [0.2, 0, 0.4], [0.3, 0.4, 0]]


def test_a_matrix_may_have_its_names_above_only(tmp_path):
    (path := tmp_path / "d.csv").write_text('"tit","jay","owl"\n0,0.2,0.3\n0.2,0,0.4\n0.3,0.4,0\n')
    distances = read_distances(path)
    assert distances.names == ["tit", "jay", "owl"]
    assert distances.matrix.tolist() == [[0, 0.2, 0.3], [0.2, 0, 0.4], [0.3, 0.4, 0]]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a,1,.2\nb,.2,1", "similarity"),
        ("a,0,.2\nb,.3,0", "back"),
        ("a,0,x\nb,,0", "no number"),
        ("a,0,.5", "square"),
    ],
)
def test_a_bad_matrix_is_refused(tmp_path, rows, cause):
    (path := tmp_path / "d.csv").write_text(f"species,a,b\n{rows}\n")
    with pytest.raises(InputError, match=cause):
        read_distances(path)


def test_the_sheet_of_traits_can_be_chosen(tmp_path):
    book = openpyxl.Workbook()
    for title, names in {"birds": ["tit", "jay"], "frogs": ["toad", "newt"]}.items():
        sheet = book.create_sheet(title)
        for row in [("species", "mass"), *zip(names, (10, 20), strict=True)]:
            sheet.append(row)
    book.save(path := tmp_path / "traits.xlsx")
    assert list(read_traits(path, sheet="frogs").names) == ["toad", "newt"]


def test_serial_numbers_and_second_names_are_no_traits():
    table = pd.DataFrame({"species": [f"Carex {c}" for c in "abcdefghijkl"]})
    table = table.assign(ID=np.roll(np.arange(101, 113), 5), code=[*"ABCDEFGHIJKL"])
    traits = read_traits(table.assign(mass=np.arange(12) ** 2, diet=["seed", "leaf"] * 6))
    assert traits.notes[0].figures == {"numbers": ["mass"], "categories": ["diet"]}
    assert "left out ID, code" in traits.notes[0]
    assert read_traits(table, use=["ID"]).notes[0].figures["numbers"] == ["ID"]
    assert read_traits(table[["species", "code"]]).notes[0].figures["categories"] == ["code"]
