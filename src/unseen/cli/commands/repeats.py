import math
from collections.abc import Callable, Iterator
from functools import partial

import click

from unseen.cli.output import confidence_option, emit, format_option
from unseen.cli.source import Source, reading_options
from unseen.measures import repeats
from unseen.measures.batch import UNANSWERED, Row, rows_by_sample
from unseen.measures.concentration import match_chance
from unseen.measures.diversity import diversity
from unseen.values.errors import InputError, MethodError
from unseen.values.estimate import Estimate
from unseen.values.spectrum import Spectrum

ESTIMATORS: dict[str, Callable[..., Estimate]] = {
    "match chance": match_chance,
    "effective kinds": partial(diversity, q=2),
}


@click.command("repeats")
@reading_options
@click.option("--population", is_flag=True, help="The counts are a whole population's weights.")
@click.option("--draws", type=int, multiple=True, help="With --population: a number of draws.")
@confidence_option
@format_option
def command(
    source: Source, population: bool, draws: tuple[int, ...], confidence: float, form: str
) -> None:
    """Estimate the chance that two draws match, and the effective number of kinds.

    With --population, work out how soon draws from it repeat, and when no singleton is left.
    """
    if draws and not population:
        raise InputError("--draws needs --population: a sample lacks the rarest kinds.")

    def estimates(sample: Spectrum) -> Iterator[Row]:
        for estimator in ESTIMATORS.values():
            found = estimator(sample, confidence=confidence)
            yield {"value": found.value, "low": found.low, "high": found.high, "notes": found.notes}

    if population:
        blank = {"measure": "", "draws": None, "chance": math.nan}
        table = rows_by_sample(source.samples(), lambda sample: _exact(sample, draws), [blank])
    else:
        blanks = [{"measure": measure} | UNANSWERED for measure in ESTIMATORS]
        table = rows_by_sample(source.samples(), estimates, blanks)
    emit(table, form)


def _exact(population: Spectrum, draws: tuple[int, ...]) -> Iterator[Row]:
    if population.censored or population.units:
        raise MethodError("--population needs the exact count of every kind.")
    p, f = population.k, population.f
    for n in draws or [2]:
        yield {"measure": "a repeat", "draws": n, "chance": repeats.repeat_chance(p, n, kinds=f)}
    for n in (*draws, repeats.draws_without_singletons(p, kinds=f)):
        chance = repeats.no_singleton_chance(p, n, kinds=f)
        yield {"measure": "no singleton", "draws": n, "chance": chance}
    mean = repeats.draws_to_see_all_twice(p, kinds=f)
    yield {"measure": "every kind twice, on average", "draws": mean}
