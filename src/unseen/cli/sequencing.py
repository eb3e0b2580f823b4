"""Read a lab's files with a chosen key, for the commands `library` and `preseq`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from unseen.cli.output import tell
from unseen.cli.progress import progress_bar
from unseen.reading.files import spooled
from unseen.reading.options import Options
from unseen.reading.sequencing import read_library
from unseen.reading.workspace import Workspace
from unseen.values.errors import InputError
from unseen.values.spectrum import Spectrum


def libraries_in(files: Sequence[str], **identity: Any) -> dict[str, Spectrum]:
    """Read each library, and say on stderr how it was counted."""
    found = []
    for file in dict.fromkeys(files):
        with Workspace(Options()) as workspace, progress_bar("Reading") as progress:
            path = _on_disk(file, workspace)
            libraries, notes = read_library(path, progress=progress, **identity)
        tell(note.replace(str(path), file) for note in notes)
        found += [(file, name, sample) for name, sample in libraries.items()]
    distinct = len({name for _, name, _ in found}) == len(found)
    return {name if distinct else f"{file}: {name}": sample for file, name, sample in found}


def _on_disk(file: str, workspace: Workspace) -> Path:
    """A pipe is copied, since its format is told by content before it is read."""
    if Path(file).is_file():
        return Path(file)
    try:
        with click.open_file(file, "rb") as pipe:
            return spooled(pipe, file, file, workspace).path
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
