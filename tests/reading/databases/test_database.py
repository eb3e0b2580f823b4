"""Each test that takes `store` runs on DuckDB, SQLite, PostgreSQL and Spark."""

import sqlite3
from collections import Counter
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest

import unseen
from unseen import InputError, Spectrum
from unseen.reading.databases import is_database

TABLE = 'field "notes"'
SURVEY = {
    "site": ["bog", "bog", "bog", "bog", "pond", "pond", "dune", None],
    "plot": [1, 1, 2, 3, 1, None, 1, 1],
    "species": ["newt", "newt", "newt", None, "newt", "frog", "toad", "toad"],
    "n": [2.0, 3.0, 1.0, None, 1.0, 4.0, 0.0, 9.0],
}


def read(source, *kind, **options):
    return unseen.read(source, table=TABLE, kind=kind, **options)


def test_every_engine_returns_the_spectrum_that_python_counts(store):
    draws = np.random.default_rng(0).zipf(1.5, 3000).tolist()
    kinds = [None if draw == 3 else f"kind {draw}" for draw in draws]
    awkward = """my "kind's" `a.b` ${x} {y} %s ?; --é"""
    samples = read(store({awkward: kinds, "k": draws}), awkward)
    assert samples == {TABLE: Spectrum.from_items(filter(None, kinds))}
    assert f"left out {draws.count(3)} rows without a kind" in samples.notes[0]


def test_blank_text_is_no_kind_but_na_and_zero_are(store):
    samples = read(store({"kind": ["NA", "0", "007", "7", "7", "", "  ", None]}))
    assert samples == {TABLE: Spectrum({1: 3, 2: 1})}
    assert "3 rows" in samples.notes[-1]


def test_a_compound_kind_is_not_its_parts_run_together(store):
    source = store({"k": ["a", "ab", "a", "a"], "label": ["bc", "c", "bc", None]})
    assert read(source, "k", "label") == {TABLE: Spectrum({1: 1, 2: 1})}


def test_counts_are_summed_within_each_sample_and_an_empty_sample_is_named(store):
    samples = read(store(SURVEY), "species", count="n", sample="site")
    assert samples == {"bog": {6: 1}, "pond": {1: 1, 4: 1}, "(blank)": {9: 1}}
    assert samples.names == ("bog", "dune", "pond", "(blank)")
    assert "left out 1 row without a kind" in samples.notes[0]


def test_presence_counts_the_units_in_which_nothing_was_seen(store):
    source = store(SURVEY)
    by_plot = read(source, "species", count="n", sample="site", unit="plot")
    assert by_plot["bog"] == Spectrum({2: 1}, units=3)
    with pytest.raises(InputError, match="has 3 units"):
        read(source, "species", unit="plot", units=2)
    by_site = read(source, "species", count="n", sample="site", presence=True)
    assert by_site == {TABLE: Spectrum({1: 1, 2: 1}, units=3)}


def test_labels_come_back_when_they_are_asked_for(store):
    options = {"table": TABLE, "kind": "Species", "count": "N", "sample": "site"}
    expected = {"bog": {"newt": 6}, "pond": {"newt": 1, "frog": 4}, "(blank)": {"toad": 9}}
    assert unseen.read_counts(store(SURVEY), **options) == expected


@pytest.mark.parametrize(
    "options",
    [
        {"sample": "site"},
        {"kind": "species"},
        {"kind": ["site", "species"], "count": "n"},
        {"kind": "species", "sample": "site", "unit": "plot"},
        {"kind": "species", "sample": "site", "unit": "plot", "pool": True},
        {"kind": "species", "unit": "plot", "units": 12},
    ],
    ids=str,
)
def test_a_table_gives_what_the_same_rows_give_in_a_file(store, tmp_path, options):
    path, source = tmp_path / "survey.csv", store(SURVEY)
    pd.DataFrame(SURVEY).to_csv(path, index=False)
    for reader in (unseen.read, unseen.read_counts):
        expected = reader(path, unordered=True, **options)
        assert list(reader(source, table=TABLE, **options).values()) == list(expected.values())


def test_plots_that_are_numbered_within_their_sites_stay_apart(store):
    source = store(SURVEY)
    samples = read(source)
    assert (samples["bog | 1"], samples["pond | 1"]) == (Spectrum({5: 1}), Spectrum({1: 1}))
    assert 'group="site"' in samples.notes[0]
    [pooled] = read(source, "species", presence=True).values()
    assert pooled == Spectrum({1: 2, 3: 1}, units=7)


def test_numbered_samples_come_in_numeric_order(store):
    source = store({"year": [10, 9, 100], "kind": [1, 1, 1]})
    assert list(read(source, "kind", sample="year")) == ["9", "10", "100"]


@pytest.mark.parametrize("counts", [[2.5, 0.5], [-1, 3], ["2.5", "1"], ["many", "1"]])
def test_an_impossible_count_is_refused_even_if_the_sum_is_whole(store, counts):
    with pytest.raises(InputError, match=str(counts[0])):
        read(store({"kind": ["a", "a"], "n": counts}), "kind", count="n")


def test_counts_stored_as_text_are_counts(store):
    source = store({"kind": ["a", "a"], "n": ["9.0", "10"]})
    assert read(source, "kind", count="n") == {TABLE: Spectrum({19: 1})}


def test_a_mistyped_column_is_an_error_that_lists_the_columns(store):
    with pytest.raises(InputError, match=r"no column 'specis'.*species"):
        read(store(SURVEY), "specis")


def test_a_column_of_nulls_is_an_error_as_in_a_file(store):
    with pytest.raises(InputError, match=r"Nothing was seen.*2 rows without a kind"):
        read(store({"kind": [None, ""]}))


def test_sources_are_recognised(store):
    assert is_database(store(SURVEY))
    assert not any(map(is_database, ["birds.db", ["wren"], Counter(), np.ones(2)]))


@pytest.fixture
def birds():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE birds AS VALUES ('wren')")
        yield connection


def test_a_table_name_cannot_run_as_sql(birds):
    with pytest.raises(InputError, match="no such table"):
        unseen.read(birds, table='birds" t; DROP TABLE birds; --')
    assert unseen.read(birds, table="main.birds")["main.birds"].kinds == 1


def test_without_a_table_the_error_lists_the_tables(birds):
    with pytest.raises(InputError, match=r"table=.*'birds'"):
        unseen.read(
            birds,
        )


def test_a_table_without_rows_is_an_error(birds):
    birds.execute("DELETE FROM birds")
    with pytest.raises(InputError, match="no rows"):
        unseen.read(birds, table="birds")
    assert birds.in_transaction


def test_a_driver_that_is_not_known_gets_standard_sql(birds):
    class Wrapped:
        def cursor(self):
            return birds.cursor()

    assert unseen.read(Wrapped(), table="birds") == {"birds": Spectrum({1: 1})}


def test_duckdb_temporary_tables_are_visible():
    with duckdb.connect() as connection:
        connection.execute("CREATE TEMP TABLE ids AS SELECT range // 2 FROM range(10)")
        assert unseen.read(connection, table="ids") == {"ids": Spectrum({2: 5})}
