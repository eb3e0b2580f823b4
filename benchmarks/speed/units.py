"""What knowing the units costs, beside the answer for independent draws."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.speed.timing import Comparison, command
from unseen import diversity, forecast, read
from unseen.simulation import lognormal, plot_counts


def answers(path: Path, **options: bool) -> object:
    (sample,) = read(path, **options).values()
    return forecast(sample, [1, 3, 9]), diversity(sample, [0, 1, 2], size=sample.size // 2)


def comparisons(scratch: Path) -> Iterator[Comparison]:
    table = plot_counts(lognormal(5000, 2), 1000, 5000, unevenness=0.5, clumping=1)
    cells = zip(*np.nonzero(table), table[table > 0], strict=True)
    path = scratch / "plots.csv"
    path.write_text("plot,species,count\n" + "".join(f"p{u},sp{k},{n}\n" for u, k, n in cells))
    for way in ("pool", "presence"):
        known, plain = (
            partial(answers, path, **{way: True}, independent=it) for it in (False, True)
        )
        name = f"1,000 units by 5,000 kinds, `--{way}`"
        yield Comparison(f"`read`, `forecast` and `diversity`, {name}", known, "independent", plain)
        for asked in ("summary", "diversity"):
            words = (asked, path, f"--{way}")
            ignored = "`--independent`", command(*words, "--independent")
            yield Comparison(f"`unseen {asked}`, {name}", command(*words), *ignored)
