"""Where results go: rows to stdout, and notes to stderr."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import click

from unseen.values.display import FORMATS, Row, printable
from unseen.values.terms import Terms

GIVEN, FOUND = "unseen.terms.given", "unseen.terms"


def _keep_terms(context: click.Context, _: click.Parameter, words: str | None) -> None:
    context.meta[GIVEN], context.meta[FOUND] = words, Terms.named(words or "")


terms_option = click.option(
    "--terms",
    metavar="KINDS,DRAWS,UNITS",
    expose_value=False,
    callback=_keep_terms,
    help="Your own words, such as species,individuals,plots.  [default: as the input shows]",
)
confidence_option = click.option(
    "--confidence", default=0.95, show_default=True, help="The level of the intervals."
)


def format_option(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command --format as its argument `form`, and --terms."""
    return click.option(
        "--format",
        "form",
        type=click.Choice(list(FORMATS)),
        default="table",
        show_default=True,
        help="How to print the rows.",
    )(terms_option(command))


def speak_of(usual: Terms) -> None:
    """Set the terms of a command that knows what it counts, where --terms does not."""
    meta = _meta()
    named = Terms.named(meta.get(GIVEN) or "", usual)
    meta[GIVEN] = ["/".join(noun) for noun in (named.kind, named.draw, named.unit)]


def introduce(found: object) -> None:
    """Take up the words of what was just read, and say how it was read."""
    meta = _meta()
    # A path, such as a tree's, may come back in a note.
    paths = (word for word in meta.get("arguments", ()) if " " in word)
    meta[FOUND] = Terms.of(found, meta.get(GIVEN)).keeping([*terms().labels, *paths])
    tell(getattr(found, "notes", ()))


def terms() -> Terms:
    """The words of the command that is running."""
    found: Terms = _meta().get(FOUND, Terms())
    return found


def tell(notes: Iterable[str]) -> None:
    """Print each distinct note once, on stderr."""
    for note in dict.fromkeys(map(terms().note, notes)):
        click.echo(printable(note), err=True)


def emit(rows: Sequence[Row], form: str, label: str = "sample") -> None:
    """Print the rows. A table is too narrow for a `notes` column, so those follow on stderr."""
    if form != "table":
        click.echo(FORMATS[form](rows))
        return
    from unseen.show.tables import shown

    table = shown(rows, terms(), label)
    click.echo(FORMATS[form](table.rows))
    for note in table.notes:
        click.echo(printable(note), err=True)


def _meta() -> dict[str, Any]:
    context = click.get_current_context(silent=True)
    return context.meta if context else {}
