"""The command and the Python that repeat an answer. A user's text is quoted in both."""

import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from unseen.reading.options import Options

AS_FLAGS = Options(command=("unseen",))


class Code(NamedTuple):
    """A value, and the Python that gives it."""

    value: Any
    text: str
    before: tuple[str, ...] = ()
    """The statements that the text needs."""

    def named(self, name: str) -> "Code":
        return Code(self.value, name, (*self.before, f"{name} = {self.text}"))


def call(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Code:
    """Call a public function and write the call down, so that the two cannot differ.

    >>> from unseen import Spectrum, batch, coverage
    >>> call(batch, coverage, Code({"pond": Spectrum({2: 4})}, "samples"), confidence=0.9).text
    'unseen.batch(unseen.coverage, samples, confidence=0.9)'
    """
    given = {name: value for name, value in keywords.items() if value is not None}
    value = function(
        *(each.value if isinstance(each, Code) else each for each in arguments), **given
    )
    before = tuple(line for each in arguments if isinstance(each, Code) for line in each.before)
    return Code(value, f"unseen.{function.__name__}({_arguments(arguments, given)})", before)


def reading_code(value: Any, reader: str, files: Sequence[str], options: Mapping[str, Any]) -> Code:
    """Write down how `value` was read. Several files must be given as Paths."""
    several = len(files) > 1
    source = f"[Path(name) for name in {list(files)!r}]" if several else repr(files[0])
    text = f"unseen.{reader}({_arguments([Code(None, source)], options)})"
    return Code(value, text, ("from pathlib import Path",) * several + ("import unseen", ""))


def script(results: Iterable[Code]) -> str:
    every = list(results)
    lines = dict.fromkeys(line for each in every for line in each.before)
    return "\n".join([*lines, *(f"print({each.text})" for each in every)])


def command(name: str, files: Sequence[str], options: Mapping[str, Any], **own: Any) -> str:
    """Write a command for a POSIX shell. Commands that can take amounts do so unasked.

    >>> command("compare", ["my plots.csv"], {"kind": ("$taxon",)}, q=1, pairs=True)
    "unseen compare 'my plots.csv' --kind '$taxon' -q 1 --pairs"
    """
    flags = [
        f"-{flag} {value}" if len(flag) == 1 else AS_FLAGS.spell(flag, value)
        for flag, value in {**options, **own}.items()
        if value is not None and flag != "shares"
    ]
    return "".join(map(_visible, " ".join([shlex.join(["unseen", name, *files]), *flags])))


def _visible(letter: str) -> str:
    """Pasted as it is, a control character could steer the terminal. It stands within quotes."""
    if letter.isprintable() or letter == "\n":
        return letter
    octal = "".join(f"\\{byte:03o}" for byte in letter.encode(errors="replace"))
    return f"""'"$(printf '{octal}')"'"""


def _arguments(arguments: Iterable[Any], keywords: Mapping[str, Any]) -> str:
    named = (f"{name}={_written(value)}" for name, value in keywords.items())
    return ", ".join([*map(_written, arguments), *named])


def _written(value: Any) -> str:
    if isinstance(value, Code):
        return value.text
    if isinstance(value, tuple):
        return repr(list(value) if value[1:] else value[0])
    return f"unseen.{value.__name__}" if callable(value) else repr(value)
