"""Small inputs, each standing for a kind of file that is easy to misread, with the right values."""

import json
import re
import shlex
import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner

import unseen
from unseen import InputError, Spectrum, Stream, read, read_counts
from unseen.cli.help import COMMANDS
from unseen.cli.main import main

# Totals are compared in one set of words, whatever a table counts.
NEUTRAL = {command: {"terms": "kinds,draws,units"} for command in COMMANDS}
FAULTS = Path(__file__).with_name("faults")


@pytest.fixture
def run(monkeypatch):
    def run(folder, line):
        monkeypatch.chdir(FAULTS / folder)
        return CliRunner().invoke(
            main, shlex.split(line), catch_exceptions=False, default_map=NEUTRAL
        )

    return run


def rows(result):
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


SETTLED = {
    "coded_design.csv": "3 samples, 3 kinds, 19 draws",
    "id_column.csv --shape samples-by-kinds": "3 samples, 4 kinds, 33 draws",
    "id_column.csv": "3 samples, 4 kinds, 33 draws",
    "env_block.csv --ignore cond --ignore oxy": "3 samples, 3 kinds, 28 draws",
    "env_block.csv": "3 samples, 3 kinds, 28 draws; counted 3 columns, Cloeon to Radix; left out",
    "two_head4.csv": "3 samples, 3 kinds, 13 draws",
    "records_yr.csv": "1 sample, 4 kinds, 4 draws",
    "woods_occ.csv": "3 samples, 76 kinds, 1,220 draws",
    "plusN.csv": "3 samples, 4 kinds, 71 draws",
    "sites_named4.csv": "2 samples, 3 kinds, 30 draws",
    "chance_sum.csv": "2 samples, 4 kinds, 40 draws",
    "records_value.csv": "2 samples, 2 kinds, 351 draws",
    "genus_one_sp2.csv": "1 sample, 5 kinds",
    "morpho.csv": "1 sample, 5 kinds",
    "taxon_col.csv": "(kind: Taxon, count: Count, sample: Site): 2 samples, 4 kinds",
    "genus_blank.csv": "1 sample, 3 kinds",
    "na_species.csv": "3 kinds, 6 draws; left out the row NA; 6 unidentified draws",
    "rank.csv": "1 kind, 3 draws; left out the columns occurrenceID, taxonRank; left out 2 rows",
    "bomcat.csv": "2 samples, 2 kinds, 3 draws",
    "cover_p.csv --presence": "1 kind, presence in 3 units",
    "notdetected.csv": "2 kinds, 3 draws",
    "zero_float.csv": "2 kinds, 2 draws",
    "quantity0.csv": "2 kinds, 2 draws",
    "incid_units_row_en.csv": "2 samples, 4 kinds, presence in 22 units",
    "na_presence.csv --unit site": "3 kinds, presence in 2 units",
    "two_factors.csv --sample Site --sample Habitat": "4 samples, 3 kinds, 28 draws",
    "trap_nights.csv --unit site --unit date": "3 kinds, presence in 4 units",
    "sites_case.csv": "1 sample, 3 kinds, 14 draws; merged samples that differ only in case",
    "cp1251_long.csv": "4 kinds, 18 draws; left out the row Итого",
    "ru_words.txt --words": "10 kinds, 11 draws",
    "level1.csv.bz2": "600 kinds, 1,893 draws",
    "index_frequency.csv": "a histogram: 1 sample, 71 kinds, 158 draws",
    "notypes.tfl": "20 kinds, 122 draws",
    "gbif_species_list.csv": "1 sample, 5 kinds, 51 draws",
    "ipt_unquoted.zip": "10 kinds, 400 draws",
    "dwca.zip": "2 kinds, 3 draws",
    "full.count_table": "2 samples, 4 kinds, 315 draws",
    "compressed.count_table": "2 samples, 4 kinds, 315 draws",
    "kraken.report": "15 kinds, 79 draws",
    "vdjtools.txt": "15 kinds, 79 draws",
    "filtered_contig_annotations.csv": "23 kinds, 30 draws",
    "cells.tsv": "2 kinds, 3 draws",
}
ASKED = {
    "tsn.csv": "2 samples, 3 kinds, 12 draws",
    "total_long_allsp.csv": "1 sample, 5 kinds, 24 draws",
    "incid_units_row.csv": "2 samples, 5 kinds, presence in 22 units",
    "incid_rowname.txt": "3 samples, 5 kinds, presence in 30 units",
    "zh.txt": "1 sample, 68 kinds, 86 draws",
    "cover_p.csv": "1 sample, 1 kind, presence in 3 units",
}


@pytest.mark.parametrize("line", SETTLED)
def test_a_table_gives_its_right_totals(line, run):
    result = run("tables", f"spectrum {line}")
    assert result.exit_code == 0, result.stderr
    assert SETTLED[line] in result.stderr.splitlines()[0]


@pytest.mark.parametrize("name", ASKED)
def test_a_doubt_is_asked_about_once_and_each_command_gives_the_totals_shown(name, run):
    result = run("tables", f"spectrum {name}")
    readings = re.findall(r"(?m)^  \S.*: (.*)\n    unseen (.*)", result.stderr)
    assert (result.exit_code, result.stdout) == (2, "")
    assert ASKED[name] in dict(readings)
    for totals, line in readings:
        assert f": {totals}" in run("tables", line).stderr


def test_identifiers_name_the_samples():
    assert list(read(FAULTS / "tables/id_column.csv")) == ["356", "357", "358"]


def test_a_kind_with_no_cover_is_absent():
    assert read_counts(FAULTS / "tables/cover_p.csv", presence=True) == {
        "cover_p": {"Poa annua": 2}
    }


def test_files_of_several_units_are_each_a_sample_of_presences(run):
    found = rows(run("tables", "spectrum raw_forest.csv raw_meadow.csv --presence --format json"))
    assert {row["sample"]: row["units"] for row in found} == {"raw_forest": 3, "raw_meadow": 4}
    line = "spectrum raw_forest.csv raw_meadow.csv --presence --pool --format json"
    assert {row["units"] for row in rows(run("tables", line))} == {7}


def test_clones_of_two_repertoires_are_matched_by_sequence_and_not_by_number(run, tmp_path):
    [row] = rows(run("tables", "overlap donorA.tsv donorB.tsv --index jaccard --format json"))
    assert row["observed"] == 0
    shared = (FAULTS / "tables/donorA.tsv").read_text().replace("TGTCCC\t2", "TGTCCC\t9")
    (tmp_path / "donorC.tsv").write_text(shared)
    first, other = read_counts([FAULTS / "tables/donorA.tsv", tmp_path / "donorC.tsv"]).values()
    assert first == other


@pytest.mark.parametrize(
    "header",
    [
        "cloneId\tcloneCount\tcloneFraction\tnSeqCDR3\tallVHitsWithScore",
        "id\tClones\tProportion\tCDR3.nt\tV.name\tJ.name",
    ],
    ids=["MiXCR", "immunarch"],
)
def test_other_tools_clonotypes_are_weighted_by_their_counts(header, saved):
    extra = "\tJ1" * (header.count("\t") - 4)
    lines = [f"{n}\t{count}\t0.2\tTGT{'A' * n}\tV1{extra}" for n, count in enumerate([7, 2, 1, 1])]
    assert read(saved("\n".join([header, *lines])))["data"] == Spectrum({1: 2, 2: 1, 7: 1})


def test_shares_give_what_needs_no_counts_and_nothing_else(run):
    [row] = rows(run("tables", "entropy percentages.csv --method plug-in --format json"))
    assert row["entropy_nats"] == pytest.approx(1.2642, abs=5e-5)
    [row] = rows(run("tables", "diversity percentages.csv -q 2 --method observed --format json"))
    assert row["value"] == pytest.approx(3.248, abs=5e-4)
    for command in ("forecast", "richness", "diversity", "entropy", "overlap", "coverage"):
        assert "raw counts" in run("tables", f"{command} percentages.csv").stderr


DISTINCT = {
    "user=ann/visits.parquet --kind user": [50],
    "parts --kind user --fold-case": [15],
    "spark --kind user": [15],
    "total.csv --kind status": [6],
}


@pytest.mark.parametrize("line", DISTINCT)
def test_distinct_counts_every_value_of_the_whole_table(line, run):
    found = rows(run("engines", f"distinct {line} --format json"))
    assert [row["distinct"] for row in found] == DISTINCT[line]


@pytest.mark.parametrize("command", ["distinct", "spectrum"])
def test_a_table_whose_log_has_removed_files_is_refused(command, run):
    result = run("engines", f"{command} delta --kind user")
    assert (result.exit_code, "Delta table" in result.stderr) == (2, True)


def test_a_folder_of_parts_is_one_table_with_its_partition_columns():
    folder = FAULTS / "engines/spark"
    assert read(folder, kind="user")["spark"].kinds == 15
    assert {n: s.kinds for n, s in read(folder, kind="user", sample="day").items()} == {
        "0": 10,
        "1": 10,
    }


def test_folders_above_the_one_that_is_named_are_no_partitions(tmp_path):
    shutil.copytree(FAULTS / "engines/spark", folder := tmp_path / "user=ann" / "visits")
    assert read(folder, kind="user")["visits"].kinds == 15
    assert unseen.sample_rows(folder, kind="user").sample.kinds == 15


def test_the_samples_of_one_table_share_its_population(run):
    line = "distinct by_group.csv --kind user_id --sample tenant --population 20000 --format json"
    found = rows(run("engines", line))
    assert [row["population"] for row in found] == [5000] * 4
    assert all(row["low"] < 5000 < row["high"] for row in found)


def test_distinct_counts_rows_whatever_else_they_hold(run):
    line = "distinct withcount.csv --kind user_id --population 1000 --format json"
    assert [row["rows"] for row in rows(run("engines", line))] == [12]


@pytest.mark.parametrize("build", [Spectrum.from_items, Stream])
@pytest.mark.parametrize("container", [list, np.array, pd.Series, iter])
def test_nan_is_missing_and_no_kind(build, container):
    values = [1.0, float("nan"), float("nan"), float("nan"), 2.0]
    assert dict(build(container(values))) == {1: 2}


@pytest.mark.parametrize("zone", [None, "UTC"])
@pytest.mark.parametrize("many", [False, True])
def test_times_that_differ_by_nanoseconds_are_different_kinds(zone, many, monkeypatch, tmp_path):
    monkeypatch.setattr("unseen.reading.formats.frames.MANY_ROWS", 0 if many else 9)
    frame = pl.DataFrame({"at": pl.Series([1, 2, 3, 4]).cast(pl.Datetime("ns", zone))})
    frame.write_parquet(tmp_path / "sample.parquet")
    for source in (frame, frame.to_arrow(), frame.to_pandas(), tmp_path / "sample.parquet"):
        assert dict(read(source, kind="at")["sample"]) == {1: 4}


@pytest.mark.parametrize("index", [None, list("abcd"), pd.date_range("2024", periods=4)])
def test_a_series_of_identifiers_holds_items(index):
    assert dict(read(pd.Series([3, 3, 17, 5], index, name="user_id"))["sample"]) == {1: 2, 2: 1}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("log.csv", "time,user,page\n1,ann,a\n2,bob,b\n3,ann,a\n4,c"),
        ("log.csv", 'time,user,page\n1,ann,a\n2,bob,b\n3,ann,a\n4,cy,"a, '),
        ("log.jsonl", '{"user": "ann"}\n{"user": "bob"}\n{"user": "ann"}\n{"user": "c'),
    ],
)
@pytest.mark.parametrize("large", [False, True])
def test_the_half_written_last_line_of_a_log_is_left_out(name, text, large, saved, as_if_large):
    if large:
        as_if_large()
    found = read(saved(text, name), kind="user")
    assert dict(found["log"]) == {1: 1, 2: 1}
    assert "left out a half-written last line" in found.notes[0]


NAMES = {
    "cp1250": ["Sýkora koňadra", "Červenka obecná", "Pěnkava obecná", "Špaček obecný"],
    "cp1251": ["Синица большая", "Воробей полевой", "Грач", "Сойка"],
    "cp1252": ["Mésange bleue", "Héron cendré", "Grünfink", "Sabiá do campo"],
    "gbk": ["麻雀", "喜鹊", "白头鹎", "乌鸫"],
    "shift_jis": ["スズメ", "山雀の幼鳥", "メジロ", "白鶺鴒"],
}


@pytest.mark.parametrize("encoding", NAMES)
@pytest.mark.parametrize("others", [0, 300])
def test_an_encoding_is_told_even_among_many_latin_names(encoding, others, saved):
    counts = {f"Parus species{n}": 1 for n in range(others)} | dict.fromkeys(NAMES[encoding], 2)
    text = "species;count\n" + "".join(f"{name};{count}\n" for name, count in counts.items())
    assert read_counts(saved(text.encode(encoding))) == {"data": counts}


def test_a_stated_encoding_overrules_the_guess_and_a_wrong_one_is_an_error(saved):
    path = saved("species,count\nŽ,2\n".encode("cp1250"))
    assert read_counts(path, encoding="cp1250") == {"data": {"Ž": 2}}
    with pytest.raises(InputError, match="not all in utf-8"):
        read(path, encoding="utf-8")


def test_an_unreadable_file_among_many_gets_its_row_and_stops_no_other(saved):
    texts = {"a.csv": "species,n\nx,3\ny,1\n", "b.csv": "", "c.csv": "species,n\nx,2.5\n"}
    files = [
        str(saved(text, name)) for name, text in (texts | {"d.csv": "species,n\nx,2\n"}).items()
    ]
    found = rows(CliRunner().invoke(main, ["richness", *files, "--format", "json"]))
    codes = {row["sample"]: [note["code"] for note in row["note_details"]] for row in found}
    assert [name for name in sorted(codes) if "unread" in codes[name]] == ["b", "c"]
    assert len(codes) == 4
    with pytest.raises(InputError, match="is empty"):
        read(list(map(Path, files)), pool=True)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ann:s3cret@localhost/birds",
        "ann:s3cret@localhost/birds",
        "//ann:s3cret@localhost:5432/birds",
        "host=localhost password=s3cret",
    ],
)
def test_a_url_in_the_wrong_place_never_shows_its_password(url, saved):
    path = saved("site,species\nA,a\n")
    attempts = [
        lambda: read(path, metadata=url, group="habitat"),
        lambda: read([path, Path(url)]),
        lambda: unseen.read_library(url),
    ]
    for attempt in attempts + [lambda: read(url)] * ("postgresql" not in url):
        with pytest.raises(InputError) as error:
            attempt()
        assert "s3cret" not in f"{error.value} {error.value.__cause__}"
    result = CliRunner().invoke(main, ["spectrum", str(path), f"--metadata={url}", "--group=x"])
    assert (result.exit_code, "s3cret" in result.output) == (2, False)


def test_a_failed_temporary_write_does_not_blame_the_input(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "gone"))
    with pytest.raises(InputError, match=r"Cannot write a temporary copy.*TMPDIR"):
        read(FAULTS / "tables/level1.csv.bz2")


def test_a_database_leaves_out_unidentified_species_and_absences_as_a_file_does():
    connection = sqlite3.connect(":memory:")
    for name in ("na_species", "notdetected"):
        path = FAULTS / f"tables/{name}.csv"
        pd.read_csv(path, keep_default_na=False).to_sql(name, connection, index=False)
        assert read(connection, table=name) == read(path)
    connection.close()
