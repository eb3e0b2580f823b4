from collections import Counter
from fractions import Fraction
from itertools import product
from math import comb, expm1, perm, prod

import numpy as np
import pytest

from unseen import InputError
from unseen.measures import repeats
from unseen.measures.repeats import (
    draws_to_see_all_twice,
    draws_without_singletons,
    no_singleton_chance,
    repeat_chance,
)
from unseen.simulation.populations import lognormal, zipf


@pytest.mark.parametrize("draws", range(7))
def test_both_chances_equal_a_count_over_every_sequence_of_draws(draws):
    p, repeat, no_singleton = [0.6, 0.2, 0.1, 0.1], 0, 0
    for sequence in product(range(4), repeat=draws):
        chance, counts = prod(p[kind] for kind in sequence), Counter(sequence)
        repeat += chance * (len(counts) < draws)
        no_singleton += chance * (1 not in counts.values())
    assert repeat_chance([6, 2, 1], draws, kinds=[1, 1, 2]) == pytest.approx(repeat, abs=1e-12)
    assert no_singleton_chance(p, draws) == pytest.approx(no_singleton, abs=1e-12)


@pytest.mark.parametrize("draws", [2, 23, 57, 200, 365])
def test_the_birthday_problem_has_its_exact_answer(draws):
    exact = 1 - perm(365, draws) / 365**draws
    assert repeat_chance(np.ones(365), draws) == pytest.approx(exact, abs=1e-10)


@pytest.mark.parametrize(("bits", "draws"), [(64, 5 * 10**9), (64, 10**8), (128, 10**12)])
def test_hash_collisions_keep_their_digits(bits, draws):
    expected = -expm1(-draws * (draws - 1) / 2 / 2**bits)
    assert repeat_chance(1, draws, kinds=2**bits) == pytest.approx(expected, rel=1e-3, abs=0)


@pytest.mark.parametrize(("kinds", "n"), [(365, 3063), (365, 3064), (20, 45), (50, 8), (12, 40)])
def test_no_singleton_agrees_with_inclusion_and_exclusion(kinds, n):
    ways = sum(
        (-1) ** j * comb(kinds, j) * perm(n, j) * (kinds - j) ** (n - j)
        for j in range(min(kinds, n) + 1)
    )
    exact = float(Fraction(ways, kinds**n))
    assert no_singleton_chance(1, n, kinds=kinds) == pytest.approx(exact, abs=1e-10)


@pytest.mark.parametrize("population", [zipf(40), lognormal(30)])
def test_the_size_without_singletons_gives_its_chance_in_simulation(population):
    p = population.probabilities
    size = draws_without_singletons(p, chance=0.8)
    assert no_singleton_chance(p, size - 1) < 0.8 <= no_singleton_chance(p, size)
    counts = np.random.default_rng(0).multinomial(size, p, 10000)
    assert (counts != 1).all(axis=1).mean() == pytest.approx(0.8, abs=0.012)


def test_one_kind_needs_two_draws_and_two_kinds_have_a_known_mean():
    assert draws_without_singletons([5, 0]) == 2
    assert draws_to_see_all_twice([5, 0]) == pytest.approx(2)
    assert draws_to_see_all_twice([1, 1]) == pytest.approx(5.5)


def test_the_mean_wait_for_unequal_kinds_agrees_with_simulation():
    p = zipf(40).probabilities
    waits = np.random.default_rng(0).gamma(2, 1 / p, (20000, 40)).max(axis=1)
    assert draws_to_see_all_twice(p) == pytest.approx(waits.mean(), rel=0.007)


@pytest.mark.parametrize(
    "question",
    [
        lambda: repeat_chance([0, 0], 3),
        lambda: repeat_chance([1, -1], 3),
        lambda: repeat_chance([1, 2], 2.5),
        lambda: repeat_chance([1, 2], 3, kinds=[1, 2, 3]),
        lambda: no_singleton_chance([1, 2], 10**13),
        lambda: draws_without_singletons([1, 1e-300]),
        lambda: draws_without_singletons([1, 2], chance=1),
    ],
)
def test_senseless_or_oversized_questions_are_refused(question):
    with pytest.raises(InputError):
        question()


@pytest.mark.parametrize("spread", [0.01, 0.3, 1])
def test_pooling_close_probabilities_moves_no_answer(spread, monkeypatch):
    weights = np.random.default_rng(0).lognormal(0, spread, 40_000)

    def answers():
        draws = repeats.draws_without_singletons(weights)
        chances = repeats.repeat_chance(weights, 150), repeats.no_singleton_chance(weights, draws)
        return draws, repeats.draws_to_see_all_twice(weights), *chances

    pooled = answers()
    monkeypatch.setattr(repeats, "_pooled", lambda p, f: (p, f))
    assert pooled == pytest.approx(answers(), rel=1e-6)
