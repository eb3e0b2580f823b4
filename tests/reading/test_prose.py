import re
from collections import Counter

import numpy as np
import pytest

from unseen import InputError, Stream, read, read_counts


def words(text, **options):
    return read_counts([text], **{"words": "characters" not in options} | options)["sample"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("'Tis well-known: don't—don’t! _so_ 42", "Tis well known don't don't so 42"),
        ("café cafe\u0301 «Москва» Ελλάδα", "café café Москва Ελλάδα"),
        ("हिन्दी भाषा। தமிழ்", "हिन्दी भाषा தமிழ்"),
        ("مرحبا، שָׁלוֹם می\u200cخواهم", "مرحبا שָׁלוֹם می\u200cخواهم"),
        ("日本のカメラ。한국어 ok", "日 本 の カメラ 한국어 ok"),
        ("co\u00adoperate\u00a0now 🙂", "cooperate now"),
    ],
)
def test_words_are_found_in_any_script(text, expected):
    assert words(text) == Counter(expected.split())


def test_case_is_kept_unless_folded():
    assert len(words("The the STRASSE Straße")) == 4
    assert words("The the STRASSE Straße", fold_case=True) == {"the": 2, "strasse": 2}


def test_ngrams_run_across_lines_and_punctuation():
    assert words("a b.\na b c", ngram=2) == {"a b": 2, "b a": 1, "b c": 1}
    assert words("ab  ab", characters=True, ngram=2) == {"ab": 2, "b ": 1, " a": 1}
    assert words("é e\u0301\n!", characters=True) == {"é": 2, "!": 1}


def test_long_ngrams_over_many_words_do_not_overflow():
    tokens = [f"w{n}" for n in np.random.default_rng(0).integers(500, size=2000)] * 2
    runs = Counter(" ".join(tokens[n : n + 12]) for n in range(len(tokens) - 11))
    assert words(" ".join(tokens), ngram=12) == runs


def test_the_cached_count_matches_a_plain_one_over_many_blocks(monkeypatch):
    monkeypatch.setattr("unseen.reading.formats.prose.BLOCK", 500)
    rng = np.random.default_rng(0)
    stems = ["x" * length + end for length in range(80) for end in ("a", "b", "é")]
    gaps = rng.choice([" ", ", ", "\n", " — ", "…"], 20_000)
    text = "".join(map(str.__add__, rng.choice(stems, 20_000).tolist(), gaps.tolist()))
    assert words(text) == Counter(re.findall(r"\w+", text))
    assert read([text], words=True)["sample"] == Stream(re.findall(r"\w+", text))


def test_a_folder_is_one_text_and_named_files_are_several(saved):
    files = [saved("one fish", "book/1.txt"), saved("two fish".encode("utf-16"), "book/b/2.txt")]
    saved(b"\0\0\0", "book/.DS_Store")
    folder = files[0].parent
    assert read_counts(folder, words=True) == {"book": {"one": 1, "fish": 2, "two": 1}}
    assert list(read(files, words=True)) == ["1", "2"]
    assert read(folder, words=True, presence=True)["book"].units == 2


@pytest.mark.parametrize("text", ["", "... !", "one"])
def test_a_text_without_enough_words_is_an_error(text, saved):
    with pytest.raises(InputError, match="Nothing was seen"):
        read(saved(text), ngram=2)
