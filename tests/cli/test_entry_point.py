import errno
import json
import pkgutil
import subprocess
import sys
from importlib import import_module

import click
import pytest
from click.testing import CliRunner

from unseen.cli import commands
from unseen.cli.help import COMMANDS, SECTIONS
from unseen.cli.main import main
from unseen.measures import coverage, entropy
from unseen.measures.distinct import RIVALS
from unseen.values.display import FORMATS

URL = "postgresql://ann:se\\cret@db.invalid/shop"


def run(*arguments, **settings):
    return CliRunner().invoke(main, list(map(str, arguments)), **settings)


def test_the_help_gives_every_command_one_whole_line():
    modules = (
        import_module(f"{commands.__name__}.{m.name}")
        for m in pkgutil.iter_modules(commands.__path__)
    )
    members = [each for module in modules for each in vars(module).values()]
    inner = {c for each in members if isinstance(each, click.Group) for c in each.commands.values()}
    defined = {each for each in members if isinstance(each, click.Command)} - inner
    assert sorted(COMMANDS) == sorted(command.name for command in defined)
    lines = [line.split(None, 1) for line in run("--help", terminal_width=78).stdout.splitlines()]
    for section in SECTIONS.values():
        assert all([name, summary] in lines for name, summary in section.items())


@pytest.mark.parametrize("name", sorted(set(COMMANDS) - {"app", "preseq", "saturation"}))
def test_a_commands_own_options_come_before_the_reading_options(name):
    own, reading = run(name, "--help").stdout.split("Reading options:")
    assert "-h, --help" in own
    assert "--otu-label" in reading
    assert "--otu-label" not in own


def test_a_mistyped_command_gets_a_suggestion_but_a_file_of_that_name_is_read(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    mistyped = run("forcast", "x.csv")
    assert mistyped.exit_code == 2
    assert "no command or file 'forcast'. Did you mean forecast?" in mistyped.stderr
    assert "Cannot read forcast.csv" in run("forcast.csv").stderr
    (tmp_path / "forcast").write_text("k\tf\n1\t3\n2\t1\n")
    assert "5 draws of 4 kinds" in run("forcast").stdout


@pytest.mark.parametrize(
    "arguments",
    [
        ["preseq", URL],
        ["preseq", "lc_extrap", URL],
        ["preseq", "lc_extrap", "reads.bam", URL],
        ["forcast", URL],
        ["forecast", "-t", URL],
        ["forecast", f"--size={URL}"],
        ["library", URL, "--umi", "RX"],
        ["area", URL, "--xy", "x", "y", "--kind", "species"],
    ],
    ids=" ".join,
)
def test_a_url_in_the_wrong_place_keeps_its_password(arguments):
    result = run(*arguments)
    assert result.exit_code == 2
    assert "cret" not in result.output


@pytest.mark.parametrize(
    ("command", "names"),
    [
        (["entropy"], [entropy.DEFAULT, *entropy.METHODS]),
        (["coverage"], list(coverage.RULES)),
        (["distinct", "--population", 1000], ["finite-column", *RIVALS]),
    ],
)
def test_methods_may_be_repeated_or_all_asked_for(examples, command, names):
    def answered(*methods):
        options = [f"--method={name}" for name in methods]
        result = run(*command, examples / "orchids.csv", *options, "--format", "json")
        return [row["method"] for row in json.loads(result.stdout)]

    assert answered("all") == names
    assert answered(names[1], names[0], names[1]) == [names[1], names[0]]


@pytest.mark.parametrize(("level", "axis"), [([], True), (["--size", 100], False)])
def test_a_comparison_is_drawn_against_what_the_sites_share(examples, tmp_path, level, axis):
    path = tmp_path / "sites.svg"
    assert run("compare", examples / "beetles.csv", "-q", 1, *level, "--plot", path).exit_code == 0
    assert "old_growth" in path.read_text("utf-8")
    assert ("coverage" in path.read_text("utf-8").lower()) == axis


@pytest.mark.parametrize("arguments", [["--format", "csv", "forecast", "x"], ["x.csv", "forecast"]])
def test_a_command_in_the_wrong_place_is_told_to_come_first(arguments):
    assert "The command comes first: unseen forecast" in run(*arguments).stderr


def test_a_column_may_have_the_name_of_a_command():
    assert run("--kind", "area", input="area,x\nnorth,a\nsouth,b\n").exit_code == 0


def test_a_full_disk_is_one_message(examples, monkeypatch):
    def full(rows):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setitem(FORMATS, "csv", full)
    result = run("spectrum", examples / "corbet.tsv", "--format", "csv")
    assert result.exit_code == 2
    assert "Cannot write the output: No space left" in result.stderr


def test_a_sample_with_no_horizon_is_told_to_read_the_interval(monkeypatch):
    monkeypatch.setattr("unseen.measures.hill.answers.horizon", lambda sample, **_: 0.001)
    result = run("diversity", "-q", 0, "--size", 100, input="k,f\n1,9\n")
    assert "has no horizon, so read" in result.stderr


def test_short_help_works_after_a_file():
    command = [sys.executable, "-m", "unseen", __file__, "-h"]
    assert "Reading options:" in subprocess.run(command, capture_output=True, text=True).stdout
