"""Fill in the page's templates. Every value is escaped, so a user's label stays text."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from unseen.values.display import for_people
from unseen.values.notes import shortened


def file_size(size: float) -> str:
    """Write a number of bytes.

    >>> file_size(2e9), file_size(250e6)
    ('2 GB', '250 MB')
    """
    return f"{size / 1e9:.3g} GB" if size >= 1e9 else f"{size / 1e6:.3g} MB"


def opening(text: str) -> str:
    """Begin with a capital, and leave the rest, such as that of "OTUs", as it is."""
    return text[:1].upper() + text[1:]


TEMPLATES = Environment(
    loader=PackageLoader("unseen.app"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {
    "cell": for_people,
    "file_size": file_size,
    "opening": opening,
    "shortened": shortened,
}


def rendered(template: str, /, **values: Any) -> bytes:
    return TEMPLATES.get_template(template).render(**values).encode(errors="replace")
