import numpy as np
import pytest

from unseen import InputError, Spectrum, coverage, diversity, forecast, read, richness
from unseen.measures.compare import compare, differences
from unseen.measures.completeness import completeness
from unseen.measures.curves import curves
from unseen.measures.evenness import INDICES, evenness
from unseen.simulation.populations import lognormal

counts = Spectrum.from_counts
SITES = {"rich": lognormal(300).sample(400), "poor": lognormal(30).sample(300)}
AWKWARD = {
    "empty": None,
    "one": counts([25]),
    "no repeats": Spectrum({1: 5}),
    "filtered": Spectrum({2: 90, 3: 52, 4: 31, 5: 24, 9: 6, 40: 1}),
}


def test_sites_meet_at_the_coverage_that_the_least_complete_reaches_when_doubled():
    rich, poor = compare(SITES, q=0)
    assert rich["size"] == 800
    assert poor["coverage"] == pytest.approx(coverage(SITES["rich"], t=1).value)
    assert "twice its effort" in rich["notes"][-1]


def test_awkward_sites_get_notes_and_change_nothing_for_the_others():
    table = compare(SITES | AWKWARD, q=1)
    assert table[:2] == compare(SITES, q=1)
    assert table.column("sample") == [*SITES, *AWKWARD]
    assert all(table.column("notes")[2:])


@pytest.mark.parametrize("by", ["size", "coverage"])
def test_a_tiny_site_does_not_hold_the_others_back(by):
    sites = SITES | {"tiny": counts([2, 1, 1, 1, 1])}
    *others, tiny = compare(sites, q=0, by=by)
    assert [row["value"] for row in others] == pytest.approx(
        compare(SITES, q=0, by=by).column("value")
    )
    assert tiny["notes"][-1].code == "tiny-site"
    assert tiny["high"] > 3 * tiny["low"]
    assert compare(sites, q=0, by=by, method="chao")[-1]["size"] == pytest.approx(12)


def test_a_small_site_whose_coverage_is_low_by_chance_does_not_set_the_level():
    sites = {name: counts([12, 8, 4, 2, 1, 1]) for name in "abc"}
    table = compare(sites | {"small": counts([2, 1, 1, 1, 1, 1, 1])}, q=0)
    assert table[0]["size"] == pytest.approx(56)
    assert compare(sites | {"small": counts([2, 1, 1, 1, 1, 1, 1])}, least=1)[0]["coverage"] < 0.7


def test_of_two_sites_the_smaller_sets_the_size_however_small():
    sites = {"rich": SITES["rich"], "tiny": counts([2, 1, 1, 1, 1])}
    assert compare(sites, q=0, by="size").column("size") == [12, 12]


def test_counts_and_presence_data_are_not_compared():
    with pytest.raises(InputError, match="like with like"):
        compare(SITES | {"quadrats": counts([3, 1], units=4)})


def test_filtered_sites_alone_cannot_set_a_coverage():
    with pytest.raises(InputError, match="compare by size"):
        compare({"a": AWKWARD["filtered"]})


def test_a_difference_changes_sign_with_the_baseline():
    table = compare(SITES, q=1)
    (forward,), (backward,) = differences(table), differences(table, against="rich")
    assert 0 < forward["low"] < forward["difference"] == table[0]["value"] - table[1]["value"]
    assert (backward["low"], backward["high"]) == (-forward["high"], -forward["low"])


def test_an_unknown_baseline_lists_the_sites():
    with pytest.raises(InputError, match="rich, poor"):
        differences(compare(SITES, size=50), against="bog")


def test_a_curve_runs_from_one_draw_through_the_sample_to_twice_its_size():
    table = curves({"rich": SITES["rich"], "bog": None}, q=0)
    assert table.column("part") == ["rarefied"] * 19 + ["observed"] + ["extrapolated"] * 20 + [""]
    assert [table[place]["size"] for place in (0, 19, 39)] == [1, 400, 800]
    assert (np.diff(table.column("value")[:-1]) > 0).all()
    assert list(table[0]) == list(table[-1])


def test_a_step_traces_the_rarefaction_curve_alone():
    assert curves(SITES, q=0, step=150).column("size") == [1, 151, 301, 400, 1, 151, 300]


def test_a_curve_by_coverage_has_the_limits_of_a_value_at_that_coverage():
    point = curves(SITES, q=0, by="coverage", knots=5)[1]
    (alone,) = diversity(SITES["rich"], 0, coverage=point["coverage"]).triples()
    assert (point["value"], point["low"], point["high"]) == pytest.approx(alone)


def test_a_curve_without_singletons_leaves_room_for_more_kinds():
    _, observed, _ = curves({"two": counts([12, 8])}, q=0, knots=3)
    assert observed["coverage"] == 1
    assert observed["coverage_low"] < 0.9


@pytest.mark.parametrize(
    "options", [{"knots": 2}, {"step": 0}, {"end": 0.5}, {"step": 1, "end": 1e12}]
)
def test_a_curve_that_cannot_be_drawn_is_refused(options):
    with pytest.raises(InputError):
        curves(SITES, **options)


@pytest.mark.parametrize("sample", [SITES["rich"], counts([9, 5, 3, 2, 2, 1, 1, 1], units=10)])
def test_completeness_joins_richness_to_coverage(sample):
    for method, total, share in [(None, None, None), ("chao", "chao", "chao-jost")]:
        whole = richness(sample, method=total).value
        expected = sample.kinds / whole, coverage(sample, method=share).value
        found = completeness(sample, [0, 1], method=method)
        assert found.value == pytest.approx(expected, rel=1e-12)
        assert found.low[0] == 0


def test_completeness_is_withheld_for_a_filtered_sample():
    assert np.isnan(completeness(AWKWARD["filtered"]).value)


@pytest.mark.parametrize("index", INDICES)
def test_equal_counts_are_perfectly_even(index):
    assert evenness(Spectrum({20: 5}), [0.5, 1, 2], index=index).value == pytest.approx(1)


def test_pielous_evenness_is_entropy_over_its_maximum():
    shares = np.array([0.7, 0.2, 0.1])
    found = evenness(counts([70, 20, 10]), index="pielou")
    assert found.value == pytest.approx(-shares @ np.log(shares) / np.log(3))


def test_one_kind_has_no_evenness():
    found = evenness(counts([25]))
    assert np.isnan(found.triples()).all()
    assert "more than one kind" in found.notes[-1]


def pooled(table):
    """One sample from a table of counts, with a row for each plot."""
    rows = [
        {"plot": f"p{plot}", "species": f"s{kind}", "count": int(table[plot, kind])}
        for plot, kind in np.argwhere(table)
    ]
    (sample,) = read(rows, sample="plot", kind="species", count="count", pool=True).values()
    return sample


COMPLETE = {
    "a": counts([3000, 1500, 400, 150, 40, 12]),
    "b": counts([2500, 900, 300, 30, 9]),
    "c": counts([4000, 2000, 90, 20]),
}
# Two plots that share no kind.
APART = np.array([[200, 40, 9, 3, 1, 0, 0, 0, 0, 0], [0, 0, 0, 0, 0, 90, 30, 5, 2, 1]])


def test_complete_sites_meet_at_a_coverage_that_their_samples_can_tell_from_1():
    table = compare(COMPLETE, q=0)
    assert table.column("coverage") == pytest.approx([1 - 1 / (2 * 5102)] * 3, abs=1e-9)
    assert table.column("value") == pytest.approx([6, 5, 4], abs=0.1)


def test_a_tiny_site_that_is_nearly_complete_sets_the_level():
    *others, tiny = compare(COMPLETE | {"tiny": counts([330, 45, 1])}, q=0)
    assert tiny["size"] == pytest.approx(2 * 376)
    assert 3 < tiny["value"] < 5
    assert [row["value"] for row in others] == pytest.approx([6, 5, 4], abs=0.8)


def test_a_site_that_hardly_knows_its_coverage_is_withheld_and_holds_no_other_back():
    *others, vague = compare(SITES | {"two plots": pooled(APART)}, q=0)
    assert others == list(compare(SITES, q=0))
    assert np.isnan(vague["value"])
    assert [note.code for note in vague["notes"]] == ["too-far"]


def test_a_level_at_which_sites_cannot_differ_says_so():
    sites = {"rich": Spectrum({1: 900, 2: 50}), "a": counts([900, 70, 30]), "b": counts([700, 300])}
    assert "shallow-level" in [note.code for note in compare(sites, q=0)[1]["notes"]]
    assert "shallow-level" not in [note.code for note in compare(SITES, q=0)[1]["notes"]]


def test_no_upper_limit_at_a_coverage_runs_past_that_of_richness():
    high = diversity(pooled(APART), [0, 1, 2], coverage=0.5).high
    assert high[2] <= high[0]


def test_completeness_has_limits_where_no_kind_is_in_two_units():
    found = completeness(pooled(APART), [1.5, 2])
    assert found.low.tolist() == [0, 0]
    assert found.high.tolist() == [1, 1]
    assert any("in two units" in note for note in forecast(pooled(APART), 1).notes)


def test_completeness_of_the_common_kinds_allows_for_clumps():
    rng, held, widths = np.random.default_rng(0), [], []
    shares = lognormal(100).probabilities
    for _ in range(40):
        table = rng.poisson(60 * shares * rng.gamma(0.2, 5, (15, 100)))
        found = completeness(pooled(table), 2)
        truth = (shares[table.any(axis=0)] ** 2).sum() / (shares @ shares)
        held.append(found.low <= truth <= found.high)
        widths.append(found.high - found.low)
    assert np.mean(held) >= 0.9
    assert np.median(widths) < 0.1


def test_sites_that_cannot_set_the_level_make_no_other_an_exception():
    sites = {"rich": SITES["rich"], "two plots": pooled(APART)}
    assert compare(sites | {"filtered": AWKWARD["filtered"]}, q=0)[:2] == compare(sites, q=0)
