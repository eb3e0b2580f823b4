"""Lay plots out on a figure of their own, with one key beneath them, and save it."""

import io
import math
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.text import Text

from unseen.show.plots.chart import style_key
from unseen.show.plots.labels import has_wide_letters, undrawable
from unseen.values.notes import Note

# A plot with everything given but `ax`.
Panel = Callable[..., object]

STYLE: Any = {
    "axes.titley": 1,
    "font.size": 10,
    "savefig.dpi": 300,
    # Text stays text, for journals and for editing. The salt makes a rerun give the same bytes.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "unseen",
}
UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
# In inches. Ticks are short, so fixed margins do, and save the trial drawing of a layout engine.
LEFT, RIGHT, TOP, BOTTOM = 0.78, 0.22, 0.3, 0.55
X_LABEL, Y_LABEL = 0.3, 0.58
KEY_ROW, KEY_HANDLE = 0.195, 0.55


class Sheet(NamedTuple):
    content: bytes
    notes: tuple[Note, ...]


def render(panels: Sequence[Panel], form: str, *, columns: int = 3, width: float = 6.0) -> Sheet:
    """Draw the panels as "png", "svg" or "pdf". One is `width` inches wide; several, narrower."""
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        # One note takes the place of a warning for every letter.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        figure = _laid_out(panels, min(columns, len(panels)), width if len(panels) == 1 else 3.7)
        if any(len(text.get_fontfamily()) > 1 for text in _labels(figure)):
            # A fallback font may be OpenType, which matplotlib embeds soundly only as outlines.
            matplotlib.rcParams["pdf.fonttype"] = 3
        file = io.BytesIO()
        figure.savefig(file, format=form, metadata=UNDATED[form])
        return Sheet(file.getvalue(), () if form == "svg" else _missing_letters(figure))


def _laid_out(panels: Sequence[Panel], columns: int, width: float) -> Figure:
    figure, rows, height = Figure(), math.ceil(len(panels) / columns), 0.9 + 0.48 * width
    key: dict[str, Artist] = {}
    for place, panel in enumerate(panels):
        panel(ax=(ax := figure.add_subplot(rows, columns, place + 1)))
        ax.xaxis.set_label_coords(0.5, -X_LABEL / (height - TOP - BOTTOM))
        ax.yaxis.set_label_coords(-Y_LABEL / (width - LEFT - RIGHT), 0.5)
        if place:
            ax.set_title("", loc="left")
        if legend := ax.get_legend():
            labels = (text.get_text() for text in legend.get_texts())
            key |= {n: h for n, h in zip(labels, legend.legend_handles, strict=True) if h}
            legend.remove()

    key_height = _add_key(figure, key, columns * width) if key else 0
    total_width, total_height = columns * width, rows * height + key_height
    figure.set_size_inches(total_width, total_height)
    figure.subplots_adjust(
        left=LEFT / total_width,
        right=1 - RIGHT / total_width,
        top=1 - TOP / total_height,
        bottom=(BOTTOM + key_height) / total_height,
        wspace=(LEFT + RIGHT) / (width - LEFT - RIGHT),
        hspace=(TOP + BOTTOM) / (height - TOP - BOTTOM),
    )
    return figure


def _add_key(figure: Figure, key: dict[str, Artist], room: float) -> float:
    """Use as many columns as fit, and return the height taken."""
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
            fontsize=9,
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
    titles = [it for it in figure.axes[0].get_children() if isinstance(it, Text)]
    return [*titles, *(text for legend in figure.legends for text in legend.get_texts())]


def _missing_letters(figure: Figure) -> tuple[Note, ...]:
    missing = sorted({letter for text in _labels(figure) for letter in undrawable(text)})
    note = Note(
        "missing-font",
        f"No font that matplotlib knows has {' '.join(missing[:5])}, so the plot shows boxes. "
        "Write it as .svg, or install a font with these letters, such as Noto, and empty "
        f"{matplotlib.get_cachedir()}.",
    )
    return (note,) if missing else ()
