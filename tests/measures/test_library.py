import numpy as np
import pytest

from unseen import InputError, Spectrum, forecast
from unseen.measures.library import molecules, reads_needed, repaired, trusted_depth
from unseen.measures.rarefaction import rarefied_coverage, rarefied_kinds

RNG = np.random.default_rng(0)
RATES = RNG.gamma(2, 0.4, 100_000)
COUNTS = RNG.poisson(RATES)
LIBRARY = Spectrum.from_counts(COUNTS)
READS = LIBRARY.draws


def test_greater_depths_are_the_default_forecast_plus_what_was_seen():
    new, total = forecast(LIBRARY, t=[1, 9]), molecules(LIBRARY, times=[2, 10])
    assert np.array(total.triples()) == pytest.approx(LIBRARY.kinds + np.array(new.triples()))


def test_no_reads_and_the_present_reads_are_certain():
    ends = molecules(LIBRARY, [0, READS]).triples()
    assert np.array(ends) == pytest.approx(np.array([[0] * 3, [LIBRARY.kinds] * 3]))


@pytest.mark.parametrize(
    "sample", [LIBRARY, Spectrum({1: 2 * 10**9, 2: 10**9, 3: 6 * 10**8, 40: 10**6, 500_000: 3})]
)
def test_a_long_curve_is_exact_beyond_its_printed_digits_and_never_falls(sample):
    reads = np.round(np.linspace(0, 3 * sample.draws, 6001))
    curve = molecules(sample, reads)
    exact = rarefied_kinds(sample, reads[:2000])
    assert np.abs(curve.value[:2000] - exact).max() < 0.01
    assert (np.diff([curve.value, curve.low, curve.high]) >= 0).all()


@pytest.mark.parametrize("share", [0.02, 0.5, 0.95])
def test_limits_below_the_present_depth_hold_for_random_subsamples(share):
    counts, rng = COUNTS[:6000], np.random.default_rng(1)
    reads = round(share * counts.sum())
    subsamples = rng.multivariate_hypergeometric(counts, reads, size=400, method="count")
    seen, limits = (subsamples > 0).sum(axis=1), molecules(Spectrum.from_counts(counts), reads)
    assert np.mean((limits.low <= seen) & (seen <= limits.high)) >= 0.93
    assert limits.high - limits.low < 4.4 * seen.std() + 2


@pytest.mark.parametrize("target", [10_000, 70_000])
def test_the_reads_needed_do_show_the_target(target):
    needed = reads_needed(LIBRARY, molecules=target).value
    assert molecules(LIBRARY, needed).value == pytest.approx(target, rel=1e-6)


def test_the_depth_for_a_duplicate_chance_is_near_the_true_one():
    needed = reads_needed(LIBRARY, duplicate_chance=0.9)
    chances = [
        1 - RATES @ np.exp(-RATES * reads / RATES.sum()) / RATES.sum()
        for reads in needed.triples()[0]
    ]
    assert chances[0] == pytest.approx(0.9, abs=0.005)
    assert chances[1] < 0.9 < chances[2]


def test_a_chance_already_passed_is_found_among_the_reads_in_hand():
    reads = reads_needed(LIBRARY, duplicate_chance=0.2).value
    assert rarefied_coverage(LIBRARY, reads) == pytest.approx(0.2)


def test_a_target_far_beyond_the_library_is_never_reached():
    assert reads_needed(LIBRARY, molecules=10**7).value == np.inf


def test_without_duplicates_there_is_a_lower_bound_only():
    sample = Spectrum({1: 5000})
    deeper = molecules(sample, 20_000)
    assert (np.isnan(deeper.value), deeper.low, deeper.high) == (True, 5000, 20_000)
    assert "already been removed" in deeper.notes[0]
    assert np.isnan(reads_needed(sample, duplicate_chance=0.5).value)
    assert trusted_depth(sample) == 1


@pytest.mark.parametrize("lost_mates", [0, 0.001, 0.1])
def test_mates_counted_twice_are_flagged_and_halved(lost_mates):
    lost = np.random.default_rng(2).binomial(np.minimum(COUNTS, 1), lost_mates)
    found = molecules(Spectrum.from_counts(2 * COUNTS - lost), times=5)
    assert "both mates" in found.notes[0]
    assert found.value == molecules(LIBRARY, times=5).value


def test_sound_libraries_are_not_repaired():
    rng = np.random.default_rng(3)
    for mean in np.geomspace(0.2, 40, 60):
        rates = mean * rng.lognormal(0, rng.choice([0, 1]), rng.choice([200, 5000]))
        sample = Spectrum.from_counts(rng.poisson(rates))
        assert repaired(sample).sample == sample


def kmer_counts():
    """Errors, a genome at 30-fold depth, and a few repeats."""
    rng = np.random.default_rng(4)
    return rng.poisson(np.repeat([0.1, 30, 90, 20_000], [300_000, 50_000, 500, 3]))


@pytest.mark.parametrize("cap", [255, 10_001])
def test_a_kmer_counters_cap_is_censored_and_leaves_the_forecast_alone(cap):
    whole, capped = (Spectrum.from_counts(np.minimum(kmer_counts(), c)) for c in (10**9, cap))
    assert repaired(capped).sample.censored
    assert molecules(capped, times=3).value == pytest.approx(molecules(whole, times=3).value, 1e-3)
    with pytest.raises(InputError, match="present depth is not known"):
        molecules(capped, 10**7)


def test_kmers_without_singletons_give_a_lower_bound_only():
    counts = kmer_counts()
    found = molecules(Spectrum.from_counts(counts[counts > 1]), times=[0.5, 2])
    assert np.isnan(found.value).all()
    assert np.isinf(found.high).all()
    assert "-ci1" in found.notes[-1]


def test_presence_data_is_not_a_library():
    with pytest.raises(InputError, match="count of reads"):
        molecules(Spectrum({1: 5, 2: 3}, units=4), times=2)
