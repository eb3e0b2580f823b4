"""Where results go: rows to stdout, and notes to stderr."""

from collections.abc import Iterable, Iterator, Sequence

import click

from unseen.values.display import FORMATS, Row, printable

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


def emit(rows: Sequence[Row], form: str) -> None:
    """Print the rows. A table is too narrow for a `notes` column, so those follow on stderr."""
    if form != "table":
        click.echo(FORMATS[form](rows))
        return
    click.echo(FORMATS[form]([{n: cell for n, cell in r.items() if n != "notes"} for r in rows]))
    tell(_labelled_notes(rows))


def _labelled_notes(rows: Sequence[Row]) -> Iterator[str]:
    """Give each note once, with the samples that it is about unless it is about all."""
    about: dict[str, dict[str, None]] = {}
    for row in rows:
        for note in notes if isinstance(notes := row.get("notes"), tuple) else ():
            about.setdefault(note, {})[str(row.get("sample"))] = None
    samples = len({row.get("sample") for row in rows})
    for note, names in about.items():
        yield note if len(names) == samples else f"{', '.join(names)}: {note}"
