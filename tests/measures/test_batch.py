import math
import sys

import narwhals
import pytest

from unseen import (
    Estimate,
    InputError,
    MethodError,
    Note,
    Spectrum,
    Survey,
    coverage,
    distinct,
    diversity,
    forecast,
    richness,
)
from unseen.measures.batch import batch
from unseen.measures.entropy import entropy
from unseen.measures.evenness import evenness
from unseen.values.survey import Samples

SITES = Samples({"pond": Spectrum({1: 3, 2: 1}), "bog": None, "ditch": Spectrum({9: 1})})


def singletons(sample, *, times=1, plus=0):
    if not sample[1]:
        raise MethodError("No singletons.")
    return Estimate(sample[1] * times + plus, 0, math.inf, "count", ("Counted.",))


def test_an_empty_or_refused_site_keeps_its_place_and_says_why():
    table = batch(singletons, SITES)
    assert table.column("sample") == ["pond", "bog", "ditch"]
    assert table.column("notes") == [("Counted.",), ("The sample is empty.",), ("No singletons.",)]
    assert table.column("value") == pytest.approx([3, math.nan, math.nan], nan_ok=True)


def test_lists_of_arguments_give_a_row_for_each_combination():
    table = batch(singletons, SITES, times=[1, 2], plus=[0, 100])
    assert len(table) == 12
    found = [(row["times"], row["plus"], row["value"]) for row in table[:4]]
    assert found == [(1, 0, 3), (1, 100, 103), (2, 0, 6), (2, 100, 106)]


def test_a_request_that_every_site_refuses_is_an_error():
    with pytest.raises(MethodError, match="No singletons"):
        batch(singletons, {"bog": None, "ditch": SITES["ditch"]})


def test_methods_stand_side_by_side_and_one_refusal_stops_no_other():
    plots = {"wood": Spectrum({1: 4, 2: 2}, units=9)}
    chao, alpha = batch(richness, plots, method=["chao", "fisher-alpha"])
    assert (chao["method"], chao["value"]) == ("chao2", pytest.approx(6 + 8 / 9 * 4))
    assert alpha["method"] == "fisher-alpha"
    assert [note.code for note in alpha["notes"]] == ["refused"]


def test_a_misspelt_method_among_others_is_an_error():
    with pytest.raises(InputError, match="no method 'ake'"):
        batch(richness, SITES, method=["chao1", "ake"])


def test_methods_combine_with_arrays():
    table = batch(forecast, SITES, t=[1, 2], method=[None, "chao"])
    asked = [(row["method"], row["t"]) for row in table[:4]]
    assert asked == [("poisson-mixture", 1), ("poisson-mixture", 2), ("chao", 1), ("chao", 2)]
    assert table[3]["value"] == forecast(SITES["pond"], 2, method="chao").value


def test_a_survey_stands_for_its_samples():
    survey = Survey.of({"pond": {"newt": 1, "frog": 2}, "bog": {}})
    assert str(batch(singletons, survey)) == str(batch(singletons, survey.samples()))


def test_a_sample_that_could_not_be_read_keeps_its_row_and_reason():
    reason = Note("unread", "lane2.bam is cut short.")
    samples = Samples({"lane1": SITES["pond"], "lane2": None}, unread={"lane2": reason})
    assert batch(singletons, samples).column("notes") == [("Counted.",), (reason,)]


LIBRARY = Spectrum({1: 300, 2: 120, 3: 50, 4: 20, 5: 9, 9: 2})


@pytest.mark.parametrize(
    ("estimator", "arguments"),
    [
        (forecast, {"t": 2}),
        (coverage, {}),
        (coverage, {"t": 1}),
        (coverage, {"t": [0, 1]}),
        (richness, {}),
        (diversity, {}),
        (diversity, {"size": 100}),
        (diversity, {"size": 2000}),
        (evenness, {"index": "pielou"}),
        (entropy, {}),
        (distinct, {"population": LIBRARY.draws}),
        (distinct, {"population": 10_000}),
    ],
)
def test_the_name_that_an_answer_prints_asks_for_it_again(estimator, arguments):
    answer = estimator(LIBRARY, **arguments)
    assert estimator(LIBRARY, **arguments, method=answer.method) == answer


def test_one_sample_is_not_mistaken_for_many():
    with pytest.raises(InputError, match="samples by name"):
        batch(singletons, SITES["pond"])


@pytest.mark.parametrize("library", ["pandas", "polars", "arrow"])
def test_results_convert_to_a_frame_in_one_call(library):
    frame = narwhals.from_native(batch(singletons, SITES).to_frame(library))
    assert frame.columns == ["sample", "value", "low", "high", "method", "notes"]
    assert frame.row(0) == ("pond", 3, 0, math.inf, "count", "Counted.")


def test_a_missing_frame_library_is_named_with_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match="pip install pyarrow"):
        batch(singletons, SITES).to_frame("arrow")
