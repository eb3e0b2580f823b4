"""The values of iNEXT.3D 1.0.10 and iNEXT.beta3D 1.0.2 on synthetic data."""

import json
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest

import unseen
from unseen.measures.hill.partition import Partition

FOLDER = Path(__file__).with_name("dimensions")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
PEER_NAMES = {
    "sorensen": "sorensen_non_overlap_1mC",
    "jaccard": "jaccard_non_overlap_1mU",
    "sorensen-turnover": "sorensen_turnover_1mV",
    "jaccard-turnover": "jaccard_turnover_1mS",
}


@cache
def sites(data, measure, tau=None):
    if data == "abundance":
        survey = unseen.read_survey(FOLDER / "counts.csv")
    else:
        survey = unseen.read_survey(FOLDER / "incidence.csv", sample="site", unit="unit")
    if measure.endswith("PD"):
        tree = unseen.read_tree(FOLDER / "tree.nwk")
        return unseen.with_tree(survey, tree, mean=measure == "meanPD")
    traits = unseen.read_traits(FOLDER / "traits.csv")
    return survey if measure == "TD" else unseen.with_traits(survey, traits, tau=tau)


def case(record):
    return tuple(record[name] for name in ("data", "measure", "estimate", "site"))


@pytest.mark.parametrize(
    "records",
    [list(group) for _, group in groupby(sorted(EXPECTED["diversity"], key=case), case)],
    ids=lambda records: "-".join(case(records[0])),
)
def test_diversity_matches_inext_3d(records):
    data, measure, estimate, site = case(records[0])
    sample = sites(data, measure, records[0].get("tau"))[site]
    level = estimate.removeprefix("at_")
    found = unseen.diversity(
        sample,
        [record["q"] for record in records],
        method="observed" if estimate == "observed" else "chao",
        **({level: [record[level] for record in records]} if level != estimate else {}),
    )
    expected = [record["value"] for record in records]
    assert found.value == pytest.approx(expected, rel=1e-4 if level == "coverage" else 1e-6)
    assert (found.low <= found.value).all()
    assert (found.value <= found.high).all()


@pytest.mark.parametrize("record", EXPECTED["beta"])
def test_beta_matches_inext_beta3d(record):
    samples = sites(record["data"], record["measure"])
    for row in unseen.beta(samples, record["q"], coverage=record["coverage"], method="chao"):
        name = PEER_NAMES.get(row["measure"], row["measure"])
        assert row["value"] == pytest.approx(record[name], rel=1e-4)


def by_pooled_weights(table, distances, tau, q, rounded):
    """Gamma and alpha of Chao et al. (2019), which iNEXT.beta3D takes after rounding the counts."""
    own = table @ np.maximum(1 - distances / tau, 0)
    pooled = own.sum(axis=0)
    if rounded:
        own, pooled = np.where((own > 0) & (own < 1), 1, np.round(own)), np.round(pooled)
    weights = table.sum(axis=0) / pooled

    def hill(counts):
        w, a = np.broadcast_to(weights, counts.shape)[counts > 0], counts[counts > 0]
        p = a / (w @ a)
        return np.exp(-w @ (p * np.log(p))) if q == 1 else (w @ p**q) ** (1 / (1 - q))

    return hill(pooled), hill(own) / len(table)


@pytest.mark.parametrize("tau", [0.15, None])
@pytest.mark.parametrize("q", [0, 1, 2])
@pytest.mark.parametrize("method", ["observed", "chao"])
def test_functional_beta_weighs_groups_by_the_pooled_sites(method, q, tau):
    """No record covers this. The package takes the mean over thresholds of beta itself."""
    survey, samples = sites("abundance", "TD"), sites("abundance", "FD", tau)
    traits, table = unseen.read_traits(FOLDER / "traits.csv"), survey.matrix.toarray()
    seen = table.any(axis=0)
    distances = traits.between(np.array([[*traits.names].index(k) for k in survey.kinds])[seen])
    if method == "chao":
        partition = Partition([*samples.values()], 0.95, chao=True, seed=0)
        found = np.ravel(partition.values(q, np.full((2, 1), float(table.sum()))))
    else:
        found = unseen.beta(samples, q, method=method).column("value")[:3]
        table = table / table.sum(axis=1, keepdims=True)
    thresholds = [tau, tau] if tau else np.linspace(1e-8, 1, 50)
    gamma, alpha = np.transpose(
        [by_pooled_weights(table[:, seen], distances, t, q, method == "chao") for t in thresholds]
    )
    expected = np.trapezoid([gamma, alpha, gamma / alpha]) / (len(thresholds) - 1)
    if method == "observed":
        expected[2] = expected[0] / expected[1]
    assert found == pytest.approx(expected, rel=1e-6)
