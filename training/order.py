"""Train the network for data in order, on simulated streams and on cuts of real ones."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import torch

from training import shapes, streams
from training.dependence import SIMULATED, show, stream_cases
from unseen import Spectrum, Stream, forecast
from unseen.forecasting import ordered
from unseen.forecasting.default import order_matters
from unseen.forecasting.mixtures import Mixtures
from unseen.forecasting.ordered_signs import LONG_ENOUGH, Blocks
from unseen.values.replicates import Replicates

T = np.array([0.06, 0.25, 1, 2, 3, 5, 9, 15, ordered.FARTHEST])
CUTS_OF_A_STREAM, CUTS_OF_A_TABLE = 200, 50
FOLDS = 6
SHORTEST, LONGEST, UNITS_SHARE = 32, 150_000, 0.2
SHARES = {SIMULATED: 0.85, "streams": 0.1, "tables": 0.05}
MEMBERS, WIDTH, BATCH, LEARNING_RATE = 6, 48, 128, 0.008
# Real sources are few. More steps, or less blur of the signs and decay, learn them by heart.
STEPS, BLUR, DECAY = 3000, 0.12, 0.12
# 40 gives 95% limits. With few sources it takes more, for them to hold on new ones.
SCORE, MISS_COST = 0.05, 50
# Simulations teach more than holds in real streams. So where the limits are wider than SURE, the
# value is drawn towards the middle of presence in blocks and Heaps' law.
CAUTION, SURE = 0.07, 0.7


class Cut(NamedTuple):
    sample: Spectrum
    new: np.ndarray
    """The kinds that came at each of `T`, or NaN where the stream ends sooner."""
    source: str
    way: str


class Cuts(NamedTuple):
    """A row for each cut."""

    signs: np.ndarray
    curves: np.ndarray
    new: np.ndarray
    source: np.ndarray
    way: np.ndarray


def _cut(draws: np.ndarray, size: int, units: int, rng: np.random.Generator) -> tuple:
    """Take the first `size` draws, as they come or in so many uneven units."""
    draws = draws[: int(size * (1 + T[-1])) + 1]
    _, first, draws = np.unique(draws, return_index=True, return_inverse=True)
    ends = size * (1 + T)
    if units:
        lengths = rng.lognormal(0, rng.uniform(0, 0.8), units * int(1 + T[-1]))
        edges = np.append(0, lengths.cumsum()) * size / lengths[:units].sum()
        ends = np.interp(units * (1 + T), np.arange(len(edges)), edges)
        unit = edges.searchsorted(np.arange(size), side="right") - 1
        sample = Spectrum.from_replicates(Replicates(unit, draws[:size], None, units, True))
    else:
        sample = Stream(draws[:size]).timed()
    found = np.sort(first).searchsorted(ends.astype(int)) - sample.kinds
    return sample, np.where(ends.astype(int) <= len(draws), found, np.nan)


def _random_cut(draws: np.ndarray, source: str, way: str, rng: np.random.Generator) -> list[Cut]:
    size = int(len(draws) * np.exp(rng.uniform(np.log(1 / 50), np.log(1 / 2))))
    units = int(np.exp(rng.uniform(np.log(4), np.log(200)))) * (rng.random() < UNITS_SHARE)
    if size < max(SHORTEST, units):
        return []
    return [Cut(*_cut(draws, size, units, rng), source, way)]


def _varied(draws: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Make another stream of a real one: backwards, of some kinds or draws, or from later on."""
    way = rng.choice(5, p=[0.25, 0.15, 0.2, 0.15, 0.25])
    if way == 1:
        draws = draws[::-1]
    elif way == 2:
        draws = draws[(rng.random(draws.max() + 1) < rng.uniform(0.25, 0.7))[draws]]
    elif way == 3:
        draws = draws[rng.random(len(draws)) < rng.uniform(0.1, 0.6)]
    later = way == 4 or (way and rng.random() < 0.5)
    return draws[int(later * rng.uniform(0, 0.7) * len(draws)) :]


def real_cuts(corpus: Path) -> Iterator[Cut]:
    """A table's units, in the order of its rows, make a stream too."""
    for way, count in (("streams", CUTS_OF_A_STREAM), ("tables", CUTS_OF_A_TABLE)):
        for source, saved, rng in shapes.sources(corpus / way):
            if way == "tables":
                times = rng.binomial(saved["count"], min(LONGEST / saved["count"].sum(), 1))
                unit, draws = (np.repeat(saved[name], times) for name in ("unit", "kind"))
                draws = draws[np.argsort(unit + rng.random(len(unit)))].astype(np.int64)
            else:
                draws = saved["kinds"].astype(np.int64)
            for _ in range(count):
                yield from _random_cut(_varied(draws, rng), source, way, rng)


def simulated_cuts(sources: dict[Callable, int]) -> Iterator[Cut]:
    for source, count in sources.items():
        rng = np.random.default_rng(zlib.crc32(source.__name__.encode()))
        for _ in range(count):
            draws = source(rng)
            for _ in range(2):
                yield from _random_cut(draws, source.__name__, SIMULATED, rng)


def _as_rows(cuts: list[Cut]) -> Cuts:
    blocks = [Blocks(cut.sample) for cut in cuts]
    fixed = [[cut.sample.independent() for cut in cuts], [each.presence for each in blocks]]
    fixed = np.array([Mixtures.of(each).expected_kinds(T, 0.95).value for each in fixed])
    signs, curves = [], []
    for own, forecasts in zip(blocks, fixed.swapaxes(0, 1), strict=True):
        signs.append(ordered.signs(own, *forecasts[:, np.isin(T, ordered.LANDMARKS)]))
        curves.append(ordered.simple_curves(*forecasts, own.sample.kinds, own.exponent, T))
    return Cuts(*map(np.array, (signs, curves, *list(zip(*cuts, strict=True))[1:])))


def as_rows(cuts: Iterable[Cut]) -> Cuts:
    usable = (cut for cut in cuts if cut.sample.kinds > 1)
    parts = map(_as_rows, iter(lambda: list(islice(usable, 256)), []))
    return Cuts(*map(np.concatenate, zip(*parts, strict=True)))


def train(cuts: Cuts, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Train the `MEMBERS` side by side, and join them into one network that gives their mean."""
    torch.set_num_threads(1)
    torch.manual_seed(int(rng.integers(2**32)))
    tensor = partial(torch.tensor, dtype=torch.float32)
    worth = _worth(cuts)
    chances = worth.sum(axis=1)
    signs, curves, t = tensor(cuts.signs), tensor(cuts.curves), tensor(T)
    truth, worth = tensor(np.log1p(np.nan_to_num(cuts.new))), tensor(worth)
    learnt = _initial(signs.shape[1])
    scales = {"centre": signs.mean(0), "scale": signs.std(0)}
    optimiser = torch.optim.AdamW(
        {"params": value, "weight_decay": DECAY * name.endswith("weights")}
        for name, value in learnt.items()
    )
    batches = rng.choice(len(signs), (STEPS, MEMBERS, BATCH), p=chances / chances.sum())
    for step, rows in enumerate(torch.tensor(batches)):
        for group in optimiser.param_groups:
            group["lr"] = LEARNING_RATE * min((step + 1) / 20, 1, 1.5 * (1 - step / STEPS))
        blurred = signs[rows] + BLUR * scales["scale"] * torch.randn(BATCH, signs.shape[1])
        out = ordered.outputs(learnt | scales, blurred, torch)
        value = ordered.blend(out, curves[rows], torch)
        error = torch.log1p(value) - truth[rows]
        # The limits are built around the value, but must not pull it from the median.
        below, above = ordered.margins(out, value.detach(), t, torch)
        miss = torch.relu(error.detach() - below) + torch.relu(-error.detach() - above)
        loss = error.abs() + SCORE * (below + above + MISS_COST * miss)
        away = torch.log1p(value) - torch.log1p(curves[rows][..., 1:3, :].mean(-2).exp())
        loss = loss + CAUTION * ((below + above).detach() - SURE).relu() * away**2
        optimiser.zero_grad()
        ((loss * worth[rows]).sum(-1) / worth[rows].sum(-1)).mean().backward()
        torch.nn.utils.clip_grad_norm_(learnt.values(), 1.0, error_if_nonfinite=True)
        optimiser.step()
    own = {name: value.detach().numpy() for name, value in (learnt | scales).items()}
    return own | {
        "input_weights": np.hstack(own["input_weights"]),
        "input_bias": own["input_bias"].ravel(),
        "output_weights": np.vstack(own["output_weights"]) / MEMBERS,
        "direct_weights": own["direct_weights"].mean(axis=0),
        "output_bias": own["output_bias"].mean(axis=0)[0],
    }


def _initial(signs: int) -> dict[str, torch.Tensor]:
    start = {
        "input_weights": 0.7 / signs**0.5 * torch.randn(MEMBERS, signs, WIDTH),
        "input_bias": torch.zeros(MEMBERS, 1, WIDTH),
        "output_weights": 0.01 * torch.randn(MEMBERS, WIDTH, ordered.OUTPUTS),
        "direct_weights": torch.zeros(MEMBERS, signs, ordered.OUTPUTS),
        "output_bias": torch.zeros(MEMBERS, 1, ordered.OUTPUTS),
    }
    # Start between presence in blocks and Heaps' law, which bracket most outcomes.
    start["output_bias"][..., 2:4] = 1.5
    return {name: value.requires_grad_() for name, value in start.items()}


def _worth(cuts: Cuts) -> np.ndarray:
    """What each outcome counts for. Most questions are about t from 1 to 9, with something new."""
    worth = np.isfinite(cuts.new) * np.where(cuts.new >= 10, 1, 0.2)
    worth *= np.where((T >= 1) & (T <= 9), 1, 0.3)
    for way, share in SHARES.items():
        worth[cuts.way == way] *= share / worth[cuts.way == way].sum()
    return worth


def examples(corpus: Path) -> Cuts:
    return as_rows(chain(real_cuts(corpus), simulated_cuts(streams.SOURCES)))


def write(cuts: Cuts, path: Path = ordered.PARAMETERS) -> None:
    np.savez_compressed(path, **train(cuts, np.random.default_rng(0)))


def leave_sources_out(corpus: Path, cuts: Cuts) -> None:
    """Score `forecast` itself on each real stream, by a network that never met its source."""
    cases = [case for case in stream_cases(corpus) if case.source != SIMULATED]
    real = sorted({case.source for case in cases}, key=lambda name: zlib.crc32(name.encode()))
    found = np.empty((3, len(cases)))
    with TemporaryDirectory() as folder:
        for fold in range(FOLDS):
            out, path = real[fold::FOLDS], Path(folder, f"{fold}.npz")
            write(Cuts(*(field[~np.isin(cuts.source, out)] for field in cuts)), path)
            with patch.object(ordered, "PARAMETERS", path):
                for row, case in enumerate(cases):
                    if case.source in out:
                        found[:, row] = forecast(case.sample, case.t).triples()[0]
    samples, _, truth, _, scored = zip(*cases, strict=True)
    units, shows, draws = np.array([(s.units or 0, order_matters(s), s.draws) for s in samples]).T
    groups = {
        "in order, from the start": np.array(scored),
        "  from anywhere, t to 29": units == 0,
        "    no sign, short": (units + shows == 0) & (draws < LONG_ENOUGH[1]),
        "    no sign, long": (units + shows == 0) & (draws >= LONG_ENOUGH[1]),
        "  as units": units > 0,
    }
    for title, rows in groups.items():
        show(np.log1p(found) - np.log1p(truth), rows, title)
