import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import unseen
from unseen import InputError, Spectrum, Survey, diversity_table, rarefy, subsample
from unseen.cli.main import main

SITES = Survey.of(
    {"pond": {"newt": 9, "frog": 5, "toad": 1, "eel, small": 1}, "bog": {"frog": 6, "adder": 2}}
)


def test_rarefying_is_richness_at_the_smallest_size():
    assert rarefy(SITES) == diversity_table(SITES, 0, size=8)


def test_a_sample_that_is_too_small_says_that_it_is_extrapolated():
    pond, bog = ([note.code for note in row["notes"]] for row in rarefy(SITES, 12))
    assert ("too-small" in pond, "too-small" in bog) == (False, True)


def test_draws_are_without_replacement_and_average_to_the_rarefied_richness():
    rng = np.random.default_rng(0)
    drawn = [subsample(SITES, 8, rng=rng) for _ in range(400)]
    assert all(each["bog"] == SITES["bog"] and sum(each["pond"].values()) == 8 for each in drawn)
    assert all(n <= SITES["pond"][kind] for each in drawn for kind, n in each["pond"].items())
    mean = np.mean([len(each["pond"]) for each in drawn])
    assert mean == pytest.approx(rarefy(SITES, 8)[0]["value"], abs=0.1)


def test_a_seed_fixes_the_draw():
    draws = [dict(subsample(SITES, 5, rng=seed)) for seed in (1, 1, 2, 3)]
    assert draws[0] == draws[1]
    assert draws[1:] != [draws[0]] * 3


def test_samples_that_are_too_small_are_left_out_and_named():
    drawn = subsample(SITES, 9)
    assert (list(drawn.names), drawn.notes[0].figures["samples"]) == (["pond"], ["bog"])


def test_presence_data_gives_up_whole_units():
    plots = Survey.of({name: {name: 1, "oak": 2} for name in "abcde"})
    drawn = subsample(plots.pool().presence(), 3)
    assert drawn["pooled"] == {"oak": 3} | dict.fromkeys(drawn.units, 1)
    assert drawn.samples()["pooled"].units == 3


def test_empty_units_that_are_only_stated_are_drawn_too():
    plots = Survey.of({name: {"oak": 2} for name in "abc"}).pool().presence()
    drawn = subsample(replace(plots, stated_units={"pooled": 5}), 5)
    assert (len(drawn.units), drawn.samples()["pooled"]) == (5, Spectrum({3: 1}, units=5))


@pytest.mark.parametrize("size", [0, 17, 2.5, [1, 2]])
def test_a_size_that_cannot_be_drawn_is_refused(size):
    with pytest.raises(InputError, match="size must"):
        subsample(SITES, size)


def run(tmp_path, *arguments):
    table = tmp_path / "sites.csv"
    table.write_text('species,pond,bog\nnewt,9,0\nfrog,5,6\n"eel, small",2000,0\nadder,0,1500\n')
    return CliRunner().invoke(main, [arguments[0], str(table), *arguments[1:]])


def test_the_command_gives_the_rows_of_diversity(tmp_path):
    rarefied = run(tmp_path, "rarefy", "--size", "50", "--format", "json")
    hill = run(tmp_path, "diversity", "-q", "0", "--size", "50", "--format", "json")
    assert json.loads(rarefied.stdout) == json.loads(hill.stdout)


def test_a_drawn_table_reads_back(tmp_path):
    (tmp_path / "drawn.csv").write_text(run(tmp_path, "rarefy", "--draw", "--seed", "4").stdout)
    expected = subsample(unseen.read_survey(tmp_path / "sites.csv"), rng=4)
    assert unseen.read_counts(tmp_path / "drawn.csv") == dict(expected)
    assert [sum(counts.values()) for counts in expected.values()] == [1506, 1506]


@pytest.mark.parametrize(
    "flags", ["--seed 1", "--draw --size 3 --size 4", "--draw --confidence .9"]
)
def test_an_option_that_would_do_nothing_is_refused(tmp_path, flags):
    assert run(tmp_path, "rarefy", *flags.split()).exit_code == 2
