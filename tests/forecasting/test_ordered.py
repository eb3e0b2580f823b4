import numpy as np
import pytest

from unseen import Stream, coverage, effort, forecast, horizon
from unseen.forecasting.default import default_model, order_matters
from unseen.simulation.populations import lognormal, uniform, zipf
from unseen.simulation.sources import bursty, drifting, independent, turnover

N = 3000
DRAWS = independent(zipf(10_000, 1.1), 10 * N)
SOURCES = {
    "bursts": lambda rng: bursty(zipf(5000), 4 * N, rng=rng),
    "drift": lambda rng: drifting(lognormal(1000), 4 * N, memory=N, rng=rng),
    "turnover": lambda rng: turnover(lognormal(1000), 4 * N, lifetime=N, rng=rng),
}
AWKWARD = {
    "two or three in a row": np.repeat(DRAWS[:N], 2 + np.arange(N) % 2),
    "long runs": np.repeat(DRAWS[:200], 30 + np.arange(200) % 41),
    "stops finding": np.append(DRAWS[:N], np.zeros(4 * N)),
    "starts late": np.append(np.zeros(4 * N), DRAWS[:N]),
    "replaced halfway": np.append(DRAWS[:N], -1 - DRAWS[:N]),
    "short": bursty(zipf(500), 60, echo=0.7, reach=3),
    "exhausted": bursty(uniform(60), 600, echo=0.8),
}


def new_kinds(draws, n, t):
    return np.array([len(set(draws[: n * (1 + each)])) for each in t]) - len(set(draws[:n]))


@pytest.mark.parametrize(("name", "share"), [("bursts", 0.5), ("drift", 1), ("turnover", 0.5)])
def test_order_lessens_the_error_and_the_intervals_hold(name, share):
    errors, held = [], []
    for rng in range(10):
        draws = SOURCES[name](rng)
        stream, truth = Stream(draws[:N]), new_kinds(draws, N, [1, 3])
        ordered, ignored = forecast(stream, [1, 3]), forecast(stream.unordered(), [1, 3])
        errors.append(np.abs(np.log(np.array([ordered.value, ignored.value]) / truth)))
        held.append((ordered.low <= truth) & (truth <= ordered.high))
    with_order, without = np.mean(errors, axis=(0, 2))
    assert with_order < share * without
    assert np.mean(held) >= 0.9


@pytest.mark.parametrize("name", SOURCES)
def test_repeats_and_coverage_concern_what_comes_next(name):
    held = []
    for rng in range(10):
        draws = SOURCES[name](rng)
        stream = Stream(draws[:N])
        before, after = (np.sum(np.bincount(draws[:n]) >= 3) for n in (N, 2 * N))
        repeats, covered = forecast(stream, 1, at_least=3), coverage(stream)
        share = 1 - (len(set(draws[: N + N // 16])) - stream.kinds) / (N // 16)
        held += [
            repeats.low <= after - before <= repeats.high,
            covered.low <= share <= covered.high,
        ]
    assert np.mean(held) >= 0.9


@pytest.mark.parametrize(
    ("draws", "reason"), [(DRAWS[:N], "no sign"), (np.sort(DRAWS[:N]), "sorted or grouped")]
)
def test_without_an_order_to_use_the_answer_is_exactly_the_spectrums(draws, reason):
    stream = Stream(draws)
    ordered, ignored = forecast(stream, [1, 9]), forecast(stream.unordered(), [1, 9])
    assert ordered.triples() == ignored.triples()
    assert horizon(stream) == horizon(stream.unordered())
    assert reason in ordered.notes[0]


def test_independent_draws_seldom_seem_clumped():
    streams = [
        Stream(independent(population, size, rng=rng))
        for population in (zipf(3000), uniform(300))
        for size in (100, 3000)
        for rng in range(50)
    ]
    assert np.mean([order_matters(stream) for stream in streams]) <= 0.03


def test_kinds_that_keep_to_close_blocks_show_an_order_without_crowding():
    # Each kind is drawn once in each of two or three consecutive blocks, and never twice in one.
    blocks = [np.arange(20 * block, 20 * block + 50) % 320 for block in range(16)]
    rng = np.random.default_rng(0)
    assert order_matters(Stream(np.concatenate([rng.permutation(block) for block in blocks])))


def test_copies_that_straddle_two_blocks_are_no_sign_of_order():
    draws = [independent(uniform(700), 301, rng=rng) for rng in range(40)]
    streams = [Stream(np.repeat(each, 10)) for each in draws]
    assert not any(order_matters(stream) for stream in streams)


def test_a_trace_of_clumping_in_a_long_stream_changes_little():
    stream = Stream(bursty(uniform(500_000), 500_000, echo=0.003))
    assert order_matters(stream)
    assert forecast(stream, 1).value == pytest.approx(forecast(stream.unordered(), 1).value, 0.08)


def test_writing_every_draw_twice_finds_what_writing_it_once_does():
    doubled = forecast(Stream(np.repeat(DRAWS[:N], 2)), 3)
    assert doubled.value == pytest.approx(forecast(Stream(DRAWS[:N]), 3).value)


def test_writing_most_draws_twice_is_seen_through():
    draws = np.repeat(DRAWS, 1 + (np.arange(len(DRAWS)) % 10 > 0))
    assert forecast(Stream(draws[:N]), 1).value == pytest.approx(new_kinds(draws, N, [1])[0], 0.2)


@pytest.mark.parametrize("name", AWKWARD)
def test_the_curve_is_finite_rising_concave_and_possible(name):
    stream, t = Stream(AWKWARD[name]), np.append(0, np.geomspace(1e-7, 1e18, 150))
    assert order_matters(stream)
    for at_least in (3, 1):
        value, low, high = band = default_model(stream).new_kinds(t, 0.95, at_least)
        assert (np.diff([0 * t, low, value, high, t * stream.draws], axis=0) >= 0).all()
        assert (np.diff(band) >= -1e-9 * high[1:]).all()
    slopes = np.diff(value) / np.diff(t)
    assert (np.diff(slopes) <= 1e-6 * slopes[0]).all()
    value, low, high = default_model(stream).chance_new(t, 0.95)
    assert (np.diff([0 * t, low, value, high, 0 * t + 1], axis=0) >= 0).all()


def test_forecast_effort_and_coverage_agree():
    stream = Stream(SOURCES["turnover"](0))
    assert effort(stream, new=forecast(stream, 2).value).value == pytest.approx(2 * stream.draws)
    next_draw = forecast(stream, size=stream.draws + 1).value
    assert coverage(stream).value == pytest.approx(1 - next_draw, abs=1e-4)


def test_the_interval_follows_the_confidence_asked_for():
    stream = Stream(SOURCES["bursts"](0))
    narrow, wide = forecast(stream, 1, confidence=0.5), forecast(stream, 1, confidence=0.99)
    assert wide.low < narrow.low < narrow.value == wide.value < narrow.high < wide.high


def test_the_note_says_how_much_order_mattered():
    stream = Stream(bursty(zipf(5000), N, echo=0.25))
    more = (forecast(stream, 1).value + 1) / (forecast(stream.unordered(), 1).value + 1) - 1
    assert f"{more:.0%} more new kinds than a random" in forecast(stream, 1).notes[0]


def test_a_short_stream_with_no_sign_keeps_its_value_and_allows_for_a_second_day():
    held = []
    for rng in range(30):
        days = [independent(lognormal(300), 300, rng=100 * rng + day) for day in range(4)]
        # Each day, a third of the kinds are that day's own.
        draws = np.concatenate([d + 1000 * n * (d % 3 == 0) for n, d in enumerate(days)])
        stream, (truth,) = Stream(draws[:300]), new_kinds(draws, 300, [3])
        ordered, ignored = forecast(stream, 3), forecast(stream.unordered(), 3)
        assert order_matters(stream) or ordered.value == ignored.value
        held.append([each.low <= truth <= each.high for each in (ordered, ignored)])
    with_order, without = np.mean(held, axis=0)
    assert with_order >= 0.9
    assert without < 0.5


@pytest.mark.parametrize("rounds", [2.5, 4, 8, 20])
def test_a_roll_call_with_newcomers_goes_on_finding_them(rounds):
    rng, seats, rolls = np.random.default_rng(0), np.arange(400), []
    for _ in range(int(4 * rounds) + 1):
        rolls.append(rng.permutation(seats))
        seats = seats + 400 * (rng.random(400) < 0.15)
    draws, n = np.concatenate(rolls), int(400 * rounds)
    new, (truth,) = forecast(Stream(draws[:n]), 3), new_kinds(draws, n, [3])
    assert new.low <= truth <= new.high
    assert new.value == pytest.approx(truth, rel=0.35)


def test_kinds_that_never_return_reach_a_mark_in_step():
    lengths = np.random.default_rng(0).geometric(0.25, 10_000)
    stream = Stream(np.repeat(np.arange(1000), lengths[:1000])).timed()
    truth = np.count_nonzero(lengths[1000:] >= 3)
    assert forecast(stream, 9, at_least=3).value == pytest.approx(truth, rel=0.15)


def test_training_for_order_is_seeded_and_learns(monkeypatch):
    pytest.importorskip("torch")
    from training import order
    from unseen.forecasting import ordered

    monkeypatch.setattr(order, "SHARES", {"simulated": 1})
    cuts = order.as_rows(order.simulated_cuts(dict.fromkeys(order.streams.SOURCES, 8)))

    def error(steps):
        monkeypatch.setattr(order, "STEPS", steps)
        out = ordered.outputs(order.train(cuts, np.random.default_rng(0)), cuts.signs)
        return np.nanmean(np.abs(np.log1p(ordered.blend(out, cuts.curves)) - np.log1p(cuts.new)))

    assert error(80) == error(80) < 0.7 * error(1)


def test_newcomers_that_have_plainly_stopped_are_not_forecast():
    rng = np.random.default_rng(0)
    joining = np.append(np.arange(9000), rng.integers(9000, size=3000))
    draws = np.append(np.sort(joining), rng.integers(9000, size=1500))
    new = forecast(Stream(draws), 1)
    assert new.low == 0 <= new.value < 5
    assert new.high > 1000
    assert "stopped" in new.notes[0]


def test_baskets_of_several_items_are_not_taken_for_a_filter():
    members = independent(uniform(4000), 20_000)
    draws = np.repeat(members, np.random.default_rng(0).choice([2, 2, 2, 3, 4], len(members)))
    stream, (truth,) = Stream(draws[:20_000]), new_kinds(draws, 20_000, [1])
    new = forecast(stream, 1)
    assert new.low <= truth <= new.high < 4 * truth
    assert forecast(stream, 1, at_least=2).value == pytest.approx(new.value, abs=stream[1] + 1)
    assert [note.code for note in new.notes if "filter" in note.code] == []
