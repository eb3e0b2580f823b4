import pickle
from collections import Counter, defaultdict

import numpy as np
import pytest

from unseen import InputError, Spectrum, Stream
from unseen.simulation.populations import lognormal, uniform, zipf
from unseen.simulation.sources import bursty, independent, turnover

DRAWS = independent(zipf(5000), 4800)


@pytest.fixture(params=[0, len(DRAWS)], ids=["by stretches", "at once"])
def short_or_long(request, monkeypatch):
    monkeypatch.setattr("unseen.values.histories.SHORT", request.param)


def patterns_one_by_one(draws):
    blocks = defaultdict(int)
    for place, kind in enumerate(draws):
        blocks[kind] |= 1 << place * 16 // len(draws)
    return Counter(blocks.values())


@pytest.mark.parametrize("size", [1, 2, 15, 16, 33, 1001, 4800])
@pytest.mark.usefixtures("short_or_long")
def test_the_summary_is_that_of_the_draws_taken_one_by_one(size):
    draws = DRAWS[:size].tolist()
    stream = Stream(draws)
    assert stream.unordered() == Spectrum.from_items(draws)
    kept = dict(zip(stream.patterns.tolist(), stream.pattern_kinds.tolist(), strict=True))
    assert kept == patterns_one_by_one(draws)
    for halvings, start in enumerate(stream.starts(), 1):
        assert start.unordered() == Spectrum.from_items(draws[: -(-size // 2**halvings)])
    assert all(len(set(draws[:n])) == kinds for n, kinds in stream.discoveries().items())


@pytest.mark.usefixtures("short_or_long")
def test_a_start_has_the_patterns_of_its_own_draws():
    starts = list(Stream(DRAWS[:4096]).starts())
    assert [start.draws for start in starts] == [2048, 1024, 512, 256]
    for start in starts:
        alone = Stream(DRAWS[: start.draws])
        assert np.array_equal(start.patterns, alone.patterns)
        assert np.array_equal(start.pattern_kinds, alone.pattern_kinds)


@pytest.mark.usefixtures("short_or_long")
def test_the_type_of_the_labels_makes_no_difference():
    stream = Stream(DRAWS)
    assert Stream(DRAWS - 9) == Stream(DRAWS << 40) == Stream(DRAWS.astype(np.uint64)) == stream
    assert Stream(DRAWS.astype(str)) == stream
    assert Stream((kind, "x") for kind in DRAWS.tolist()) == stream
    assert Stream(np.where(DRAWS == 0, np.nan, DRAWS)) == Stream(DRAWS[DRAWS != 0])
    assert pickle.loads(pickle.dumps(stream)) == stream


def test_kinds_followed_in_groups_give_the_same_summary():
    draws = independent(zipf(10**6, 0.7), 1_500_000)
    assert Stream(draws << 40) == Stream(draws)


def test_streams_with_one_spectrum_differ_by_their_order():
    forwards, backwards = Stream(DRAWS), Stream(DRAWS[::-1])
    assert forwards.unordered() == backwards.unordered()
    assert len({forwards, backwards, forwards.unordered(), Stream(DRAWS)}) == 3


@pytest.mark.parametrize("items", [[], {"a": 2}, {1, 2}, np.ones((2, 2))])
def test_what_is_not_a_row_of_draws_is_refused(items):
    with pytest.raises(InputError, match="Stream takes"):
        Stream(items)


def sorted_parts(draws, *cuts):
    return np.concatenate([np.sort(part) for part in np.split(draws, cuts)])


@pytest.mark.parametrize("population", [zipf(5000), lognormal(500), uniform(3000), uniform(3)])
def test_sorted_input_is_noticed(population):
    draws = independent(population, 4800)
    assert Stream(np.sort(draws)).grouped
    assert Stream(sorted_parts(draws, 2400)).grouped
    assert Stream(sorted_parts(draws, 4500)).grouped
    assert Stream(sorted_parts(draws, 1000, 2000, 3000)).grouped
    assert not Stream(draws).grouped


def test_lines_added_to_a_sorted_file_leave_it_sorted():
    assert Stream(np.append(np.sort(DRAWS[:-30]), DRAWS[-30:])).grouped


@pytest.mark.parametrize("sign", [1, -1])
def test_sorting_by_frequency_is_noticed_though_ties_are_interleaved(sign):
    assert Stream(DRAWS[np.argsort(sign * np.bincount(DRAWS)[DRAWS], kind="stable")]).grouped


def test_bursts_are_not_taken_for_sorting():
    assert not Stream(np.repeat(DRAWS, 2)).grouped
    assert not Stream(np.repeat(DRAWS[:200], 40)).grouped
    assert not Stream(bursty(zipf(5000), 4800, echo=0.9, reach=1)).grouped
    assert not Stream(turnover(uniform(20), 4800, lifetime=100)).grouped
