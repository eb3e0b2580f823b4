"""DuckDB must give what Python gives, whatever the cells hold."""

import json

import numpy as np
import polars as pl
import pytest

from unseen import InputError, read, read_counts, read_survey
from unseen.reading.counting import long
from unseen.simulation import lognormal, plot_counts

NAMES = ["Aus bus", "aus bus", " Aus bus\t", "Aus  bus", "Café x", "Cafe\u0301 x", "CAFÉ X\u00a0"]
NAMES += ["", " ", "NA", "007", "7", "Total", "it's", "Straße", "STRASSE", "b\u200b", "b", "c,d"]


def messy_columns():
    rng = np.random.default_rng(1)
    kinds = [*rng.choice(NAMES, 150), *(f"k{n}" for n in rng.zipf(1.3, 150))]
    rng.shuffle(kinds)
    return {
        "species": kinds,
        "label": kinds,
        "where": rng.choice(["A", " A", "001", "", "Total"], 300).tolist(),
        "trip": rng.choice(["1", "2", "3", ""], 300).tolist(),
        "seen": rng.choice(["1", "2.0", "0", "", "1,200"], 300).tolist(),
        "when": [f"2024-01-{day:02}" for day in rng.integers(1, 29, 300)],
    }


REQUESTS = [
    {"kind": "species", "shape": "records"},
    {"kind": "label"},
    {"kind": "label", "unordered": True},
    {"kind": "label", "unordered": True, "fold_case": True, "ignore": ["k1", "it's"]},
    {"kind": ["label", "trip"], "unordered": True},
    {"kind": "species", "sample": "where", "shape": "records"},
    {"kind": "species", "sample": "where", "count": "seen"},
    {"kind": "label", "sample": "where", "unit": "trip", "count": "seen"},
    {"kind": "label", "sample": "where", "presence": True},
    {"kind": "label", "order": "when"},
    {"kind": "label", "sample": "when"},
]


def without_python(monkeypatch):
    monkeypatch.delattr(long, "_count_in_python")


def outcome(source, options):
    samples = read(source, **options)
    return samples, samples.names, read_survey(source, **options).counts()


@pytest.mark.parametrize("options", REQUESTS, ids=str)
def test_a_large_csv_gives_what_a_small_one_does(options, saved, as_if_large, monkeypatch):
    path = saved("A title\n\n" + pl.DataFrame(messy_columns()).write_csv(), "odd [1]*.csv")
    small = outcome(path, options)
    as_if_large()
    without_python(monkeypatch)
    assert outcome(path, options) == small


def test_parquet_json_lines_and_frames_give_what_csv_does(saved, as_if_large, monkeypatch):
    frame, options = pl.DataFrame(messy_columns()), REQUESTS[6]
    expected = outcome(saved(frame.write_csv()), options)
    lines = saved("".join(json.dumps(row) + "\n" for row in frame.to_dicts()), "data.jsonl")
    assert outcome(lines, options) == outcome(frame, options) == expected
    as_if_large()
    monkeypatch.setattr("unseen.reading.formats.frames.MANY_ROWS", 0)
    without_python(monkeypatch)
    frame.write_parquet(parquet := lines.with_suffix(".parquet"))
    for source in (parquet, lines, frame, frame.to_pandas(), frame.to_arrow()):
        assert outcome(source, options) == expected


@pytest.mark.parametrize("values", [[1, 1, 2, None], [1.0, 1.0, 2.0, float("nan")]])
def test_numbers_in_parquet_are_labels_like_their_text(values, tmp_path):
    pl.DataFrame({"user": values}).write_parquet(tmp_path / "log.parquet")
    assert read_counts(tmp_path / "log.parquet", kind="user") == {"log": {"1": 2, "2": 1}}


def test_a_bad_count_in_parquet_is_located(tmp_path):
    pl.DataFrame({"species": ["a", "b"], "n": [1.0, 2.5]}).write_parquet(tmp_path / "x.parquet")
    with pytest.raises(InputError, match=r"row 2, column 2 \(n\) holds '2.5'"):
        read(tmp_path / "x.parquet")


def test_a_wide_parquet_table_is_read_and_a_truncated_one_refused(tmp_path, saved):
    path = tmp_path / "wide.parquet"
    pl.DataFrame({"species": ["a", "b"], "A": [2, None], "B": [0.0, 3.0]}).write_parquet(path)
    assert read_counts(path) == {"A": {"a": 2}, "B": {"b": 3}}
    with pytest.raises(InputError, match="cut short"):
        read(saved(path.read_bytes()[:-20]))


@pytest.mark.parametrize(
    "content",
    [
        b"species,count\r\na,1\nb,2\r\na,3,,\n   \n",
        b"species,count\na,4\n# checked\nspecies,count\nb,2\n",
        "species,count\na,4\nb\u00a0,2\n".encode("cp1252"),
        "species,count\na,4\nb,2\n".encode("utf-16"),
        "species,count\na,4\nb,2\n".encode("utf-8-sig"),
        b'species, count\n "a", 3\n"b", "2"\na, 1\n',
    ],
)
def test_a_large_file_may_be_as_irregular_as_a_small_one(content, saved, as_if_large):
    as_if_large()
    assert read_counts(saved(content)) == {"data": {"a": 4, "b": 2}}


@pytest.mark.parametrize(
    ("last", "cause"),
    [("b,2.5\n", r"line 3, column 2 \(count\)"), ("b", "line 3"), ('"b,2', "line 3")],
)
def test_a_fault_in_a_large_file_is_located(last, cause, saved, as_if_large):
    as_if_large()
    with pytest.raises(InputError, match=cause):
        read(saved("species,count\na,1\n" + last))


def test_a_truly_large_list_is_counted_within_a_memory_limit(saved, monkeypatch):
    without_python(monkeypatch)
    path = saved("".join(f"{n % 1000:0100}x\n" for n in range(50_000)))
    assert dict(read(path, unordered=True, memory="300MB")["data"]) == {50: 1000}


@pytest.mark.parametrize("options", [{}, {"presence": True}, {"memory": "500MB"}], ids=str)
@pytest.mark.parametrize("least", [1, 4])
def test_a_filter_on_a_large_tables_totals_is_noticed(
    least, options, saved, as_if_large, monkeypatch
):
    table = plot_counts(lognormal(1000, 2), 4, 800, rng=0)
    table *= table.sum(axis=0) >= least
    rows = (f"p{plot},sp{kind},{table[plot, kind]}\n" for plot, kind in np.argwhere(table))
    path = saved("plot,species,count\n" + "".join(rows))
    small = read(path, **options | {"memory": None})
    as_if_large()
    without_python(monkeypatch)
    large = read(path, **options)
    assert large == small
    codes = [note.code for sample in large.values() for note in sample.diagnosis.notes]
    assert codes == ["table-filtered"] * len(small) * (least > 1)
