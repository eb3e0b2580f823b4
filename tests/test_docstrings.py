"""Each public function's docstring describes its parameters, and names its sources."""

import inspect
import re

import pytest

import unseen

PUBLIC = [
    inspect.unwrap(getattr(package, name))
    for package in (unseen, unseen.plots, unseen.simulation)
    for name in package.__all__
]
each_function = pytest.mark.parametrize(
    "function", list(filter(inspect.isfunction, PUBLIC)), ids=lambda function: function.__name__
)


def sections(function):
    prose, *rest = re.split(r"(?m)^(\w+)\n-{3,}\n", inspect.getdoc(function) + "\n")
    return {"": prose, **dict(zip(rest[::2], rest[1::2], strict=True))}


@each_function
def test_the_parameters_are_those_of_the_signature(function):
    entries = re.findall(r"(?m)^(\S.*?)(?: : .*)?\n    \S", sections(function)["Parameters"])
    described = [name.strip("* ") for entry in entries for name in entry.split(",")]
    # `read` spells its keywords out in its signature, and describes them as one.
    taken, rest, keywords = inspect.getargs(function.__code__)
    assert sorted(described) == sorted(filter(None, [*taken, rest, keywords]))


@each_function
def test_a_function_that_cites_a_work_has_references(function):
    found = sections(function)
    assert "References" in found or not re.search(r"[a-z.] \(?(19|20)\d\d\)", found[""])


@each_function
def test_examples_stand_under_their_own_heading(function):
    assert {title for title, text in sections(function).items() if ">>> " in text} <= {"Examples"}
