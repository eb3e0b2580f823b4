import math
import sys

import narwhals
import pytest

from unseen import Estimate, InputError, MethodError, Spectrum
from unseen.measures.batch import batch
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
