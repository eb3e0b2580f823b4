import json
import math
import tracemalloc
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import entr

import unseen
from unseen import InputError, Spectrum, Survey
from unseen.measures import joint
from unseen.measures.overlap import INDICES, overlap, overlap_table
from unseen.simulation.populations import lognormal

PEERS = json.loads(Path(__file__).with_name("overlap_peers.json").read_text())
POND = {"newt": 9, "frog": 5, "toad": 1, "eel": 1}
BOG = {"adder": 4, "toad": 2, "frog": 6, "newt": 1}


@pytest.mark.parametrize("case", PEERS)
def test_two_sites_give_spaders_numbers(case):
    for index, value in case["value"].items():
        # SpadeR takes frequencies for counts in Morisita-Horn, and lets Sørensen pass 1.
        units = None if index == "morisita-horn" else case["units"]
        ours = overlap(case["sites"], index, units=units, method="chao")
        assert ours.value == pytest.approx(value if index == "shared" else min(value, 1), rel=1e-8)
        assert ours.observed == pytest.approx(case["observed"].get(index, ours.observed), rel=1e-8)
    shared = overlap(case["sites"], "shared", units=case["units"])
    assert (shared.low, shared.high) == (math.floor(case.get("shared_low", shared.low)), math.inf)


def test_morisita_horn_is_unbiased_for_presence_in_few_units():
    rng = np.random.default_rng(0)
    chances = rng.uniform(0, 0.8, (2, 3000))
    a, b = chances / chances.sum(axis=1, keepdims=True)
    ours = overlap(dict(zip("ab", rng.binomial(4, chances), strict=True)), "morisita-horn", units=4)
    assert ours.value == pytest.approx(2 * a @ b / (a @ a + b @ b), abs=0.02)


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("moved", [0, 30, 120, 150])
@pytest.mark.parametrize("units", [None, 12])
def test_intervals_hold(count, moved, units):
    rng = np.random.default_rng(1)
    base = np.pad(rng.permutation(lognormal(150).probabilities), (0, 300))
    p = np.array([np.roll(base, moved * site) for site in range(count)])
    chances = -np.expm1(-40 * p)
    p = chances / chances.sum(axis=1, keepdims=True) if units else p
    pooled, within = p.any(axis=0).sum(), (p**2).sum()
    truths = {
        "shared": p.all(axis=0).sum(),
        "sorensen": (count - pooled / 150) / (count - 1),
        "jaccard": (count * 150 / pooled - 1) / (count - 1),
        "horn": 1 - (entr(p.mean(axis=0)).sum() - entr(p[0]).sum()) / np.log(count),
        "morisita-horn": ((p.sum(axis=0) ** 2).sum() - within) / (count - 1) / within,
    }
    held = []
    for _ in range(120):
        sizes = [300, 900, 500][:count]
        counts = rng.binomial(units, chances) if units else rng.multinomial(sizes, p)
        rows = overlap_table(dict(zip("abc", counts, strict=False)), units=units)
        held.append([r["low"] - 1e-9 <= truths[r["index"]] <= r["high"] + 1e-9 for r in rows])
    assert np.mean(held, axis=0).min() >= 0.9


def test_sorensen_holds_where_only_the_common_kinds_of_a_steep_community_are_shared():
    p, rng, held = lognormal(500, 2.5).probabilities, np.random.default_rng(0), []
    for _ in range(30):
        first, second = rng.multinomial(5000, p, size=2)
        own = {kind if kind < 166 else -kind: count for kind, count in enumerate(second)}
        found = overlap({"a": dict(enumerate(first)), "b": own}, "sorensen")
        held.append(found.low <= 166 / 500 <= found.high)
    assert np.mean(held) >= 0.9


@given(st.lists(st.lists(st.integers(0, 6), min_size=5, max_size=5), min_size=2, max_size=4))
def test_any_small_sites_get_ordered_limits(counts):
    sites = {str(place): [1 + row[0], *row[1:]] for place, row in enumerate(counts)}
    for row in overlap_table(sites) + overlap_table(sites, units=7):
        withheld = "withheld" in " ".join(row["notes"])
        assert withheld or 0 <= row["low"] <= row["value"] <= row["high"]
        assert row["index"] == "shared" or row["high"] <= 1


@pytest.mark.parametrize("index", INDICES)
@pytest.mark.parametrize("sites", [{"a": [1, 0], "b": [0, 1]}, {"a": [5, 3, 0], "b": [0, 0, 9]}])
def test_sites_with_nothing_in_common_are_not_certain_of_it(sites, index):
    estimate = overlap(sites, index)
    assert estimate.observed == estimate.value == estimate.low == 0 < estimate.high


def test_kinds_are_matched_by_label_not_by_order():
    as_lists = overlap_table({"pond": [9, 5, 1, 1, 0], "bog": [1, 6, 2, 0, 4]})
    as_series = overlap_table({"pond": pd.Series(POND), "bog": pd.Series(BOG)})
    assert overlap_table({"pond": POND, "bog": BOG}) == as_lists == as_series


def test_the_joint_spectrum_counts_each_pattern():
    counts = np.random.default_rng(3).poisson(0.7, (5, 4000))
    found = joint.Joint.of([*joint.aligned(Survey.of(counts)).values()])
    patterns = Counter(tuple(kind) for kind in counts.T if kind.any())
    dense = np.zeros((len(found.f), len(counts)))
    dense[found.pattern, found.site] = found.x
    assert dict(zip(map(tuple, dense), found.f, strict=True)) == patterns


def test_many_sites_keep_the_bound_on_shared_kinds():
    counts = np.random.default_rng(2).poisson(4, (30, 200))
    shared = overlap({str(place): row for place, row in enumerate(counts)}, "shared")
    assert shared.observed <= shared.low <= 200 < 1.3 * shared.value


def test_an_empty_site_stops_no_other_pair():
    sites = {"pond": POND, "ditch": {}, "bog": BOG}
    table = overlap_table(sites, ["horn"], pairs=True)
    assert [math.isnan(value) for value in table.column("value")] == [True, False, True]
    assert "ditch is empty" in table[0]["notes"][0]
    assert table[1]["value"] == overlap(sites, "horn").value
    assert table.to_frame().shape == (3, 8)


def test_a_filtered_site_withholds_the_indices_that_need_rare_kinds():
    counts = np.repeat([2, 3, 4, 5, 9, 40], [90, 52, 31, 24, 6, 1])
    table = overlap_table({"soil": counts, "gut": counts[::-1]})
    assert [math.isnan(value) for value in table.column("value")] == [True] * 3 + [False] * 2
    assert all(notes[0].startswith("soil: ") for notes in table.column("notes"))


@pytest.mark.parametrize(
    ("sites", "units", "cause"),
    [
        ({"pond": POND}, None, "two or more"),
        ([POND, BOG], None, "counts by site"),
        ({"a": Spectrum({1: 3}), "b": Spectrum({1: 2})}, None, "read_survey"),
        ({"a": [1, 2], "b": [1, 2, 3]}, None, "one place for each kind"),
        ({"a": POND, "b": [1, 2, 3, 4]}, None, "one place for each kind"),
        ({"a": [0.5, 2], "b": [1, 2]}, None, "counts of a must be whole"),
        ({"a": pd.Series([1, 2], ["x", "x"]), "b": POND}, None, "twice"),
        ({"pond": POND, "bog": BOG}, 8, "'newt' is present in 9"),
        ({"pond": POND, "bog": BOG}, {"pond": 9}, "for bog"),
    ],
)
def test_bad_sites_are_refused_with_the_cause(sites, units, cause):
    with pytest.raises(InputError, match=cause):
        overlap(sites, "horn", units=units)


def test_too_many_pairs_are_refused_before_any_site_is_looked_at(monkeypatch):
    monkeypatch.setattr("unseen.measures.overlap.aligned", None)
    with pytest.raises(InputError, match="limit of 500,000 pairs"):
        overlap_table({str(site): POND for site in range(1001)}, pairs=True)


def test_a_survey_is_compared_by_its_groups():
    plots = Survey.of(
        {"a": {"newt": 4, "eel": 1}, "b": {"newt": 5, "frog": 5, "toad": 1}, "c": BOG}
    )
    sites = plots.group({"a": "pond", "b": "pond", "c": "bog"})
    pooled, plain = overlap_table(sites), overlap_table({"pond": POND, "bog": BOG})
    assert pooled.column("observed") == plain.column("observed")
    pooled, plain = (overlap(each, "morisita-horn", method="chao") for each in (sites, dict(sites)))
    assert pooled.value == plain.value
    assert pooled.low < plain.low


def test_memory_follows_the_entries_and_not_sites_by_kinds():
    rng = np.random.default_rng(0)
    sites = {str(s): Counter(rng.integers(0, 20_000, 40).tolist()) for s in range(500)}
    survey = Survey.of(sites)
    overlap_table({"pond": POND, "bog": BOG})
    tracemalloc.start()
    overlap_table(survey)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(sites) * len(survey.kinds) * 8 / 4


@pytest.mark.parametrize("method", [None, "chao"])
@pytest.mark.parametrize("grouped", [False, True])
def test_a_pair_among_many_gets_the_answer_that_it_would_alone(method, grouped):
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.lognormal(0, 1.2, 80) * rng.gamma(0.5, size=(12, 80)))
    groups = {str(plot): "abcd"[plot // 3] for plot in range(12)}

    def sites(names):
        plots = Survey.of({p: counts[int(p)] for p, group in groups.items() if group in names})
        return plots.group(groups) if grouped else dict(plots.group(groups))

    heard = []
    for row in overlap_table(sites("abcd"), pairs=True, method=method, progress=heard.append):
        alone = overlap(sites(row["first"] + row["second"]), row["index"], method=method)
        found = [row["value"], row["low"], row["high"]]
        assert found == pytest.approx([alone.value, alone.low, alone.high])
    assert heard[-1] == 1


def test_the_observed_indices_are_betas_dissimilarities():
    sites = {"pond": POND, "bog": BOG, "ditch": {"eel": 3, "frog": 1, "vole": 2}}
    rows = unseen.beta(sites, method="observed")
    found = {(row["q"], row["measure"]): 1 - row["value"] for row in rows}
    expected = [
        found[key] for key in [(0, "sorensen"), (0, "jaccard"), (1, "sorensen"), (2, "sorensen")]
    ]
    assert overlap_table(sites, INDICES[1:]).column("observed") == pytest.approx(expected)


@pytest.mark.parametrize("index", INDICES[1:])
def test_limits_are_narrower_than_the_bounds_and_nested_by_confidence(index):
    rng = np.random.default_rng(0)
    p = np.pad(rng.permutation(lognormal(300).probabilities), (0, 300))
    sites = {"a": rng.multinomial(900, p), "b": rng.multinomial(900, np.roll(p, 240))}
    least, usual, most = (overlap(sites, index, confidence=c) for c in (0.5, 0.95, 0.999))
    assert most.low < usual.low < least.low < least.high < usual.high < most.high
    bounds = overlap(sites, index, method="chao")
    assert usual.high - usual.low < (0.75 if index in INDICES[1:3] else 1) * (
        bounds.high - bounds.low
    )


@pytest.mark.parametrize("sites", [2, 300])
def test_complete_samples_leave_no_doubt(sites):
    rng = np.random.default_rng(0)
    counts = rng.integers(10**5, 10**6, (sites, 2000)) * (rng.random((sites, 2000)) < 0.5)
    for row in overlap_table(dict(enumerate(counts)), INDICES[1:]):
        assert [row["low"], row["high"]] == pytest.approx([row["observed"]] * 2, abs=0.01)


def test_clumps_do_not_make_like_sites_seem_unlike():
    rng = np.random.default_rng(0)
    rates = rng.lognormal(0, 0.5, 300)
    plots = Survey.of(rng.poisson(rates / 10, (20, 300)) * rng.geometric(0.2, (20, 300)))
    sites = plots.group({name: "ab"[int(name) % 2] for name in plots.names})
    assert overlap(sites, "morisita-horn", method="chao").value < 0.7
    assert all(row["value"] > 0.85 for row in overlap_table(sites, INDICES[3:]))


def three_sites(seed=0):
    rng = np.random.default_rng(seed)
    p = rng.lognormal(0, 1.3, 150) * rng.lognormal(0, 0.8, (3, 150))
    counts = rng.multinomial([300, 500, 400], p / p.sum(axis=1, keepdims=True))
    return dict(zip("abc", counts, strict=True))


def similarities(rows):
    """Turn beta's rows into the value and limits of each index, for each set."""
    keys = [(0, "sorensen"), (0, "jaccard"), (1, "sorensen"), (2, "sorensen")]
    wanted = [row for row in rows if (row["q"], row["measure"]) in keys]
    return 1 - np.array([[row["value"], row["high"], row["low"]] for row in wanted])


def bands(rows):
    return np.array([[row["value"], row["low"], row["high"]] for row in rows])


@pytest.mark.parametrize("pairs", [False, True])
@pytest.mark.parametrize("coverage", [0.8, "common", 0.999, 1])
def test_overlap_is_one_minus_betas_dissimilarity(coverage, pairs):
    sites, level = three_sites(), None if coverage == "common" else coverage
    ours = overlap_table(sites, INDICES[1:], coverage=coverage, pairs=pairs)
    assert bands(ours) == pytest.approx(
        similarities(unseen.beta(sites, coverage=level, pairs=pairs))
    )
    assert ("coverage" in ours[0]) == (coverage != 1)


def test_betas_curve_runs_into_overlap_without_a_step():
    sites = three_sites()
    common = unseen.beta(sites)[0]["coverage"]
    before, after, late = (
        similarities(unseen.beta(sites, coverage=c)) for c in (common, common + 1e-4, 0.9999)
    )
    assert after == pytest.approx(before, abs=0.005)
    assert late == pytest.approx(bands(overlap_table(sites, INDICES[1:])), abs=0.01)


def test_sorensen_is_far_better_known_at_a_coverage():
    whole, covered = (overlap(three_sites(), "sorensen", coverage=c) for c in (1, 0.9))
    assert covered.high - covered.low < 0.5 * (whole.high - whole.low)


def test_a_filtered_site_ends_betas_curve_as_it_does_overlap():
    counts = np.repeat([2, 3, 4, 5, 9, 40], [90, 52, 31, 24, 6, 1])
    sites = {"soil": counts, "gut": counts[::-1]}
    ends = similarities(unseen.beta(sites, coverage=1))
    assert ends == pytest.approx(bands(overlap_table(sites, INDICES[1:])), nan_ok=True)


def test_lists_of_kinds_are_taken_as_they_stand():
    sites = {"a": [1, 1, 0, 1, 1], "b": [1, 0, 1, 1, 0]}
    table = overlap_table(sites)
    assert table.column("value") == table.column("observed")
    assert table.column("value")[1:] == pytest.approx(similarities(unseen.beta(sites))[:, 0])


@pytest.mark.parametrize(
    ("index", "coverage", "cause"),
    [("shared", 0.9, "whole populations"), ("horn", "most", "common"), ("horn", 1.5, "overage")],
)
def test_a_bad_coverage_is_refused(index, coverage, cause):
    with pytest.raises(InputError, match=cause):
        overlap(three_sites(), index, coverage=coverage)


def test_beta_of_like_sites_in_clumped_plots_reaches_down_to_one():
    rng, held = np.random.default_rng(0), []
    rates = rng.lognormal(0, 1.2, 200)
    for _ in range(20):
        plots = Survey.of(rng.poisson(rates / 10, (20, 200)) * rng.geometric(0.3, (20, 200)))
        sites = plots.group({name: "ab"[int(name) % 2] for name in plots.names})
        held.append([row["low"] < 1 + 1e-6 for row in unseen.beta(sites)[2::7]])
    assert np.mean(held, axis=0).min() >= 0.9


def test_taking_clumps_out_of_beta_leaves_its_margins():
    rng = np.random.default_rng(0)
    rates = rng.lognormal(1, 1.5, 20)
    for _ in range(10):
        plots = Survey.of(rng.poisson(rates * rng.lognormal(0, 1, (40, 20))))
        sites = plots.group({name: "ab"[int(name) % 2] for name in plots.names})
        near, end = unseen.beta(sites, 2, coverage=[0.99, 1])[3::7]
        assert near["high"] > end["high"] / 2
        assert near["value"] == 0 or near["value"] > 1e-6


def test_beta_holds_where_two_plots_on_a_gradient_pass_for_clumps():
    rng, held = np.random.default_rng(0), []
    rates = rng.lognormal(1, 1, 100) * rng.lognormal(0, 1, (2, 100))
    shares, slopes = rates / rates.sum(axis=1, keepdims=True), rng.normal(0.25, 0.5, 100)
    mixed = shares.mean(axis=0)
    truth = np.exp((shares * np.log(shares / mixed)).sum() / 2)
    for _ in range(40):
        by_plot = rates.repeat(2, axis=0) * (1 + np.tanh(slopes * rng.normal(size=(4, 1))))
        plots = Survey.of(rng.poisson(by_plot))
        row = unseen.beta(plots.group(dict(zip(plots.names, "aabb", strict=True))), 1)[2]
        held.append(row["low"] <= truth <= row["high"])
    assert np.mean(held) >= 0.9


def test_sorensen_of_like_sites_holds_where_rare_kinds_come_in_clumps():
    rng, held = np.random.default_rng(0), []
    rates = lognormal(500).probabilities * 20
    for _ in range(20):
        plots = Survey.of(rng.poisson(rates, (16, 500)) * rng.geometric(0.2, (16, 500)))
        sites = plots.group({name: "ab"[int(name) % 2] for name in plots.names})
        held.append(overlap(sites, "sorensen").high == 1)
    assert np.mean(held) >= 0.9
