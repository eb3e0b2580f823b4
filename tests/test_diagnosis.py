import numpy as np
import pytest

from unseen import Spectrum, Stream, accumulation, chance_new, forecast, read, richness
from unseen.diagnosis import diagnose, true_singletons
from unseen.simulation import as_survey, bursty, independent, lognormal, plot_counts, uniform, zipf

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


FEW = Spectrum.from_counts([5, 5, 6, 7, 7, 9, 11, 12, 15, 21, 30, 44, 80, 150, 400, 1200])


def test_a_gap_below_a_few_kinds_with_a_long_tail_is_allowed_for():
    assert [note.code for note in diagnose(FEW).notes] == ["maybe-filtered"]
    new = forecast(FEW, 1)
    assert new.low < 1 < new.value < 10 < new.high < 100
    assert richness(FEW, method="chao1").value == FEW.kinds


def test_the_limits_after_a_gap_are_nested_and_the_curve_rises():
    t = np.array([0, 0.1, 1, 5, 50])
    narrow, wide = (forecast(FEW, t, confidence=level) for level in (0.5, 0.99))
    bands = np.array([wide.low, narrow.low, narrow.value, narrow.high, wide.high])
    assert (np.diff(bands, axis=0) >= 0).all()
    assert (np.diff(bands, axis=1) >= 0).all()


def test_a_gap_below_an_even_population_is_no_sign_of_a_filter():
    assert not diagnose(uniform(40).sample(800)).notes


@pytest.mark.parametrize("classes", [{5: 12}, {3: 12, 6: 1, 7: 1}, {10: 30, 20: 2, 21: 1}])
def test_a_gap_below_a_balanced_design_is_no_sign_of_a_filter(classes):
    assert not diagnose(Spectrum(classes)).gap


@pytest.mark.parametrize(
    ("classes", "units"),
    [({22: 7, 23: 2199}, 23), ({5: 83, 6: 2441}, 6), ({10: 1, 11: 51_406}, 11), ({8: 8, 9: 28}, 9)],
)
def test_kinds_in_nearly_every_unit_are_no_sign_of_a_filter(classes, units):
    sample = Spectrum(classes, units=units)
    assert not sample.diagnosis.notes
    assert forecast(sample, 1).value < 0.1


def test_saturated_samples_are_seldom_forecast_higher_for_their_gap():
    rng = np.random.default_rng(0)
    sizes = np.exp(rng.uniform(*np.log([[20, 8], [1000, 50]]), size=(300, 2)))
    counts = (rng.poisson(depth * rng.gamma(20, 1 / 20, int(kinds))) for kinds, depth in sizes)
    gapped = [Spectrum.from_counts(each) for each in counts if each.min() > 1]
    assert len(gapped) > 200
    assert np.mean([bool(each.diagnosis.notes) for each in gapped]) < 0.02
    assert np.mean([forecast(each, 1).value > 1 for each in gapped]) < 0.02


def test_an_unlikely_filter_raises_only_the_upper_limit():
    sample = Spectrum.from_counts([2, 3, 8, 13, 22, 35, 36, 67, 100, 170, 300, 520, 900, 1696])
    assert 0.25 < sample.diagnosis.gap.chance < 0.5
    new = forecast(sample, 1)
    assert "no-singletons" in [note.code for note in new.notes]
    assert not sample.diagnosis.notes
    assert new.value < 0.1
    assert new.high > 4


def test_amounts_that_are_read_as_presence_have_no_gap(tmp_path):
    rng, table = np.random.default_rng(0), plot_counts(lognormal(300, 1.5), 20, 60, rng=0)
    grams = table * rng.uniform(2.1, 5, table.shape[1])
    rows = (f"p{plot},sp{kind},{grams[plot, kind]:.1f}\n" for plot, kind in np.argwhere(table))
    (path := tmp_path / "plots.csv").write_text("plot,species,biomass\n" + "".join(rows))
    (sample,) = read(path, count="biomass", presence=True).values()
    assert sample == Spectrum.from_counts((table > 0).sum(axis=0), units=20)


def filtered_table(least, seed=0):
    table = plot_counts(lognormal(3000, 2), 6, 1500, clumping=0.3, rng=seed)
    return as_survey(table), as_survey(table * (table.sum(axis=0) >= least))


@pytest.mark.parametrize("least", [2, 5, 10])
@pytest.mark.parametrize(
    "route",
    [
        lambda survey: survey,
        lambda survey: survey.pool().presence(),
        lambda survey: survey.group({name: "ab"[n % 2] for n, name in enumerate(survey.names)}),
    ],
)
def test_each_sample_of_a_filtered_table_is_forecast_as_before_the_filter(least, route):
    whole, cut = (next(iter(route(each).samples().values())) for each in filtered_table(least))
    assert not whole.diagnosis.notes
    assert cut[1] > 0 or cut.units
    assert [note.code for note in cut.diagnosis.notes] == ["table-filtered"]
    for ask in (lambda sample: forecast(sample, 1), chance_new):
        found, before = ask(cut), ask(whole).value
        assert found.low < before < found.high
        assert before / 2 < found.value < 2 * before


def test_an_accumulation_curve_says_that_its_table_was_filtered():
    whole, cut = map(accumulation, filtered_table(5))
    assert "notes" not in whole[0]
    assert {note.code for row in cut for note in row["notes"]} == {"table-filtered"}
    assert cut[-1]["kinds"] == cut[-1]["collected"] < whole[-1]["kinds"]


def test_named_estimates_are_withheld_where_a_table_lost_most_of_a_samples_singletons():
    slight, deep = (next(iter(filtered_table(least)[1].samples().values())) for least in (2, 10))
    assert np.isfinite(forecast(slight, 1, method="chao").value)
    assert np.isnan(forecast(deep, 1, method="chao").value)


def test_a_sample_is_not_answered_from_the_fit_of_the_same_counts_in_a_sound_table():
    cut = next(iter(filtered_table(5)[1].samples().values()))
    assert forecast(cut, 1).value > 2 * forecast(Spectrum(dict(cut)), 1).value


def test_the_order_tells_bursts_from_a_filter():
    rng, members = np.random.default_rng(0), independent(zipf(4000), 8000)
    baskets = Stream(np.repeat(members, rng.choice([2, 2, 3, 4], len(members))))
    assert [note.code for note in diagnose(baskets).notes] == ["in-bursts"]
    assert "bursts" in diagnose(baskets.unordered()).notes[0]
    cut = Stream(members[np.bincount(members)[members] > 1])
    assert [note.code for note in diagnose(cut).notes] == ["filtered"]


def test_a_filtered_stream_is_not_taken_to_have_run_dry():
    draws = bursty(zipf(20_000), 20_000, echo=0.2, reach=20)
    kept = draws[:10_000][np.bincount(draws[:10_000])[draws[:10_000]] >= 5]
    truth = len(np.unique(draws)) - len(np.unique(draws[:10_000]))
    new = forecast(Stream(kept), 1)
    assert new.low < truth < new.high
    assert truth / 3 < new.value < 3 * truth
