from contextlib import suppress
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import unseen
from unseen import InputError, Survey, beta, diversity, read_tree, with_traits, with_tree
from unseen.values.relatives import Distances

COUNTS = np.random.default_rng(0).poisson(np.random.default_rng(1).lognormal(0.5, 1.3, 60))
SITE = {f"sp{kind}": int(count) for kind, count in enumerate(COUNTS) if count}
STAR = read_tree(f"({','.join(f'sp{kind}:0.01' for kind in range(60))});")
APART = unseen.read_traits({f"sp{kind}": {"own": f"x{kind}"} for kind in range(60)})
NEAR = unseen.read_traits({f"sp{kind}": {"a": kind % 7, "b": kind} for kind in range(60)})
UNDATED = read_tree("(((Aa_b:1,b:4):2,c:0.5):3,(d:2,out:9):1,far:7);")
ORDERS = np.c_[[0, 0.5, 1, 2, 3]]


def values(table, measure):
    return np.array([[r["value"], r["low"], r["high"]] for r in table if r["measure"] == measure])


def plots_of(table, presence=False):
    """Make one sample of every ten rows."""
    plots = Survey.of(
        {str(u): {f"sp{k}": int(x) for k, x in enumerate(r)} for u, r in enumerate(table)}
    )
    sites = plots.group({name: f"site{int(name) // 10}" for name in plots.names})
    return sites.presence() if presence else sites


@pytest.mark.parametrize("method", [None, "chao"])
@pytest.mark.parametrize("level", [{}, {"size": [1, 7.5, 300]}, {"coverage": [0.6, 0.97]}])
@pytest.mark.parametrize("presence", [False, True])
def test_a_star_and_distinct_traits_give_the_species_own_numbers(method, level, presence):
    rng = np.random.default_rng(0)
    sites = (
        plots_of(rng.poisson(COUNTS / 10, (10, 60)), True)
        if presence
        else Survey.of({"site0": SITE})
    )
    own = diversity(sites.samples()["site0"], ORDERS, method=method, **level).value
    for samples in (with_tree(sites, STAR, mean=True), with_traits(sites, APART)):
        found = diversity(samples["site0"], ORDERS, method=method, **level)
        assert found.value == pytest.approx(own, rel=1e-6)


def test_rarefied_faiths_pd_is_the_mean_over_all_subsamples():
    draws = ["aa b"] * 3 + ["B"] * 2 + ["'c'", "d"]
    paths = {
        "aa b": {1: 1, 5: 2, 6: 3},
        "B": {2: 4, 5: 2, 6: 3},
        "'c'": {3: 0.5, 6: 3},
        "d": {4: 3},
    }
    sample = with_tree({"site": {kind: draws.count(kind) for kind in paths}}, UNDATED)["site"]
    for size in (1, 3, 7):
        found = [
            {b: x for kind in some for b, x in paths[kind].items()}
            for some in combinations(draws, size)
        ]
        expected = np.mean([sum(branches.values()) for branches in found])
        assert diversity(sample, 0, size=size).value == pytest.approx(expected)


@pytest.mark.parametrize(("time", "expected"), [(None, 2), ("root", 4), (0.5, 1), (2, 3), (5, 6)])
def test_the_reference_time_cuts_the_tree_or_adds_a_stem(time, expected):
    tree = read_tree("((a:1,b:1):2,c:3);")
    sample = with_tree({"site": {"a": 3, "b": 1}}, tree, reference_time=time)["site"]
    found = diversity(sample, 0, method="observed")
    assert found.value == pytest.approx(expected)
    assert found.notes[0].figures["time"] == {None: 1, "root": 3}.get(time, time)


def test_a_missing_kind_is_named_or_left_out():
    sites = {"site": {"b": 3, "c": 1, "Sitta europaea": 4, "unseen": 0}}
    with pytest.raises(InputError, match=r"1 kind missing from the tree.*Sitta europaea"):
        with_tree(sites, UNDATED)
    sample = with_tree(sites, UNDATED, drop_missing=True)["site"]
    assert (sample.draws, sample.notes[0].figures["share"]) == (4, 0.5)


def test_frequencies_cannot_count_the_units_of_a_branch():
    with pytest.raises(InputError, match="frequencies"):
        with_tree(unseen.read_survey({"b": 3, "c": 1}, units=5), UNDATED)


def test_functional_curves_are_continuous_and_pass_through_the_observed_value():
    n, found = sum(SITE.values()), []
    for tau in np.linspace(0.2, 0.21, 6):
        sample = with_traits({"site": SITE}, NEAR, tau=tau)["site"]
        found.append(diversity(sample, ORDERS, size=[1, n - 0.01, n, n + 0.01, 2 * n]).value)
    x = np.array(list(SITE.values()))
    a = x @ (1 - NEAR.between(np.flatnonzero(COUNTS)) / 0.21).clip(0)
    assert found[-1][0, :4] == pytest.approx([1, *[(x / a).sum()] * 3], rel=1e-4)
    assert np.abs(np.diff(np.log(found), 2, axis=0)).max() < 2e-3


def test_functional_rarefaction_is_the_mean_over_subsamples():
    sample, x = with_traits({"site": SITE}, NEAR, tau=0.2)["site"], COUNTS[COUNTS > 0]
    drawn = np.random.default_rng(0).multivariate_hypergeometric(x, 60, 4000)
    a = drawn @ (1 - NEAR.between(np.flatnonzero(COUNTS)) / 0.2).clip(0)
    expected = (drawn / np.maximum(a, 1)).sum(axis=1).mean()
    assert diversity(sample, 0, size=60).value == pytest.approx(expected, rel=0.015)


@pytest.mark.parametrize("times", [1, 10])
def test_identical_sites_have_a_beta_of_one_whatever_their_sizes(times):
    sites = {"a": SITE, "b": SITE, "c": {kind: x * times + (times > 1) for kind, x in SITE.items()}}
    for samples in (sites, with_tree(sites, STAR), with_traits(sites, NEAR)):
        table = beta(samples, coverage=[0.7, 0.9])
        assert values(table, "beta")[:, 0] == pytest.approx(1)
        assert values(table, "jaccard")[:, :2] == pytest.approx(0)


def test_sites_that_share_nothing_have_a_beta_of_their_number_but_are_not_certain_of_it():
    sites = {site: {site + kind: x for kind, x in SITE.items()} for site in "abc"}
    value, low, high = values(beta(sites), "beta").T
    assert value == pytest.approx(3)
    assert (low < 2.99).all()
    assert (high <= 3 + 1e-9).all()


def test_a_site_of_one_draw_stops_no_other_pair():
    table = beta({"a": SITE, "b": {"sp1": 1}, "c": SITE, "d": {}}, 1, pairs=True)
    assert np.isnan(values(table, "beta")[:, 0]).tolist() == [True, False, True]


def test_clumped_units_widen_the_limits():
    table = np.random.default_rng(0).negative_binomial(0.2, 0.05, (20, 60))
    sites = plots_of(table)

    def widths(survey):
        related = with_traits(survey, NEAR, tau=0.2)
        alone, split = (
            diversity(related["site0"], 1, size=500),
            values(beta(related, 1, coverage=0.9), "beta"),
        )
        overlap = unseen.overlap(survey, "morisita-horn")
        return np.array(
            [alone.high - alone.low, split[0, 2] - split[0, 1], overlap.high - overlap.low]
        )

    alone, split, overlap = widths(sites) / widths(dict(sites))
    # These sites are alike, so without its clumps beta is close to 1, where its limits are cut off.
    assert min(alone, overlap) > 2
    assert split > 1.5


@pytest.mark.parametrize("dimension", ["tree", "traits", "beta"])
def test_limits_hold_and_are_no_wider_than_they_need_be(dimension):
    rng = np.random.default_rng(2)
    p = rng.lognormal(0, 1, 60) * rng.lognormal(0, 1, (2, 60))
    p /= p.sum(axis=1, keepdims=True)
    clades = (",".join(f"sp{k}:{1 + k % 3}" for k in range(c, c + 6)) for c in range(0, 60, 6))
    tree = read_tree("(" + ",".join(f"({clade}):3" for clade in clades) + ");")

    def estimate(size):
        drawn = rng.multinomial(size, p).tolist()
        sites = {str(s): {f"sp{k}": x for k, x in enumerate(row)} for s, row in enumerate(drawn)}
        if dimension == "beta":
            return values(beta(sites, coverage=0.85), "beta").T
        samples = (
            with_tree(sites, tree) if dimension == "tree" else with_traits(sites, NEAR, tau=0.2)
        )
        found = diversity(samples["0"], [0, 1, 2], size=150)
        return found.value, found.low, found.high

    truth = estimate(10**6)[0]
    value, low, high = np.transpose([estimate(100) for _ in range(120)], (1, 0, 2))
    assert ((low <= truth) & (truth <= high)).mean(axis=0).min() >= 0.9
    assert (
        (high - low).mean(axis=0) / np.sqrt(((value - truth) ** 2).mean(axis=0))
    ).max() < 1.3 * 3.92


@settings(max_examples=25)
@given(
    st.lists(st.lists(st.integers(0, 3), min_size=4, max_size=4), min_size=12, max_size=13),
    st.booleans(),
)
def test_any_small_sites_get_ordered_limits(rows, presence):
    rows[0][0] = rows[-1][1] = 1
    sites = plots_of(rows, presence)
    for samples in (with_tree(sites, STAR), with_traits(sites, NEAR)):
        table = unseen.diversity_table(samples) + unseen.curves(samples, knots=4, by="coverage")
        with suppress(unseen.MethodError):
            table += beta(samples, coverage=0.8)
        for row in table:
            assert np.isnan(row["value"]) or 0 <= row["low"] <= row["value"] <= row["high"]


def test_sizes_that_take_turns_give_the_same_answer(monkeypatch):
    sites = {"pond": [9, 5, 1, 1, 2, 0, 0], "bog": [1, 6, 2, 0, 0, 4, 1]}
    together = values(beta(sites, coverage=[0.6, 0.9]), "beta")
    monkeypatch.setattr("unseen.measures.hill.partition.MOST_EFFECTS", 0)
    assert values(beta(sites, coverage=[0.6, 0.9]), "beta") == pytest.approx(together)


def test_pairs_are_the_same_in_any_batches_and_without_limits(monkeypatch):
    rows = np.random.default_rng(0).poisson(np.outer([1, 2, 1, 3], COUNTS))
    sites, heard = dict(zip("abcd", rows, strict=True)), []
    whole = values(beta(sites, pairs=True), "gamma")
    monkeypatch.setattr("unseen.measures.beta_curves.TOGETHER", 0)
    monkeypatch.setattr("unseen.measures.beta_curves.MOST_KEPT", 5000)
    bare = values(beta(sites, pairs=True, confidence=None, progress=heard.append), "gamma")
    assert bare[:, 0] == pytest.approx(whole[:, 0])
    assert np.isnan(bare[:, 1:]).all()
    assert heard == sorted(heard)
    assert heard[-1] == 1


@pytest.mark.parametrize("method", [None, "observed"])
def test_lists_of_kinds_give_the_classic_dissimilarities(method):
    sites = {
        "x": dict.fromkeys(["b", "c", "d"], 1),
        "y": dict.fromkeys(["c", "d", "out", "far"], 1),
    }
    found = {row["measure"]: row["value"] for row in beta(sites, 0, method=method)}
    assert [found[m] for m in ("gamma", "alpha", "sorensen", "jaccard")] == pytest.approx(
        [5, 3.5, 3 / 7, 3 / 5]
    )
    # Unweighted UniFrac: the branches of one site alone, over those of either.
    lineages = beta(with_tree(sites, UNDATED), 0, method=method)
    assert values(lineages, "jaccard")[0, 0] == pytest.approx((4 + 2 + 9 + 7) / 28.5)


def test_cover_gives_observed_values_in_which_sites_weigh_the_same():
    sites = {"x": {"b": 37.5, "c": 12.5, "d": 0}, "y": {"b": 0.25, "c": 0.75}}
    table = beta(sites, 2)
    assert table.column("value")[:3] == pytest.approx([2, 1.6, 1.25])
    assert [note.code for note in table[0]["notes"]] == ["as-observed"]
    with pytest.raises(InputError, match="no coverage"):
        beta(sites, coverage=0.9)


def test_two_units_give_sane_limits_and_a_note():
    rng = np.random.default_rng(0)
    table = rng.poisson(COUNTS * rng.lognormal(0, 1.5, (4, 60)))
    plots = Survey.of({str(u): {f"sp{k}": x for k, x in enumerate(r)} for u, r in enumerate(table)})
    sites = with_tree(plots.group(dict(zip("0123", "aabb", strict=True))), STAR, mean=True)
    for row in unseen.diversity_table(sites, [0, 1, 2], size=300) + beta(sites)[1::7]:
        assert 1 <= row["low"] < row["high"] < 2 * len(COUNTS)
        assert "few-units" in [note.code for note in row["notes"]]


def test_limits_hold_for_two_plots_on_a_gradient():
    rng, found = np.random.default_rng(0), []
    slopes, near = (
        rng.normal(0, 0.4, 60),
        Distances([f"sp{k}" for k in range(60)], NEAR.between(np.arange(60))),
    )
    for _ in range(60):
        table = rng.poisson(3 * COUNTS * (1 + np.tanh(slopes * rng.normal(size=(2, 1)))))
        estimate = diversity(with_traits(plots_of(table), near, tau=0.2)["site0"], 2)
        found.append((estimate.low, estimate.high))
    shares = COUNTS / COUNTS.sum()
    truth = 1 / (shares @ (1 - near.matrix / 0.2).clip(0) @ shares)
    assert np.mean([low <= truth <= high for low, high in found]) >= 0.9


def test_a_coverage_under_that_of_one_draw_does_not_make_sites_distinct():
    sites = {"a": {"x": 700, "y": 200, "z": 100}, "b": {"x": 600, "y": 100, "z": 300}}
    table = beta(sites, coverage=[0.1, 0.6])
    low, high = values(table, "beta").reshape(3, 2, 3).swapaxes(0, 1)
    assert low[:, 0] == pytest.approx(high[:, 0], abs=0.1)
    assert low.max() < 1.2
    assert [[note.code for note in row["notes"]] for row in table[:14:7]] == [
        ["under-one-draw"],
        [],
    ]


def test_the_sites_that_hold_the_coverage_down_are_named():
    tiny = {"sp1": 2} | {f"rare{kind}": 1 for kind in range(12)}
    sites = {f"site{place}": SITE for place in range(5)} | {"tiny": tiny}
    notes = {note for row in beta(sites, 1, pairs=True) for note in row["notes"]}
    assert ["tiny" in note for note in notes if note.code == "limiting-sites"] == [True]


def test_every_site_of_a_single_draw_is_named():
    with pytest.raises(unseen.MethodError, match="pond, bog"):
        beta({"pond": {"sp1": 1}, "fen": SITE, "bog": {"sp2": 1}})


def test_the_infinite_order_is_one_over_the_largest_share():
    rng, p = np.random.default_rng(0), np.array([0.2] * 4 + [0.02] * 10)
    samples = [unseen.Spectrum.from_counts(x) for x in rng.multinomial(200, p, 200)]
    found = [diversity(sample, np.inf) for sample in samples]
    assert found[0].value == pytest.approx(200 / samples[0].k[-1])
    assert np.mean([each.low <= 5 <= each.high for each in found]) >= 0.93


@pytest.mark.parametrize(("q", "expected"), [(0, 3), (2, 8 / 3), (np.inf, 2)])
def test_renyi_entropy_is_the_log_of_the_hill_number(q, expected):
    for sample in (unseen.Spectrum.from_counts([4, 2, 3]), unseen.Shares([2, 1, 1])):
        found = unseen.entropy(sample, q=q, method="plug-in").value
        assert found == pytest.approx(np.log(diversity(sample, q, method="observed").value))
    assert found == pytest.approx(np.log(expected))


def test_observed_functional_beta_is_gamma_over_alpha():
    names = ["a", "b", "c"]
    apart = Distances(names, np.array([[0, 0.1, 1], [0.1, 0, 0.9], [1, 0.9, 0]]))
    sites = with_traits({"x": {"a": 2.5, "c": 0.5}, "y": {"b": 7.5}}, apart)
    gamma, alpha, ratio = beta(sites, 1).column("value")[:3]
    assert ratio == pytest.approx(gamma / alpha)
    assert ratio > 1.1
