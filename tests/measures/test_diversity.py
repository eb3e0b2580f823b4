import numpy as np
import pytest

from unseen import InputError, Spectrum, coverage, diversity, forecast, richness
from unseen.measures.diversity import diversity_table
from unseen.measures.entropy import entropy
from unseen.simulation.populations import lognormal, zipf

counts = Spectrum.from_counts
SAMPLE = lognormal(300).sample(500)
FILTERED = Spectrum({2: 90, 3: 52, 4: 31, 5: 24, 9: 6, 40: 1})


def row(sample, q=0, **level):
    (only,) = diversity_table({"site": sample}, q, **level)
    return only


def test_a_coverage_is_found_on_a_curve_that_is_mostly_flat():
    found = row(counts([400, 300, 200, 100]), coverage=0.9)
    assert (round(found["size"], 2), round(found["value"], 2)) == (8.04, 3.33)
    assert found["coverage"] == pytest.approx(0.9, abs=1e-9)


@pytest.mark.parametrize("wanted", [0.5, 0.85, 0.97])
def test_the_size_found_has_the_coverage_asked_for(wanted):
    assert row(SAMPLE, coverage=wanted)["coverage"] == pytest.approx(wanted, abs=1e-8)


def test_a_coverage_below_one_draw_says_so():
    found = row(counts([50, 5, 2, 1, 1]), coverage=0.3)
    assert (found["size"], found["value"]) == pytest.approx((1, 1))
    assert "lies below one draw" in found["notes"][0]


@pytest.mark.parametrize(
    "sample",
    [
        counts([4, 2, 1, 1], units=4),
        counts([4, 4, 4], units=4),
        counts([1, 1], units=1),
        counts([25]),
        counts([1]),
        counts([50, 31, 20, 12]),
        counts([40, 22, 1, 1]),
        Spectrum({1: 12}),
        Spectrum({1: 60_000, 2: 40_000}),
        counts([10**15, 10**14, 3, 1, 1]),
    ],
    ids=repr,
)
def test_awkward_samples_all_answer(sample):
    q = np.c_[[0, 0.5, 1, 2, 3.5, 100]]
    sizes = np.array([0.5, 1, 2, 1000]) * sample.size
    for level in ({}, {"size": sizes}, {"coverage": 0.1}):
        found = diversity(sample, q, **level)
        if "coverage" in level and sample.kinds == sample[1]:
            assert np.isnan(found.value).all()
            assert [note.code for note in found.notes] == ["no-repeats"]
            continue
        assert np.isfinite(found.value).all()
        assert ((found.low <= found.value) & (found.value <= found.high)).all()


def test_twelve_and_eight_do_not_claim_to_be_complete():
    assert diversity(counts([12, 8]), 0, size=20).high > 3
    assert diversity(counts([12, 8]), 0).high == np.inf


@pytest.mark.parametrize("sample", [SAMPLE, counts([9, 5, 3, 2, 2, 1, 1, 1, 1], units=10)])
def test_extrapolation_agrees_with_the_forecast_and_with_coverage(sample):
    found = row(sample, size=4 * sample.size)
    assert found["value"] == pytest.approx(sample.kinds + forecast(sample, t=3).value, rel=1e-12)
    assert found["coverage"] == pytest.approx(coverage(sample, t=3).value, rel=1e-12)


def test_the_populations_richness_is_the_lower_bound_of_richness():
    found = diversity(SAMPLE, 0)
    assert found.triples() == richness(SAMPLE).triples()
    assert "lower bound" in found.notes[0]


@pytest.mark.parametrize("size", [100, 500, 5000])
def test_profiles_fall_without_a_step(size):
    q = [0, 1e-7, 0.5, 0.5 + 1e-7, 1 - 1e-5, 1, 1 + 1e-5, 2]
    profile = diversity(SAMPLE, q, size=size).value
    assert profile[[1, 3, 4, 6]] == pytest.approx(profile[[0, 2, 5, 5]], rel=1e-3)
    assert (np.diff(diversity(SAMPLE, np.linspace(0, 3, 31), size=size).value) < 0).all()


def test_curves_and_their_limits_meet_at_the_sample():
    found = diversity(SAMPLE, np.c_[[0, 0.5, 1, 2]], size=[499.999, 500.001])
    for field in (found.value, found.low):
        assert field[:, 0] == pytest.approx(field[:, 1], rel=1e-3)


def test_a_very_high_order_sees_only_the_commonest_kind():
    found = diversity(counts([4000, 1000, 1000]), 100, method="observed")
    assert found.value == pytest.approx(1.5 ** (100 / 99))


def test_a_billion_draws_pin_the_population_down():
    population = zipf(2000)
    found = diversity(population.sample(10**9), 2, size=[5e8, 2e9], confidence=0.999)
    truth = 1 / (population.probabilities**2).sum()
    assert ((found.low < truth) & (truth < found.high) & (found.high < 1.001 * found.low)).all()


def test_a_higher_confidence_widens_the_limits():
    narrow, wide = (diversity(SAMPLE, size=[99, 999], confidence=level) for level in (0.5, 0.99))
    assert ((wide.low < narrow.low) & (narrow.high < wide.high)).all()


def test_a_filtered_sample_gives_lower_bounds_and_no_coverage():
    found = row(FILTERED, q=1, size=300)
    assert found["value"] > 100
    assert found["high"] == np.inf
    assert np.isnan([found["coverage"], row(FILTERED, coverage=0.9)["value"]]).all()
    assert "filtered out" in found["notes"][0]


def test_counts_that_were_all_tripled_give_the_same_diversity():
    tripled = Spectrum({3 * k: f for k, f in SAMPLE.items()})
    assert row(tripled, size=900)["value"] == pytest.approx(row(SAMPLE, size=300)["value"])


def test_a_censored_sample_answers_only_what_its_last_class_cannot_change():
    capped = Spectrum({1: 90, 2: 40, 3: 20, 30: 5}, censored=True, draws=900)
    twin = Spectrum({1: 90, 2: 40, 3: 20, 30: 4, 550: 1})
    found = diversity(capped, [0, 0, 1], size=[450, 10, 450])
    expected = [diversity(twin, 0, size=450).value, np.nan, np.nan]
    assert found.value == pytest.approx(expected, nan_ok=True)
    assert "censored" in found.notes[-1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"q": -1}, "not negative"),
        ({"q": 101}, "at most 100"),
        ({"size": 9, "coverage": 0.5}, "not both"),
        ({"coverage": 95}, "such as 0.95"),
        ({"q": [0, 1], "size": [1, 2, 3]}, "do not pair"),
        ({"method": "observed", "size": 9}, "no size or coverage"),
        ({"method": "inext"}, "Choose from"),
        ({"size": 1e30}, "at most"),
    ],
)
def test_a_bad_request_is_explained(arguments, message):
    with pytest.raises(InputError, match=message):
        diversity(SAMPLE, **arguments)


def test_entropy_is_the_log_of_the_effective_number():
    bits, effective = entropy(SAMPLE, base=2), diversity(SAMPLE, 1)
    assert np.exp2(bits.triples()) == pytest.approx(np.array(effective.triples()))


def test_zhangs_entropy_is_his_series():
    seen, n = np.array([9, 4, 2, 1, 1]), 17
    series = sum(
        k / n * np.prod(1 - (k - 1) / (n - np.arange(1, r + 1))) / r
        for k in seen
        for r in range(1, n - k + 1)
    )
    assert entropy(counts(seen), method="zhang").value == pytest.approx(series, rel=1e-12)
