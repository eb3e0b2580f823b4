"""The entry point: finds the sub-command, and turns our errors into one message."""

import atexit
import errno
import gc
import os
import re
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from unseen.cli.help import COMMANDS, OwnOptionsFirst, write_commands
from unseen.cli.saving import stopping_cleanly
from unseen.values.errors import UnseenError

DEFAULT_COMMAND = "summary"
# Any other command has a module of its own name.
MODULES = {
    "reading": ("inspect", "spectrum"),
    "forecasts": ("summary", "forecast", "effort"),
    "checks": ("check", "simulate"),
    "coverage": ("coverage", "completeness", "richness"),
    "diversity": ("diversity", "compare", "evenness", "entropy"),
    "sites": ("accumulate", "overlap", "split", "area"),
    "words": ("smooth", "attribute", "repeats"),
}


class Refusal(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    """The modules of `unseen.cli.commands`, each imported only when it is called."""

    def main(self, args: Any = None, prog_name: str | None = None, *rest: Any, **named: Any) -> Any:
        if args is None:
            _tune_process()
        # Pipelines call preseq by name, so a link of that name is that command.
        if args is None and Path(sys.argv[0]).stem == "preseq":
            args, prog_name = ["preseq", *sys.argv[1:]], "unseen"
        return super().main(args, prog_name, *rest, **named)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command = _load(cmd_name)
        return command if isinstance(command, click.Group) else OwnOptionsFirst(command)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        write_commands(formatter)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # A question about the input repeats the command, with each answer.
        ctx.meta["arguments"] = tuple(args)
        if args and args[0] not in [*COMMANDS, *ctx.help_option_names, "--version"]:
            if not ctx.resilient_parsing:
                _refuse_mistyped(args[0])
                _refuse_misplaced(ctx, args)
            args = [DEFAULT_COMMAND, *args]
        elif not args and not sys.stdin.isatty():
            args = [DEFAULT_COMMAND]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        arguments = list(ctx.args)
        try:
            with stopping_cleanly():
                return super().invoke(ctx)
        except click.UsageError as error:
            message = _without_urls(error.format_message(), arguments)
            raise click.UsageError(message, error.ctx) from None
        except UnseenError as error:
            from unseen.values.display import printable

            lines = _without_urls(str(error), arguments).split("\n")
            raise Refusal("\n".join(map(printable, lines))) from None
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
            raise Refusal(f"Cannot write the output: {error.strerror}.") from None


def _tune_process() -> None:
    # Our matrices are small, and OpenBLAS's idle threads spin on the cores that the readers need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Searching the libraries' objects for cycles, on import and at exit, is a fifth of a small job.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _load(name: str) -> click.Command:
    module = next((module for module, names in MODULES.items() if name in names), name)
    members = vars(import_module(f"unseen.cli.commands.{module}")).values()
    return next(each for each in members if isinstance(each, click.Command) and each.name == name)


def _refuse_mistyped(word: str) -> None:
    """A bare word that names no file was meant for a command."""
    if re.fullmatch(r"[A-Za-z][\w-]{0,30}", word) and not os.path.lexists(word):
        from difflib import get_close_matches

        guesses = [f"Did you mean {name}?" for name in get_close_matches(word.lower(), COMMANDS, 1)]
        hints = " ".join([*guesses, "`unseen --help` lists the commands."])
        raise Refusal(f"There is no command or file {word!r}. {hints}")


def _refuse_misplaced(ctx: click.Context, args: list[str]) -> None:
    """A command that follows an option or a file would be taken for a file."""
    summary = _load(DEFAULT_COMMAND)
    parsed = summary.make_context(None, list(args), ctx, resilient_parsing=True)
    for word in parsed.params["files"] or ():
        if word in COMMANDS and not os.path.lexists(word):
            raise Refusal(f"The command comes first: unseen {word} [OPTIONS] FILE.")


def _without_urls(message: str, arguments: list[str]) -> str:
    """A URL may hold a password, and one in the wrong place is quoted as a bad name or number."""
    from unseen.reading.databases.url import is_url

    for url in filter(is_url, (re.sub(r"^--[\w-]+=", "", each) for each in arguments)):
        for spelling in (url, repr(url)[1:-1], str(Path(url))):
            message = message.replace(spelling, "<URL>")
    return message


@click.group("unseen", cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="unseen")
def main() -> None:
    """Forecast the kinds that a sample has not shown yet, and measure diversity.

    A kind is a species, molecule, word or value, and a draw is one sighting. Start with
    `unseen FILE`. Every command takes --help.
    """
