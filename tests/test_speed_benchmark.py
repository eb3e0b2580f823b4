"""The speed benchmark leaves nothing public untimed. Nothing is timed here."""

import inspect
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import pytest

import unseen
from unseen.cli.help import COMMANDS

ROOT = Path(__file__).parents[1]


@pytest.fixture
def topic(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    return lambda name: import_module(f"benchmarks.speed.{name}")


def test_every_command_is_timed(topic):
    # The page has a topic of its own.
    assert {line.split()[0] for line in topic("commands").LINES} == set(COMMANDS) - {"app"}


def test_every_public_function_is_timed(topic):
    inner = [
        f"{part}.{name}"
        for part in ("plots", "simulation")
        for name in getattr(unseen, part).__all__
    ]
    public = {
        name for name in [*unseen.__all__, *inner] if inspect.isfunction(attrgetter(name)(unseen))
    }
    assert len(public) > 60
    assert public <= set(topic("functions").CALLS)
