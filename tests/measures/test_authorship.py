from collections import Counter
from math import comb

import numpy as np
import pytest

from unseen import InputError, Spectrum, read
from unseen.measures.authorship import attribute, attribute_tally
from unseen.simulation.populations import lognormal, uniform, zipf
from unseen.simulation.sources import independent

# Thisted and Efron (1987), Biometrika 74:445-455: the poem's words that the canon has 0 to 4 times.
POEM = [9, 7, 5, 4, 4]


@pytest.fixture(scope="module")
def shakespeare(examples):
    return read(examples / "shakespeare.tsv")["shakespeare"]


def labelled(counts):
    seen = np.flatnonzero(counts)
    return dict(zip(seen.tolist(), counts[seen].tolist(), strict=True))


def test_the_poem_expects_seven_new_words_and_passes_with_nine(shakespeare):
    result = attribute_tally(shakespeare, POEM, draws=429)
    assert result.expected[:2] == pytest.approx([6.97, 4.21], abs=0.005)
    assert result.tests["new"].observed == 9
    assert result.tests["new"].p_independent / 2 == pytest.approx(0.27, abs=0.005)
    assert result.p_value > 0.05


def test_for_a_short_text_the_expectations_are_thisted_and_efrons_series(shakespeare):
    t = 429 / 884647
    series = [
        sum(-((-t) ** j) * comb(x + j, j) * shakespeare[x + j] for j in range(1, 20))
        for x in range(5)
    ]
    assert attribute_tally(shakespeare, POEM, draws=429).expected == pytest.approx(series, rel=2e-3)


def test_labels_and_a_tally_give_the_same_test():
    p, rng = zipf(20000).probabilities, np.random.default_rng(0)
    canon, new = labelled(rng.multinomial(100000, p)), labelled(rng.multinomial(300, p))
    result = attribute(canon, new | {"absent": 0})
    by_hand = Counter(canon.get(kind, 0) for kind in new)
    assert result.observed.tolist() == [by_hand[x] for x in range(100)]
    tally = attribute_tally(Spectrum.from_counts(canon), result.observed[:5], draws=300)
    # The last class depends on the one after it, which the tally does not give.
    assert tally.expected[:4] == pytest.approx(result.expected[:4], rel=2e-3)


@pytest.mark.parametrize("population", [uniform(1500), lognormal(1500), zipf(2000)])
@pytest.mark.parametrize("size", [100, 9000])
def test_independent_draws_are_unbiased_and_raise_few_alarms_at_any_length(population, size):
    p, rng = population.probabilities, np.random.default_rng(0)
    pairs = ([labelled(rng.multinomial(n, p)) for n in (3000, size)] for _ in range(100))
    results = [attribute(*pair) for pair in pairs]
    excess = [result.observed[0] - result.expected[0] for result in results]
    assert abs(np.mean(excess)) < 3 * np.std(excess) / 10
    assert np.mean([result.p_independent <= 0.05 for result in results]) <= 0.07


def test_bursty_works_of_one_source_fool_only_the_independent_test():
    p, rng = zipf(20000).probabilities, np.random.default_rng(0)

    def work(size):
        topic = p * rng.gamma(0.5, size=len(p)) * np.arange(1, len(p) + 1) ** rng.normal(0, 0.05)
        return rng.multinomial(size, topic / topic.sum())

    canon = labelled(sum(work(5000) for _ in range(10)))
    results = [attribute(canon, labelled(work(3000))) for _ in range(60)]
    assert np.mean([result.p_independent <= 0.05 for result in results]) > 0.5
    assert np.mean([result.p_value <= 0.05 for result in results]) <= 0.05


def test_a_source_with_another_vocabulary_is_told_apart():
    p, rng = zipf(5000).probabilities, np.random.default_rng(0)
    other = np.append(np.append(p[:100], np.zeros(2000)), p[100:])
    result = attribute(labelled(rng.multinomial(300000, p)), labelled(rng.multinomial(1000, other)))
    assert result.p_value < 0.001


def test_a_word_list_without_its_rare_words_gets_no_p_value():
    p, rng = zipf(5000).probabilities, np.random.default_rng(0)
    counts = rng.multinomial(30000, p)
    result = attribute(labelled(counts * (counts >= 3)), labelled(rng.multinomial(500, p)))
    assert np.isnan([result.p_value, result.p_independent]).all()
    assert result.notes[0].startswith("Canon: ")


@pytest.mark.parametrize(("canon", "new"), [({"a": 1}, {"b": 1}), ({"a": 10**12}, {"a": 500})])
def test_the_smallest_samples_get_an_answer(canon, new):
    assert attribute(canon, new).p_value == 1


@pytest.mark.parametrize(
    ("observed", "draws"),
    [([], 9), ([9, 7], 3), ([1.5], 9), ([9], 500000), ([0] * 99 + [20], 429)],
)
def test_an_impossible_tally_is_refused(shakespeare, observed, draws):
    with pytest.raises(InputError):
        attribute_tally(shakespeare, observed, draws=draws)


def test_a_spectrum_is_not_taken_for_labelled_counts():
    with pytest.raises(InputError, match="by label"):
        attribute(Spectrum({1: 3}), {"a": 1})


def test_a_work_that_quotes_the_canon_is_no_stranger():
    words = independent(zipf(20_000), 30_000).tolist()
    result = attribute(Counter(words), Counter(words[:3000]))
    assert result.tests["new"].observed == 0
    assert result.p_independent < 0.001
    assert result.p_value == 1
    assert attribute(Counter(words), Counter(w % 5 for w in words[:3000])).p_value < 0.001


def test_a_short_passage_stands_out_with_half_its_words_new_and_not_with_a_quarter():
    p, rng = zipf(5000).probabilities, np.random.default_rng(0)
    canon, passage = labelled(rng.multinomial(20000, p)), labelled(rng.multinomial(50, p))
    half = passage | {-word - 1: 1 for word in range(50)}
    assert attribute(canon, half).tests["new"].p_value < 0.05 / 3
    quarter = labelled(rng.multinomial(80, p)) | {-word - 1: 1 for word in range(20)}
    assert attribute(canon, quarter).p_value > 0.05
