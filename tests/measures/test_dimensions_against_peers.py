"""The values of iNEXT.3D 1.0.10 and iNEXT.beta3D 1.0.2 on synthetic data."""

import json
from functools import cache
from itertools import groupby
from pathlib import Path

import pytest

import unseen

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
