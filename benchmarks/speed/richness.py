"""Richness, overlap and accumulation beside vegan and iNEXT. The calls alone are timed."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.speed.inputs import atlas, sites, survey
from benchmarks.speed.timing import Comparison, watched_command
from benchmarks.speed.yardsticks import in_r
from unseen import accumulation, overlap_table, richness

ESTIMATE_R = "vegan", "estimateR(t(x))"
CHAO_RICHNESS = "iNEXT", "ChaoRichness(as.list(x))"
SPECACCUM = "vegan", 'specaccum(t(x), "exact")'
# No interval, and no allowance for the unseen.
VEGDIST = "vegan", 'vegdist(t(x), "morisita")'


def comparisons(scratch: Path) -> Iterator[Comparison]:
    table = scratch / "survey.csv"
    counts = survey(table, 5000, [20_000] * 100, sigma=2)
    many = {f"site{i}": row for i, row in enumerate(counts)}

    def totals(*methods: str) -> object:
        return [richness(each, method=name) for each in sites(counts).values() for name in methods]

    job = "Chao1, 100 samples by 5,000 kinds"
    yield Comparison(job, partial(totals, "chao"), *in_r(*CHAO_RICHNESS, table))
    yield Comparison(
        "The same, with ACE", partial(totals, "chao", "ace"), *in_r(*ESTIMATE_R, table)
    )
    yield Comparison(
        "Morisita-Horn with limits, their 4,950 pairs",
        partial(overlap_table, many, "morisita-horn", pairs=True),
        *in_r(*VEGDIST, table),
    )
    by_chao = partial(overlap_table, many, pairs=True, method="chao")
    yield Comparison("Five indices of those pairs, by `chao`", by_chao)

    # vegan takes over a minute on the table above.
    plots = {f"plot{i}": row for i, row in enumerate(survey(table, 1000, [1000] * 50, sigma=2))}
    job = "Accumulation, 50 samples by 1,000 kinds"
    yield Comparison(job, partial(accumulation, plots), *in_r(*SPECACCUM, table))
    two = dict(zip("ab", survey(table, 10**6, [10**7] * 2), strict=True))
    yield Comparison("Five indices, two sites of 10⁷ draws", partial(overlap_table, two))

    atlas(table)
    for name in ("accumulate", "overlap", "split"):
        job = f"`unseen {name}`, 10,000 sites by 100,000 kinds"
        reading = "`unseen spectrum`", watched_command("spectrum", table)
        yield Comparison(job, watched_command(name, table), *reading)
