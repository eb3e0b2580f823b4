"""The prior over streams: simulated draws whose population bursts, drifts and is replaced."""

import numpy as np

from unseen import simulation
from unseen.simulation.populations import Population

Rng = np.random.Generator


def episodes(rng: Rng) -> np.ndarray:
    """Visits, days or chapters. Each kind's rate follows conditions that change between them."""
    kinds = int(_between(rng, 40, 6000))
    count = int(_between(rng, 25, min(500, 4e5 / kinds)))
    lengths = rng.lognormal(0, rng.uniform(0, 1), count)
    time = lengths.cumsum() / lengths.sum()
    logs = _sometimes(rng, 0.8, rng.uniform(0, 2)) * rng.standard_normal((count, kinds), np.float32)
    logs += np.log(_population(rng, kinds).probabilities)
    for _ in range(rng.integers(3)):
        phases = _conditions(rng, time) @ rng.normal(size=(2, kinds)) + rng.uniform(0, 7, kinds)
        logs += rng.uniform(0.5, 4) * np.cos(phases.astype(np.float32))
    if rng.random() < 0.5:  # Some periods are more even, and so richer, than others.
        steps = _in_periods(rng, time, rng.normal(0, rng.uniform(0, 0.3), 60))
        logs *= np.exp(steps + rng.normal(-0.1, 0.25) * time)[:, None]
    rates = np.exp(logs - logs.max(axis=1, keepdims=True))
    size = np.clip(kinds * _between(rng, 1, 200), 1500, 60_000)
    if rng.random() < 0.1:
        return _replaced(rng, _roll_calls(rng, rates, size), 0.8)
    below, sizes = rates.cumsum(axis=1), rng.poisson(size * lengths / lengths.sum())
    draws = [row.searchsorted(rng.random(n) * row[-1]) for row, n in zip(below, sizes, strict=True)]
    draws = _replaced(rng, np.concatenate(draws), 0.3)
    mistyped = rng.random(len(draws)) < _sometimes(rng, 0.3, _between(rng, 0.001, 0.1))
    return np.where(mistyped, -1 - np.arange(len(draws)), draws)


def regions(rng: Rng) -> np.ndarray:
    """Places or topics in turn. They differ in richness, and some kinds are their own."""
    kinds, count = int(_between(rng, 30, 20_000)), int(_between(rng, 5, 300))
    size, rough = np.clip(kinds * _between(rng, 1, 300), 1500, 60_000), _between(rng, 0.05, 1.5)
    trend = _sometimes(rng, 0.7, 2) * rng.standard_t(3, count).cumsum() / np.sqrt(count)
    richness = (rough * (trend + rng.random() * rng.normal(size=count))).clip(-3, 3)
    lengths = rng.lognormal(0, rng.uniform(0, 1.5), count)
    region = np.repeat(np.arange(count), rng.poisson(size * lengths / lengths.sum()))
    ranks = simulation.independent(_population(rng, kinds), len(region), rng=rng)
    stretch = np.exp(richness - richness.mean())[region]
    ranks = ((ranks + rng.random(len(ranks))) * stretch).astype(np.int64)
    seats = np.arange(ranks.max() + 1)
    local = rng.random(len(seats)) < rng.random() ** 2
    local &= seats >= _sometimes(rng, 0.5, _between(rng, 1, kinds / 5 + 2))
    revisited = rng.integers(int(_between(rng, 2, 60)), size=count)
    left_behind = np.cumsum(rng.random(count) < _between(rng, 0.05, 1))
    pool = revisited if rng.random() < 0.6 else left_behind
    draws = ranks + len(seats) * local[ranks] * (1 + pool[region])
    return _echoed(rng, draws, _sometimes(rng, 0.8, rng.uniform(0, 0.9)))


def steady(rng: Rng) -> np.ndarray:
    """A source whose laws never change, though its kinds may burst or be replaced."""
    kinds = int(_between(rng, 10, 300_000))
    size = int(np.clip(kinds * _between(rng, 0.3, 100), 1500, 200_000))
    draws = simulation.independent(_population(rng, kinds), size, rng=rng)
    if rng.random() < 0.1:
        return np.repeat(draws, 1 + rng.binomial(rng.choice([1, 1, 3]), rng.random(), size))
    echo = _between(rng, 0.002, 0.1) if rng.random() < 0.3 else rng.uniform(0.05, 0.7)
    return _echoed(rng, _replaced(rng, draws, 0.3), _sometimes(rng, 0.85, echo))


def book(rng: Rng) -> np.ndarray:
    """Zipf's law, steeper among rare words. Each chapter has a topic, and a style that wanders."""
    size, chapters = int(_between(rng, 15_000, 600_000)), int(_between(rng, 10, 400))
    lengths = rng.lognormal(0, rng.uniform(0.2, 1), chapters)
    chapter = np.repeat(np.arange(chapters), rng.poisson(size * lengths / lengths.sum()))
    wander = rng.normal(size=chapters).cumsum() / np.sqrt(chapters)
    style = _between(rng, 0.15, 0.8) * (wander * rng.random() + rng.normal(size=chapters))
    ranks, knee = np.arange(2.0, 10**5), _between(rng, 100, 30_000)
    steepness, tail = rng.uniform(0.9, 1.15), rng.uniform(0.4, 1.8)
    common = Population(ranks**-steepness * (1 + ranks / knee) ** -tail)
    draws = simulation.independent(common, len(chapter), rng=rng) + rng.random(len(chapter))
    beyond = rng.random(len(draws)) < common.probabilities[-1] * len(ranks) / tail
    draws[beyond] = len(ranks) * rng.random(beyond.sum()) ** (-1 / (steepness + tail - 1))
    draws = np.minimum(draws * np.exp(style)[chapter], 1e12).astype(np.int64)
    topics = np.cumsum(rng.random(chapters) < _between(rng, 0.03, 1))
    if rng.random() < 0.6:  # Old topics come back.
        topics = rng.integers(int(_between(rng, 3, chapters)), size=chapters + 1)[topics]
    # The rarer a word, the more likely it is to keep to one topic.
    own = rng.random(1000)[draws % 1000] < _between(rng, 0.05, 1) * draws / (draws + knee / 2)
    draws = draws * (chapters + 2) + own * (1 + topics[chapter])
    # Some chapters are full of names, or of terms, that the others hardly use.
    listed = np.minimum(
        _between(rng, 2e-4, 0.01) * rng.lognormal(0, rng.uniform(1, 2.5), chapters), 0.3
    )
    named = rng.random(len(draws)) < _sometimes(rng, 0.7, listed[chapter])
    draws[named] = -1 - _between(rng, 500, 20_000) * rng.pareto(1, named.sum()).clip(max=1e9)
    return _echoed(rng, draws, _between(rng, 0.015, 0.5))


def community(rng: Rng) -> np.ndarray:
    """A few founders and many passers-by, who join at a pace that wanders and mostly grows."""
    kinds, rough = int(_between(rng, 40, 3000)), _between(rng, 0.3, 1.5)
    steps = rough * rng.standard_t(3, 200) / np.sqrt(200) + rng.normal(2, 1.5) / 200
    pace = np.exp(steps.cumsum().clip(-8, 8) + rng.random() * rng.normal(size=200))
    joins = (rng.choice(200, kinds, p=pace / pace.sum()) + rng.random(kinds)) / 200
    sizes = np.minimum(rng.random(kinds) ** -rng.uniform(0.8, 2.2), 2000)
    stays = _between(rng, 0.001, 0.03) * sizes**0.7 * rng.lognormal(0, 1, kinds)
    founders = int(_between(rng, 1, 10))
    joins[:founders], stays[:founders] = 0, rng.uniform(0.2, 1.5, founders)
    sizes[:founders] = rng.dirichlet(np.ones(founders)) * sizes.sum() * _between(rng, 0.3, 4)
    draws = np.repeat(np.arange(kinds), np.ceil(sizes * rng.random(kinds)).astype(int))
    times = joins[draws] + stays[draws] * rng.random(len(draws))
    draws = draws[np.argsort(times)][: np.count_nonzero(times < 1)]
    return _echoed(rng, draws, _sometimes(rng, 0.5, rng.uniform(0, 0.7)))


def sessions(rng: Rng) -> np.ndarray:
    """A few kinds at a time, each of which stays a while and never returns."""
    kinds, stay = int(_between(rng, 100, 20_000)), _between(rng, 1.2, 30)
    lengths = rng.geometric(1 / stay, kinds) if rng.random() < 0.7 else 1 + rng.poisson(stay, kinds)
    draws = np.repeat(np.arange(kinds), lengths)
    at_once = _sometimes(rng, 0.7, _between(rng, 1, kinds / 20))
    return draws[np.argsort(draws + at_once * rng.random(len(draws)))]


def panel(rng: Rng) -> np.ndarray:
    """Members who are listed in each round, unless absent, and are now and then replaced."""
    seats, rounds = int(_between(rng, 20, 1500)), int(_between(rng, 8, 80))
    churn = _between(rng, 0.003, 0.4) * rng.lognormal(0, rng.uniform(0, 0.5), (rounds, 1))
    churn = churn * rng.lognormal(0, rng.random(), seats)
    members = (rng.random((rounds, seats)) < churn).cumsum(axis=0) * seats + np.arange(seats)
    if rng.random() < 0.6:
        members = rng.permuted(members, axis=1)
    return members[rng.random(members.shape) > _sometimes(rng, 0.5, _between(rng, 0.01, 0.5))]


# The streams that training draws from each source.
SOURCES = {episodes: 3600, regions: 2900, steady: 2000, book: 2000, community: 800}
SOURCES |= {sessions: 300, panel: 900}


def _population(rng: Rng, kinds: int) -> Population:
    if rng.random() < 0.45:
        rates = np.sort(rng.lognormal(0, rng.uniform(0, 3), kinds))[::-1]
    else:
        rates = (np.arange(kinds) + _between(rng, 1, kinds / 30 + 10)) ** -rng.uniform(0.6, 2.1)
    return Population(rates / rates.sum())


def _conditions(rng: Rng, time: np.ndarray) -> np.ndarray:
    """Two conditions at each time, which wander, follow the seasons, or jump."""
    steps = rng.standard_t(rng.choice([1.5, 5]), (len(time), 2)) / np.sqrt(len(time))
    angle = 2 * np.pi * time * _between(rng, 2, 40)
    ways = [
        steps.cumsum(axis=0) * _between(rng, 0.5, 6),
        np.column_stack([np.sin(angle), np.cos(angle)]),
        _in_periods(rng, time, rng.normal(size=(60, 2))) * _between(rng, 0.5, 3),
    ]
    return ways[rng.integers(len(ways))]


def _in_periods(rng: Rng, time: np.ndarray, values: np.ndarray) -> np.ndarray:
    ends = np.sort(rng.random(int(_between(rng, 2, len(values) - 1))))
    return values[ends.searchsorted(time)]


def _roll_calls(rng: Rng, rates: np.ndarray, size: float) -> np.ndarray:
    """Each episode lists a kind at most once, as a checklist or a round of polling does."""
    chances = np.minimum(rates / (np.quantile(rates, _between(rng, 0.05, 0.9)) + 1e-30), 1)
    chances = chances[: max(int(size / chances.sum(axis=1).mean()), 12)]
    order, shuffled = rng.permutation(rates.shape[1]), rng.random() < 0.5
    rolls = [order[rng.random(len(order)) < row[order]] for row in chances]
    return np.concatenate([rng.permutation(roll) if shuffled else roll for roll in rolls])


def _replaced(rng: Rng, draws: np.ndarray, chance: float) -> np.ndarray:
    if rng.random() > chance:
        return draws
    seats = draws.max() + 1
    lives = len(draws) * _between(rng, 0.004, 3) * rng.lognormal(0, rng.uniform(0.1, 1.2), seats)
    generations = np.arange(len(draws)) / lives[draws] + rng.random(seats)[draws]
    return generations.astype(np.int64) * seats + draws


def _echoed(rng: Rng, draws: np.ndarray, echo: float) -> np.ndarray:
    reach = _between(rng, 1.5, len(draws) / 20)
    return draws[simulation.sources.echoes(len(draws), echo, reach, rng)]


def _between(rng: Rng, least: float, most: float) -> float:
    """Any order of magnitude is as likely as another."""
    return float(np.exp(rng.uniform(np.log(least), np.log(most))))


def _sometimes(rng: Rng, chance: float, value):
    return value * (rng.random() < chance)
