"""Lay plots out on a figure of their own, with one key beneath them, and save it."""

import inspect
import io
import math
import threading
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from string import ascii_lowercase
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator

from unseen.show.plots.chart import style_key
from unseen.show.plots.labels import (
    has_wide_letters,
    keep_literal,
    literal,
    slant_ticks,
    undrawable,
)
from unseen.values.errors import InputError
from unseen.values.notes import Note, number_of

# A plot with everything given but `ax`.
Panel = Callable[..., object]

STYLE: Any = {
    "axes.titley": 1,
    "savefig.dpi": 300,
    # Text stays text, for journals and for editing. The salt makes a rerun give the same bytes.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "unseen",
}
SAVING: dict[str, Any] = {
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {},
    "tiff": {"pil_kwargs": {"compression": "tiff_lzw"}},
}
# In inches, for lettering of 10 points. Ticks are short, so fixed margins do, and save the trial
# drawing of a layout engine.
LEFT, RIGHT, TOP, BOTTOM = 0.78, 0.22, 0.3, 0.55
X_LABEL, Y_LABEL, TITLE = 0.3, 0.58, 0.3
KEY_ROW, KEY_HANDLE = 0.195, 0.55
ALONE, AMONG_OTHERS = 6.0, 3.7
# Journals ask for lettering of at least about this many points.
LEAST_FONT = 7
# matplotlib takes some settings only from its globals, so one sheet is drawn at a time.
_DRAWING = threading.Lock()


class Page(NamedTuple):
    """The size of the whole figure, in inches, and the user's own labels."""

    width: float | None = None
    height: float | None = None
    title: str = ""
    x: Sequence[str] = ()
    y: Sequence[str] = ()
    """One label for all the panels, or one for each."""
    font: float | None = None
    """In points. By default 10, or less if the width is given and the panels are narrow."""


class Sheet(NamedTuple):
    content: bytes
    notes: tuple[Note, ...]


def render(
    panels: Sequence[Panel], form: str, *, page: Page | None = None, columns: int = 3, **shared: Any
) -> Sheet:
    """Draw the panels as "png", "tiff", "svg" or "pdf".

    Each gets those of the `shared` keywords that it takes, such as `terms` or `highlight`.
    """
    page, columns = page or Page(), min(columns, len(panels))
    width = page.width or (ALONE if len(panels) == 1 else AMONG_OTHERS * columns)
    usual = np.clip(round(2.2 * width / columns), LEAST_FONT, 10) if page.width else 10
    font = page.font or float(usual)
    with _DRAWING, matplotlib.rc_context(STYLE | _lettering(font)), warnings.catch_warnings():
        # One note takes the place of a warning for every letter.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        figure = Figure()
        for panel in panels:
            _taking(panel, shared)(ax=figure.add_axes((0, 0, 1, 1), label=str(len(figure.axes))))
        _label(figure, page)
        _lay_out(figure, columns, width, page.height, font / 10, bool(page.title))
        if any(len(text.get_fontfamily()) > 1 for text in _labels(figure)):
            # A fallback font may be OpenType, which matplotlib embeds soundly only as outlines.
            matplotlib.rcParams["pdf.fonttype"] = 3
        file = io.BytesIO()
        figure.savefig(file, format=form, **SAVING[form])
        return Sheet(file.getvalue(), () if form == "svg" else _missing_letters(figure))


def _lettering(font: float) -> dict[str, float]:
    ticks = {f"{axis}tick.major.{part}": 0.35 * font for axis in "xy" for part in ("size", "pad")}
    return {"font.size": font, "axes.titlepad": 0.6 * font, **ticks}


def _taking(panel: Panel, shared: dict[str, Any]) -> Panel:
    """A keyword that the panel has been given already stays."""
    taken = inspect.signature(panel).parameters.keys() - getattr(panel, "keywords", {})
    return partial(panel, **{name: value for name, value in shared.items() if name in taken})


def _label(figure: Figure, page: Page) -> None:
    """Letter the panels, and let the user's labels take the place of ours."""
    axes = figure.axes
    for place, ax in enumerate(axes):
        letter = f"({ascii_lowercase[place % 26] * (1 + place // 26)})" * (len(axes) > 1)
        name = "" if place or page.title else ax.get_title("left")
        keep_literal(ax.set_title(f"{letter} {name}".strip(), loc="left", fontsize="medium"))
    for name, labels in (("x", page.x), ("y", page.y)):
        if len(labels) not in (0, 1, len(axes)):
            raise InputError(
                f"Give one {name} label, or one for each of the {len(axes)} panels; "
                f"found {len(labels)}."
            )
        for ax, label in zip(axes, [*labels] * len(axes), strict=False):
            keep_literal(getattr(ax, f"set_{name}label")(literal(label)))
    if page.title:
        keep_literal(figure.suptitle(literal(page.title), fontsize="large", va="center"))


def _lay_out(
    figure: Figure, columns: int, width: float, height: float | None, scale: float, titled: bool
) -> None:
    """Lengths here are in inches at 10 points. Smaller lettering has more of them to itself."""
    rows = [figure.axes[start : start + columns] for start in range(0, len(figure.axes), columns)]
    width /= scale
    wide = width / columns - LEFT - RIGHT
    slants = [max(_fit_names(ax, wide) for ax in row) for row in rows]
    around = TITLE * titled + _add_key(figure, width) + len(rows) * (TOP + BOTTOM) + sum(slants)
    tall = (height / scale - around) / len(rows) if height else 0.48 * wide + 0.55
    if min(wide, tall) < 0.5:
        raise InputError(
            f"That size leaves no room for {number_of(len(figure.axes), 'panel')} and the key. "
            "Give a larger size, smaller lettering or fewer panels."
        )
    total = around + len(rows) * tall
    figure.set_size_inches(width * scale, total * scale)
    top = total - TITLE * titled
    for title in figure.texts:
        title.set_y(1 - 0.7 * TITLE / total)
        _shrink(title, width - 0.2, 1.2)
    for row, slant in zip(rows, slants, strict=True):
        top -= TOP + tall
        for place, ax in enumerate(row):
            left = LEFT + place * width / columns
            ax.set_position((left / width, top / total, wide / width, tall / total))
            ax.xaxis.set_label_coords(0.5, -(X_LABEL + slant) / tall)
            ax.yaxis.set_label_coords(-Y_LABEL / wide, 0.5)
            _shrink(ax.xaxis.label, wide + 2 * RIGHT)
            _shrink(ax.yaxis.label, tall + 2 * TOP)
            _thin_lines(ax, scale)
        top -= BOTTOM + slant


def _fit_names(ax: Axes, room: float) -> float:
    """Slant any names along the x axis that would collide. Return the further height they take."""
    if not isinstance(ax.xaxis.get_major_locator(), FixedLocator):
        return 0
    widths = [_inches(label.get_text()) for label in ax.get_xticklabels()]
    aslant = len(widths) * (1.15 * max(widths, default=0) + 0.08) > room
    slant_ticks(ax, aslant)
    return 0.7 * max(widths) if aslant else 0


def _shrink(label: Text, room: float, size: float = 1) -> None:
    if (needed := 1.05 * size * _inches(label.get_text())) > room:
        label.set_fontsize(float(label.get_fontsize()) * room / needed)


def _thin_lines(ax: Axes, scale: float) -> None:
    for line in ax.lines if scale < 1 else ():
        line.set(linewidth=line.get_linewidth() * scale, markersize=line.get_markersize() * scale)


def _add_key(figure: Figure, room: float) -> float:
    """Gather the panels' keys into one, in as many columns as fit. Return the height taken."""
    key: dict[str, Artist] = {}
    for legend in filter(None, (ax.get_legend() for ax in figure.axes)):
        labels = (text.get_text() for text in legend.get_texts())
        key |= {
            n: h for n, h in zip(labels, legend.legend_handles, strict=True) if h and n not in key
        }
        legend.remove()
    if not key:
        return 0
    widths = [_inches(label) + KEY_HANDLE for label in key]

    def width(rows: int) -> float:
        columns = np.array_split(widths, math.ceil(len(key) / rows))
        return float(sum(column.max() for column in columns))

    rows = next((rows for rows in range(1, len(key)) if width(rows) < room - 0.1), len(key))
    style_key(
        figure.legend(
            key.values(),
            key,
            loc="lower center",
            ncols=math.ceil(len(key) / rows),
            fontsize=0.9 * matplotlib.rcParams["font.size"],
            columnspacing=1.2,
        )
    )
    return rows * KEY_ROW + 0.15


def _inches(label: str) -> float:
    """A generous guess, since the viewer of an SVG chooses its fonts."""
    plain = sum(letter.isascii() and not letter.isupper() for letter in label)
    return 0.069 * plain + (0.13 if has_wide_letters(label) else 0.09) * (len(label) - plain)


def _labels(figure: Figure) -> list[Text]:
    """The texts that may hold a user's words."""
    texts = [*figure.texts, *(text for legend in figure.legends for text in legend.get_texts())]
    for ax in figure.axes:
        texts += [it for it in ax.get_children() if isinstance(it, Text)]
        texts += [ax.xaxis.label, ax.yaxis.label, *(tick.label1 for tick in ax.xaxis.majorTicks)]
    return texts


def _missing_letters(figure: Figure) -> tuple[Note, ...]:
    missing = sorted({letter for text in _labels(figure) for letter in undrawable(text)})
    note = Note(
        "missing-font",
        f"No font that matplotlib knows has {' '.join(missing[:5])}, so the plot shows boxes. "
        "Write it as .svg, or install a font with these letters, such as Noto, and empty "
        f"{matplotlib.get_cachedir()}.",
    )
    return (note,) if missing else ()
