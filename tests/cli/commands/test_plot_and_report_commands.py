import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from click.testing import CliRunner

from unseen.cli.main import main

SIGNATURES = {"png": b"\x89PNG", "svg": b"<?xml", "pdf": b"%PDF", "tiff": b"II*"}


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize("form", SIGNATURES)
def test_a_plot_takes_its_format_from_its_name_and_a_rerun_gives_the_same(form, examples, tmp_path):
    first, second = tmp_path / f"a.{form}", tmp_path / f"b.{form.upper()}"
    for path in (first, second):
        run(examples / "orchids.csv", "--plot", path)
    assert first.read_bytes().startswith(SIGNATURES[form])
    assert first.read_bytes() == second.read_bytes()


@pytest.mark.parametrize(
    ("command", "label"),
    [
        ("summary", "Species found"),
        ("forecast --size 300 --at-least 2", "Species seen 2 times or more"),
        ("forecast -t 1 --method chao", "Species found, by chao"),
        ("spectrum", "Times seen"),
        ("diversity -q 1", "Shannon diversity (q = 1)"),
        ("diversity --profile --size 100", "Effective species at size 100"),
        ("compare -q 0", "common coverage, 0.9"),
        ("completeness", "Sample completeness"),
        ("evenness --coverage 0.9", "Evenness at coverage 0.9"),
        ("check -t 1 --repeats 2", "New species forecast"),
        ("library --depth 3x", "Distinct molecules"),
    ],
)
def test_a_plot_leaves_the_printed_answer_as_it_is(command, label, examples, tmp_path):
    arguments, path = [*command.split(), examples / "beetles.csv"], tmp_path / "plot.svg"
    assert run(*arguments, "--plot", path).stdout == run(*arguments).stdout != ""
    assert label in path.read_text("utf-8")
    assert "old_growth" in path.read_text("utf-8")


@pytest.mark.parametrize("command", ["summary", "compare -q 0", "completeness"])
def test_colour_by_names_the_groups_and_changes_no_number(command, examples, tmp_path):
    arguments, path = [*command.split(), examples / "meadows.csv"], tmp_path / "plot.svg"
    coloured = run(*arguments, "--plot", path, "--colour-by", "treatment")
    assert coloured.stdout == run(*arguments).stdout != ""
    assert all(f">{level}<" in path.read_text("utf-8") for level in ("mown", "grazed", "wild"))


def test_the_groups_may_come_from_a_table_of_metadata(examples, tmp_path):
    files = examples / "ponds.csv", "--metadata", examples / "pond_settings.csv"
    run("evenness", *files, "--plot", path := tmp_path / "plot.svg", "--colour-by", "setting")
    assert ">village<" in path.read_text("utf-8")


def test_a_figure_takes_a_journals_size_and_keeps_its_text(examples, tmp_path):
    arguments = "accumulate", examples / "meadows.csv", "--plot-size", "127x76.2mm"
    run(*arguments, "--ylabel", "Beetle species", "--plot", svg := tmp_path / "plot.svg")
    for part in ('width="360pt" height="216pt"', ">Beetle species<", ">Plots<"):
        assert part in svg.read_text("utf-8")
    run(*arguments, "--plot", pdf := tmp_path / "plot.pdf")
    assert b"/FontFile2" in pdf.read_bytes()


def test_without_a_plot_matplotlib_is_not_loaded(examples):
    code = (
        "import sys; from unseen.cli.main import main\n"
        "for arguments in (sys.argv[1:], ['--help']): main(arguments, standalone_mode=False)\n"
        "assert not {'matplotlib', 'jinja2'} & set(sys.modules)"
    )
    command = [sys.executable, "-c", code, examples / "orchids.csv"]
    assert subprocess.run(command, capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--plot", "a.jpg"], ".png, .tiff, .svg or .pdf"),
        (["--plot", "a.png", "--plot-size", "89"], "not a size such as 89mm"),
        (["--plot", "a.png", "--colour-by", "soil"], "No column 'soil'"),
        (["--xlabel", "Stems"], "Give --plot"),
        (["--plot", "nowhere/a.png"], "Cannot write"),
        (["--highlight", "orchids"], "Give --plot"),
        (["--plot", "old.svg", "--highlight", "moon"], "no sample 'moon'"),
    ],
)
def test_a_refused_plot_leaves_the_folder_as_it_was(
    arguments, message, examples, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (old := tmp_path / "old.svg").write_text("old")
    result = run(examples / "orchids.csv", *arguments)
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert (list(tmp_path.iterdir()), old.read_text()) == ([old], "old")


@pytest.mark.parametrize(
    "arguments",
    [
        "data/counts.svg --plot link.svg",
        "report data/counts.svg -o data/counts.svg",
        "report data --words -o data/counts.svg",
        "report other.csv --metadata data/counts.svg --group g -o link.svg",
        "report sqlite:birds.db --table birds --kind name -o birds.db",
    ],
)
def test_no_input_is_written_over(arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    (tmp_path / "data/counts.svg").write_text("k,f\n1,9\n2,4\n")
    (tmp_path / "link.svg").symlink_to("data/counts.svg")
    with closing(sqlite3.connect("birds.db")) as database:
        database.execute("CREATE TABLE birds AS SELECT 'wren' AS name")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    assert "is an input" in run(*arguments.split()).stderr
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_the_report_names_its_input_but_not_the_folder(examples, tmp_path):
    path = tmp_path / "report.html"
    assert run("report", examples / "visitors.txt", "--check", "-o", path).exit_code == 0
    page = path.read_text("utf-8")
    assert "Read visitors.txt" in page
    assert str(examples) not in page
    assert "Order matters" in page
    assert "Plot: The check" in page


def test_the_report_tests_a_factor_and_takes_the_users_words(examples, tmp_path):
    design = examples / "meadows.csv", "--factor", "treatment", "--block", "field"
    run("report", *design, "--terms", "plants,stems", "-o", path := tmp_path / "report.html")
    page = path.read_text("utf-8")
    assert "50 plants, 3,120 stems" in page
    assert "within blocks of “field”" in page
    assert "Name the factor" in run("report", design[0], "--block", "field", "-o", path).stderr
