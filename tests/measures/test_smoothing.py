import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unseen import InputError, MethodError, Spectrum, read
from unseen.measures.smoothing import METHODS, adjusted_counts, smooth
from unseen.simulation.populations import lognormal, uniform, zipf

# Gale and Sampson (1995), Journal of Quantitative Linguistics 2:217-237, as k:f. The adjusted
# counts, as k:k*, are those that the simple-good-turing package expects for their table.
PROSODY = """
1:120 2:40 3:24 4:13 5:15 6:5 7:11 8:2 9:2 10:1 12:3 14:2 15:1 16:1 17:3 19:1 20:3 21:2 23:3
24:3 25:3 26:2 27:2 28:1 31:2 32:2 33:1 34:2 36:2 41:3 43:1 45:3 46:1 47:1 50:1 71:1 84:1 101:1
105:1 121:1 124:1 146:1 162:1 193:1 199:1 224:1 226:1 254:1 257:1 339:1 421:1 456:1 481:1 483:1
1140:1 1256:1 1322:1 1530:1 2131:1 2395:1 6925:1 7846:1
"""
PROSODY_ADJUSTED = """
1:0.7628079 2:1.706448 3:2.679796 4:3.663988 5:4.653366 6:5.645628 7:6.63966 8:7.634856
9:8.63086 10:9.627446 12:11.62182 14:13.61725 15:14.61524 16:15.61336 17:16.6116 19:18.60836
20:19.60685 21:20.6054 23:22.60264 24:23.60133 25:24.60005 26:25.5988 27:26.59759 28:27.59639
31:30.59294 32:31.59183 33:32.59073 34:33.58964 36:35.58751 41:40.58235 43:42.58035 45:44.57836
46:45.57738 47:46.57641 50:49.57351 71:70.55399 84:83.54229 101:100.5272 105:104.5237
121:120.5097 124:123.507 146:145.4879 162:161.474 193:192.4472 199:198.4421 224:223.4205
226:225.4188 254:253.3947 257:256.3922 339:338.3218 421:420.2514 456:455.2215 481:480.2
483:482.1983 1140:1138.636 1256:1254.537 1322:1320.48 1530:1528.302 2131:2128.788 2395:2392.562
6925:6918.687 7846:7838.899
"""


def table(text):
    return {int(k): float(value) for k, value in (pair.split(":") for pair in text.split())}


def test_the_prosody_table_is_matched_to_its_seven_digits():
    counts, unseen = adjusted_counts(Spectrum(table(PROSODY)))
    assert counts.value == pytest.approx(list(table(PROSODY_ADJUSTED).values()), rel=5e-7)
    assert unseen.value == pytest.approx(0.003883244, rel=5e-7)


@pytest.mark.parametrize("name", ["lognormal", "mandelbrot", "orchids", "zipf5000"])
def test_simple_good_turing_agrees_with_nltk(name):
    record = json.loads(Path(__file__).with_name(f"nltk_sgt_{name}.json").read_text())
    sample = Spectrum(dict(zip(record["input"]["k"], record["input"]["f"], strict=True)))
    counts, unseen = adjusted_counts(sample)
    assert counts.value / sample.draws == pytest.approx(
        record["output"]["prob_per_kind"], rel=1e-11
    )
    assert unseen.value == record["output"]["unseen_mass"]
    assert bool(counts.notes) == record["output"]["warned"]


def test_goods_counts_stay_as_his_formula_gives_them_under_a_censored_class(examples):
    sample = read(examples / "shakespeare.tsv")["shakespeare"]
    counts = adjusted_counts(sample, method="good").counts.value
    assert counts[:99] == pytest.approx(
        [(k + 1) * sample[k + 1] / sample[k] for k in range(1, 100)]
    )
    assert counts[-1] == pytest.approx((884647 - 194667) / 846, rel=0.002)


def test_goods_rule_admits_that_it_leaves_nothing_for_the_last_class():
    counts = adjusted_counts(Spectrum({1: 9, 2: 3}), method="good").counts
    assert counts.value == pytest.approx([2 / 3, 0])
    assert "leaves nothing" in counts.notes[0]


@given(
    st.lists(st.integers(1, 5) | st.integers(1, 10**12), min_size=1, max_size=11),
    st.sampled_from(list(METHODS)),
)
def test_probabilities_and_the_unseen_mass_sum_to_one(counts, method):
    smoothed = smooth(dict(enumerate(counts)), method=method)
    assert sum(smoothed.probabilities.values()) + smoothed.unseen.value == pytest.approx(1)
    assert 0 < smoothed.unseen.value < 1
    assert method == "good" or min(smoothed.probabilities.values()) > 0


def test_labels_keep_their_order_and_those_never_seen_are_left_out():
    found = smooth({"elm": 1, "box": 0, "oak": 9, "yew": 1.0, "ash": 2}).probabilities
    assert list(found) == ["elm", "oak", "yew", "ash"]
    assert found["elm"] == found["yew"] < found["ash"] < found["oak"]


def test_counts_that_share_a_divisor_give_the_same_probabilities():
    counts = dict(enumerate([1] * 30 + [2] * 9 + [3, 4, 7, 20]))
    tripled = smooth({kind: 3 * count for kind, count in counts.items()})
    assert tripled.probabilities == pytest.approx(smooth(counts).probabilities)


@pytest.mark.parametrize(
    "sample",
    [Spectrum({2: 90, 3: 52, 4: 31, 5: 24, 9: 6, 40: 1}), Spectrum({1: 9, 2: 4}, censored=True)],
)
def test_without_singletons_or_a_total_the_answer_is_withheld(sample):
    counts, unseen = adjusted_counts(sample)
    assert np.isnan([*counts.value, unseen.value]).all()
    assert "withheld" in counts.notes[-1]


@pytest.mark.parametrize("population", [uniform(300), lognormal(500), zipf(1000)])
def test_the_limits_hold_the_mean_probability_of_each_class(population):
    p, hits = population.probabilities, []
    for counts in np.random.default_rng(0).multinomial(1500, p, 150):
        sample = Spectrum.from_counts(counts)
        found, truth = (
            adjusted_counts(sample).counts,
            1500 * np.bincount(counts, p)[sample.k] / sample.f,
        )
        hits.append(((found.low <= truth) & (truth <= found.high))[[0, 1, 4, -1]])
    assert np.mean(hits, axis=0).min() >= 0.95


def test_a_spectrum_has_no_labels_and_presence_has_no_probabilities():
    with pytest.raises(InputError, match="adjusted_counts"):
        smooth(Spectrum({1: 3}))
    with pytest.raises(MethodError, match="presence"):
        adjusted_counts(Spectrum({1: 3}, units=4))
