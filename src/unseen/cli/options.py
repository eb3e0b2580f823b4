"""The options that several commands share, besides those for reading and output."""

import re
from collections.abc import Callable, Iterable

import click

SCALES = {"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "b": 1e9}
Command = Callable[..., None]
orders_option = click.option(
    "-q",
    type=float,
    multiple=True,
    help="The order: 0 counts all kinds, 1 the common and 2 the dominant. May be repeated.",
)


def amount(text: str) -> float:
    """Read 300M, 2.1e9 or 1,500,000."""
    written = re.fullmatch(r"(\d{1,3}(?:,\d{3})+|[\d.]+(?:e\+?\d\d?)?)([kmgb]?)", text.lower())
    if not written or not 0 < (number := float(written[1].replace(",", ""))) < 1e18:
        raise ValueError(f"{text!r} is not a positive number, such as 300M or 2.5e9.")
    return number * SCALES[written[2]]


max_kinds_option = click.option(
    "--max-kinds",
    type=amount,
    metavar="N",
    help="A known total of kinds, such as the guides in a library. No answer passes it.",
)


def methods_option(
    names: Iterable[str],
    default: str | None = None,
    every: Iterable[str | None] = (),
    printed: Iterable[str] = (),
) -> Callable[[Command], Command]:
    """Give a command its `methods`. `all` stands for `every`, where some `names` are aliases.

    The names that the default has `printed` are accepted too.
    """
    choices = list(names)
    everything = tuple(every or choices)

    def expand(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> object:
        return everything if "all" in given else tuple(dict.fromkeys(given)) or (default,)

    return click.option(
        "--method",
        "methods",
        type=click.Choice(list(dict.fromkeys([*choices, *printed, "all"]))),
        metavar="NAME",
        multiple=True,
        callback=expand,
        help=f"One or more of: {', '.join(choices)}, all."
        + (f"  [default: {default}]" if default else ""),
    )


def level_options(multiple: bool = False) -> Callable[[Command], Command]:
    size = click.option(
        "--size", type=amount, multiple=multiple, help="At this many draws or units."
    )
    coverage = click.option(
        "--coverage", type=float, multiple=multiple, help="Or at this coverage, such as 0.95."
    )
    return lambda command: size(coverage(command))


def method_option(*others: str) -> Callable[[Command], Command]:
    from unseen.measures.hill.answers import DEFAULTS

    return click.option(
        "--method",
        type=click.Choice(["chao", "chiu-chao", *others, "chao-jost", *DEFAULTS]),
        metavar="NAME",
        help=f"One of: {', '.join(['chao', 'chiu-chao', *others])}. chao gives iNEXT's values.",
    )
