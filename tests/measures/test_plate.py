"""Plans for libraries of equally common molecules, whose best plan has a formula."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import poisson

from unseen import InputError, Spectrum, plate
from unseen.values.sequencing import with_optical


def library(size, reads, rng=None):
    k = np.arange(1, 400)
    f = size * poisson.pmf(k, reads / size)
    return Spectrum(dict(zip(k.tolist(), rng.poisson(f) if rng else f.round(), strict=True)))


def codes(row):
    return {note.code for note in row["notes"]}


@pytest.mark.parametrize("reads", [2e5, 5e6])
def test_the_plan_gains_nearly_as_much_as_the_best(reads):
    rng = np.random.default_rng(0)
    sizes, depths = 2e7 * rng.lognormal(0, 1, 24), reads * rng.lognormal(0, 0.5, 24)
    plan = plate({str(n): library(sizes[n], depths[n], rng) for n in range(24)}, 5e8)

    def gain(further):
        return np.sum(sizes * np.exp(-depths / sizes) * -np.expm1(-further / sizes))

    level = brentq(lambda level: np.maximum(level * sizes - depths, 0).sum() - 5e8, 0, 100)
    best = gain(np.maximum(level * sizes - depths, 0))
    assert gain(np.array(plan.column("further"))) > 0.98 * best > gain(np.full(24, 5e8 / 24))
    assert sum(plan.column("further")) == 5e8
    assert sum(plan.column("share")) == pytest.approx(1)


def test_libraries_that_are_alike_get_equal_shares():
    for same in (library(1e6, 1e6), library(50, 5000), Spectrum({1: 900})):
        assert plate(dict.fromkeys("abcd", same), 4e6).column("further") == [1e6] * 4


def test_a_target_alone_gives_the_reads_that_it_takes():
    libraries = {"there": library(1e7, 2e7), "short": library(1e7, 3e6), "poor": library(2e6, 4e6)}
    libraries["optical"] = with_optical(libraries["short"], 600_000)
    there, short, poor, optical = plate(libraries, target=5e6)
    assert (there["further"], poor["further"]) == (0, 0)
    assert short["further"] == pytest.approx(1e7 * np.log(2) - 3e6, rel=0.01)
    assert optical["further"] == pytest.approx(1.2 * short["further"], rel=1e-4)
    assert [short["molecules_after"], optical["molecules_after"]] == pytest.approx([5e6] * 2)
    assert ["make-again" in codes(row) for row in (there, short, poor)] == [False, False, True]


def test_a_tight_budget_goes_to_the_libraries_nearest_the_target():
    depths = {"far": 1e6, "near": 6e6, "nearer": 6.5e6, "middling": 4e6}
    plan = plate({name: library(1e7, n) for name, n in depths.items()}, 2e6, target=5e6)
    assert [row["low"] >= 5e6 for row in plan] == [False, True, True, False]
    assert ["over-budget" in codes(row) for row in plan] == [True, False, False, True]
    assert sum(plan.column("further")) == 2e6


def test_a_poor_library_is_named_and_a_shallow_one_is_not():
    libraries = {str(n): library(1e7, 3e6) for n in range(4)}
    libraries |= {"shallow": library(1e7, 5e4), "poor": library(2e5, 3e6), "empty": None}
    plan = plate(libraries, 1e7)
    assert [row["sample"] for row in plan if "make-again" in codes(row)] == ["poor", "empty"]
    assert max(plan, key=lambda row: row["further"])["sample"] == "shallow"


def test_a_library_whose_duplicates_were_removed_gets_an_equal_share():
    libraries = {"removed": Spectrum({1: 10**7}), "a": library(1e7, 3e6), "blank": Spectrum({1: 3})}
    removed, _, blank = plate(libraries, 9e6)
    assert (removed["further"], "not-planned" in codes(removed)) == (3e6, True)
    assert blank["share"] < 0.01


@pytest.mark.parametrize("question", [{}, {"budget": 0}, {"budget": np.nan}, {"target": [1, 2]}])
def test_a_plan_needs_a_number_to_aim_for(question):
    with pytest.raises(InputError, match=r"budget|target"):
        plate({"a": library(1e4, 1e4)}, **question)


def test_a_library_is_made_again_only_when_reads_cannot_help():
    totals = Spectrum({1: 1_729_000}, censored=True, draws=4_000_000)
    libraries = {"costly": library(3.1e6, 4e6), "poor": library(2e6, 4e6), "totals": totals}
    costly, poor, totals, clean = plate(libraries | {"clean": Spectrum({1: 60_000})}, target=3e6)
    assert ("costly" in codes(costly), costly["further"] > 0) == (True, True)
    assert ["make-again" in codes(row) for row in (costly, poor, totals)] == [False, True, False]
    assert "undecided" in codes(totals)
    assert "no-duplicate-yet" in codes(clean)
