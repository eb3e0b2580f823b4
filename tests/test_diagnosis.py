import numpy as np
import pytest

from unseen import Spectrum
from unseen.diagnosis import diagnose, true_singletons
from unseen.simulation.populations import lognormal, uniform, zipf

SOUND = zipf(5000).sample(8000)


@pytest.mark.parametrize("first", [2, 3, 10])
def test_a_filter_is_found_at_its_threshold(first):
    filtered = Spectrum({k: f for k, f in zipf(20_000).sample(60_000).items() if k >= first})
    assert diagnose(filtered).first_intact == first


def test_a_filter_is_found_though_a_few_singletons_slipped_through():
    assert diagnose(Spectrum({**SOUND, 1: 12})).first_intact == 2


def test_a_filter_is_found_in_presence_data():
    counts = np.random.default_rng(0).binomial(30, np.linspace(0.01, 0.5, 1500) ** 2)
    assert not diagnose(Spectrum.from_counts(counts, units=30)).damaged
    assert diagnose(Spectrum.from_counts(counts[counts > 1], units=30)).filtered


@pytest.mark.parametrize("divisor", [2, 3, 100])
def test_a_shared_divisor_is_taken_out(divisor):
    diagnosis = diagnose(Spectrum({k * divisor: f for k, f in SOUND.items()}))
    assert (diagnosis.divisor, diagnosis.sample, diagnosis.filtered) == (divisor, SOUND, False)


@pytest.mark.parametrize("cap", [3, 10, 30])
def test_a_pile_up_becomes_a_censored_class(cap):
    diagnosis = diagnose(Spectrum.from_counts(np.minimum(np.repeat(SOUND.k, SOUND.f), cap)))
    assert diagnosis.sample.censored
    assert "capped" in diagnosis.notes[0]


@pytest.mark.parametrize(
    "classes",
    [{1: 5, 2: 40, 3: 30, 4: 20, 5: 5}, {1: 9800, 2: 100}, {3: 1}, {12: 1, 8: 1}, {1: 10_000}],
)
def test_odd_but_possible_samples_are_not_accused(classes):
    assert not diagnose(Spectrum(classes)).damaged


def test_sound_samples_are_hardly_ever_accused_however_saturated():
    rng = np.random.default_rng(0)
    accused = [
        diagnose(population.sample(depth * kinds, rng=rng)).damaged
        for kinds in (15, 100, 3000)
        for population in (uniform(kinds), lognormal(kinds, 0.7), zipf(kinds))
        for depth in (1, 3, 6, 12, 40, 300)
        for _ in range(12)
    ]
    assert np.mean(accused) < 0.004


@pytest.mark.parametrize(
    ("classes", "expected"),
    [((60, 20, 10), 180), ((30, 20, 8), 22.5), ((12, 5, 0), 2), ((2, 9, 1), 0)],
)
def test_true_singletons_are_chiu_and_chaos(classes, expected):
    """4 f2²/3 f3 − f2 f3/2 f4, which may lie below Chao's bound, but not below 0."""
    assert true_singletons(*classes) == pytest.approx(expected)
