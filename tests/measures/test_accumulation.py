import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from unseen import InputError, Survey, read_counts
from unseen.measures import accumulation as module
from unseen.measures.accumulation import accumulation

PEERS = json.loads(Path(__file__).with_name("accumulation_peers.json").read_text())


def patchy(units, kinds):
    """Units differ in richness, so the kinds are not independent."""
    rng = np.random.default_rng(0)
    return rng.random((units, kinds)) < np.outer(rng.random(units), rng.random(kinds) ** 2)


@pytest.mark.parametrize("case", PEERS)
def test_the_curves_are_vegans(case):
    curve = accumulation({place: list(map(int, unit)) for place, unit in enumerate(case["units"])})
    assert curve.column("kinds") == pytest.approx(case["kinds"], rel=1e-8)
    assert curve.column("coleman") == pytest.approx(case["coleman"], rel=1e-8)


def test_mean_and_spread_are_those_of_every_subset(monkeypatch):
    monkeypatch.setattr(module, "BLOCK", 1)
    present = patchy(11, 600)
    present[3] = False
    for row in accumulation(dict(enumerate(present))):
        found = [np.any(units, axis=0).sum() for units in combinations(present, row["units"])]
        assert (row["kinds"], row["sd"]) == pytest.approx((np.mean(found), np.std(found)), rel=1e-8)
        assert np.mean([row["low"] <= each <= row["high"] for each in found]) >= 0.9
        assert row["collected"] == present[: row["units"]].any(axis=0).sum()


def test_sizes_choose_the_rows():
    units = dict(enumerate(patchy(8, 30)))
    assert accumulation(units, [0, 5]).column("kinds") == pytest.approx(
        [0, accumulation(units)[4]["kinds"]]
    )
    with pytest.raises(InputError, match="larger than"):
        accumulation(units, 9)


def test_empty_units_alone_are_refused():
    with pytest.raises(InputError, match="Every unit is empty"):
        accumulation({"a": {}, "b": None})


def test_a_large_table_gets_its_spread_from_random_orders(monkeypatch):
    units = dict(enumerate(patchy(30, 400)))
    exact = accumulation(units)
    monkeypatch.setattr(module, "MOST_COMPARISONS", 0)
    sampled = accumulation(units)
    assert sampled.column("kinds") == exact.column("kinds")
    assert sampled.column("sd") == pytest.approx(exact.column("sd"), rel=0.15, abs=1e-4)
    assert [note.code for note in sampled[0]["notes"]] == ["random-orders"]


def test_a_curve_that_is_too_long_is_refused(monkeypatch):
    monkeypatch.setattr(module, "MOST_TERMS", 10)
    with pytest.raises(InputError, match="too long"):
        accumulation(dict(enumerate(patchy(8, 30))))


PLOTS = {"P1": [4, 0, 1], "P4": [1, 1, 3], "P2": [0, 2, 0], "P5": [0, 1, 3], "P3": [1, 0, 0]}
TREATED = Survey.of(PLOTS | {"P6": [0, 0, 0]}).group(
    dict.fromkeys(["P1", "P2", "P3"], "burnt") | {"P4": "control", "P5": "control", "P6": "paved"}
)


def test_each_group_gets_the_curve_of_its_own_units():
    *curves, paved = accumulation(TREATED)
    for group, plots in {"burnt": ["P1", "P2", "P3"], "control": ["P4", "P5"]}.items():
        alone = accumulation({plot: PLOTS[plot] for plot in plots})
        expected = [{"sample": group} | row | {"notes": ()} for row in alone]
        assert [row for row in curves if row["sample"] == group] == expected
    assert (paved["sample"], paved["kinds"], paved["notes"][0].code) == ("paved", None, "empty")


def test_a_group_with_too_few_units_stops_no_other():
    burnt, control, _ = accumulation(TREATED, 3)
    assert (burnt["kinds"], control["kinds"], control["notes"][0].code) == (3, None, "too-small")


def test_totals_over_units_are_refused():
    with pytest.raises(InputError, match="already totals"):
        accumulation(read_counts({"wood": {"oak": 3, "ash": 1}}, units=5))
