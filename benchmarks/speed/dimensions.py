"""Trees, traits and beta: the calls of iNEXT.3D and iNEXT.beta3D, and large inputs."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import unseen
from benchmarks.speed.inputs import write_survey, write_traits, write_tree
from benchmarks.speed.timing import ROOT, Comparison, Job, watched_command

REFERENCE = ROOT / "tests/measures/dimensions"


def whole_analysis(samples: object) -> None:
    """All that one call of iNEXT3D gives: curves by size and by coverage, and the asymptotes."""
    unseen.curves(samples)
    unseen.curves(samples, by="coverage")
    unseen.diversity_table(samples)


def patchy(path: Path, kinds: int, sites: int, draws: int) -> Path:
    rng = np.random.default_rng(0)
    shares = rng.lognormal(0, 2, kinds) * rng.gamma(0.3, size=(sites, kinds))
    return write_survey(path, rng.multinomial(draws, shares / shares.sum(axis=1, keepdims=True)))


def jobs(table: Path, path: Path) -> tuple[Job, Job]:
    """Compare the sites from their files, and only read those."""
    tree = path.suffix == ".nwk"
    read, relate = (
        (unseen.read_tree, unseen.with_tree) if tree else (unseen.read_traits, unseen.with_traits)
    )
    return (
        lambda: unseen.compare(relate(unseen.read_survey(table), read(path))),
        lambda: (unseen.read_survey(table), read(path)),
    )


def comparisons(scratch: Path) -> Iterator[Comparison]:
    sites = unseen.read_survey(REFERENCE / "counts.csv")
    tree = unseen.read_tree(REFERENCE / "tree.nwk")
    traits = unseen.read_traits(REFERENCE / "traits.csv")
    for name, job in [
        ("Phylogenetic curves", lambda: whole_analysis(unseen.with_tree(sites, tree))),
        ("Functional curves", lambda: whole_analysis(unseen.with_traits(sites, traits))),
        ("Beta at 20 coverages", lambda: unseen.beta(sites, coverage=np.arange(20, 40) / 40)),
    ]:
        yield Comparison(f"{name}, 3 sites of 80 species", job)

    microbes = patchy(scratch / "microbes.csv", 50_000, 200, 30_000)
    plants = patchy(scratch / "plants.csv", 2000, 50, 5000)
    for name, table, flag, path in [
        ("50,000 tips, 200 samples", microbes, "--tree", write_tree(scratch / "a.nwk", 50_000)),
        (
            "a ladder of as many",
            microbes,
            "--tree",
            write_tree(scratch / "b.nwk", 50_000, ladder=True),
        ),
        (
            "traits of 2,000 kinds, 50 sites",
            plants,
            "--traits",
            write_traits(scratch / "t.csv", 2000),
        ),
    ]:
        ours, reading = jobs(table, path)
        yield Comparison(f"`compare`, {name}", ours, "reading", reading)
        yield Comparison("The same as a command", watched_command("compare", table, flag, path))
