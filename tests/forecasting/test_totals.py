"""Libraries of which only totals are known."""

import numpy as np
import pytest

from unseen import Spectrum, forecast, molecules, reads_needed
from unseen.forecasting.totals import FromTotals

LAWS = {
    "even": lambda rng: np.ones(200_000),
    "gamma": lambda rng: rng.gamma(1, size=200_000),
    "lognormal": lambda rng: rng.lognormal(0, 1, 200_000),
}


def libraries():
    rng = np.random.default_rng(1)
    for law in LAWS.values():
        for depth in np.geomspace(0.03, 3, 8):
            rates = law(rng)
            rates *= depth / rates.mean()
            counts = rng.poisson(rates)
            yield Spectrum.from_counts(counts), np.sum((counts == 0) & (rng.poisson(9 * rates) > 0))


def test_the_value_is_picards_return_on_investment():
    # samtools printed a library size of 788,988 for these totals.
    totals = Spectrum({1: 147_216}, censored=True, draws=162_939)
    times = np.array([0.5, 1, 2, 100])
    found = molecules(totals, times=times)
    assert found.value == pytest.approx(788_988 * -np.expm1(-times * 162_939 / 788_988), rel=1e-4)
    assert found.notes[0].code == "only-totals"
    assert "the most reads for any target" in found.notes[0]
    assert forecast(totals, 1).value == pytest.approx(found.value[2] - 147_216)
    for place in (0, 2):
        needed = reads_needed(totals, molecules=found.value[place]).value
        assert needed == pytest.approx(times[place] * 162_939, rel=1e-4)


def test_two_totals_give_a_lower_bound_and_limits_that_hold():
    held = []
    for sample, new in libraries():
        totals = FromTotals(Spectrum({1: sample.kinds}, censored=True, draws=sample.draws))
        value, low, high = np.ravel(totals.new_kinds(np.array([9.0]), 0.95))
        held.append(low <= new <= high)
        assert 0.7 * value < low <= value < 1.15 * new
        assert high < 9 * sample.kinds
    assert sum(held) >= 23


def test_with_the_singletons_the_limits_hold_and_are_close():
    rows = []
    for sample, new in libraries():
        classes = {1: sample[1], 2: sample.kinds - sample[1]}
        totals = FromTotals(Spectrum(classes, censored=True, draws=sample.draws))
        band = np.ravel(totals.new_kinds(np.array([9.0]), 0.95))
        rows.append((sample.kinds + band) / (sample.kinds + new))
        within = totals.kinds_within(np.array([0.3]), 0.95)
        assert within.low <= molecules(sample, times=0.3).value <= within.high
    value, low, high = np.transpose(rows)
    assert np.sum((low <= 1) & (high >= 1)) >= 23
    assert np.median(high - low) < 0.4
    assert np.abs(value - 1).mean() < 0.05


@pytest.mark.parametrize("classes", [{1: 1}, {1: 1, 2: 1}, {1: 10**9}, {1: 3, 2: 10**9}])
@pytest.mark.parametrize("copies", [2, 10**6])
def test_extreme_totals_give_an_ordered_band(classes, copies):
    totals = FromTotals(Spectrum(classes, censored=True, draws=copies * sum(classes.values())))
    value, low, high = totals.new_kinds(np.array([0, 1, 1e18]), 0.95)
    assert ((low >= 0) & (low <= value) & (value <= high) & np.isfinite(high)).all()
