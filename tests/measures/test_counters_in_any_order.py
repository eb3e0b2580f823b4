"""nltk's FreqDist iterates commonest first, while its values keep their first order."""

from collections import Counter

from unseen.measures.authorship import attribute
from unseen.measures.next_unit import chance_new_unit
from unseen.measures.smoothing import smooth

COUNTS = {"box": 0, "elm": 1, "ash": 2, "oak": 9}


class Ranked(Counter):
    def __iter__(self):
        return (kind for kind, _ in self.most_common())


def test_each_label_keeps_its_own_probability():
    assert smooth(Ranked(COUNTS)).probabilities == smooth(COUNTS).probabilities


def test_each_label_keeps_its_own_count_in_the_canon():
    assert attribute({"oak": 3, "box": 1}, Ranked(COUNTS)).observed[:4].tolist() == [2, 0, 0, 1]


def test_each_label_keeps_its_own_presence():
    assert chance_new_unit([Ranked(COUNTS), {"elm", "ash", "oak"}]).value == 0
