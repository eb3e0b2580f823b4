"""Where results go: rows to stdout, and notes to stderr."""

from collections.abc import Iterable, Sequence

import click

from unseen.values.display import FORMATS, Row, labelled_notes, printable

format_option = click.option(
    "--format",
    "form",
    type=click.Choice(list(FORMATS)),
    default="table",
    show_default=True,
    help="How to print the rows.",
)
confidence_option = click.option(
    "--confidence", default=0.95, show_default=True, help="The level of the intervals."
)


def tell(notes: Iterable[str]) -> None:
    """Print each distinct note once, on stderr."""
    for note in dict.fromkeys(notes):
        click.echo(printable(note), err=True)


def emit(rows: Sequence[Row], form: str, label: str = "sample") -> None:
    """Print the rows. A table is too narrow for a `notes` column, so those follow on stderr."""
    if form != "table":
        click.echo(FORMATS[form](rows))
        return
    click.echo(FORMATS[form]([{n: cell for n, cell in r.items() if n != "notes"} for r in rows]))
    tell(labelled_notes(rows, label))
