from itertools import combinations

import numpy as np
import pytest

from unseen import InputError, Spectrum
from unseen.measures.area import habitat_loss
from unseen.measures.area.maps import mapped_loss, plot_loss
from unseen.simulation.populations import lognormal, uniform, zipf

CENSUS = Spectrum({1: 10, 2: 4, 7: 2, 10**11: 1})
SQUARE = (0, 1, 0, 1)
PLOTS = [set("abc"), set("ab"), set("ad"), set("aef"), set(), set("abd")]


def clumped_map(rng, spread):
    kinds = np.repeat(np.arange(150), rng.logseries(0.995, 150))
    x, y = (rng.random((2, 150))[:, kinds] + spread * rng.normal(size=(2, len(kinds)))) % 1
    return kinds, x, y


def test_random_placement_loses_a_kind_with_chance_area_to_its_abundance():
    curves = habitat_loss(CENSUS, 0.25)
    assert curves.lost.value == pytest.approx(10 / 4 + 4 / 4**2 + 2 / 4**7)
    assert curves.backwards == pytest.approx(curves.lost.value)


def test_the_power_law_has_exponent_one_for_singletons_and_none_for_abundant_kinds():
    rare, abundant = (habitat_loss(Spectrum({k: 8}), 0.25) for k in (1, 10**6))
    assert (rare.exponent, rare.power_law) == pytest.approx((1, 2))
    assert (abundant.exponent, abundant.power_law) == pytest.approx((0, 0), abs=1e-12)


@pytest.mark.parametrize("clumping", [0, 1e-12, 1e-6, 0.3, 1])
def test_the_curves_rise_from_nothing_to_every_kind(clumping):
    curves = habitat_loss(CENSUS, np.linspace(0, 1, 11), clumping=clumping)
    for curve in (curves.present, curves.lost):
        assert curve.triples()[0] == (0, 0, 0)
        assert curve.triples()[-1] == (17, 17, 17)
        assert (np.diff(curve.value) > 0).all()
    assert curves.power_law[[0, -1]].tolist() == [0, 17]


def test_clumping_is_the_correlation_between_two_individuals():
    both = habitat_loss(Spectrum({2: 1}), 0.3, clumping=0.4).lost.value
    assert (both - 0.3**2) / (0.3 * 0.7) == pytest.approx(0.4)


@pytest.mark.parametrize("population", [uniform(200), lognormal(200), zipf(200)])
@pytest.mark.parametrize("clumping", [0, 0.5])
@pytest.mark.parametrize("area", [0.02, 0.6])
def test_the_limits_hold_for_simulated_placements(population, clumping, area):
    census, rng = population.sample(600), np.random.default_rng(0)
    counts, shape = np.repeat(census.k, census.f), (2000, census.kinds)
    inside = rng.binomial(counts, rng.beta(area, 1 - area, shape) if clumping else area, shape)
    curves = habitat_loss(census, area, clumping=clumping)
    for curve, each in ((curves.present, inside > 0), (curves.lost, inside == counts)):
        truth = each.sum(axis=1)
        assert curve.value == pytest.approx(truth.mean(), abs=4 * truth.std() / 2000**0.5)
        assert ((curve.low <= truth) & (truth <= curve.high)).mean() >= 0.95


def test_a_censored_class_widens_the_limits_and_filtering_withholds_them():
    classes = {1: 300, 2: 200}
    censored = habitat_loss(Spectrum(classes, censored=True), 0.9).lost
    assert censored.low < 270 < habitat_loss(Spectrum(classes), 0.9).lost.low
    assert np.isnan(habitat_loss(Spectrum({2: 90, 3: 52, 4: 31, 5: 24, 40: 1}), 0.5).lost.value)


def test_plots_agree_with_a_count_over_every_choice_of_them():
    left = [len(set().union(*kept)) for kept in combinations(PLOTS, 4)]
    totals = Spectrum.from_counts([5, 3, 1, 2, 1, 1], units=6)
    assert habitat_loss(totals, 0.3).lost.value == pytest.approx(6 - np.mean(left))
    curves = plot_loss(PLOTS, 0.3, confidence=0.995)
    assert curves.area == 2 / 6
    assert (curves.lost.value, curves.backwards) == pytest.approx([6 - np.mean(left)] * 2)
    assert (curves.lost.low, curves.lost.high) == (6 - max(left), 6 - min(left))


def test_a_central_block_loses_the_kinds_that_are_absent_from_the_rest():
    kinds, x, y = clumped_map(np.random.default_rng(0), 0.03)
    inside = (abs(x - 0.5) <= 0.25) & (abs(y - 0.5) <= 0.25)
    curves = mapped_loss(kinds, x, y, 0.25, extent=SQUARE, centre=(0.5, 0.5))
    assert curves.present.value == len(set(kinds[inside]))
    assert curves.lost.triples() == [(150 - len(set(kinds[~inside])),) * 3]


def test_with_clumps_the_backward_curve_misses_a_third_of_a_central_loss():
    rng = np.random.default_rng(0)
    maps = (clumped_map(rng, 0.03) for _ in range(60))
    curves = [mapped_loss(*each, 0.25, extent=SQUARE, centre=(0.5, 0.5)) for each in maps]
    assert np.mean([c.lost.value for c in curves]) == pytest.approx(27.3, abs=1.8)
    assert np.mean([c.backwards for c in curves]) == pytest.approx(17.0, abs=1.5)


def test_the_limits_of_a_map_hold_for_a_block_placed_anywhere():
    rng, hits = np.random.default_rng(1), []
    for seed in range(10):
        kinds, x, y = clumped_map(rng, 0.05)
        lost = mapped_loss(kinds, x, y, 0.25, extent=SQUARE, rng=seed).lost
        for middle_x, middle_y in rng.uniform(0.25, 0.75, (100, 2)):
            outside = (abs(x - middle_x) > 0.25) | (abs(y - middle_y) > 0.25)
            hits.append(lost.low <= 150 - len(np.unique(kinds[outside])) <= lost.high)
    assert np.mean(hits) >= 0.95


def test_a_grid_of_plot_centres_fills_its_whole_extent():
    x, y = np.mgrid[10:100:20, 10:100:20].reshape(2, -1)
    curves = mapped_loss(range(25), x, y, [0, 0.36, 1])
    assert curves.lost.triples() == [(0, 0, 0), (9, 9, 9), (25, 25, 25)]


@pytest.mark.parametrize(
    "question",
    [
        lambda: habitat_loss(CENSUS, 25),
        lambda: habitat_loss(CENSUS, 0.5, clumping=2),
        lambda: plot_loss([[], []], 0.5),
        lambda: plot_loss(PLOTS, 0.5, confidence=0.999999),
        lambda: mapped_loss("ab", [0, 1], [0], 0.5),
        lambda: mapped_loss("abc", [0, 1], [0, 1], 0.5),
        lambda: mapped_loss("ab", [0, np.nan], [0, 1], 0.5),
        lambda: mapped_loss("ab", [1, 1], [2, 2], 0.5),
        lambda: mapped_loss("ab", [0, 2], [0, 1], 0.5, extent=SQUARE),
        lambda: mapped_loss("ab", [0, 1], [0, 1], 0.5, extent=(1, 0, 0, 1)),
        lambda: mapped_loss("ab", [0, 1], [0, 1], 0.5, centre=(9, 9)),
    ],
)
def test_senseless_areas_and_maps_are_refused(question):
    with pytest.raises(InputError):
        question()
