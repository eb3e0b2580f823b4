import json
from pathlib import Path

import numpy as np
import pytest

from unseen import Spectrum, diversity
from unseen.measures.compare import compare
from unseen.measures.diversity import diversity_table
from unseen.measures.entropy import entropy
from unseen.measures.rarefaction import rarefied_kinds

PEERS = json.loads(Path(__file__).with_name("peers.json").read_text())


def spectrum(case):
    return Spectrum(dict(case["spectrum"]), units=case["units"])


def recorded(key):
    cases = {name: case for name, case in PEERS["cases"].items() if key in case}
    pairs = [(spectrum(case), case[key]) for case in cases.values()]
    return pytest.mark.parametrize(("sample", "peer"), pairs, ids=list(cases))


def assert_matches(found, expected, tolerance=1e-8, where=True):
    """Compare wherever the peer gave a number."""
    expected = np.array(expected, dtype=float)
    asked = ~np.isnan(expected) & where
    assert np.asarray(found)[asked] == pytest.approx(expected[asked], rel=tolerance, abs=1e-12)


def chao(sample, q, **level):
    return diversity(sample, q, method="chao", **level).value


def tolerance_of(sample):
    """For presence data, iNEXT's asymptote passes through a 32-bit float."""
    return 1e-6 if sample.units else 1e-8


@recorded("asymptote")
def test_asymptotes_are_inexts(sample, peer):
    assert_matches(chao(sample, [0, 1, 2]), peer, tolerance_of(sample))


@recorded("precise")
def test_asymptotes_match_a_120_digit_evaluation(sample, peer):
    assert_matches(chao(sample, [0.25, 0.5, 1, 1.5]), peer, 1e-11)


@recorded("profile")
def test_profiles_are_spaders(sample, peer):
    assert_matches(chao(sample, peer["q"]), peer["chao_jost"])
    assert_matches(diversity(sample, peer["q"], method="observed").value, peer["empirical"])


@recorded("curve")
def test_curves_are_inexts(sample, peer):
    table = diversity_table({"site": sample}, size=peer["size"], method="chao")
    assert_matches(table.column("value"), peer["q0"] + peer["q1"] + peer["q2"])
    assert_matches(table.column("coverage"), peer["coverage"] * 3)


@recorded("by_size")
def test_any_order_at_any_size_is_inexts(sample, peer):
    q, size = np.array([peer["q"], peer["size"]])
    # iNEXT divides by zero below one unit, and has no estimate of an order above the size.
    defined = (size >= 1) & (q <= sample.size)
    assert_matches(chao(sample, q, size=size), peer["qD"], tolerance_of(sample), defined)


@recorded("by_coverage")
def test_values_at_a_coverage_are_inexts_to_its_solvers_tolerance(sample, peer):
    found = chao(sample, [[0], [1], [2]], coverage=peer["target"])
    assert_matches(found, [peer["q0"], peer["q1"], peer["q2"]], 1e-4)


@recorded("rarefy")
def test_rarefied_richness_is_vegans(sample, peer):
    assert_matches(rarefied_kinds(sample, peer["size"]), peer["kinds"])


@recorded("entropy")
def test_entropies_are_spaders(sample, peer):
    # Without doubletons SpadeR's entropy departs from its own profile, which we follow.
    comparable = [sample[2] > 0 or name != "chao-wang-jost" for name in peer]
    found = [entropy(sample, method=name).value for name in peer]
    assert_matches(found, list(peer.values()), where=comparable)


@pytest.mark.parametrize("by", ["size", "coverage"])
@pytest.mark.parametrize("data", ["counts", "presence"])
def test_the_common_level_is_chosen_as_inext_does(data, by):
    peer = PEERS["levels"][data]
    sites = {str(place): spectrum(site) for place, site in enumerate(peer["sites"])}
    table = compare(sites, by=by, method="chao")
    assert_matches(table.column("size"), peer[by]["size"], 1e-4)
    assert_matches(table.column("value"), peer[by]["value"], 1e-5)
