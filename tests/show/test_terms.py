import json
import math
from dataclasses import replace

import pytest
from click.testing import CliRunner

import unseen
from unseen import InputError, Note, Spectrum
from unseen.cli.main import main
from unseen.show.summary import how_far, summarise
from unseen.show.tables import shown
from unseen.values.terms import Terms

FIELD = Terms.named("species, individuals, plots")


def run(*arguments):
    result = CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def plurals(terms):
    return f"{terms.kind.many} {terms.draw.many} {terms.unit.many}"


@pytest.mark.parametrize(
    ("neutral", "own"),
    [
        ("No kind was seen twice in 3 units.", "No species was seen twice in 3 plots."),
        ("Kinds in a sampling unit", "Species in a plot"),
        ("Sampling units", "Plots"),
        (
            "One draw makes no pair, nor does a draw.",
            "One individual makes no pair, nor does an individual.",
        ),
        ("each kind's share, the units' order", "each species' share, the plots' order"),
    ],
)
def test_neutral_words_become_the_fields_own(neutral, own):
    assert FIELD.say(neutral) == own


@pytest.mark.parametrize(
    "text",
    [
        "Give --max-kinds, --kind, --unit, --units 4 or --draw.",
        "Use max_kinds, units=4, `kinds` or --shape kinds-by-samples.",
        "See data/kinds/a.csv, kinds.csv and 'kind'.",
        "A sample to draw from. Draw more rows, as mankind has drawn them in unity.",
    ],
)
def test_flags_paths_code_and_the_verb_stay(text):
    assert FIELD.say(text) == text


@pytest.mark.parametrize(
    ("header", "labels", "expected"),
    [
        ("species,count", "sp{}", "species individuals units"),
        ("species,reads", "sp{}", "species reads units"),
        ("Taxon,abundance", "sp{}", "taxa individuals units"),
        ("#OTU ID,count", "x{}", "OTUs reads units"),
        ("word,freq", "w{}", "words tokens units"),
        ("product,count", "Red shir{}", "kinds draws units"),
        ("kind,count", "k{}", "kinds draws units"),
    ],
)
def test_a_table_shows_its_words_or_none_are_guessed(tmp_path, header, labels, expected):
    rows = [f"{labels.format(name)},{n}" for name, n in zip("abcde", (9, 4, 1, 1, 2), strict=True)]
    (path := tmp_path / "table.csv").write_text("\n".join([header, *rows]))
    assert plurals(Terms.of(unseen.read(path))) == expected


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("meadows.csv", {"pool": True}, "species individuals plots"),
        ("meadows.csv", {"presence": True}, "species occurrences plots"),
        ("trees.csv", {}, "species records units"),
        ("letter.txt", {"words": True}, "words tokens documents"),
        ("exome.metrics", {}, "molecules reads units"),
        ("shakespeare.tsv", {}, "kinds draws units"),
        ("events.csv", {"kind": "user_id"}, "kinds draws units"),
    ],
)
def test_the_examples_show_their_words(examples, name, options, expected):
    assert plurals(Terms.of(unseen.read(examples / name, **options))) == expected


def test_inputs_that_disagree_get_the_neutral_word(examples):
    both = unseen.read([examples / "orchids.csv", examples / "exome.metrics"])
    assert plurals(Terms.of(both)) == "kinds draws units"


def test_the_flag_sets_some_words_and_a_blank_keeps_the_others(examples):
    said = run(examples / "orchids.csv", "--terms", ",stems")
    assert "41 stems of 7 species" in said
    assert "41 draws of 7 kinds" in run(examples / "orchids.csv", "--terms", "kinds,draws")
    with pytest.raises(InputError, match="up to three plurals"):
        Terms.named("a,b,c,d")


def test_labels_are_never_reworded(tmp_path):
    path = tmp_path / "all kinds here.csv"
    path.write_text("species,Unit 1,two kinds,draws,no units\na,1,2,1,0\nb,3,1,1,0\nc,1,9,1,0\n")
    said = run("compare", path, "--pairs", "--shape", "kinds-by-samples")
    for label in ("all kinds here.csv", "Unit 1", "two kinds", "draws: ", "seen in no units"):
        assert label in said
    assert "3 species" in said


def test_the_names_of_kinds_in_a_note_are_never_reworded():
    note = Note("kinds-left-out", "Left out 2 kinds: kind, odd unit.", kinds=["kind", "odd unit"])
    assert FIELD.note(note) == "Left out 2 species: kind, odd unit."
    account = Note("read", "Read a.csv as counts (kind: a kind): 2 kinds; left out the row units.")
    assert FIELD.note(account) == account.replace("2 kinds", "2 species")
    assert FIELD.note(account).code == "read"


def test_csv_and_json_keep_their_keys_and_codes(examples):
    path = examples / "beetles.csv"
    assert run(path, "--format", "csv").splitlines()[1].startswith("sample,draws,kinds,")
    rows = json.loads(run("diversity", path, "--format", "json").split("\n", 1)[1])
    assert rows[0]["size"] is None
    assert "lower-bound" in [note["code"] for note in rows[0]["note_details"]]


def test_a_heading_never_takes_the_place_of_another():
    assert shown([{"plots": "mine", "units": 3}], FIELD).rows == [{"plots": "mine", "units": 3}]


def test_people_read_asymptotic_and_one_note_on_the_horizon(examples):
    assert shown([{"size": math.inf}], FIELD).rows == [{"size": "asymptotic"}]
    said = run("forecast", examples / "beetles.csv")
    assert said.count("Past the horizon") == 1
    assert "t = " not in said


def test_25_percent_is_promised_only_beside_a_narrow_interval(examples):
    (few,) = unseen.read(examples / "orchids.csv").values()
    assert "25%" not in how_far(summarise(few))
    summary = summarise(Spectrum({1: 3679, 2: 1839, 3: 613, 4: 153, 5: 31, 6: 5, 7: 1}))
    value = summary.new.value

    def said(low, high):
        return how_far(replace(summary, new=replace(summary.new, low=low, high=high)))

    assert "up to there, trust the forecast to within 25%" in said(0.8 * value, 1.3 * value)
    assert "25%" not in said(0.95 * value, 2 * value)
    assert "so few" not in said(0.95 * value, 2 * value)


def test_totals_give_a_bound_on_the_reads_needed(examples, tmp_path):
    lines = (examples / "exome.metrics").read_text().split("## HISTOGRAM")[0]
    (path := tmp_path / "totals.metrics").write_text(lines)
    said = run("library", path, examples / "library.hist", "--target", "20M")
    row = next(line for line in said.splitlines() if line.startswith("totals  "))
    assert (row.count("≥"), row.count("≤")) == (5, 1)
