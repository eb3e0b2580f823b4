"""The discovery curve: kinds against effort, or for a library, molecules against reads."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from unseen.forecasting.default import order_matters
from unseen.forecasting.forecast import forecast, horizon
from unseen.measures.library import molecules, repaired, trusted_depth
from unseen.measures.rarefaction import rarefied_kinds
from unseen.show.plots.chart import (
    Chart,
    OneOrMany,
    by_name,
    effort_label,
    sample_chart,
    traced,
)
from unseen.show.plots.curves import Curve, draw_curves
from unseen.values.arguments import Floats, as_numbers
from unseen.values.estimate import Band
from unseen.values.spectrum import Spectrum
from unseen.values.stream import Stream
from unseen.values.terms import LIBRARY, Terms, Wording

# Shares of the sample, close enough for a smooth line on a linear or a logarithmic axis.
SHARES = np.union1d(np.linspace(0, 1, 21), np.geomspace(1e-3, 1, 25))[:-1]
# On a linear axis, a sample under this share of the whole would be lost in the corner.
LEAST_SHARE = 1 / 32


def discovery_curve(
    samples: OneOrMany,
    t: float | None = None,
    *,
    size: float | None = None,
    at_least: int = 1,
    method: str | None = None,
    max_kinds: float | None = None,
    confidence: float = 0.95,
    levels: Mapping[str, str] | None = None,
    highlight: Sequence[str] = (),
    terms: Wording = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the kinds found against effort: solid up to the sample, and dashed beyond it.

    The solid part is the mean over subsamples, or a Stream's own history if its order matters.

    Parameters
    ----------
    samples
        One sample, or samples by name.
    t, size
        Where the forecast ends, as further effort or as a total. By default, past the horizon.
    at_least, method, max_kinds, confidence
        As in `forecast`. With `at_least` above 1 only the forecast is drawn, and only the default
        method has a horizon.
    levels, highlight, terms, ax
        As for every plot; see `unseen.plots`.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> discovery_curve(Spectrum({1: 9, 2: 4}, units=20), ax=Figure().subplots()).get_xlabel()
    'Sampling units'
    """
    chart = sample_chart(ax, samples, highlight, levels, terms)
    if t is None and size is None:
        t = _past_horizons(samples)

    def trace(sample: Spectrum) -> Curve:
        last = t if size is None else max(float(as_numbers(size, "size")) / sample.size - 1, 0)
        reach = horizon(sample, max_kinds=max_kinds) if method is None and at_least == 1 else np.nan
        further = _steps(float(as_numbers(last or 0, "t")), reach)
        new = forecast(
            sample,
            further,
            at_least=at_least,
            method=method,
            max_kinds=max_kinds,
            confidence=confidence,
        )
        shares, found = _so_far(sample) if at_least == 1 else (SHARES[:0], SHARES[:0])
        seen = float(sample.f[sample.k >= at_least].sum())
        ahead = seen + np.array([new.value, new.low, new.high])
        ahead[:, 0] = seen
        # A named method may stray far outside what is possible, and take the scale with it.
        ahead[0, (ahead[0] < 0) | (ahead[0] > seen + 2 * further * sample.draws)] = np.nan
        return Curve(
            np.append(shares, 1 + further) * sample.size,
            Band(*np.hstack([[found] * 3, ahead])),
            own=len(shares),
            horizon=(1 + reach) * sample.size,
        )

    scale = _draw(chart, traced(samples, trace), confidence)
    kinds = "Kinds found" if at_least == 1 else f"Kinds seen {at_least:,} times or more"
    return chart.finish(effort_label(samples) + scale, kinds + f", by {method}" * bool(method))


def library_curve(
    libraries: OneOrMany,
    times: float = 10,
    *,
    max_kinds: float | None = None,
    confidence: float = 0.95,
    levels: Mapping[str, str] | None = None,
    highlight: Sequence[str] = (),
    terms: Wording = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot distinct molecules against reads.

    Parameters
    ----------
    libraries
        One library, or libraries by name.
    times
        Where each curve ends, as a multiple of its present depth.
    max_kinds, confidence
        As in `molecules`.
    levels, highlight, terms, ax
        As for every plot; see `unseen.plots`.
    """
    words = terms if isinstance(terms, Terms) else Terms.named(terms or "", LIBRARY)
    chart = sample_chart(ax, libraries, highlight, levels, words)

    def trace(sample: Spectrum) -> Curve:
        library, trusted = repaired(sample), trusted_depth(sample, max_kinds)
        further = _steps(max(float(as_numbers(times, "times")) - 1, 0), trusted - 1)
        depths = np.append(SHARES, 1 + further)
        found = molecules(sample, times=depths, max_kinds=max_kinds, confidence=confidence)
        return Curve(
            depths * library.reads,
            Band(found.value, found.low, found.high),
            own=len(SHARES),
            horizon=trusted * library.reads if library.sound else np.nan,
        )

    scale = _draw(chart, traced(libraries, trace), confidence)
    found = [repaired(each) for each in by_name(libraries).values() if each and not each.units]
    capped = any(not library.sample.draws_known for library in found)
    return chart.finish("Draws" + " (at least)" * capped + scale, "Distinct kinds")


def _past_horizons(samples: OneOrMany) -> float:
    """Choose a t that shows most horizons. A few of the samples are enough to judge by."""
    found = [sample for sample in by_name(samples).values() if sample]
    known = [horizon(sample) for sample in found[:: 1 + len(found) // 16]]
    return float(np.clip(1.5 * np.median(known or [0]), 3, 99))


def _steps(last: float, reach: float) -> Floats:
    """Values of t from 0 to `last`, with the horizon among them."""
    steps = np.expm1(np.linspace(0, np.log1p(last), 40)).clip(max=last)
    return np.union1d(steps, [reach] if reach < last else [])


def _so_far(sample: Spectrum) -> tuple[Floats, Floats]:
    """Return shares of the sample below 1, and the kinds in each."""
    if isinstance(sample, Stream) and order_matters(sample):
        draws, kinds = np.array([(0, 0), *sample.discoveries().items()], dtype=float)[:-1].T
        return draws / sample.draws, kinds
    if (units := sample.replicates) and order_matters(sample):
        taken = np.unique(np.floor(np.linspace(0, units.units - 1, 200)))
        return taken / units.units, np.searchsorted(np.sort(units.arrivals), taken).astype(float)
    # The forecast is of further units, so the curve up to it adds whole units too.
    intact = (
        Spectrum.from_counts(units.homes, units=units.units) if units else sample.diagnosis.sample
    )
    kinds = rarefied_kinds(intact, SHARES * intact.size)
    if intact.censored:
        # Where a subsample might miss kinds of the last class, their unknown counts matter.
        kinds[intact.f[-1] * (1 - SHARES) ** intact.k[-1] > 0.02 * kinds] = np.nan
    return SHARES, kinds


def _draw(chart: Chart, curves: Mapping[str, Curve | None], confidence: float) -> str:
    """Draw the curves, and return what the label of the effort must add about its scale."""
    draw_curves(chart, curves, confidence)
    spans = np.array([(curve.x[curve.own], curve.x[-1]) for curve in curves.values() if curve])
    if not spans.size:
        return ""
    sizes, end = spans[:, 0], spans[:, 1].max()
    if np.quantile(sizes, 0.25, method="lower") < LEAST_SHARE * end:
        chart.ax.set(xscale="log", xlim=(max(sizes.min() / 30, 1), end * 1.1))
        return ", on a log scale"
    chart.ax.set_xlim(0, end * 1.02)
    return ""
