"""The text of a plot: names that stay literal and legible, and the numbers on its axes."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from unseen.values.display import printable

# In Latin letters. East Asian ones are twice as wide.
LONGEST = 36
SUFFIXES = {1e12: "T", 1e9: "G", 1e6: "M", 1e3: "k"}


def shortened(names: Iterable[str], longest: int = LONGEST) -> list[str]:
    """Cut the middle out of long names, and number any that then look alike.

    >>> shortened(["pond", "a" * 30 + "1" + "z" * 30, "a" * 30 + "2" + "z" * 30])[1:]
    ['aaaaaaaaaaaaaaaaa…zzzzzzzzzzzzzzzzz (2)', 'aaaaaaaaaaaaaaaaa…zzzzzzzzzzzzzzzzz (3)']
    """
    cut = [_cut(name, longest) for name in names]
    uses = Counter(cut)
    return [f"{name} ({place})" if uses[name] > 1 else name for place, name in enumerate(cut, 1)]


def keep_literal(text: Text) -> None:
    """Stop `$` from starting a formula, and back the font up with any that the text needs."""
    text.set(parse_math=False, usetex=False)
    if not text.get_text().isascii():
        text.set_fontfamily([*text.get_fontfamily(), *_further_fonts(text)[0]])


def undrawable(text: Text) -> set[str]:
    """The letters that no installed font has."""
    return set() if text.get_text().isascii() else _further_fonts(text)[1]


def has_wide_letters(name: str) -> bool:
    return any(unicodedata.east_asian_width(letter) in "WF" for letter in name)


def literal(name: str) -> str:
    """Neither a file name's stray bytes nor Unicode's non-characters may enter an SVG."""
    name = printable(str(name)).encode(errors="replace").decode()
    return name.replace("\ufffe", "?").replace("\uffff", "?")


def _cut(name: str, longest: int) -> str:
    name = literal(name)
    room = longest // 2 if has_wide_letters(name) else longest
    half = room // 2 - 1
    return name if len(name) <= room else f"{name[:half]}…{name[-half:]}"


def _further_fonts(text: Text) -> tuple[list[str], set[str]]:
    own = font_manager.get_font(font_manager.findfont(text.get_fontproperties()))
    missing = {c for c in text.get_text() if c.isprintable() and not own.get_char_index(ord(c))}
    families = []
    for family, path in _installed() if missing else ():
        font = font_manager.get_font(path)
        if found := {letter for letter in missing if font.get_char_index(ord(letter))}:
            families.append(family)
            missing -= found
        if not missing:
            break
    return families, missing


@cache
def _installed() -> list[tuple[str, str]]:
    """Upright fonts, sans-serif first. Last Resort claims every letter, but draws only boxes."""
    fonts = {
        font.name: font.fname
        for font in font_manager.fontManager.ttflist
        if font.style == "normal" and font.weight == 400 and "Last" not in font.name
    }
    return sorted(fonts.items(), key=lambda font: ("Sans" not in font[0], font[0]))


def name_ticks(ax: Axes, places: Iterable[float], names: Iterable[str]) -> None:
    """Put names along the x axis, aslant if they are many or long."""
    labels = shortened(names, LONGEST // 2)
    ax.set_xticks([*places], labels)
    for label in ax.get_xticklabels():
        keep_literal(label)
    slant_ticks(ax, len(labels) * (max(map(len, labels), default=0) + 1) > LONGEST)


def slant_ticks(ax: Axes, aslant: bool) -> None:
    for label in ax.get_xticklabels():
        label.set(rotation=40 * aslant, ha="right" if aslant else "center", rotation_mode="anchor")


def mark_ticks(axis: Axis) -> None:
    low, high = axis.get_view_interval()
    if axis.get_scale() == "linear":
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    elif axis.get_scale() == "log":
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,), numticks=8))
    axis.set_minor_locator(NullLocator())
    write = _compact if high >= 1e4 else "{:,g}".format
    axis.set_major_formatter(FuncFormatter(lambda number, _: write(number)))


def _compact(number: float) -> str:
    """Write 40,000 as 40k.

    >>> [_compact(number) for number in (0.5, 2500, 1.5e6, 1e15)]
    ['0.5', '2.5k', '1.5M', '1e+15']
    """
    scale = next((scale for scale in SUFFIXES if scale <= abs(number) < 1e15), 1)
    return f"{number / scale:g}{SUFFIXES.get(scale, '')}"
