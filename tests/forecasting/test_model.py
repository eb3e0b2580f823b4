"""The default model itself: its accuracy on seeded simulations, its batches and its damage."""

import numpy as np
import pytest
from scipy.special import gammaincinv, ndtri
from scipy.stats import poisson

from benchmarks.accuracy import libraries
from training import checks, prior, shapes
from unseen import Spectrum, batch, forecast, horizon
from unseen.forecasting import families, network
from unseen.forecasting.default import independent_model
from unseen.forecasting.mixtures import Mixtures
from unseen.simulation.populations import lognormal, uniform, zipf

T = np.array([0.5, 3, 99])
MIXED = [
    lognormal(300).sample(900),
    Spectrum({1: 40, 2: 20, 3: 10, 5: 8, 9: 3}, units=10),
    Spectrum({1: 300, 2: 120, 3: 200}, censored=True),
    Spectrum({2: 90, 3: 52, 4: 31, 5: 24, 9: 6, 40: 1}),
    Spectrum({1: 25}),
    Spectrum({7: 1}),
]
# The classes of a sample of 69 kinds, whose singletons were filtered out.
DENOISED = {2: 18, 3: 13, 4: 8, 5: 9, 6: 4, 7: 2, 8: 4, 9: 2, 10: 2, 11: 1, 14: 2, 15: 1, 20: 2}


@pytest.fixture(scope="module")
def left_out():
    cases = list(checks.simulated_cases(60, seed=1))
    return checks.scores(cases, checks.answers(cases))


def test_error_and_interval_score_stay_under_their_ceilings(left_out):
    assert left_out["all"]["error"] < 0.315
    assert left_out["all"]["score"] < 2.04
    assert 0.92 < left_out["all"]["held"] < 0.975


@pytest.mark.parametrize("family", checks.LEFT_OUT)
def test_families_left_out_of_training_hold_inside_the_horizon(left_out, family):
    assert left_out[family]["held inside"] >= 0.88


@pytest.mark.parametrize("confidence", [0.5, 0.8, 0.95, 0.99])
def test_every_level_is_calibrated_under_the_prior(confidence):
    rng = np.random.default_rng(1)
    examples = prior.joined([prior.real(rng, 3000, shapes.load()), prior.simulated(rng, 3000)])
    pooled, outcomes = prior.draw(rng, examples)
    _, low, high = Mixtures(pooled, np.full(len(pooled.f), 1e18)).new_kinds(prior.T, confidence)
    # Whole numbers make an interval for a handful of kinds hold more than its level.
    scored = (examples.reach[:, None] >= prior.T) & (prior.T < 100) & (high > 100)
    held = ((low <= outcomes.new) & (outcomes.new <= high))[scored].mean()
    assert held == pytest.approx(confidence, abs=0.01 + 0.12 * (1 - confidence))


@pytest.mark.parametrize(("population", "size"), [(uniform(300), 200), (lognormal(15, 1), 50)])
def test_even_and_species_poor_communities_are_forecast_nearly_as_well_as_by_chao(population, size):
    samples = [population.sample(size, rng=seed) for seed in range(200)]
    truth = (1 - (1 - population.probabilities) ** (5 * size)).sum()
    ours, chao = (
        np.sqrt(np.mean([(s.kinds + forecast(s, 4, method=m).value - truth) ** 2 for s in samples]))
        for m in (None, "chao")
    )
    assert ours < 1.3 * chao


def test_a_batch_gives_each_sample_the_answer_that_it_gets_alone():
    together = np.array(Mixtures.of(MIXED).new_kinds(T, 0.9))
    rows = batch(forecast, dict(zip("abcdef", MIXED, strict=True)), t=T, confidence=0.9)
    for place, sample in enumerate(MIXED):
        alone = forecast(sample, T, confidence=0.9)
        assert pytest.approx(np.array(alone.triples()), rel=1e-9) == together[:, place].T
        assert rows.column("high")[3 * place :][:3] == pytest.approx(alone.high, rel=1e-9)
        assert rows[3 * place]["notes"] == alone.notes


def test_each_sample_of_a_batch_may_have_its_own_effort():
    fits, t = Mixtures.of(MIXED), np.arange(1.0, 7)
    own, shared = fits.new_kinds(t[:, None], 0.95), fits.new_kinds(t, 0.95)
    assert own.high[:, 0] == pytest.approx(np.diag(shared.high))


def test_spectra_unlike_any_in_training_stay_near_the_sum_that_needs_no_model():
    """Populations with up to eight exact rates, and up to 10¹³ kinds."""
    rng, k, held = np.random.default_rng(0), np.arange(1, 200), []
    for _ in range(100):
        rates = np.exp(rng.uniform(-6, 4, rng.integers(1, 9)))
        kinds = 10 ** rng.uniform(7, 13, len(rates))
        f = rng.poisson(poisson.pmf(k[:, None], rates) @ kinds)
        truth = kinds @ (np.exp(-rates) - np.exp(-2 * rates))
        new = forecast(Spectrum(dict(zip(k.tolist(), f.tolist(), strict=True))), 1)
        held.append(new.low <= truth <= new.high)
        # Beside a deep peak, the sum itself is too noisy to say much.
        assert new.value == pytest.approx(truth, rel=0.1 if f[0] == f.max() else 0.5, abs=10)
    assert np.mean(held) >= 0.95


def test_the_fitted_rates_give_back_the_spectrum():
    sample = lognormal(20_000).sample(60_000)
    model, k = independent_model(sample), np.arange(1, 8)
    assert model.fitted_spectrum(k) == pytest.approx([sample[each] for each in k], rel=0.1)
    rates, kinds = model.fitted_rates()
    assert kinds @ (np.exp(-rates) - np.exp(-4 * rates)) == pytest.approx(
        forecast(sample, 3).value, rel=0.05
    )


def test_there_is_no_cliff_between_a_filtered_sample_and_a_sound_one():
    found = [forecast(Spectrum({1: f1, **DENOISED}), 1) for f1 in range(40)]
    values, highs = (
        np.log([getattr(each, name) + 1 for each in found]) for name in ("value", "high")
    )
    assert np.abs(np.diff([values, highs])).max() < np.log(1.7)
    assert "filtered" in found[1].notes[0].code
    assert not any("filtered" in note.code for note in found[-1].notes)


@pytest.mark.parametrize("left", [0, 0.05, 0.15])
def test_intervals_hold_where_singletons_were_partly_filtered(left):
    rng, held = np.random.default_rng(0), []
    for population in [lognormal(1000, 2), zipf(5000)] * 20:
        rates = 2000 * population.probabilities
        counts = rng.poisson(rates)
        new = forecast(
            Spectrum.from_counts(counts[(counts > 1) | (rng.random(len(rates)) < left)]), 1
        )
        held.append(new.low <= np.count_nonzero(rng.poisson(rates[counts == 0])) <= new.high)
    assert np.mean(held) >= 0.88


def test_sound_samples_seldom_have_singletons_put_back():
    samples = [
        population.sample(depth * kinds, rng=seed)
        for kinds in (15, 100, 3000)
        for population in (uniform(kinds), lognormal(kinds, 1), zipf(kinds))
        for depth in (1, 3, 6, 12, 40)
        for seed in range(10)
    ]
    assert np.mean(Mixtures.of(samples).restored > 0) < 0.02


@pytest.mark.parametrize("shape", libraries.SHAPES)
def test_millions_of_reads_of_a_textbook_library_are_forecast_closely_at_100_times_the_depth(shape):
    rng, errors, held = np.random.default_rng(1), [], []
    for depth in np.geomspace(0.01, 10, 12):
        members, rates = libraries.strata(shape, round(libraries.READS / depth))
        sample, unseen = libraries.sequence(members, rates, rng)
        truth, new = rng.binomial(unseen, -np.expm1(-99 * rates)).sum(), forecast(sample, 99)
        errors.append(abs(new.value - truth) / (sample.kinds + truth))
        held.append(new.low <= truth <= new.high)
    assert np.mean(errors) < 0.025
    assert sum(held) >= 10  # Fewer would come by chance once in 50 runs.


@pytest.mark.parametrize("family", families.NAMES)
def test_a_family_is_fitted_between_the_places_of_its_table(family):
    u = (np.arange(200_000) + 0.5) / 200_000
    laws = {"lognormal": np.exp(1.1 * ndtri(u)), "gamma": gammaincinv(1.7, u), "zipf": u**-0.55}
    rates = 0.3 * laws[family] / laws[family].mean()
    f = -np.diff(poisson.sf(network.EDGES[:, None] - 1, rates).sum(axis=1), append=0)
    fits, own = families.fit(10 * f[None]), families.NAMES.index(family)
    misfits = (fits.residuals[0] ** 2).sum(axis=1)
    assert misfits[own] < 1
    assert np.delete(misfits, own).min() > 10
    found = f[0] * fits.shares[0, own] @ (-np.expm1(-99 * network.RATES) / network.RATES)
    assert found == pytest.approx((np.exp(-rates) - np.exp(-100 * rates)).sum(), rel=0.02)


def test_a_large_even_sample_sees_far():
    assert horizon(uniform(10**5).sample(10**5)) > 3


def test_training_is_seeded_and_learns():
    pytest.importorskip("torch")
    from training.fit import train

    def trained():
        rng = np.random.default_rng(0)
        return train(prior.real(rng, 2000, shapes.load()), 8, rng)

    first, second = trained(), trained()
    assert all(np.array_equal(first[name], second[name]) for name in first)
    assert first["output_bias"][len(network.RATES) :].any()
