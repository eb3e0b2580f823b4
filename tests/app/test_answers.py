"""Each answer of the page is that of the command and of the Python that it shows."""

import csv
import io
import math
import os
import random
import re
import shlex
import subprocess
import sys
from contextlib import chdir
from importlib.resources import files

import pytest
from click.testing import CliRunner

from unseen.app.choices import EXAMPLES
from unseen.cli.main import main

NUMBERS = ("further", "value", "difference", "molecules_after", "share", "low", "high", "p")
LABELS = [
    '<img src=x onerror="alert(1)">',
    "=1+1",
    "it's $(touch made) `touch made`",
    "-q \\ü\x1b[201~",
]


def numbers(rows):
    """A missing number is blank in a CSV, and NaN in Python."""
    asked = ["new"] * ("t" in rows[0] and "further" not in rows[0])
    named = ([row[name] for name in (*asked, *NUMBERS) if name in row] for row in rows)
    return [math.nan if cell == "" else float(cell) for row in named for cell in row]


def in_process(line):
    done = CliRunner().invoke(main, [*shlex.split(line)[1:], "--format", "csv"])
    assert done.exit_code == 0, done.output
    return done.stdout


def in_a_shell(line):
    script = f'unseen() {{ "$PYTHON" -m unseen "$@"; }}; {line} --format csv'
    environment = os.environ | {"PYTHON": sys.executable}
    return subprocess.check_output(["sh", "-c", script], text=True, env=environment)


def assert_repeats(user, run=in_process):
    [folder] = user.server.folder.glob("unseen-app-*/*/uploads")
    lines, printed = user.code("command").splitlines(), []
    with chdir(folder):
        exec(user.code("python"), {"print": printed.append})
        outputs = list(map(run, lines))
    assert len(printed) == len(lines) == user.page.count("Download CSV")
    for place, (output, table) in enumerate(zip(outputs, printed, strict=True)):
        page = user.rows(place)
        typed = list(csv.DictReader(io.StringIO(output)))
        typed = [row for row in typed if row.get("measure") == page[0].get("measure")]
        assert [row["sample"] for row in typed] == [row["sample"] for row in page]
        assert any(abs(number) > 0 for number in numbers(page))
        assert numbers(typed) == pytest.approx(numbers(page), rel=1e-9, nan_ok=True)
        assert numbers(table) == pytest.approx(numbers(page), rel=1e-12, nan_ok=True)


@pytest.mark.parametrize(
    ("example", "question", "settings"),
    [
        ("beetles", "more", {}),
        ("beetles", "more", {"Further sampling": "2,5"}),
        ("beetles", "effort", {"Coverage": 99.5}),
        ("beetles", "effort", {"I want": "A number of new", "New species": 3}),
        ("beetles", "compare", {}),
        ("beetles", "compare", {"Count": "Common", "Compare at": "Equal sample size"}),
        ("beetles", "compare", {"Count": "Dominant", "Set each site against": "logged"}),
        ("beetles", "compare", {"Compare at": "A coverage that", "Common coverage": 80}),
        ("beetles", "compare", {"Compare at": "A size that", "Figure": "The values"}),
        ("meadows", "treatment", {}),
        ("meadows", "treatment", {"Blocks": "field", "Set the levels against": "wild"}),
        ("meadows", "treatment", {"Compare the sites": "As observed", "Blocks": "field"}),
        ("plate", "depth", {"Total depth": 3}),
        ("plate", "depth", {"I want to": "Reach", "Distinct molecules": 8}),
        ("plate", "depth", {"I want to": "Share", "Further reads": 50}),
    ],
)
def test_the_command_and_the_python_give_the_page_s_numbers(user, example, question, settings):
    user.do("example", example).ask(question)
    for label, value in settings.items():
        user.set(label, value)
    assert "data:image/svg+xml" in user.page
    assert_repeats(user)


@pytest.mark.parametrize("question", ["more", "effort", "compare"])
@pytest.mark.parametrize("numbers_are", ["Found", "Presence"])
def test_pooled_plots_repeat(user, question, numbers_are):
    user.do("example", "meadows").set("Samples", "Pooled by treatment")
    user.set("The numbers are", numbers_are).ask(question)
    assert_repeats(user.set("Coverage", 99.9) if question == "effort" else user)
    assert ("Plots so far" in user.text) == (numbers_are == "Presence" and question != "compare")
    assert ("More plots needed" in user.text) == (question == "effort")


def test_the_headlines_say_what_the_tables_hold(user):
    user.do("example", "beetles").ask("compare")
    best = user.rows()[0]
    assert f"old_growth has the most: {float(best['value']):.3g} species" in user.text
    assert "Its lead is clear" in user.text
    assert "nothing more in" in user.ask("effort").text


def test_a_lead_within_the_limits_is_not_called_clear(user):
    user.drop({"twins.csv": "species,a,b\nash,9,9\nelm,5,5\noak,1,2\nyew,1,1\nfir,2,2\n"})
    assert "No site is clearly ahead" in user.ask("compare").text


def test_the_treatment_s_headline_has_the_direction_of_the_difference(user):
    user.do("example", "meadows").ask("treatment").set("Blocks", "field")
    assert re.search(
        r"Yes: in samples of \d+ individuals, wild has [\d.]+ more species than mown", user.text
    )
    assert "no clear effect of field" in user.set("Treatment", "field").text


def test_a_treatment_is_tested_at_equal_size_or_as_observed(user):
    # The thinned plots have fewer species, but more in a given number of individuals.
    rows = [f"thin{n},thinned,{2 + n % 2},2,2,0,0,0" for n in range(5)]
    rows += [f"full{n},control,{200 + 9 * n},3,2,2,1,{n % 2}" for n in range(5)]
    header = "plot,treatment," + ",".join(f"sp{n}" for n in range(6))
    user.drop({"a.csv": "\n".join([header, *rows])}).ask("treatment")
    assert "Yes: in samples of 12 individuals, thinned has" in user.text
    assert b"treatment, at size 12" in user.download("svg")
    assert "on average 3 species in “thinned”, and 5.4 in “control”" in user.text
    user.set("Compare the sites", "As observed")
    assert "the opposite" not in user.text
    assert "Yes: as observed, control has 2.4 more species than thinned" in user.text


@pytest.mark.parametrize("pooled", [True, False])
def test_plots_whose_rows_disagree_in_the_treatment_are_named(user, examples, pooled):
    header, *rows = (examples / "meadows.csv").read_text().splitlines()
    again = [rows[0].replace("mown", "wild"), *rows[1:]]
    lines = [f"{year},{row}" for year, each in ((2015, rows), (2022, again)) for row in each]
    user.drop({"a.csv": "\n".join([f"year,{header}", *lines])})
    user.set("Samples", "Pooled by plot") if pooled else user.do("role:0", "none")
    assert "The rows of A1 disagree in the column treatment" in user.ask("treatment").text
    user.do("screen", "table").set("Leave out", "A1").ask("treatment")
    assert len(user.rows(1)) == 17


def test_totals_alone_give_the_most_reads_that_a_target_takes(user):
    header = "LIBRARY READ_PAIRS_EXAMINED UNPAIRED_READS_EXAMINED READ_PAIR_DUPLICATES"
    header += " UNPAIRED_READ_DUPLICATES READ_PAIR_OPTICAL_DUPLICATES"
    table = f"{header}\nA 1000000 0 100000 0 0\n".replace(" ", "\t")
    user.drop({"a.metrics": f"## METRICS CLASS\tpicard.sam.DuplicationMetrics\n{table}"})
    assert "takes at most" in user.ask("depth").set("I want to", "Reach").text


def test_among_several_columns_the_user_names_the_treatment(user, examples):
    user.drop({"a.csv": (examples / "meadows.csv").read_text().replace("treatment", "regime")})
    assert "choose the column that you want to test" in user.ask("treatment").text
    assert_repeats(user.set("Treatment", "regime"))


def test_a_treatment_that_helps_to_name_the_sites_repeats(user, examples):
    header, *rows = csv.reader((examples / "meadows.csv").read_text().splitlines())
    lines = (
        f"{r[1]},{r[2]},{kind},{n}" for r in rows for kind, n in zip(header[3:], r[3:], strict=True)
    )
    user.drop({"long.csv": "\n".join(["treatment,site,species,count", *lines])})
    user.do("role:0", "sample").do("role:1", "sample")
    assert len(user.ask("treatment").rows(1)) == 18
    assert_repeats(user)


def test_a_treatment_may_come_in_a_second_file(user, meadows):
    user.drop({"counts.csv": meadows[0]}).ask("treatment")
    assert "Add a table of treatments" in user.text
    user.drop({"my design.csv": meadows[1]}, "metadata")
    assert "--metadata 'my design.csv'" in user.code("command")
    assert_repeats(user)


def test_a_treatment_may_stand_on_another_sheet(user, meadows, workbook):
    user.drop({"all.xlsx": workbook(counts=meadows[0], plots=meadows[1])}).set("Sheet", "counts")
    assert_repeats(user.set("Sheet of treatments", "plots").ask("treatment"))


@pytest.mark.parametrize("question", ["compare", "treatment"])
def test_cover_is_compared_as_observed(user, examples, question):
    cover = re.sub(r",([1-9]\d*)", r",\1.5", (examples / "meadows.csv").read_text())
    user.drop({"cover.csv": cover}).choose("Cover").ask(question)
    assert "observed" in user.text
    assert 'value="more"\n         disabled' in user.page
    assert_repeats(user)


def test_metrics_and_histograms_go_together(user, examples):
    user.drop(examples / "exome.metrics").drop(examples / "library.hist").do("screen", "answer")
    assert [row["sample"] for row in user.rows()] == ["exome", "library"]
    assert_repeats(user)


def test_the_mates_of_a_library_are_one(user):
    rng = random.Random(0)
    molecules = ["".join(rng.choices("ACGT", k=60)) for _ in range(300)]
    reads = "".join(
        f"@r{n}\n{m}\n+\n{'I' * 60}\n" for n, m in enumerate(rng.choices(molecules, k=400))
    )
    user.drop({"S1_R1.fastq": reads, "S1_R2.fastq": reads}).do("screen", "answer")
    assert [row["sample"] for row in user.rows()] == ["S1"]
    assert_repeats(user)


def test_labels_stay_text_in_the_page_the_csv_the_shell_and_python(user, examples):
    text = io.StringIO()
    _, *rows = csv.reader((examples / "beetles.csv").read_text().splitlines())
    csv.writer(text).writerows([["species", *LABELS], *([*row, row[1]] for row in rows)])
    user.drop({"it's $(touch made) & more.csv": text.getvalue()}).do("role:0", "kind")
    assert "<img src=x" not in user.page
    user.ask("compare")
    for place in (3, 4):
        assert_repeats(user.do("setting:against", place), in_a_shell)
    assert "<img src=x" not in user.page
    assert LABELS[0] in user.text
    assert "\x1b" not in user.code("command") + user.code("python")
    assert [row["sample"] for row in user.rows()] == [
        LABELS[0],
        "'=1+1",
        LABELS[2],
        "'-q \\ü\\x1b[201~",
    ]
    assert "made" not in user.server.stored()


def test_a_number_out_of_range_says_what_to_type(user):
    user.do("example", "beetles").ask("effort").set("Coverage", "nan")
    assert "Under “Coverage”, type a number from 1 to 99.999." in user.text
    assert user.attempt("download", "csv:0").status == 422


def test_figures_and_the_report_download(user):
    user.do("example", "meadows").ask("treatment")
    starts = {"png": b"\x89PNG", "pdf": b"%PDF", "svg": b"<?xml"}
    for form, start in starts.items():
        assert user.download(form).lower().startswith(start.lower())
    page = user.download("report").decode()
    assert "grazed" in page
    assert str(user.server.folder) not in page


def test_the_examples_are_those_of_the_manual(examples):
    for name in (name for example in EXAMPLES.values() for name in example.files):
        [original] = examples.rglob(name)
        assert (files("unseen.app") / "examples" / name).read_bytes() == original.read_bytes()


@pytest.mark.parametrize("cover", [False, True])
def test_subsamples_are_pooled_unless_the_user_says_otherwise(user, examples, cover):
    header, *rows = (examples / "meadows.csv").read_text().splitlines()
    rows = [re.sub(r",([1-9]\d*)", r",\1.5", row) for row in rows] if cover else rows
    lines = [f"t{n}_{k},{40 + n}{row[2:]}" for n, row in enumerate(rows) for k in (1, 2)]
    user.drop({"a.csv": "\n".join([f"sample,{header}", *lines])})
    (user.choose("Cover") if cover else user).ask("treatment")
    assert "Each replicate is the samples of one plot, pooled." in user.text
    assert len(user.rows(1)) == 18
    assert_repeats(user)
    assert len(user.set("Replicates", "Each sample").rows(1)) == 36
    assert_repeats(user)


def test_the_figure_colours_the_samples_of_the_headline(user):
    user.do("example", "meadows").ask("effort").set("Coverage", 99)
    headline = re.search(r'class="headline"[^>]*>(.*?)</p>', user.page)[1]
    named = {*re.findall(r"\b[A-F]\d\b", headline)}
    assert len(named) == 2
    assert {*re.findall(r">([A-F]\d)\b[^<]*</text>", user.download("svg").decode())} == named


def test_a_site_with_nothing_seen_has_no_species(user, examples):
    counts = (examples / "meadows.csv").read_text() + "G1,wild,G" + ",0" * 50
    assert "G1 - - 0 0" in user.drop({"a.csv": counts}).ask("more").text
