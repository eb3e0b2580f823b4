import numpy as np

from unseen import Estimate, Spectrum
from unseen.measures.batch import Table


def test_an_estimate_shows_as_a_rounded_table_with_its_notes_as_text():
    shown = Estimate(1234.56, 7.25, np.inf, "chao", ("<b>Odd</b>",), 0.9)._repr_html_()
    assert "<td>1,235</td><td>7.25</td><td>inf</td>" in shown
    assert "90% limits, by chao." in shown
    assert "&lt;b&gt;Odd" in shown


def test_a_long_result_is_cut_and_says_so():
    shown = Estimate(np.arange(5000), 0, 1, "chao")._repr_html_()
    assert shown.count("<tr>") == 61
    assert "60 rows of 5,000" in shown


def test_a_spectrum_prints_its_totals_and_marks_a_censored_class():
    sample = Spectrum({1: 3, 25: 2}, censored=True)
    assert str(sample) == "Kinds: 5, draws: at least 53. f1 = 3, f25 = 2"
    assert "<td>25+</td><td>2</td>" in sample._repr_html_()


def test_a_table_prints_aligned_rows_then_each_note_once():
    table = Table({"sample": "<b>", "value": v, "notes": ("Odd.",)} for v in (1234.5, 7.25))
    assert str(table).splitlines() == [
        "sample  value",
        "<b>     1,234",
        "<b>      7.25",
        "Odd.",
    ]
    assert "<td>&lt;b&gt;</td><td>1,234</td>" in table._repr_html_()
    assert "<b>" not in table._repr_html_()
