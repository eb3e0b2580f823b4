"""Random surveys, written in random layouts under made-up names, and read back.

`pytest -m slow -s` runs 2,000 tables and prints how they fared.
"""

import csv
import io
import re
import shlex
from collections import Counter

import numpy as np
import pytest
from click.testing import CliRunner

from unseen.cli.main import main

SYLLABLES = {
    "latin": ["ka", "lo", "mi", "ter", "sun", "bra", "vel", "dor", "pha", "rix", "gan", "hul"],
    "cp1250": ["ka", "ř", "lo", "mě", "šť", "ni", "dů", "bra", "čel", "vý"],
    "cp1251": ["ка", "ло", "ми", "тер", "сон", "бра", "вел", "дор", "пол", "ни"],
}


class Writer:
    """One survey, with the covariates and the habits of the person who writes it down."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        self.encoding = self.pick(*["utf-8"] * 4, "utf-8-sig", "utf-16", "cp1250", "cp1251")
        self.syllables = SYLLABLES.get(self.encoding, SYLLABLES["latin"])
        self.words, self.familiar = set(), rng.random() < 0.5
        sites, kinds = (int(np.exp(rng.uniform(*np.log(span)))) for span in ((3, 60), (5, 120)))
        means = rng.lognormal(0, rng.uniform(0.8, 2), kinds) * rng.lognormal(0, 0.5, (sites, 1))
        clumping = rng.uniform(0.2, 3)
        means *= rng.gamma(clumping, 1 / clumping, means.shape) * 10 ** rng.uniform(-0.3, 1)
        counts = rng.poisson(means)
        counts[rng.integers(sites, size=kinds), np.arange(kinds)] += 1
        counts[np.arange(sites), rng.integers(kinds, size=sites)] += 1
        self.counts = counts[:, np.argsort(-counts.sum(axis=0))] if rng.random() < 0.4 else counts
        self.kinds, self.sites = self.kind_names(kinds), self.site_names(sites)

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def word(self, syllables=None):
        while True:
            word = "".join(self.rng.choice(syllables or self.syllables, self.rng.integers(2, 5)))
            if word not in self.words:
                self.words.add(word)
                return word

    def name(self, *english):
        """Name a column in English, or in a language that no reader knows."""
        name = self.pick(*english) if self.familiar else self.word()
        return self.pick(str.lower, str.capitalize)(name)

    def kind_names(self, number):
        def latin(gap):
            genus, epithet = (self.word(SYLLABLES["latin"]) for _ in "ge")
            genus, epithet = (
                genus + self.pick("us", "a", "is"),
                epithet + self.pick("a", "um", "ens"),
            )
            return f"{genus.title()}{gap}{epithet}"

        gap = self.pick(" ", " ", "_", ".")
        style = self.pick(
            lambda n: latin(gap),
            lambda n: latin(gap),
            lambda n: f"sp{n + 1}",
            lambda n: "".join(self.rng.choice([*"ABCDEGILMNOPRSTU"], 7)),
            lambda n: self.word().title(),
        )
        return [style(n) for n in range(number)]

    def site_names(self, number):
        prefix = self.pick("plot ", "S", "P-", "", None)
        return [
            self.word().title() if prefix is None else f"{prefix}{n + 1}" for n in range(number)
        ]

    def covariates(self, n):
        rng = self.rng
        every = {
            ("year",): lambda: rng.integers(2015, 2024, n),
            ("elevation", "altitude (m)"): lambda: rng.integers(100, 2400, n),
            ("pH", "temperature"): lambda: rng.uniform(4, 9, n).round(1),
            ("habitat", "observer"): lambda: rng.choice([self.word() for _ in range(3)], n),
            ("date",): lambda: [f"2021-0{m}-1{d}" for m, d in rng.integers(1, 9, (n, 2))],
            ("treatment", "block"): lambda: np.arange(n) % 3 + 1,
            ("id", "sample no"): lambda: np.arange(n) + self.pick(1, 356, 10_001),
            ("days", "trap days"): lambda: rng.integers(12, 16, n),
            ("canopy", "litter (%)"): lambda: rng.integers(0, 100, n),
            ("longitude",): lambda: rng.uniform(-9, -7, n).round(4),
        }
        chosen = rng.permutation(len(every))[: self.pick(0, 0, 1, 2, 4)]
        return [[self.name(*[*every][c]), *[*every.values()][c]()] for c in chosen]

    def traits(self, n):
        every = {
            ("family",): lambda: self.rng.choice([f"{self.word().title()}idae" for _ in "abc"], n),
            ("TSN", "taxon id"): lambda: self.rng.integers(60_000, 900_000, n),
            ("length", "mass"): lambda: self.rng.lognormal(2, 1, n).round(1),
            ("no",): lambda: np.arange(n) + 1,
        }
        chosen = self.rng.permutation(len(every))[: self.pick(0, 0, 1, 2)]
        return [[self.name(*[*every][c]), *[*every.values()][c]()] for c in chosen]

    def margins(self, counts):
        every = {("total",): counts.sum(axis=1), ("richness",): (counts > 0).sum(axis=1)}
        return [
            [self.name(*names), *sums] for names, sums in every.items() if self.rng.random() < 0.2
        ]

    def wide(self, down, across, counts, beside, corner):
        """Return rows, with the columns `beside` before or after the counts."""
        zero = self.pick(0, 0, "")
        block = [
            [name, *(n or zero for n in column)]
            for name, column in zip(across, counts.T, strict=True)
        ]
        cut = self.pick(len(beside), len(beside), len(beside) // 2)
        columns = [[corner, *down], *beside[:cut], *block, *self.margins(counts), *beside[cut:]]
        rows = list(map(list, zip(*columns, strict=True)))

        def row(name, cells):
            return [name, *[""] * cut, *cells, *[""] * (len(columns) - cut - len(cells) - 1)]

        if self.rng.random() < 0.2:
            rows.append(row(self.name("total"), counts.sum(axis=0)))
        return rows, row

    def table(self):
        """Return the rows, and the totals that they must give."""
        counts, (sites, kinds) = self.counts, self.counts.shape
        site, species = self.name("site", "plot", "station"), self.name("species", "taxon")
        truth = f"{sites} samples, {kinds} kinds, {counts.sum():,} draws"
        layout = self.pick(
            "across", "across", "across", "down", "down", "long", "long", "records", "units"
        )
        if layout == "across":
            rows, _ = self.wide(
                self.sites, self.kinds, counts, self.covariates(sites), self.pick(site, site, "")
            )
        elif layout == "down":
            rows, row = self.wide(
                self.kinds,
                self.sites,
                counts.T,
                self.traits(kinds),
                self.pick(species, species, ""),
            )
            rows[1:1] = [
                row(name, cells) for name, *cells in self.covariates(sites)[: self.pick(0, 0, 2)]
            ]
        elif layout == "units":
            units = self.rng.integers(8, 40, sites)
            found = np.maximum(
                self.rng.binomial(units[:, None], 1 - np.exp(-counts / 6)), counts > 0
            )
            rows = [[species, *self.sites], [self.name("plots", "sampling units", "T"), *units]]
            rows += [[name, *column] for name, column in zip(self.kinds, found.T, strict=True)]
            truth = f"{sites} samples, {kinds} kinds, presence in {units.sum():,} units"
        else:
            beside = [[site, *self.sites], *self.covariates(sites)]
            rows = [[*(column[0] for column in beside), species]]
            rows[0] += [self.name("count", "abundance", "n")] * (layout == "long")
            for (s, k), count in np.ndenumerate(counts):
                cells = [*(column[s + 1] for column in beside), self.kinds[k]]
                rows += [[*cells, count]] * bool(count) if layout == "long" else [cells] * count
        return [[f"{self.word()} {self.word()} 2021"], []] * (self.rng.random() < 0.2) + rows, truth

    def saved(self, path):
        (rows, truth), text = self.table(), io.StringIO()
        csv.writer(text, delimiter=self.pick(",", ",", ";", "\t")).writerows(rows)
        path.write_bytes(text.getvalue().encode(self.encoding))
        return truth


def outcome(seed, path):
    truth = Writer(seed).saved(path)
    result = CliRunner().invoke(
        main, ["inspect", "--terms=kinds,draws,units", str(path)], catch_exceptions=False
    )
    if not result.exit_code:
        return "no flags" if f": {truth}" in result.stderr else "misread"
    readings = re.findall(r"(?m)^  \S.*: (.*)\n    unseen (.*)", result.stderr)
    fared = "no right advice"
    for totals, line in readings:
        pasted = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
        assert pasted.exit_code == 0, (seed, line)
        # A question about a large table gives the totals of its head.
        assert f": {totals}" in pasted.stderr or "in the first rows" in totals, (seed, line)
        if f": {truth}" in pasted.stderr:
            fared = "one round of advice"
    return fared


@pytest.mark.parametrize("tables", [150, pytest.param(2000, marks=pytest.mark.slow)])
def test_a_table_is_read_rightly_or_asked_about_with_commands_that_work(tables, tmp_path):
    outcomes = Counter(outcome(seed, tmp_path / "survey.csv") for seed in range(tables))
    print(outcomes)
    assert outcomes["misread"] <= tables / 100
    assert outcomes["no right advice"] <= tables / 100
    # Half of the tables name their columns in a language that nobody knows.
    assert outcomes["no flags"] >= tables * 0.7
