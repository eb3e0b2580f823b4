"""Single cells and covered bases, against the simulations of the accuracy benchmarks."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from unseen import Cells, InputError, saturation
from unseen.measures.breadth import covered_bases


@pytest.fixture
def topic(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    return lambda name: import_module(f"benchmarks.accuracy.{name}")


def test_below_the_present_depth_it_is_the_mean_of_real_subsamples(topic):
    cells, rng = topic("cells"), np.random.default_rng(0)
    cell, gene, rates = cells.molecules(rng, 100, 1500, depth=3, spread=0.6)
    reads = rng.poisson(rates)
    assert cells.answers(cell, gene, reads, 1)[0] == pytest.approx(
        cells.counted(cell, gene, reads, 100)
    )
    parts = [cells.counted(cell, gene, rng.binomial(reads, 0.2), 100) for _ in range(30)]
    value, low, high = cells.answers(cell, gene, reads, 0.2)
    assert value == pytest.approx(np.mean(parts, axis=0), rel=0.01)
    assert np.mean((low <= parts) & (parts <= high)) >= 0.9
    assert (high - low < 7 * np.std(parts, axis=0)).all()


@pytest.mark.parametrize("depth", [2, 8])
def test_a_tenth_forecasts_the_whole(depth, topic):
    cells, rng = topic("cells"), np.random.default_rng(1)
    cell, gene, rates = cells.molecules(rng, 200, 2000, depth, spread=0.6)
    reads = rng.poisson(rates)
    part = rng.binomial(reads, 0.1)
    found = cells.answers(cell, gene, part, reads.sum() / part.sum())
    value, low, high = found / cells.counted(cell, gene, reads, 200)
    assert value == pytest.approx([1, 1, 1], rel=0.1)
    assert ((low <= 1) & (high >= 1) & (high - low < 0.35)).all()


def test_without_duplicates_a_greater_depth_is_withheld():
    cells = Cells.of(np.arange(4000) % 20, np.ones(4000, int))
    *_, row = saturation(cells, times=2)
    assert (row["measure"], row["low"]) == ("median_fragments", 200)
    assert np.isnan(row["value"])
    assert row["notes"][0].code == "no-repeats"


def test_a_depth_past_the_horizon_says_so():
    rng = np.random.default_rng(0)
    cells = Cells.of(rng.integers(0, 20, 4000), 1 + rng.poisson(0.05, 4000))
    now, _, near, _, far, _ = saturation(cells, times=[1, 1.5, 1e4])
    assert [note.code for note in (*near["notes"], *far["notes"])] == ["past-horizon"]
    assert near["reads_per_cell"] < now["notes"][0].figures["horizon"] < far["reads_per_cell"]


@pytest.mark.parametrize("given", [([], []), ([1], [0]), ([1], [1.5]), ([1, 2], [1])])
def test_cells_need_whole_reads_for_each_molecule(given):
    with pytest.raises(InputError):
        Cells.of(*given)


def test_covered_bases_hold_although_neighbours_share_reads(topic, monkeypatch):
    breadth, rng, rows = topic("breadth"), np.random.default_rng(0), []
    monkeypatch.setattr(breadth, "GENOME", 2_000_000)
    for _ in range(20):
        weights = rng.gamma(1, size=1000)
        first = breadth.starts(rng, weights, 0.4)
        whole = breadth.covered(np.append(first, breadth.starts(rng, weights, 3.6)))
        found = covered_bases(breadth.covered(first), np.array([whole.sequenced], float))
        rows.append(np.array(found.triples()[0]) / whole.bases.kinds)
    value, low, high = np.transpose(rows)
    assert np.abs(value - 1).max() < 0.1
    assert np.sum((low <= 1) & (high >= 1)) >= 18
    assert np.median(high - low) < 0.3
