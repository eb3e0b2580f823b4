import copy
import pickle

import numpy as np
import pytest

from unseen import InputError, Spectrum


def test_counts_items_and_classes_give_one_spectrum():
    expected = Spectrum({1: 2, 2: 2, 5: 1})
    assert Spectrum.from_counts([5, 2, 2, 1, 1, 0]) == expected
    assert Spectrum.from_counts({"a": 5.0, "b": 2, "r": 2, "c": 1, "d": 1}) == expected
    assert Spectrum.from_items("abracadabra") == expected
    assert Spectrum.from_items(np.array(list("abracadabra"))) == expected


def test_totals_stay_exact_past_64_bits():
    sample = Spectrum({1: 10**12, 10**12: 10**12})
    assert (sample.draws, sample.kinds, len(sample)) == (10**24 + 10**12, 2 * 10**12, 2)


def test_a_spectrum_cannot_be_changed():
    sample = Spectrum({1: 3})
    with pytest.raises(AttributeError):
        sample.draws = 4
    with pytest.raises(ValueError, match="read-only"):
        sample.f[0] = 4


def test_a_spectrum_survives_pickling_and_copying():
    sample = Spectrum({1: 9, 3: 2}, censored=True, draws=40)
    assert pickle.loads(pickle.dumps(sample)) == copy.deepcopy(sample) == sample


def test_a_censored_sample_knows_whether_it_has_a_total():
    assert not Spectrum({1: 9, 3: 2}, censored=True).draws_known
    assert Spectrum({1: 9, 3: 2}, censored=True, draws=40).draws_known


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Spectrum({}), "empty"),
        (lambda: Spectrum.from_counts([0, 0]), "empty"),
        (lambda: Spectrum.from_counts([3, -1]), "not negative; found -1"),
        (lambda: Spectrum.from_counts([3, np.nan]), "finite"),
        (lambda: Spectrum.from_counts([0.5, 0.3, 0.2]), "proportions"),
        (lambda: Spectrum.from_counts(["oak"]), "must be a number"),
        (lambda: Spectrum.from_counts(np.ones((2, 2))), "unseen.read"),
        (lambda: Spectrum({0: 4, 1: 2}), "starts at k = 1"),
        (lambda: Spectrum([1, 2]), "from_counts"),
        (lambda: Spectrum({1: 5}, draws=4), "hold 5 draws"),
        (lambda: Spectrum({1: 5}, draws=9), "censored"),
        (lambda: Spectrum.from_counts({"oak": 5, "elm": 1}, units=4), "'oak' is present in 5"),
    ],
)
def test_bad_counts_are_refused_with_the_cause(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_a_mapping_that_iterates_in_its_own_order_keeps_its_pairs():
    class CommonestFirst(dict):
        def __iter__(self):
            return iter(sorted(self.keys(), key=self.get, reverse=True))

    assert Spectrum(CommonestFirst({1: 2, 2: 7, 5: 1})) == Spectrum({1: 2, 2: 7, 5: 1})
