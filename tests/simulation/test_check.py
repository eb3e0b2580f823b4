import numpy as np
import pytest

from unseen import InputError, MethodError, Spectrum, Stream, forecast
from unseen.simulation.check import Trials, check, verdict
from unseen.simulation.populations import uniform, zipf
from unseen.simulation.sources import bursty, independent

SAMPLE = zipf(5000).sample(4000)
DRAWS = bursty(zipf(5000), 4096)


def test_a_sound_sample_passes_and_a_weak_rival_shows():
    result = check(SAMPLE, [1, 9], rivals=["chao"], repeats=8)
    near, far, _, rival = result.rows()
    assert near["truth"] == pytest.approx(SAMPLE.f @ 0.5**SAMPLE.k, rel=0.05)
    assert far["seen"] == pytest.approx(400, rel=0.1)
    assert rival["truth"] == far["truth"]
    assert rival["error"] > far["error"]
    assert result.verdict.startswith("Held")
    assert "best rival, chao" in result.verdict


def test_a_rerun_agrees_and_another_seed_does_not():
    first, again, other = (check(SAMPLE, 1, repeats=2, rng=rng).rows() for rng in (0, 0, 1))
    assert first == again != other


def test_a_stream_is_cut_and_its_start_forecasts_what_came_next():
    trials = check(Stream(DRAWS)).trials
    assert [each.t for each in trials] == [1, 1, 1, 1, 3, 3, 3, 7, 7, 15]
    for each in trials:
        n = int(each.size[0])
        assert each.truth == len(set(DRAWS[: int(n * (1 + each.t))])) - len(set(DRAWS[:n]))
    assert trials[-1].value == pytest.approx(forecast(Stream(DRAWS[:256]), 15).value)


def test_a_stream_of_odd_length_is_cut_to_its_end_but_not_past_it():
    result = check(Stream(DRAWS[:4001]), [9, 15, 40])
    assert [each.t for each in result.trials] == [9, 15]
    assert "t = 40 is left out" in result.notes[0]


def test_a_stream_that_changes_course_earns_a_warning():
    draws = np.append(independent(uniform(300), 4000), 300 + independent(uniform(3000), 4000))
    assert check(Stream(draws)).verdict.startswith("Be wary")


def test_a_sorted_stream_is_thinned():
    stream = Stream(np.sort(DRAWS))
    assert check(stream, 1, repeats=2).rows() == check(stream.unordered(), 1, repeats=2).rows()


def test_a_rival_that_refuses_gets_a_row_with_its_reason():
    presence = Spectrum({1: 30, 2: 12, 3: 8, 5: 6, 10: 4}, units=20)
    ours, theirs = check(presence, 1, rivals=["rational"], repeats=3).rows()
    assert (ours["seen"], ours["trials"], theirs["trials"]) == (10, 3, 0)
    assert "no answer in 3 of 3" in theirs["notes"][0]


def test_a_censored_sample_is_checked_where_it_can_be():
    classes = {k: 3000 // k**2 for k in range(1, 20)} | {20: 150}
    result = check(Spectrum(classes, censored=True), [1, 29], repeats=3)
    assert result.rows().column("t") == [1]
    assert "t = 29 is left out" in result.notes[0]


def test_a_filtered_sample_has_no_truth_to_check():
    with pytest.raises(MethodError, match="no truth"):
        check(Spectrum({k: f for k, f in SAMPLE.items() if k > 1}))


def test_an_exhausted_population_proves_nothing():
    assert check(uniform(20).sample(5000), 1, repeats=3).verdict.startswith("Too little")


@pytest.mark.parametrize("wrong", [{"t": 0}, {"t": []}, {"repeats": 0}, {"rivals": ["nobody"]}])
def test_bad_arguments_are_refused(wrong):
    with pytest.raises(InputError):
        check(SAMPLE, **wrong)


def judged(repeats, missed):
    ones = np.ones(repeats)
    truth = np.where(np.arange(repeats) < missed, 125.0, 100.0)
    return verdict([Trials("default", 3, ones, truth, 100 * ones, 90 * ones, 110 * ones)], 0.95)


def test_more_repeats_of_one_sample_are_not_more_evidence():
    assert judged(20, 1).startswith("Held")
    assert judged(20, 5).startswith("Doubtful")
    assert judged(2000, 500).startswith("Doubtful")
    assert judged(20, 16).startswith("Be wary")
