"""Notes are data, and docs/notes.md lists every code with its figures."""

import ast
import json
import pickle
import re
from pathlib import Path

import numpy as np

import unseen
from unseen import Note, Spectrum, forecast
from unseen.values.display import as_csv, as_json, labelled_notes

PAGE = (Path(__file__).parents[2] / "docs" / "notes.md").read_text("utf-8")
LISTED = re.findall(r"(?m)^\| `([a-z0-9-]+)` \|.*\|(.*)\|$", PAGE)


def made_in_the_source():
    """Give each code that a Note is made with, and the figures that are named there."""
    made = {}
    for path in Path(unseen.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "").endswith("Note"):
                for code in ast.walk(node.args[0]):
                    if isinstance(code, ast.Constant):
                        made.setdefault(code.value, set()).update(
                            each.arg for each in node.keywords
                        )
    return made


def test_the_page_lists_every_code_once_with_its_figures():
    made = made_in_the_source()
    assert sorted(code for code, _ in LISTED) == sorted(made)
    shown = {code: {None, "about", *re.findall(r"`(\w+)`", figures)} for code, figures in LISTED}
    assert {code: made[code] - shown[code] for code in made if made[code] - shown[code]} == {}


def test_a_forecast_past_the_horizon_gives_the_horizon():
    sample = Spectrum({1: 60, 2: 20, 3: 9, 7: 2})
    [note] = forecast(sample, 1000).notes
    assert (note.code, note.figures["horizon"]) == ("past-horizon", unseen.horizon(sample))


def test_a_note_keeps_its_data_when_it_is_pickled_or_given_a_subject():
    note = pickle.loads(pickle.dumps(Note("capped", "Capped.", last=9).about("pond")))
    assert (note, note.code) == ("pond: Capped.", "capped")
    assert note.figures == {"last": 9, "about": "pond"}


def test_json_gives_the_text_and_the_data_and_csv_the_text():
    rows = [{"notes": (Note("a", "One.", n=np.int64(3), t=[np.inf]), Note("b", "Two."))}]
    details = [
        {"code": "a", "text": "One.", "figures": {"n": 3, "t": [None]}},
        {"code": "b", "text": "Two.", "figures": {}},
    ]
    assert json.loads(as_json(rows)) == [{"notes": "One. Two.", "note_details": details}]
    assert as_csv(rows) == "notes\nOne. Two."


def test_like_notes_share_a_line_and_each_row_keeps_its_figures():
    rng = np.random.default_rng(0)
    logs = {
        name: unseen.Stream(np.arange(size) // 5 + rng.integers(20, size=size))
        for name, size in [("a", 2000), ("b", 3000)]
    }
    rows = unseen.batch(forecast, logs, t=[1])
    (shared,) = (note for note in labelled_notes(rows) if note.code == "order-matters")
    (alone,) = (note for note in labelled_notes(rows[:1]) if note.code == "order-matters")
    assert "2,000" not in shared
    assert "2,000" in alone
    assert "3,000" in as_csv(rows)
