"""docs/api.md lists every public name, and nothing that does not exist."""

import ast
import inspect
import re
import subprocess
import sys
from operator import attrgetter
from pathlib import Path

import pytest

import unseen
from unseen.cli.help import COMMANDS

DOCS = Path(__file__).parents[1] / "docs"
PAGE = (DOCS / "api.md").read_text("utf-8")
# The names stand in the first column of the first table, and in the second of the later ones.
_, BASICS, *TOPICS, _ = PAGE.split("\n## ")
CELLS = [
    row.split("|")[column]
    for column, text in [(1, BASICS), (2, "\n".join(TOPICS))]
    for row in re.findall(r"(?m)^\|.*", text)
]
PACKAGES = {"plots", "simulation"}
LISTED = dict(re.findall(r"`([\w.]+)(?:\((.*?)\))?`", " ".join(CELLS)))


def test_every_command_is_listed_and_no_other():
    assert set(re.findall(r"`unseen ([a-z]+)", PAGE)) == set(COMMANDS)


def test_the_listed_names_are_the_exported_ones():
    inner = {f"{part}.{name}" for part in PACKAGES for name in getattr(unseen, part).__all__}
    assert set(LISTED) == inner | set(unseen.__all__) - PACKAGES


def test_a_type_checker_sees_the_names_that_load_lazily():
    imports = ast.walk(ast.parse(Path(unseen.__file__).read_text("utf-8")))
    assert {each.asname for each in imports if isinstance(each, ast.alias)} - {None} == set(
        unseen.__all__
    )


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, unseen; print(unseen.__version__, 'numpy' in sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert re.fullmatch(r"\d+\.\d+\S* False\n", printed)


@pytest.mark.parametrize(
    "page", [DOCS.parent / "README.md", *DOCS.glob("*.md")], ids=lambda page: page.name
)
def test_the_manual_shows_only_flat_names(page):
    text = page.read_text("utf-8")
    imports = re.findall(r"from (unseen[\w.]*) import (.+)", text)
    used = {f"{module}.{name}" for module, names in imports for name in names.split(", ")}
    used |= set(re.findall(r"(?<![/\w])(?<!from )unseen\.(?:(?:plots|simulation)\.)?\w+", text))
    flat = {f"unseen.{name}" for name in (*LISTED, *PACKAGES, "__version__")}
    # `unseen` is also a field of what `smooth` returns.
    assert used - {"unseen.value"} <= flat


@pytest.mark.parametrize("path", LISTED)
def test_a_listed_name_exists_with_the_arguments_shown(path):
    found = attrgetter(path)(unseen)
    assert inspect.getdoc(found)
    if inspect.isfunction(found):
        shown = set(re.findall(r"\w+", LISTED[path]))
        assert shown <= set(inspect.signature(found).parameters)


def test_the_contents_lead_to_every_page():
    linked = set(re.findall(r"\]\(([\w-]+\.md)\)", (DOCS / "README.md").read_text("utf-8")))
    assert {page.name for page in DOCS.glob("*.md")} - linked == {"README.md"}
