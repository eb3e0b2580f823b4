"""Forecast the kinds that a sample has not shown yet, and measure diversity."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from unseen.forecasting.effort import effort as effort
    from unseen.forecasting.forecast import forecast as forecast
    from unseen.forecasting.horizon import horizon as horizon
    from unseen.measures.coverage import coverage as coverage
    from unseen.measures.distinct import distinct as distinct
    from unseen.measures.diversity import diversity as diversity
    from unseen.measures.richness import richness as richness
    from unseen.reading import read as read
    from unseen.reading import read_counts as read_counts
    from unseen.reading import read_survey as read_survey
    from unseen.values.errors import InputError as InputError
    from unseen.values.errors import MethodError as MethodError
    from unseen.values.errors import UnseenError as UnseenError
    from unseen.values.estimate import Estimate as Estimate
    from unseen.values.notes import Note as Note
    from unseen.values.spectrum import Shares as Shares
    from unseen.values.spectrum import Spectrum as Spectrum
    from unseen.values.stream import Stream as Stream
    from unseen.values.survey import Survey as Survey

# Names load on first use, so that a command pays only for what it calls.
_HOMES = {
    "Estimate": "values.estimate",
    "InputError": "values.errors",
    "MethodError": "values.errors",
    "Note": "values.notes",
    "Shares": "values.spectrum",
    "Survey": "values.survey",
    "Spectrum": "values.spectrum",
    "Stream": "values.stream",
    "UnseenError": "values.errors",
    "coverage": "measures.coverage",
    "distinct": "measures.distinct",
    "diversity": "measures.diversity",
    "effort": "forecasting.effort",
    "forecast": "forecasting.forecast",
    "horizon": "forecasting.horizon",
    "read": "reading",
    "read_counts": "reading",
    "read_survey": "reading",
    "richness": "measures.richness",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'unseen' has no attribute {name!r}")
    return getattr(import_module(f"unseen.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
