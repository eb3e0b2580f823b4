"""Every reading option, with every kind of source, changes the reading or is refused."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import unseen
from unseen import InputError, Spectrum, read
from unseen.reading.options import KEYWORDS

FILES = Path(__file__).with_name("files")
LONG = pd.DataFrame(
    {
        "site": list("AAAABBBB"),
        "visit": [2, 1, 1, 2, 1, 2, 2, 1],
        "habitat": ["wood"] * 8,
        "species": ["oak", "Oak", "ash", "NA", "oak", "elm", "ash", "elm"],
        "family": list("ffgggffg"),
        "count": [3, 1, 1, 2, 5, 1, 2, 1],
        "age": [7, 2, 2, 9, 1, 4, 4, 3],
    }
)
WIDE = "site,habitat,age,oak,Oak,ash,NA\nA,wood,9,3,1,1,2\nB,wood,12,5,0,2,1\n"
DOWN = "species,family,A,B,age\noak,f,3,5,40\nOak,f,1,0,40\nash,g,1,2,70\nNA,g,2,1,30\n"
SAM = "@SQ\tSN:c\tLN:99\n" + "".join(
    f"r{n}\t0\tc\t5\t60\t4M\t*\t0\t0\t*\t*\tRX:Z:{'ACGT'[n % 4] * 4}\tXX:Z:{'AC'[n % 3 % 2]}\n"
    for n in range(9)
)
# A value for each option that makes a difference wherever the option has a meaning.
OPTIONS = {
    "shape": "histogram",
    "kind": "family",
    "count": "age",
    "sample": "habitat",
    "columns": "age:age",
    "ignore": "ash",
    "keep": "NA",
    "repeated": "apart",
    "any_rank": True,
    "missing": 1,
    "as_counts": True,
    "decimal": ",",
    "encoding": "utf-16",
    "sheet": "other",
    "otu_label": "0.05",
    "unit": "visit",
    "presence": True,
    "units": 50,
    "metadata": {"A": "north", "B": "north"},
    "metadata_sheet": "other",
    "group": "habitat",
    "pool": True,
    "words": True,
    "characters": True,
    "lines": True,
    "ngram": 2,
    "fold_case": False,
    "order": "visit",
    "ordered": True,
    "unordered": True,
    "independent": True,
    "umi": "XX",
    "cell": "XX",
    "gene": "XX",
    "key": "preseq",
    "bed": "reads",
    "optical": True,
    "table": "other",
    "memory": "300MB",
    "shares": True,
}
# These are obeyed where they find nothing to do: no NA, no order, one sample, no second spelling.
CONDITIONAL = {
    "repeated",
    "any_rank",
    "missing",
    "as_counts",
    "decimal",
    "ordered",
    "unordered",
    "independent",
    "memory",
    "shares",
}
IDLE = {
    "fold_case": {
        "prose",
        "items",
        "list",
        "dictionary",
        "matrix",
        "BIOM",
        "mothur",
        "SQLite",
        "R table",
    },
    "pool": {"R vector", "histogram", "counts", "spectrum", "prose", "items", "list", "dictionary"},
    "shape": {"histogram"},
    "words": {"prose", "items", "list"},
    "lines": {"list", "items"},
    "keep": {"BIOM", "mothur"},
    "optical": {"SAM"},
}


def sqlite(folder):
    with closing(sqlite3.connect(folder / "data.db")) as connection:
        LONG.to_sql("data", connection, index=False)
    return f"sqlite:{folder}/data.db"


def written(name, write):
    def make(folder):
        write(folder / name)
        return folder / name

    return make


def text(content, name="data.csv"):
    return written(name, lambda path: path.write_text(content))


SOURCES = {
    "long": text(LONG.to_csv(index=False)),
    "large": text(LONG.to_csv(index=False)),
    "records": text(LONG.drop(columns="count").to_csv(index=False)),
    "samples by kinds": text(WIDE),
    "kinds by samples": text(DOWN),
    "histogram": text("k,f\n1,4\n2,1\n"),
    "counts": text("count\n4\n1\n1\n"),
    "items": text("oak\nash\noak\n", "data.txt"),
    "prose": text("an oak and an ash", "data.txt"),
    "JSON": text("\n".join(map(json.dumps, LONG.to_dict("records"))), "data.jsonl"),
    "workbook": written("data.xlsx", lambda path: LONG.to_excel(path, index=False)),
    "Parquet": written("data.parquet", LONG.to_parquet),
    "BIOM": lambda folder: FILES / "table_json.biom",
    "mothur": lambda folder: FILES / "mothur.shared",
    "R table": lambda folder: FILES / "r" / "old.rda",
    "R vector": lambda folder: FILES / "r" / "plain.rds",
    "SAM": text(SAM, "data.sam"),
    "BED": text("c\t1\t90\nc\t1\t80\nc\t5\t90\n", "data.bed"),
    "SQLite": sqlite,
    "frame": lambda folder: LONG,
    "list": lambda folder: ["oak", "ash", "oak"],
    "dictionary": lambda folder: {"oak": 3, "ash": 1},
    "matrix": lambda folder: np.array([[3, 1], [0, 2]]),
    "spectrum": lambda folder: Spectrum({1: 4, 2: 1}),
}
NEEDED = {
    "prose": {"words": True},
    "SQLite": {"table": "data"},
    "matrix": {"shape": "samples-by-kinds"},
}


def test_every_option_is_tried_and_is_a_keyword_of_each_reader():
    import inspect

    assert {*OPTIONS, "progress"} == {*KEYWORDS}
    for reader in (unseen.read, unseen.read_counts, unseen.read_survey):
        assert list(inspect.signature(reader).parameters) == ["source", *KEYWORDS]


@pytest.mark.parametrize("name", SOURCES)
def test_each_option_is_obeyed_or_refused(name, tmp_path, as_if_large):
    if name == "large":
        as_if_large()
    source, needed = SOURCES[name](tmp_path), NEEDED.get(name, {})
    plain, dropped, refusals = read(source, **needed), [], []
    for option, value in OPTIONS.items():
        try:
            found = read(source, **needed | {option: value})
        except InputError as refusal:
            refusals.append(str(refusal))
            continue
        if list(found.items()) == list(plain.items()) and option not in CONDITIONAL:
            dropped += [option] * (name not in IDLE.get(option, ()))
    assert dropped == []
    assert [refusal for refusal in refusals if "--" in refusal] == []


@pytest.mark.parametrize("name", ["long", "large", "workbook", "frame", "SQLite"])
def test_the_options_that_wait_for_their_case_act_when_it_comes(
    name, tmp_path, as_if_large, monkeypatch
):
    if name == "large":
        as_if_large()
    table = pd.DataFrame({"species": ["oak", "ash", "elm"], "count": ["NA", "2", "1"]})
    monkeypatch.setitem(globals(), "LONG", table)
    sources = SOURCES | {"long": text(table.to_csv(index=False))}
    sources |= {"large": sources["long"]}
    source = sources[name](tmp_path)
    for missing, expected in [(0, {1: 1, 2: 1}), (1, {1: 2, 2: 1})]:
        [found] = read(source, missing=missing, **NEEDED.get(name, {})).values()
        assert dict(found) == expected


@pytest.mark.parametrize("option", ["ignore", "keep"])
def test_a_name_that_nothing_has_is_refused(option, saved):
    with pytest.raises(InputError, match=f'{option}="beech" names no column'):
        read(saved(WIDE), **{option: "beech"})


def test_columns_picks_the_block_by_name_or_number_with_open_ends(saved):
    path = saved("site,a,b:1,c,d\nA,1,2,3,4\nB,1,0,0,5\n")
    for columns in ("b:1:d", "3:5", "b:1:"):
        assert unseen.read_counts(path, columns=columns)["A"] == {"b:1": 2, "c": 3, "d": 4}
    with pytest.raises(InputError, match="comes after"):
        read(path, columns="d:a")


def test_repeated_groups_combine(saved):
    path = saved(
        "plot,soil,grazed,oak,ash\n1,wet,no,1,0\n2,wet,no,2,1\n3,wet,yes,4,0\n4,dry,no,0,3\n"
    )
    found = unseen.read_counts(path, group=["soil", "grazed"])
    assert found == {
        "wet | no": {"oak": 3, "ash": 1},
        "wet | yes": {"oak": 4},
        "dry | no": {"ash": 3},
    }
