"""Where a sample knows its units, further effort is further units like those."""

import pickle

import numpy as np
import pytest

from unseen import Spectrum, check, coverage, diversity, effort, forecast, richness, thin
from unseen.forecasting.default import default_model
from unseen.measures.between_units import stretch
from unseen.simulation import as_survey, lognormal, plot_counts
from unseen.values.replicates import Replicates, Spread

POPULATION = lognormal(300)
DESIGNS = {
    "independent": {},
    "uneven": {"unevenness": 1},
    "clumps": {"clumping": 2},
    "bundles": {"bundle": 5},
}


def sample_of(table, presence=False):
    pooled = as_survey(table).pool()
    return (pooled.presence() if presence else pooled).samples()["pooled"]


def drawn(units=20, rng=0, **design):
    return plot_counts(POPULATION, units, 60, **design, rng=rng)


def holds(estimate, truth):
    return estimate.low <= truth <= estimate.high


@pytest.mark.parametrize("presence", [False, True])
@pytest.mark.parametrize("name", DESIGNS)
def test_limits_hold_for_further_units(name, presence):
    many = drawn(3000, rng=99, **DESIGNS[name])
    totals = (many > 0).sum(axis=0) if presence else many.sum(axis=0)
    shares, held = totals / totals.sum(), []
    for rng in range(60):
        table = drawn(40, rng, **DESIGNS[name])
        sample, seen = sample_of(table[:20], presence), table[:20].any(axis=0)
        held.append(
            [
                holds(forecast(sample, 1), (table.any(axis=0) & ~seen).sum()),
                holds(coverage(sample), shares[seen].sum()),
                holds(diversity(sample, 2), 1 / (shares @ shares)),
            ]
        )
    assert np.mean(held) >= 0.9
    assert np.mean(held, axis=0).min() >= 0.85


def test_clumps_no_longer_make_the_forecast_too_low():
    ratios = []
    for rng in range(30):
        table = drawn(40, rng, clumping=3)
        sample, truth = sample_of(table[:20]), (table.any(axis=0) & ~table[:20].any(axis=0)).sum()
        ratios.append([forecast(each, 1).value / truth for each in (sample, sample.independent())])
    by_units, by_draws = np.median(ratios, axis=0)
    assert by_units == pytest.approx(1, abs=0.15)
    assert by_draws < 0.6


def test_richness_in_uneven_plots_has_limits_that_hold():
    many = drawn(4000, rng=99, unevenness=1)
    truth = (1 - (1 - (many > 0).mean(axis=0)) ** 20).sum()
    samples = [sample_of(drawn(rng=rng, unevenness=1), presence=True) for rng in range(80)]
    assert np.mean([holds(diversity(s, 0, size=20), truth) for s in samples]) >= 0.88
    assert np.mean([holds(diversity(s.independent(), 0, size=20), truth) for s in samples]) < 0.8


@pytest.mark.parametrize("presence", [False, True])
def test_independent_draws_in_twenty_units_lose_little_precision(presence):
    questions = [
        lambda s: forecast(s, 1),
        coverage,
        lambda s: diversity(s, 0, size=s.size),
        lambda s: diversity(s, 2),
        lambda s: richness(s, method="chao"),
    ]
    samples = [sample_of(drawn(rng=rng), presence) for rng in range(60)]
    for ask in questions:
        pairs = [(ask(sample), ask(sample.independent())) for sample in samples]
        assert 0.97 <= np.mean([(a.high - a.low) / (b.high - b.low) for a, b in pairs]) <= 1.15


def test_equal_spectra_with_different_units_get_their_own_answers():
    table = drawn(clumping=3)
    dealt = np.random.default_rng(0).multinomial(table.sum(axis=0), np.full(20, 1 / 20)).T
    clumped, even = sample_of(table), sample_of(dealt)
    plain = Spectrum.from_counts(table.sum(axis=0))
    assert clumped == even == plain
    assert len({hash(clumped), hash(plain)}) == len({repr(clumped), repr(plain)}) == 1
    values = [forecast(sample, 1).value for sample in (clumped, even, plain, clumped)]
    assert values[0] == values[3] > 1.5 * values[1]
    assert holds(forecast(even, 1), values[2])
    assert forecast(clumped, 1, method="poisson-mixture") == forecast(plain, 1)
    assert forecast(pickle.loads(pickle.dumps(clumped)), 1) == forecast(clumped, 1)


def test_the_order_of_units_and_kinds_does_not_matter():
    table, rng = drawn(clumping=1, unevenness=0.5), np.random.default_rng(0)
    a, b = sample_of(table), sample_of(rng.permutation(rng.permutation(table), axis=1))
    for ask in (lambda s: forecast(s, 3), coverage, lambda s: diversity(s, 1), richness):
        assert ask(a).triples()[0] == pytest.approx(ask(b).triples()[0])


def test_few_units_say_so_and_have_wide_limits():
    sample = sample_of(plot_counts(POPULATION, 2, 600))
    known, plain = (diversity(s, 1, size=600) for s in (sample, sample.independent()))
    assert known.high - known.low > 1.5 * (plain.high - plain.low)
    assert "few-units" in [note.code for note in forecast(sample, 1).notes]


@pytest.mark.parametrize("units", [2, 3, 20])
def test_coverage_never_falls_and_meets_the_samples_own(units):
    from unseen import curves

    sample = sample_of(plot_counts(POPULATION, units, 900 / units, clumping=2))
    rows = curves({"": sample}, q=0, knots=60)
    assert (np.diff(rows.column("coverage")) >= -1e-12).all()
    (own,) = (row for row in rows if row["part"] == "observed")
    assert own["coverage"] == pytest.approx(coverage(sample).value)
    assert own["coverage"] < coverage(sample.independent()).value


def test_effort_agrees_with_the_forecast_and_says_the_size_of_a_unit():
    sample = sample_of(drawn(clumping=2))
    needed = effort(sample, new=forecast(sample, 2).value)
    assert needed.value == pytest.approx(2 * sample.draws)
    (note,) = (note for note in needed.notes if note.code == "draws-in-units")
    assert note.figures["draws_per_unit"] == sample.draws / 20


AWKWARD = {
    "one unit holds all": [[3, 1, 1], [0, 0, 0], [0, 0, 0]],
    "the same in each": [[2, 1, 5]] * 4,
    "nothing shared": [[1, 0, 0], [0, 7, 0], [0, 0, 1]],
    "one kind": [[4], [1]],
    "one draw": [[1], [0]],
    "doubled": 2 * drawn(5),
    "huge": drawn(5) * 10**11 + (drawn(5, rng=1) > 0),
}


@pytest.mark.parametrize("presence", [False, True])
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_tables_get_ordered_and_rising_limits(name, presence):
    sample = sample_of(np.array(AWKWARD[name]), presence)
    t = np.append(0, np.geomspace(1e-3, 1e6, 40))
    value, low, high = band = default_model(sample).new_kinds(t, 0.95)
    assert (np.diff([0 * t, low, value, high], axis=0) >= 0).all()
    assert (np.diff(band) >= -1e-9 * high[1:]).all()
    orders = np.array([[0], [0.5], [1], [2], [3]])
    for found in (
        forecast(sample, [0, 1, 9], at_least=2),
        forecast(sample, [1, 1e6], max_kinds=sample.kinds + 2),
        coverage(sample, t=[0, 1]),
        diversity(sample, orders, size=[1, sample.size, 3 * sample.size]),
        diversity(sample, orders),
        diversity(sample, orders, coverage=0.9),
        richness(sample),
    ):
        assert all(np.isnan(v) or 0 <= a <= v <= b for v, a, b in found.triples())


def test_repeats_in_clumps_have_limits_that_hold():
    held = []
    for rng in range(40):
        table = drawn(40, rng, clumping=2)
        before, after = ((part.sum(axis=0) >= 3).sum() for part in (table[:20], table))
        held.append(holds(forecast(sample_of(table[:20]), 1, at_least=3), after - before))
    assert np.mean(held) >= 0.9


def test_the_change_in_the_spectrum_is_that_of_leaving_each_unit_out():
    table = drawn(6, clumping=1)
    counts = np.arange(table.sum(axis=0).max() + 1.0)
    losses = sample_of(table).replicates.losses(counts) @ counts**2
    whole = table.sum(axis=0)
    assert losses == pytest.approx([(whole**2).sum() - ((whole - row) ** 2).sum() for row in table])


def test_units_that_are_not_listed_change_nothing():
    changes = np.array([3.0, 1, 0, 8])
    assert np.allclose(Spread.of(changes, 9), Spread.of(np.pad(changes, (0, 5)), 9))


def test_any_statistic_is_stretched_by_the_design_effect():
    def first_share(survey):
        counts = survey.matrix.toarray()[0]
        return counts[::2].sum() / counts.sum()

    factors = [
        [stretch(first_share, as_survey(drawn(rng=rng, **d)).pool(), 0.95) for rng in range(15)]
        for d in ({}, {"clumping": 4})
    ]
    plain, clumped = np.mean(factors, axis=1)
    assert plain < 1.2
    assert clumped == pytest.approx(3, rel=0.25)  # Geometric clumps of mean 5 have variance 9.
    assert stretch(first_share, as_survey(drawn()), 0.95) == 1


def test_thinning_keeps_whole_units():
    table = np.diag([5, 6, 7, 8, 9, 10])
    seen, t, new = thin(sample_of(table), 0.5)
    assert (seen.kinds, seen.replicates.units, t, new) == (3, 3, 1, 3)
    assert set(seen) <= {5, 6, 7, 8, 9, 10}
    assert check(sample_of(drawn(40, clumping=2)), t=1).verdict.figures["held"] >= 17


def in_order(table):
    return Spectrum.from_replicates(Replicates(*np.nonzero(table), None, len(table), ordered=True))


@pytest.mark.parametrize("units", [6, 12, 20, 60, 500])
def test_units_in_order_go_on_finding_what_replaces_the_old(units):
    # Each unit has ten kinds, of which it is the first to hold two.
    table = np.array([np.arange(2 * units + 8) - 2 * unit for unit in range(units)])
    sample = in_order((table >= 0) & (table < 10))
    new = forecast(sample, 1)
    assert holds(new, 2 * units)
    assert new.value == pytest.approx(2 * units, rel=0.35)


def test_check_cuts_units_in_their_order():
    table = np.hstack([np.ones((64, 5)), np.eye(64)[:, 32:]])
    rows = check(in_order(table), t=1).rows()
    assert [(row["seen"], row["truth"]) for row in rows] == [(32, 32), (16, 0), (8, 0), (4, 0)]


@pytest.mark.parametrize("name", DESIGNS)
def test_units_in_a_random_order_are_seldom_taken_for_a_series(name):
    samples = [
        in_order(drawn(units, rng, **DESIGNS[name])) for units in (9, 50) for rng in range(25)
    ]
    share = np.mean([forecast(sample, 1).method != "further-units" for sample in samples])
    assert share <= 0.1


def test_waves_of_new_kinds_widen_the_limits_within_reason():
    # As in fuzzing, a few inputs each open up many edges, which most later inputs reach too.
    opened = np.repeat([0, 1, 5, 8, 19, 34, 52, 57, 58], [87, 18, 31, 22, 35, 28, 35, 8, 11])
    stay = np.random.default_rng(0).random(len(opened)) < 0.6
    age = np.arange(75)[:, None] - opened
    table = (age == 0) | ((age > 0) & stay & (opened < 50))
    new = forecast(in_order(table), [0.01, 3])
    assert new.method == "bursts-and-drift"
    assert 35 < new.high[1] < 3000
    assert new.high[0] < 100


def test_a_few_units_in_order_allow_for_drift_that_they_cannot_show():
    table = drawn(5) > 0
    ordered, plain = forecast(in_order(table), 1), forecast(sample_of(table, presence=True), 1)
    assert (ordered.value, ordered.method) == (plain.value, "further-units")
    assert plain.high < ordered.high < 4 * plain.high


def pooled(table):
    return as_survey(table).pool().samples()["pooled"]


@pytest.mark.parametrize("least", [2, 3])
def test_a_filtered_table_is_forecast_as_the_whole_one_is_and_says_so_once(least):
    table = plot_counts(lognormal(2000), 20, 300, clumping=0.3)
    whole = forecast(pooled(table), 1)
    sample = pooled(table * (table.sum(axis=0) >= least))
    found = forecast(sample, 1)
    assert found.low < whole.value < found.high
    assert found.value == pytest.approx(whole.value, rel=0.5)
    assert found.value > 0.9 * forecast(sample.independent(), 1).value
    codes = [note.code for note in found.notes if "horizon" not in note.code]
    assert codes == ["filtered", "from-intact-classes"]


def test_kinds_that_always_come_in_fours_are_forecast_as_four_times_one():
    table = plot_counts(lognormal(300), 30, 20)
    one, four = (forecast(pooled(np.repeat(table, kinds, axis=1)), 3) for kinds in (1, 4))
    assert four.value == pytest.approx(4 * one.value, rel=0.03)
    assert four.high / four.low == pytest.approx(one.high / one.low, rel=0.25)
