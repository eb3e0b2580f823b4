"""Single cells against depth: sequencing saturation, and the UMIs and genes of the median cell.

A molecule, or a gene, shows in a subsample if any of its reads does. So each cell has one
spectrum for its molecules and one for its genes, and both are rarefied and forecast alike.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from unseen.forecasting.forecast import CANDIDATES, TOLERANCE
from unseen.forecasting.mixtures import Mixtures
from unseen.measures.batch import Row, Table
from unseen.measures.library import molecules, repaired
from unseen.values.arguments import Floats, as_numbers, check_confidence
from unseen.values.display import readable
from unseen.values.errors import InputError
from unseen.values.estimate import Band, normal_quantile
from unseen.values.notes import Note
from unseen.values.sequencing import Cells, pooled

TIMES = (0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10)
LARGEST_TIMES = 1e6
# One cell has too few duplicates for a forecast, so cells of like size are forecast together.
STRATA, FEWEST_MOLECULES = 5, 300_000
# The median's own scatter is simulated, with about this many cells in all.
SIMULATED = 300_000
# A cell's depth is taken to lie within this factor of that of its stratum.
PACES = np.geomspace(1 / 16, 16, 33)
# The horizon is sought among these multiples of the present depth.
REACHES = 1 + CANDIDATES[(CANDIDATES >= 0.1) & (CANDIDATES <= 1e3)][::2]


class Forecasts(NamedTuple):
    """A column for each cell."""

    means: Floats
    """The value and its limits."""
    spread: Floats
    """The variance that the outcomes have beyond that of the values."""
    error: Floats
    """The variance of an outcome about its value."""


class PerCell:
    """One count, of molecules or of genes, in every cell."""

    def __init__(self, spectra: Any, order: Floats) -> None:
        self.spectra, k = spectra.astype(float), np.arange(spectra.shape[1])
        self.seen, self.once = self.spectra @ (k > 0), self.spectra @ (k == 1)
        self.twice = self.spectra @ (k == 2)
        count = int(np.clip(self.seen.sum() // FEWEST_MOLECULES, 1, min(STRATA, len(order))))
        parts = np.array_split(np.argsort(order, kind="stable"), count)
        self.strata = [part for part in parts if self.seen[part].any()]
        self.fits = Mixtures.of([pooled(spectra[part]) for part in self.strata])
        replicates = int(np.clip(SIMULATED // len(order), 4, 400)) // 2
        noise = np.random.default_rng(0).standard_normal((replicates, len(order)))
        self._noise = np.vstack([noise, -noise])

    def medians(self, times: Floats, confidence: float) -> Band:
        z, bands = normal_quantile(confidence), []
        for x in times.tolist():
            means, spread, error = self._within(x) if x <= 1 else self._beyond(x - 1, confidence)
            value = np.median(means[0] + np.sqrt(spread) * self._noise, axis=1).mean()
            strays = np.median(means[0] + np.sqrt(error) * self._noise, axis=1) - value
            scatter = z * np.sqrt(np.mean(strays**2)) + 0.5 * (x != 1)
            below, above = np.hypot(np.median(means[1:], axis=1) - np.median(means[0]), scatter)
            least = np.median(self.seen) if x >= 1 else 0
            bands.append((max(value, least), max(value - below, least), max(value + above, least)))
        return Band(*np.reshape(bands, (-1, 3)).T)

    def horizon(self) -> float:
        """Find the multiple of the present depth up to which the median holds to the tolerance."""
        limits = np.array([np.median(self._beyond(x - 1, 0.9).means[1:], axis=1) for x in REACHES])
        spans = np.maximum.accumulate(np.sqrt((limits[:, 1] + 1) / (limits[:, 0] + 1)))
        return float(np.exp(np.interp(1 + TOLERANCE, spans, np.log(REACHES), left=0)))

    def _within(self, share: float) -> Forecasts:
        """Keep each read with the chance `share`."""
        missed = (1 - share) ** np.arange(self.spectra.shape[1])
        variance = self.spectra @ (missed * (1 - missed))
        return Forecasts(np.array([self.spectra @ (1 - missed)] * 3), variance, variance)

    def _beyond(self, t: float, confidence: float) -> Forecasts:
        """Share each stratum's forecast between its cells, by their singletons and their pace."""
        curves = np.array(self.fits.expected_kinds(t * PACES, confidence))
        new = np.zeros((3, len(self.seen)))
        for row, part in enumerate(self.strata):
            each = np.interp(self._log_paces(row), np.log(PACES), curves[0, row] / PACES)
            weights = (self.once[part] + 1e-9) * each + 1e-200
            new[:, part] = np.outer(curves[:, row, len(PACES) // 2], weights / weights.sum())
        # A cell's singletons scatter about their mean, and t multiplies that in the forecast.
        built_in = new[0] ** 2 / (self.once + 1)
        return Forecasts(self.seen + new, np.maximum(new[0] - built_in, 0), new[0] + built_in)

    def _log_paces(self, row: int) -> Floats:
        """Some cells were amplified more. Their doubletons tell, as far as they exceed chance."""
        once, twice = self.once[self.strata[row]] + 0.5, self.twice[self.strata[row]] + 0.5
        logs, errors = np.log(twice / once * once.sum() / twice.sum()), 1 / once + 1 / twice
        real = max(float(np.mean(logs**2 - errors)), 0)
        return np.asarray(logs * real / (real + errors))


class Experiment:
    """The curves of one library's cells."""

    def __init__(self, cells: Cells) -> None:
        self.library = pooled(cells.molecules)
        self.reads_per_cell = self.library.draws / len(cells)
        self.sound = repaired(self.library).sound
        reads = cells.molecules @ np.arange(cells.molecules.shape[1])
        counts = {"median_umis" if cells.umis else "median_fragments": cells.molecules}
        counts |= {} if cells.genes is None else {"median_genes": cells.genes}
        self.counts = {name: PerCell(spectra, reads) for name, spectra in counts.items()}
        self.measures = ["saturation", *self.counts]
        reaches = (each.horizon() for each in self.counts.values())
        self.horizon = min(reaches) if self.sound else 1.0
        """In multiples of the present depth."""

    def curve(self, measure: str, times: Floats, confidence: float) -> Band:
        if measure != "saturation":
            band = self.counts[measure].medians(times, confidence)
            unknown = (times > 1) & (not self.sound)
            least = np.median(self.counts[measure].seen)
            return Band(*np.where(unknown, [[np.nan], [least], [np.inf]], band))
        seen = molecules(self.library, times=times, confidence=confidence)
        reads = np.maximum(times * self.library.draws, 1)
        shares = np.clip(1 - np.array([seen.value, seen.high, seen.low]) / reads, 0, 1)
        return Band(*shares * (times > 0))

    def notes(self, times: float) -> tuple[Note, ...]:
        if times <= 1:
            return ()
        if not self.sound or times <= self.horizon:
            return molecules(self.library, times=1).notes
        text = (
            f"Beyond {readable(self.horizon * self.reads_per_cell)} reads per cell, the medians "
            f"may be off by more than {TOLERANCE:.0%}. There, plan with the limits."
        )
        return (Note("past-horizon", text, horizon=self.horizon - 1, tolerance=TOLERANCE),)


@lru_cache(maxsize=8)
def experiment(cells: Cells) -> Experiment:
    if not isinstance(cells, Cells):
        raise InputError(f"Expected Cells, not a {type(cells).__name__}. Use unseen.read_cells.")
    return Experiment(cells)


def saturation(
    cells: Cells | Mapping[str, Cells],
    reads_per_cell: ArrayLike | None = None,
    *,
    times: ArrayLike | None = None,
    confidence: float = 0.95,
) -> Table:
    """Give the sequencing saturation, and the median UMIs and genes per cell, at several depths.

    A depth is a mean of `reads_per_cell`, or `times` the present one. Reads are those that count
    towards a molecule of a called cell. Below the present depth, the limits are for one random
    subsample; above it, for what further sequencing will show. ATAC gives `median_fragments`.

    Parameters
    ----------
    cells
        The called cells, as `read_cells` gives them.
    reads_per_cell
        A mean depth, or several.
    times
        A multiple of the present depth, in place of `reads_per_cell`.
    confidence
        The level of the limits.

    Examples
    --------
    >>> cells = Cells.of([0, 0, 0, 1, 1], reads=[1, 1, 4, 1, 3], gene=[7, 7, 8, 7, 9])
    >>> [(row["measure"], row["value"]) for row in saturation(cells, times=1)]
    [('saturation', 0.5), ('median_umis', 2.5), ('median_genes', 2.0)]
    """
    check_confidence(confidence)
    table = Table()
    for name, each in by_name(cells).items():
        run, asked = experiment(each), []
        if reads_per_cell is not None:
            asked += [as_numbers(reads_per_cell, "reads_per_cell").ravel() / run.reads_per_cell]
        if times is not None or not asked:
            asked += [as_numbers(TIMES if times is None else times, "times").ravel()]
        depths = np.unique(np.concatenate(asked))
        if depths.max(initial=0) > LARGEST_TIMES:
            raise InputError(f"A depth may be at most {LARGEST_TIMES:,.0f} times the present one.")
        bands = {measure: run.curve(measure, depths, confidence) for measure in run.measures}
        for place, x in enumerate(depths.tolist()):
            row: Row = {"sample": name, "reads_per_cell": x * run.reads_per_cell}
            notes = run.notes(x) if x != 1 else (present_depth(each),)
            for measure, band in bands.items():
                figures = {field: float(of[place]) for field, of in band._asdict().items()}
                table.append(row | {"measure": measure} | figures | {"notes": notes})
    return table


def by_name(cells: Cells | Mapping[str, Cells]) -> Mapping[str, Cells]:
    return cells if isinstance(cells, Mapping) else {"": cells}


def present_depth(cells: Cells) -> Note:
    run = experiment(cells)
    reach = run.horizon * run.reads_per_cell
    text = f"The present depth is {readable(run.reads_per_cell)} reads per cell."
    if run.horizon > 1:
        depth = f"{readable(reach)} ({readable(run.horizon)}x)"
        text += f" Forecasts of the medians hold to {TOLERANCE:.0%} up to {depth}."
    per_read = (cells.sequenced or np.nan) / cells.reads
    if per_read > 1.005:
        text += f" The run has {readable(per_read)} reads for each that counts in a cell."
    return Note("present-depth", text, cells=len(cells), horizon=reach, sequenced=per_read)
