"""From a file with plots, replicates or an order to an answer that allows for them."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from unseen import InputError, Stream, diversity, forecast, read
from unseen.cli.main import main
from unseen.simulation import independent, lognormal, plot_counts

FILES = Path(__file__).with_name("units")


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def rows(*arguments):
    result = run(*arguments, "--format", "json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def written(folder, **columns):
    pd.DataFrame(columns).to_csv(path := folder / "data.csv", index=False)
    return path


@pytest.fixture
def plots(tmp_path):
    table = plot_counts(lognormal(200), 12, 150, clumping=2)
    unit, kind = np.nonzero(table)
    design = {"treatment": np.array(["mown", "wild"])[unit % 2], "field": unit // 2}
    labels = {"plot": [f"p{u}" for u in unit], "species": [f"sp{k}" for k in kind]}
    return written(tmp_path, **labels, count=table[unit, kind], **design)


@pytest.mark.parametrize("flag", ["--group", "--factor"])
def test_a_treatment_without_an_effect_shows_none(flag):
    for row in rows("compare", FILES / "null_treatment.csv", flag, "treatment", "--pairs"):
        assert row["low"] < 0 < row["high"]


def test_a_factor_and_other_metadata_are_carried_into_the_rows(plots):
    plain, found = rows("compare", plots), rows("compare", plots, "--factor", "treatment")
    assert [row["value"] for row in found] == [row["value"] for row in plain]
    assert {(r["treatment"], r["field"]) for r in found if r["sample"] == "p3"} == {("wild", "1")}


def test_blocks_slopes_and_the_plot(plots, tmp_path):
    tested = ("compare", plots, "-q", 1, "--pairs", "--factor")
    (row,) = rows(*tested, "treatment", "--block", "field", "--plot", tmp_path / "plot.svg")
    assert list(row)[:7] == ["sample", "minus", "q", "difference", "low", "high", "p"]
    assert ">mown<" in (tmp_path / "plot.svg").read_text("utf-8")
    assert rows(*tested, "field")[0]["sample"] == "field + 1"


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--block", "field"], "--factor"),
        (["--factor", "colour"], "treatment, field"),
        (["--factor", "treatment", "--pool"], "replicate"),
        (["--factor", "treatment", "--group", "field"], "differ in 'treatment'"),
    ],
)
def test_a_design_that_cannot_be_tested_is_refused(plots, flags, words):
    result = run("compare", plots, *flags)
    assert result.exit_code
    assert words in result.output


def test_plots_of_unequal_richness_get_limits_that_hold():
    (row,) = rows("diversity", FILES / "uneven_units.csv", "--presence", "-q", 0, "--size", 20)
    assert row["low"] < 845 < row["high"]


def test_effort_is_said_in_units_too(plots):
    (row,) = rows("forecast", plots, "--pool", "-t", 1)
    assert (row["units"], row["method"]) == (24, "further-units")
    assert rows("effort", plots, "--pool", "--new", row["new"])[0]["units"] == pytest.approx(
        12, 0.03
    )
    (plain,) = rows("forecast", plots, "--pool", "-t", 1, "--independent")
    assert "units" not in plain
    assert plain["new"] < row["new"]
    assert "12 plots (" in run(plots, "--pool").stdout
    assert "assumes" not in run(plots, "--pool").stdout
    assert "assumes independent individuals" in run(plots, "--pool", "--independent").stdout


@pytest.mark.parametrize("options", [{"pool": True}, {"presence": True}, {"group": "treatment"}])
def test_a_large_file_and_a_database_answer_as_a_small_file_does(plots, options, monkeypatch):
    def answers(source, **more):
        samples = read(source, **options, **more)
        asked = [(forecast(s, 1), diversity(s, 1)) for _, s in sorted(samples.items())]
        return np.array([[each.triples() for each in pair] for pair in asked])

    small = answers(plots)
    with closing(sqlite3.connect(":memory:")) as connection:
        pd.read_csv(plots).to_sql("data", connection, index=False)
        assert answers(connection, table="data") == pytest.approx(small)
    monkeypatch.setattr("unseen.reading.formats.frames.MANY_ROWS", 0)
    assert answers(pd.read_csv(plots)) == pytest.approx(small)


def test_the_summary_of_presence_leads_with_the_next_unit(tmp_path):
    path = written(tmp_path, test=range(10), crash=[*"abc", *"ddd", *"eeee"])
    text = run(path, "--kind", "crash", "--unit", "test", "--units", 1_000_000).stdout
    assert "next unit shows something new is 3 in a million" in text


def test_units_in_order_get_the_forecast_of_what_comes_next(tmp_path):
    shuffled = pd.read_csv(FILES / "turnover_units.csv").sample(frac=1, random_state=0)
    flags = ("--kind", "edge", "--unit", "input", "--order", "input", "-t", 1)
    (row,) = rows("forecast", written(tmp_path, **shuffled), *flags)
    assert row["low"] <= 120 <= row["high"]
    assert row["new"] == pytest.approx(120, rel=0.2)
    assert (
        rows("forecast", FILES / "turnover_units.csv", *flags[:4], "--ordered", "-t", 1)[0]["new"]
        == row["new"]
    )
    curve = rows("accumulate", tmp_path / "data.csv", *flags[:6])
    assert [each["collected"] for each in curve[:3]] == [10, 12, 14]


def test_rows_sorted_by_another_column_are_no_time_series():
    path = FILES / "sorted_by_family.csv"
    (row,) = rows("forecast", path, "-t", 9)
    assert row["low"] < 202 < row["high"] < 600
    assert isinstance(read(path, ordered=True)["sorted_by_family"], Stream)


def test_rows_sorted_by_their_date_are_one(tmp_path):
    kinds = independent(lognormal(100), 400)
    days = pd.date_range("2020-01-01", periods=40).astype(str).repeat(10)
    path = written(tmp_path, when=days, phase=np.repeat(["a", "b"], 200), species=kinds)
    assert isinstance(read(path, kind="species")["data"], Stream)


def test_identifiers_that_never_return_get_a_question_or_a_straight_line(tmp_path):
    lengths = np.random.default_rng(0).geometric(0.2, 400)
    sessions = np.repeat([f"u{1000 + n}" for n in range(400)], lengths)
    path = written(tmp_path, session=sessions)
    with pytest.raises(InputError, match="stand together"):
        read(path, kind="session")
    (vouched,) = rows("forecast", path, "--kind", "session", "--ordered", "-t", 3)
    timed = written(tmp_path, time=1_700_000_000 + np.arange(len(sessions)), session=sessions)
    for row in (vouched, *rows("forecast", timed, "--kind", "session", "-t", 3)):
        assert row["low"] <= 1200 <= row["high"]
        assert row["new"] == pytest.approx(1200, rel=0.15)


@pytest.mark.parametrize("rounds", [1.2, 1.5, 2, 2.3, 4, 10.5])
def test_hosts_polled_in_turn_bring_no_more(rounds):
    new = forecast(Stream(np.arange(int(1000 * rounds)) % 1000), 1)
    assert (new.value, new.low) == (0, 0)
    assert new.high < 60


def test_a_sample_of_blocks_gets_limits_that_hold(tmp_path):
    rng = np.random.default_rng(0)
    values = rng.integers(60_000, size=200_000)
    column = np.repeat(values, rng.geometric(0.6, len(values)))[:300_000]
    blocks = rng.permutation(3000)[:150]
    truth = len(np.unique(column))
    path = written(
        tmp_path, block=np.repeat(blocks, 100), value=column.reshape(-1, 100)[blocks].ravel()
    )
    asked = ("distinct", path, "--kind", "value", "--population", 300_000)
    for flags in ([], ["--unit", "block"]):
        (row,) = rows(*asked, *flags)
        assert row["low"] <= truth <= row["high"]
        assert row["distinct"] == pytest.approx(truth, rel=0.25)
    assert rows(*asked, "--independent")[0]["distinct"] < 0.6 * truth


def test_pooled_counts_that_are_all_one_are_forecast_as_presence(plots, tmp_path):
    path = written(tmp_path, **pd.read_csv(plots).assign(count=1)[["plot", "species", "count"]])
    pooled, presence = (
        forecast(read(path, **{way: True})["data"], 1) for way in ("pool", "presence")
    )
    assert pooled.triples() == presence.triples()


def plots_of(folder, cells):
    """Twelve plots: the mown ones hold 3 or 4 species, and the wild ones 8 or 9."""
    richness = np.array([3, 4] * 3 + [8, 9] * 3)
    species = {
        f"Carex {name}a": np.where(n < richness, np.resize(np.roll(cells, n), 12), 0)
        for n, name in enumerate(["alb", "nigr", "flav", "hirt", "elat", "acut", "ov", "rar", "ir"])
    }
    plots = [f"P{n}" for n in range(12)]
    return written(folder, plot=plots, treatment=["mown"] * 6 + ["wild"] * 6, **species)


@pytest.mark.parametrize("cells", [[1], [0.5, 12.5, 3], [10, 25, 40, 75, 5]])
def test_a_factor_is_tested_on_observed_richness_where_nothing_was_counted(cells, tmp_path):
    path = plots_of(tmp_path, cells)
    (row,) = rows("compare", path, "--factor", "treatment", "--pairs", "-q", 0)
    assert row["difference"] == pytest.approx(-5)
    assert row["p"] < 0.001


@pytest.mark.parametrize("command", ["overlap", "split", "beta"])
def test_ones_and_zeros_are_not_taken_for_draws(command, tmp_path):
    said = "as they stand, with no interval" if command == "beta" else "may hold no counts"
    assert said in run(command, plots_of(tmp_path, [1])).stderr
