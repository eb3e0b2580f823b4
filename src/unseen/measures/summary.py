"""The answers that a newcomer wants first."""

from dataclasses import dataclass

from unseen.forecasting.default import outlook
from unseen.forecasting.forecast import forecast
from unseen.forecasting.horizon import horizon
from unseen.measures.coverage import chance_new
from unseen.values.estimate import Estimate
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum

USEFUL_T = (0.5, 1.0, 3.0, 9.0, 29.0)


@dataclass(frozen=True)
class Summary:
    sample: Spectrum
    chance_new: Estimate
    new: Estimate
    """At each of `USEFUL_T`."""
    horizon: float
    notes: tuple[Note, ...]


def summarise(sample: Spectrum, confidence: float = 0.95) -> Summary:
    chance = chance_new(sample, confidence=confidence)
    new = forecast(sample, USEFUL_T, confidence=confidence)
    notes = tuple(dict.fromkeys(outlook(sample).notes + chance.notes))
    return Summary(sample, chance, new, horizon(sample), notes)
