import io

import numpy as np
import pytest
from matplotlib.figure import Figure

import unseen
from unseen import InputError, MethodError, Survey, plots

POND = {"newt": 9, "frog": 5, "toad": 2, "eel": 1, "vole": 1}
AWKWARD = {
    "one kind": {"newt": 40},
    "one draw": {"newt": 1},
    "no repeats": dict.fromkeys(range(100), 1),
    "exhausted": {"newt": 300, "frog": 501},
    "filtered": dict(enumerate(np.repeat([2, 3, 4, 5, 9, 40], [90, 52, 31, 24, 6, 1]))),
    "doubled": dict(enumerate(np.repeat([2, 4, 6, 12], [60, 20, 9, 3]))),
    "huge": {"newt": 10**12, "frog": 1},
    "the same": POND,
    "empty": {},
}


@pytest.fixture
def ax():
    return Figure().subplots()


def test_the_curve_ends_at_betas_own_answer(ax):
    sites = {"pond": POND, "bog": {"frog": 9, "toad": 6, "adder": 3, "crane": 1}}
    [row] = [row for row in unseen.beta(sites, 1) if row["measure"] == "sorensen"]
    plots.beta_by_coverage(sites, 1, "sorensen", ax=ax)
    assert ax.lines[0].get_xydata()[-1] == pytest.approx([row["coverage"], row["value"]])


@pytest.mark.parametrize("measure", ["alpha", "beta"])
@pytest.mark.parametrize("name", AWKWARD)
def test_an_awkward_site_stops_no_other_pair(ax, name, measure):
    sites = {"pond": POND, "bog": {"frog": 9, "toad": 6, "adder": 1}, name: AWKWARD[name]}
    plots.beta_by_coverage(sites, 0, measure, pairs=True, ax=ax)
    ax.figure.savefig(io.BytesIO(), format="svg")
    assert np.isfinite([*ax.get_xlim(), *ax.get_ylim()]).all()
    assert np.nanmin(ax.lines[0].get_ydata()) > 0


@pytest.mark.parametrize("name", ["one draw", "filtered", "huge", "empty"])
def test_sites_without_a_curve_are_refused_with_the_cause(ax, name):
    with pytest.raises((InputError, MethodError), match=r"single draw|rarest|smaller than|two or"):
        plots.beta_by_coverage({"pond": POND, name: AWKWARD[name]}, ax=ax)


def test_presence_has_a_curve_and_a_list_of_kinds_has_none(ax):
    lists = Survey.of(np.random.default_rng(0).binomial(1, 0.3, (8, 30)))
    with pytest.raises(InputError, match="no coverage"):
        plots.beta_by_coverage(lists, ax=ax)
    sites = lists.group({name: "ab"[int(name) % 2] for name in lists.names}).presence()
    assert (plots.beta_by_coverage(sites, ax=ax).lines[0].get_ydata() >= 1).all()
