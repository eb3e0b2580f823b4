from importlib.util import find_spec

import click

from unseen.cli.output import tell
from unseen.values.errors import InputError

EXTRA = ("psutil", "starlette", "uvicorn")


@click.command("app")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="The port to listen on.  [default: any that is free]",
)
@click.option("--no-browser", is_flag=True, help="Print the page's address, and do not open it.")
@click.option(
    "--host",
    default="127.0.0.1",
    metavar="H",
    help="To serve a class: this computer's name or address, or 0.0.0.0 for all of them.",
)
def command(port: int | None, no_browser: bool, host: str) -> None:
    """Open a page in your browser: drop a file, check its columns, and choose a question.

    Unless --host is given, only this computer can reach the page. Ctrl+C stops it, and removes
    all that was uploaded.
    """
    if not all(map(find_spec, EXTRA)):
        raise InputError("The page needs a few more libraries: pip install 'unseen[app]'")
    from unseen.app.server import serve

    serve(host, port or 0, browser=not no_browser, tell=tell)
