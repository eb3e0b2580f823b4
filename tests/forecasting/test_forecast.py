import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import pdtrc

from unseen import InputError, MethodError, Spectrum, coverage, forecast, horizon, read
from unseen.measures.batch import batch
from unseen.simulation.populations import lognormal, uniform, zipf

EVEN = Spectrum({1: 367879, 2: 183940, 3: 61313, 4: 15328, 5: 3066, 6: 511, 7: 73, 8: 9, 9: 1})
SOUND = zipf(20_000).sample(30_000)

classes = st.dictionaries(
    st.integers(1, 8) | st.integers(1, 300) | st.integers(1, 10**9),
    st.integers(1, 30) | st.integers(1, 10**4) | st.integers(1, 10**12),
    min_size=1,
    max_size=12,
)
samples = (
    classes.map(Spectrum)
    | classes.map(lambda each: Spectrum(each, censored=True))
    | st.builds(
        lambda each, more: Spectrum(each, units=max(each) + more), classes, st.integers(0, 9)
    )
)


@settings(max_examples=150)
@given(samples)
def test_every_sample_gets_a_finite_ordered_rising_concave_curve(sample):
    t = np.concatenate([[0], np.geomspace(1e-5, 1e9, 90)])
    new = forecast(sample, t)
    assert np.isfinite([new.value, new.low, new.high]).all()
    assert (np.diff([0 * t, new.low, new.value, new.high, t * sample.draws], axis=0) >= 0).all()
    rounding = 1e-12 * new.value[1:]
    assert (np.diff(new.value) >= -rounding).all()
    assert (np.diff(np.diff(new.value) / np.diff(t)) <= (rounding / np.diff(t))[1:]).all()
    assert 0 <= horizon(sample) < np.inf
    later = coverage(sample, t=t[1:])
    assert (np.diff([0 * t[1:], later.low, later.value, later.high], axis=0) >= 0).all()


@pytest.mark.parametrize("sample", [EVEN, SOUND, lognormal(300).sample(900)])
def test_the_limits_never_fall(sample):
    new = forecast(sample, np.linspace(0, 500, 5001))
    assert (np.diff([new.low, new.high]) >= -1e-9).all()


def test_the_same_input_gives_the_same_numbers_alone_or_in_a_curve():
    first = forecast(SOUND, 7)
    together = batch(forecast, {"even": EVEN, "sound": SOUND}, t=7)[1]
    assert together["high"] == pytest.approx(first.high, rel=1e-12)
    assert forecast(SOUND, [[1, 7]]).high[0, 1] == pytest.approx(first.high, rel=1e-12)


def test_an_even_population_of_a_million_levels_off():
    assert forecast(EVEN, [1, 99]).value == pytest.approx([232_544, 367_879], rel=0.01)


def test_a_thin_sample_goes_on_finding_new_kinds():
    assert forecast(Spectrum({1: 9800, 2: 100}), 1).value == pytest.approx(9700, rel=0.01)


def test_a_nearly_exhausted_population_is_nearly_flat():
    assert forecast(Spectrum({1: 5, 2: 40, 3: 30, 4: 20, 5: 5}), 99).value < 15
    assert forecast(uniform(100).sample(450), 99).value < 4


@pytest.mark.parametrize(
    ("classes", "reason"), [({1: 10_000}, "seen twice"), ({1: 1}, "seen twice"), ({3: 1}, "so few")]
)
def test_a_sample_that_says_little_gets_a_wide_interval_and_a_reason(classes, reason):
    sample = Spectrum(classes)
    new = forecast(sample, 3 * sample.size)
    assert new.high + 1 > 3 * (new.low + 1)
    assert reason in new.notes[0]


@pytest.mark.parametrize("draws", [1, 100, 10**6, 10**12])
def test_without_repeats_the_kinds_may_be_endless(draws):
    t = np.array([1, 99, 1e9])
    new = forecast(Spectrum({1: draws}), t)
    assert (new.high == t * draws).all()
    assert new.value[0] == pytest.approx(draws, rel=0.01, abs=1)


def test_without_repeats_the_kinds_may_be_as_few_as_chance_allows():
    # 100 draws from 2,000 even kinds show no repeat 8% of the time.
    assert forecast(Spectrum({1: 100}), 1000).low < 1900


def test_without_singletons_there_may_be_nothing_left():
    assert forecast(Spectrum({10: 1000}), 99).low == 0


@pytest.mark.parametrize(("name", "plain_sum"), [("corbet", 75), ("shakespeare", 11_486)])
def test_at_t_1_the_model_agrees_with_the_sum_that_needs_none(examples, name, plain_sum):
    sample = read(examples / f"{name}.tsv")[name]
    new, standard_error = forecast(sample, 1), sample.kinds**0.5
    assert new.low < plain_sum < new.high
    assert new.value == pytest.approx(plain_sum, abs=standard_error)


def test_size_is_the_total_to_be_reached():
    assert forecast(SOUND, size=120_000) == forecast(SOUND, t=3)


def test_a_forecast_past_the_horizon_says_so():
    assert forecast(SOUND, 0.99 * horizon(SOUND)).notes == ()
    assert "Past the horizon" in forecast(SOUND, 1.01 * horizon(SOUND)).notes[0]


def test_doubled_counts_forecast_as_the_originals():
    doubled = forecast(Spectrum({2 * k: f for k, f in SOUND.items()}), 3)
    assert doubled.triples() == forecast(SOUND, 3).triples()
    assert "multiple of 2" in doubled.notes[0]


def test_a_capped_sample_forecasts_from_the_classes_below_the_cap():
    capped = forecast(Spectrum.from_counts(np.minimum(np.repeat(SOUND.k, SOUND.f), 10)), 3)
    assert capped.value == pytest.approx(forecast(SOUND, 3).value, rel=0.05)


def test_a_filtered_sample_is_not_taken_for_a_complete_one():
    filtered, truth = Spectrum({**SOUND, 1: 0}), forecast(SOUND, 1).value
    new = forecast(filtered, 1)
    assert truth / 10 < new.low < truth < new.high
    assert "seen 2 or more times" in new.notes[1]
    assert np.isnan(forecast(filtered, 1, method="chao").value)


@pytest.mark.parametrize("at_least", [2, 5, 300])
def test_at_least_forecasts_the_kinds_that_newly_reach_it(at_least):
    rates = 100_000 * lognormal(20_000, 2).probabilities
    counts = np.random.default_rng(0).poisson(rates)
    short = counts < at_least
    truth = pdtrc(at_least - counts[short] - 1, 2 * rates[short]).sum()
    new = forecast(Spectrum.from_counts(counts), 2, at_least=at_least)
    assert new.low < truth < new.high
    assert new.value == pytest.approx(truth, rel=0.05)


@pytest.mark.parametrize("at_least", [1, 3])
@pytest.mark.parametrize("units", [None, 12])
def test_intervals_hold_what_is_really_observed(units, at_least):
    rng, held = np.random.default_rng(0), []
    for population in (uniform(2000), lognormal(2000), zipf(20_000)):
        rates = 3000 * population.probabilities
        for t in [1, 3, 9] * 24:
            if units:
                now, later = rng.binomial([[units], [t * units]], -np.expm1(-rates / units))
            else:
                now, later = rng.poisson([rates, t * rates])
            new = forecast(Spectrum.from_counts(now, units=units), t, at_least=at_least)
            held.append(new.low <= ((now < at_least) & (now + later >= at_least)).sum() <= new.high)
    assert np.mean(held) >= 0.9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"t": -1}, "not negative"),
        ({"t": np.nan}, "finite"),
        ({"t": 1e30}, "at most"),
        ({}, "either t"),
        ({"t": 1, "size": 10**6}, "either t"),
        ({"size": 10}, "rarefaction"),
        ({"t": 1, "at_least": 0}, "1 or more"),
        ({"t": 1, "confidence": 95}, "between 0 and 1"),
        ({"t": 1, "method": "magic"}, "Choose from"),
    ],
)
def test_bad_arguments_are_refused_with_the_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        forecast(SOUND, **arguments)


def test_raw_counts_are_not_guessed_at():
    with pytest.raises(InputError, match="from_counts"):
        forecast([3, 1, 1], 1)


def test_censoring_refuses_only_the_questions_that_it_hides():
    sample = Spectrum({1: 30, 2: 12, 3: 20}, censored=True)
    assert forecast(sample, 1, at_least=3).value > 0
    with pytest.raises(InputError, match="total"):
        forecast(sample, size=1000)
    with pytest.raises(MethodError, match="up to 3"):
        forecast(sample, 1, at_least=4)


def test_at_least_promotes_no_more_kinds_than_the_forecast_says_are_left():
    sample = uniform(300_000).sample(10**6)
    promoted, new = (forecast(sample, 1e9, at_least=r).value for r in (2, 1))
    assert promoted == pytest.approx(sample[1] + new, rel=1e-3)
