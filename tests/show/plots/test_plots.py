from concurrent.futures import ThreadPoolExecutor
from functools import partial
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

from unseen import (
    InputError,
    Spectrum,
    Stream,
    accumulation,
    compare,
    completeness,
    coverage,
    diversity,
    evenness,
    forecast,
    horizon,
    read,
)
from unseen.measures.library import molecules
from unseen.show import plots
from unseen.show.plots.chart import GREY
from unseen.show.plots.sheet import Page, render
from unseen.simulation.check import check

POND = Spectrum({1: 95, 2: 50, 3: 31, 4: 20, 6: 18, 11: 9, 40: 2})
FILTERED = Spectrum({2: 90, 3: 52, 4: 31, 5: 24, 9: 6, 40: 1})
AWKWARD = {
    "one draw": Spectrum({1: 1}),
    "no repeats": Spectrum({1: 100}),
    "exhausted": Spectrum({300: 4, 500: 3}),
    "filtered": FILTERED,
    "doubled": Spectrum({2: 60, 4: 20, 6: 9, 12: 3}),
    "censored": Spectrum({1: 40, 2: 20, 3: 30}, censored=True),
    "only censored": Spectrum({1: 40}, censored=True),
    "presence": Spectrum({1: 19, 2: 9, 12: 3}, units=12),
    "one unit": Spectrum({1: 5}, units=1),
    "huge": Spectrum({1: 10**12, 2: 10**11, 10**15: 1}),
    "stream": Stream("abracadabra" * 3),
    "empty": None,
}
OF_OTHERS = (
    "accumulation_curve",
    "beta_by_coverage",
    "diversity_by_level",
    "forecast_check",
    "saturation_curve",
)
OF_SAMPLES = [getattr(plots, name) for name in plots.__all__ if name not in OF_OTHERS]


@pytest.fixture
def ax():
    return Figure().subplots()


def key(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_the_discovery_curve_is_solid_to_the_sample_and_dashed_to_the_forecast(ax):
    assert plots.discovery_curve(POND, t=3, ax=ax) is ax
    solid, dashed, marker, upright = ax.lines
    assert (solid.get_linestyle(), dashed.get_linestyle()) == ("-", "--")
    own = [POND.draws, POND.kinds]
    assert solid.get_xydata()[-1].tolist() == dashed.get_xydata()[0].tolist() == own
    assert marker.get_xydata().tolist() == [own]
    new = forecast(POND, t=3)
    assert dashed.get_xydata()[-1] == pytest.approx([4 * POND.draws, POND.kinds + new.value])
    assert upright.get_xdata()[0] == pytest.approx((1 + horizon(POND)) * POND.draws)
    edge = np.vstack([path.vertices for band in ax.collections for path in band.get_paths()])
    limits = edge[edge[:, 0] == edge[:, 0].max(), 1] - POND.kinds
    assert [limits.min(), limits.max()] == pytest.approx([new.low, new.high])


def test_a_named_method_is_drawn_without_the_defaults_horizon(ax):
    plots.discovery_curve(POND, size=2 * POND.draws, method="good-toulmin", ax=ax)
    assert ax.lines[1].get_ydata()[-1] == pytest.approx(POND.kinds + 95 - 50 + 31 - 20 - 18 + 9 - 2)
    assert not any("horizon" in label for label in key(ax))


def test_a_drifting_stream_shows_its_own_history(ax, examples):
    [stream] = read(examples / "visitors.txt").values()
    plots.discovery_curve(stream, ax=ax)
    assert ax.lines[0].get_xydata()[1:] == pytest.approx(np.array([*stream.discoveries().items()]))


def test_a_library_curve_ends_at_the_librarys_figure(ax):
    plots.library_curve(POND, 5, ax=ax)
    end = [5 * POND.draws, molecules(POND, times=5).value]
    assert ax.lines[1].get_xydata()[-1] == pytest.approx(end)


def test_the_fitted_line_shows_the_singletons_that_were_filtered_out(ax):
    plots.spectrum_fit({"denoised": FILTERED}, ax=ax)
    assert [bar.get_height() for bar in ax.patches][:3] == [0, 90, 52 + 31]
    assert ax.lines[0].get_ydata()[0] > 50
    assert ax.get_title("left") == "denoised (rare kinds removed)"


def test_the_rootogram_pools_by_octaves_and_shows_an_empty_pool(ax):
    plots.spectrum_fit(POND, ax=ax)
    names = [label.get_text() for label in ax.get_xticklabels()]
    assert names == ["1", "2", "3–4", "5–8", "9–16", "17–32", "33–64"]
    assert [bar.get_height() for bar in ax.patches] == [95, 50, 51, 18, 9, 0, 2]
    assert ax.lines[0].get_ydata().sum() == pytest.approx(POND.kinds, rel=0.05)


@pytest.mark.parametrize("by", ["size", "coverage"])
def test_a_comparison_is_marked_where_it_was_made_and_the_curves_reach_it(ax, by):
    sites = {"pond": POND, "bog": Spectrum({1: 20, 2: 9, 9: 3})}
    level = {"size": 900, "coverage": 0.95}[by]
    plot = getattr(plots, f"diversity_by_{by}")
    *curves, upright = plot(sites, comparison=compare(sites, 0, **{by: level}), ax=ax).lines
    assert upright.get_xdata()[0] == pytest.approx(level)
    assert f"common {by}, {level}" in key(ax)
    assert all(dashed.get_xdata()[-1] >= level for dashed in curves[1::3])


def test_sites_stand_at_their_values_under_their_names(ax):
    table = compare({"pond": POND, "bog": Spectrum({1: 20, 2: 9, 9: 3})}, 1, size=50)
    plots.diversity_by_level(table, q=1, ax=ax)
    assert [line.get_ydata()[0] for line in ax.lines[1::2]] == table.column("value")
    assert [label.get_text() for label in ax.get_xticklabels()] == ["pond", "bog"]
    assert ax.get_xlabel() == "Samples, at size 50"


def test_the_profiles_of_completeness_and_evenness_show_the_librarys_figures():
    for plot, estimator in [
        (plots.completeness_profile, completeness),
        (plots.evenness_profile, evenness),
    ]:
        line = plot(POND, [0, 1, 2], ax=Figure().subplots()).lines[0]
        assert line.get_ydata() == pytest.approx(estimator(POND, [0, 1, 2]).value)


def test_the_accumulation_curve_shows_the_mean_and_the_order_given(ax):
    table = accumulation({"a": {"oak": 3, "ash": 1}, "b": {"oak": 1}, "c": {"elm": 2}})
    mean, collected = plots.accumulation_curve(table, ax=ax).lines
    assert mean.get_ydata().tolist() == table.column("kinds")
    assert collected.get_ydata().tolist() == [2, 2, 3]


def test_samples_take_their_groups_colour(ax):
    crowd = {f"s{i}": Spectrum({1: 10 + i, 2: 5}) for i in range(9)}
    levels = {name: ["wet", "dry"][place % 2] for place, name in enumerate(crowd)}
    plots.discovery_curve(crowd, t=1, levels=levels, ax=ax)
    assert key(ax)[:2] == ["wet", "dry"]
    assert [len(line.get_xdata()) for line in ax.lines[2::3]] == [5, 4]


def test_axes_speak_of_what_was_read_unless_terms_are_given(examples):
    sites = read(examples / "beetles.csv")
    ax = plots.diversity_by_size(sites, ax=Figure().subplots())
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Individuals", "Species richness (q = 0)")
    ax = plots.discovery_curve(sites, terms="genera", ax=Figure().subplots())
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Individuals", "Genera found")


def test_a_sheet_has_the_size_and_labels_that_were_asked_for():
    panels = [partial(plots.hill_profile, POND)] * 2
    page = Page(5, 3, title="$1 a $head", x=["kinds"], y=["left", "right"])
    svg = ElementTree.fromstring(render(panels, "svg", page=page, terms="words").content)
    assert (svg.get("width"), svg.get("height")) == ("360pt", "216pt")
    assert {"$1 a $head", "kinds", "left", "right", "(a)", "(b)"} <= {*svg.itertext()}
    with pytest.raises(InputError, match="no room for 2 panels"):
        render(panels, "svg", page=Page(1, 1))
    with pytest.raises(InputError, match="one for each of the 2 panels"):
        render(panels, "svg", page=Page(x=["a", "b", "c"]))


def test_sheets_drawn_in_threads_are_alike_and_leave_no_setting_changed():
    before = dict(matplotlib.rcParams)
    with ThreadPoolExecutor(3) as pool:
        sheets = pool.map(lambda _: render([partial(plots.spectrum_fit, POND)], "svg"), range(3))
    assert len({sheet.content for sheet in sheets}) == 1
    assert dict(matplotlib.rcParams) == before


def test_the_diversity_plots_end_at_the_librarys_figures():
    n = 2 * POND.draws
    hill, covered = diversity(POND, 1, size=n).value, coverage(POND, t=1).value
    for plot, end in [
        (partial(plots.diversity_by_size, q=1), [n, hill]),
        (plots.coverage_by_size, [n, covered]),
        (partial(plots.diversity_by_coverage, q=1), [covered, hill]),
    ]:
        dashed = plot(POND, ax=Figure().subplots()).lines[1]
        assert dashed.get_xydata()[-1] == pytest.approx(end)


def test_the_profile_is_dotted_where_it_is_only_a_lower_bound(ax):
    dotted, solid = plots.hill_profile(POND, [0, 1, 2], ax=ax).lines
    assert dotted.get_ydata() == pytest.approx(diversity(POND, [0, 1, 2]).value)
    assert np.isnan(solid.get_ydata()).tolist() == [True, False, False]


def test_the_check_shows_every_trial_and_hollows_the_misses(ax):
    result = check(POND, t=1, repeats=6, confidence=0.3)
    held, missed, _ = plots.forecast_check(result, ax=ax).lines
    [trials] = result.trials
    assert 0 < len(missed.get_xdata()) == (~trials.held).sum()
    assert held.get_xydata().tolist() == np.c_[trials.truth, trials.value][trials.held].tolist()


def test_rivals_are_named_in_the_check(ax):
    plots.forecast_check({"pond": check(POND, t=1, repeats=2, rivals=["good-toulmin"])}, ax=ax)
    assert key(ax)[:2] == ["default", "good-toulmin"]


def test_a_crowd_is_grey_but_for_five_that_span_it(ax):
    crowd = {f"s{i}": Spectrum({1: 10 + i, 2: 5}) for i in range(9)} | {"bare": None}
    plots.hill_profile(crowd, [1, 2], ax=ax)
    assert key(ax)[:7] == ["s8", "s6", "s4", "s2", "s0", "4 other samples", "1 with no estimate"]
    assert len({line.get_color() for line in ax.lines} - {GREY}) == 5
    chosen = plots.hill_profile(crowd, [1, 2], highlight=["s3"], ax=Figure().subplots())
    assert key(chosen)[:2] == ["s3", "8 other samples"]
    with pytest.raises(InputError, match="no sample 'pond'"):
        plots.hill_profile(crowd, highlight=["pond"], ax=ax)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("plot", OF_SAMPLES, ids=lambda plot: plot.__name__)
def test_no_awkward_sample_stops_a_plot(plot):
    assert b"<svg" in render([partial(plot, AWKWARD)], "svg").content
    assert b"No estimate to draw" in render([partial(plot, {"empty": None})], "svg").content


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", AWKWARD)
def test_an_awkward_sample_can_be_drawn_alone(name):
    panels = [
        partial(plot, {name: AWKWARD[name]}) for plot in (plots.discovery_curve, plots.spectrum_fit)
    ]
    assert name.encode() in render(panels, "svg").content


@pytest.mark.parametrize(
    "names", [["$5 to $6 \\frac{"], ["_a", "$x$", "<script>", "池", "\x1b[2J"]]
)
def test_labels_stay_text(names):
    svg = render([partial(plots.hill_profile, dict.fromkeys(names, POND))], "svg").content
    texts = {node.text for node in ElementTree.fromstring(svg).findall(".//{*}text")}
    assert {name.replace("\x1b", "\\x1b") for name in names} <= texts


@pytest.mark.filterwarnings("error")
def test_a_letter_that_no_font_has_gets_one_note():
    [note] = render([partial(plots.hill_profile, {"\U000187f7": POND})], "pdf").notes
    assert ".svg" in note


def test_a_letter_from_outside_the_default_font_is_found_in_another():
    # Only the STIX fonts that come with matplotlib, and not DejaVu Sans, have this letter.
    sheet = render(
        [partial(plots.hill_profile, {"\N{MATHEMATICAL SCRIPT CAPITAL A}": POND})], "pdf"
    )
    assert sheet.notes == ()
    assert b"/Type3" in sheet.content


def test_the_longest_names_fit_on_the_sheet():
    seen = []

    def panel(ax):
        names = [letter * 200 + str(i) for i, letter in enumerate("abdeghW")]
        seen.append(plots.hill_profile(dict.fromkeys(names, POND), ax=ax).figure)

    render([panel], "png")
    [figure] = seen
    box, plot = figure.legends[0].get_window_extent(), figure.axes[0].get_tightbbox()
    assert 0 <= box.x0 < box.x1 <= figure.bbox.x1
    assert 0 <= box.y0 < box.y1 <= plot.y0
