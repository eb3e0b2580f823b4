import csv
import json

import numpy as np
import pytest
from click.testing import CliRunner

import unseen
from unseen.cli.main import main


@pytest.fixture
def run(examples, monkeypatch):
    monkeypatch.chdir(examples)
    return lambda line, *more: CliRunner().invoke(main, [*line.split(), *map(str, more)])


@pytest.fixture
def design(tmp_path):
    """Three plots in each of six woods. Those of a mixed wood have different common kinds."""
    rng, lines = np.random.default_rng(0), ["plot,wood,stand,species,count"]
    for plot in range(18):
        stand = "mixed" if plot < 9 else "pure"
        shares = np.roll(0.8 ** np.arange(40), plot % 3 * 6 * (stand == "mixed"))
        counts = enumerate(rng.multinomial(150, shares / shares.sum()), 1)
        lines += [f"p{plot},w{plot // 3},{stand},sp{kind:02},{x}" for kind, x in counts if x]
    (path := tmp_path / "design.csv").write_text("\n".join(lines) + "\n")
    return path


def rows(result):
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.mark.parametrize("line", ["diversity -q 0", "compare -q 0", "rarefy"])
def test_the_commands_give_the_functions_values(run, examples, line):
    sites = unseen.read_survey("beetles.csv")
    for option, samples in {
        "--tree beetles.nwk": unseen.with_tree(sites, unseen.read_tree("beetles.nwk")),
        "--traits beetle_traits.csv": unseen.with_traits(
            sites, unseen.read_traits("beetle_traits.csv")
        ),
    }.items():
        found = rows(run(f"{line} beetles.csv --size 100 {option} --format json"))
        expected = unseen.diversity_table(samples, 0, size=100).column("value")
        assert [row["value"] for row in found] == expected


def test_cover_gives_observed_values(run, tmp_path):
    (path := tmp_path / "cover.csv").write_text("species,cover\na,37.5\nb,12.5\n")
    (tree := tmp_path / "tree.nwk").write_text("(a:2,b:2);")
    found = rows(run("diversity -q 0 -q 2 --method observed --format json", path, "--tree", tree))
    assert [row["value"] for row in found] == pytest.approx([4, 3.2])


def test_lists_of_kinds_give_an_observed_matrix(run, tmp_path):
    lines = [f"sp{kind},{int(kind < 15)},{int(kind >= 5)}" for kind in range(20)]
    (path := tmp_path / "lists.csv").write_text("\n".join(["species,north,south", *lines]) + "\n")
    result = run("beta --matrix -q 0 --measure jaccard", path)
    assert float(result.stdout.splitlines()[1].split("\t")[2]) == pytest.approx(0.5)
    assert "as observed" in result.stderr


def test_a_factor_is_tested_on_observed_betas(run, design):
    line = "beta --sample plot --within wood --factor stand -q 1 --method observed --format json"
    [row] = rows(run(line, design))
    assert 0.5 < row["low"] < row["difference"]


@pytest.mark.parametrize("line", ["compare --pairs", "beta --pairs", "beta --matrix"])
def test_the_note_on_thresholds_is_printed_once(run, line):
    result = run(f"{line} beetles.csv --traits beetle_traits.csv -q 1")
    assert result.stderr.count("over thresholds") == 1


def test_the_matrix_is_square_and_holds_the_pairs(run):
    header, *lines = csv.reader(
        run("beta beetles.csv --matrix").stdout.splitlines(), delimiter="\t"
    )
    matrix = np.array([line[1:] for line in lines], float)
    pairs = rows(run("beta beetles.csv --pairs -q 1 --measure sorensen --format json"))
    assert header == ["", *(line[0] for line in lines)]
    assert (matrix == matrix.T).all()
    assert matrix[np.triu_indices(3)].tolist() == [
        0,
        pairs[0]["value"],
        pairs[1]["value"],
        0,
        pairs[2]["value"],
        0,
    ]


def test_a_factor_is_tested_with_groups_as_replicates(run, design, tmp_path):
    line = "beta --sample plot --within wood --factor stand -q 1 --format json --plot"
    [row] = rows(run(line, tmp_path / "beta.svg", design))
    assert (row["sample"], row["minus"]) == ("mixed", "pure")
    assert row["low"] > 0.5
    assert "Beta (q = 1)" in (tmp_path / "beta.svg").read_text()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("diversity --mean", "goes with --tree"),
        ("diversity --tree beetles.nwk --tau 0", "goes with --traits"),
        ("diversity --tree beetles.nwk --traits beetle_traits.csv", "only one"),
        ("diversity --tree beetles.nwk --max-kinds 99", "species alone"),
        ("diversity --traits beetle_traits.csv --tau big", "above 0"),
        ("diversity --tree nowhere.nwk", "nowhere.nwk"),
        ("rarefy --draw --tree beetles.nwk", "prints counts"),
        ("beta --matrix -q 0 -q 1", "one -q"),
        ("beta --factor stand", "--within"),
        ("beta --coverage 1 --tree beetles.nwk", "below 1"),
        ("beta --coverage 0.9 --method observed", "no coverage"),
        ("entropy -q 2 --method zhang", "Shannon"),
    ],
)
def test_options_are_obeyed_or_refused(run, line, cause):
    result = run(line, "beetles.csv")
    assert result.exit_code == 2
    assert cause in result.stderr


def test_a_factor_is_tested_on_the_trees_values(run, design):
    line = "compare --sample plot --factor stand --size 100 -q 0 --tree beetles.nwk --format json"
    line += " --independent"
    sites = rows(run(line, design))
    assert min(row["value"] for row in sites) > 100
    [row] = rows(run(line, design, "--pairs"))
    mixed, pure = np.reshape([site["value"] for site in sites], (2, 9)).mean(axis=1)
    assert row["difference"] == pytest.approx(mixed - pure, abs=15)
