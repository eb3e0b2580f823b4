"""Rebuild the default model's parameters: python -m training

With --corpus FOLDER, the summary of real shapes is first refitted to that folder's spectra.
Its tables and streams then give the parameters for units, order and bursts, in a last stage.
With --check as well, nothing is written: sources are left out in turn, and scored.
"""

import argparse
from pathlib import Path

import numpy as np

from training import checks, dependence, order, prior, shapes, tables
from training.fit import train
from training.shapes import Shapes
from unseen.forecasting.mixtures import PARAMETERS, trained

SEED = 2027
POPULATIONS = 1_500_000
# Longer training learns the real sources by heart, and forecasts other sources worse.
STEPS = 5_000
FOLDS = 3


def fitted(summary: Shapes, steps: int) -> dict[str, np.ndarray]:
    rng, real = np.random.default_rng(SEED), round(POPULATIONS * prior.REAL_SHARE)
    examples = [prior.real(rng, real, summary), prior.simulated(rng, POPULATIONS - real)]
    return train(prior.joined(examples), steps, rng)


def leave_sources_out(corpus: Path, steps: int) -> None:
    summary, cases = shapes.load(), checks.real_cases(shapes.read_corpus(corpus))
    folds = shapes.folds(summary.source, summary.field, FOLDS)
    fold_of = dict(zip(map(shapes.group, summary.source), folds, strict=True))
    found = np.empty((4, len(cases)))
    for fold in range(FOLDS):
        parameters = fitted(summary.where(folds != fold), steps)
        left_out = [i for i, case in enumerate(cases) if fold_of[case.source] == fold]
        found[:, left_out] = checks.answers([cases[i] for i in left_out], parameters)
    checks.show(checks.scores(cases, found))


def last_stage(corpus: Path, check: bool) -> None:
    if check:
        dependence.leave_sources_out(corpus)
        order.leave_sources_out(corpus, order.examples(corpus))
    else:
        dependence.write(corpus)
        order.write(order.examples(corpus))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, help="holds spectra.jsonl and presence.jsonl")
    parser.add_argument("--check", action="store_true", help="score sources that are left out")
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--dependence", action="store_true", help="only that last stage")
    options = parser.parse_args()
    if options.dependence:
        if not options.corpus:
            parser.error("--dependence needs --corpus")
        last_stage(options.corpus, options.check)
        return
    if options.check:
        if not options.corpus:
            parser.error("--check needs --corpus")
        leave_sources_out(options.corpus, options.steps)
        return
    if options.corpus:
        shapes.summarise(options.corpus)
    tables.write()
    np.savez_compressed(PARAMETERS, **fitted(shapes.load(), options.steps))
    if options.corpus:
        trained.cache_clear()
        last_stage(options.corpus, check=False)


if __name__ == "__main__":
    main()
