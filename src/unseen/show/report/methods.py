"""The sentences of the methods paragraph, and the works that they cite."""

import re
from importlib.resources import files
from typing import NamedTuple

COVERAGE = (
    "Sample coverage, the share of the population that belongs to the kinds found, was estimated "
    "from the kinds seen once (Good 1953)."
)
COVERAGE_BY_PRESENCE = (
    "Sample coverage, the share of all occurrences that belongs to the kinds found, was estimated "
    "from the kinds seen in one or two units (Chao and Jost 2012)."
)
CHANCE_NEW = "The chance of a new kind was estimated from the kinds seen once (Good 1953)."
COMPLETENESS = "Completeness at other orders follows Chao et al. (2020)."
RICHNESS = (
    "The total number of kinds is given as a lower bound: {estimator}, or the forecast for twice "
    "the sample where that is more."
)
CHAO1, CHAO2 = "the Chao1 estimator (Chao 1984)", "the Chao2 estimator (Chao 1987)"
HILL = (
    "Diversity is given as Hill numbers (Hill 1973): the effective number of kinds at order q = 0 "
    "(richness), 1 (the exponential of Shannon's entropy) and 2 (the inverse of Simpson's "
    "concentration)."
)
STANDARDISED = (
    "Samples were compared at {level}, the highest that {which} reach with twice their effort "
    "(Chao et al. 2014). Values below a sample's size are exact means over subsamples "
    "(Hurlbert 1971), and those beyond it follow the forecast."
)
BY_COVERAGE = "At equal coverage, samples are equally complete (Chao and Jost 2012)."
PAIRS = (
    "Limits on the difference of two samples combine their own (Zou and Donner 2008), and are not "
    "corrected for the number of pairs."
)
ASYMPTOTIC = (
    "Asymptotic Hill numbers start from the estimator of Chao and Jost (2015), and take the "
    "unseen kinds from the forecast."
)
EVENNESS = (
    "Evenness is (D − 1)/(S − 1), for Hill number D and richness S at {level} "
    "(Chao and Ricotta 2019)."
)
FACTOR = (
    "The factor was tested with the samples as replicates{blocks}, {footing}, in a random-effects "
    "model with standard errors from their scatter, which holds both their sampling variance and "
    "the variance between them (Hartung and Knapp 2001)."
)
SIDAK = "At each order, limits and p-values are corrected for {pairs} pairs by Šidák's method."
FORECAST = (
    "New kinds were forecast with a Poisson mixture model{presence}, whose posterior median and "
    "quantiles are approximated by a neural network trained on simulated and empirical abundance "
    "distributions, and which starts from the Good–Turing estimate (Good 1953). Its intervals are "
    "for the number that will be observed. The horizon is the largest multiple of the sample at "
    "which the 80% interval spans at most 25% each way or, for a handful of kinds and a "
    "small step, is at most 25% wider than counting noise."
)
BY_UNITS = (
    "Where a sample pools several units, the forecast is for further units, and its limits allow "
    "for the differences between them."
)
IN_ORDER = (
    "Where the order of the draws showed bursts or drift, the forecast combined presence in "
    "consecutive blocks with Heaps' law, and gave the chance of a new kind too."
)
FROM_TOTALS = (
    "Where only the totals of draws and of distinct kinds were known, the forecast is the lower "
    "bound of Lander and Waterman (1988)."
)
CHECK = "To check the forecast, part of each sample was hidden and forecast from the rest."
DUPLICATES = (
    "The duplication rate is one minus the distinct kinds over the draws. The chance that a "
    "further draw is a duplicate was estimated from the kinds seen once (Good 1953)."
)
PLATE = "Further draws were shared between the libraries so as to {aim}, by their forecasts."
ASSUMED = (
    "All this assumes that sampling goes on in the same way, and that labels are right: a wrong "
    "one passes for a rare kind."
)

ENTRY = re.compile(r"(.+? \((\d{4})\)\. .*?)\*(.+?)\*(.*?)(?: <(.+)>)?")


class Work(NamedTuple):
    """A line of references.txt, which a test keeps in step with docs/references.md."""

    opening: str
    year: str
    journal: str
    pages: str
    address: str | None

    @property
    def authors(self) -> str:
        """As a sentence names them."""
        first, *others = re.findall(r"(\w\w+), [A-Z]\.", self.opening.partition(" (")[0])
        return f"{first} et al." if others[1:] else " and ".join([first, *others])


def works() -> list[Work]:
    lines = (files(__package__) / "references.txt").read_text("utf-8").splitlines()
    return [Work(*entry.groups()) for entry in map(ENTRY.fullmatch, lines) if entry]


def cited_in(text: str) -> list[Work]:
    """List the works that a text cites.

    >>> [work.journal for work in cited_in("Good (1953) and others (Chao et al. 2014)")]
    ['Ecological Monographs', 'Biometrika']
    """
    plain = text.replace("(", "")
    return [work for work in works() if f"{work.authors} {work.year}" in plain]
