"""From a path, a pipe or an archive to a plain file on disk, and from its bytes to text."""

import glob
import io
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from unseen.reading.workspace import Workspace
from unseen.values.errors import InputError

# Above this size it pays to start DuckDB.
LARGE_FILE = 4_000_000
LONGEST_LINE = 64_000_000
MOST_UNPACKED = 200_000_000_000
BLOCK = 1 << 20
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh91AY": "bz2", b"\xfd7zXZ\0": "lzma"}


@dataclass(frozen=True)
class File:
    source: str
    """Names the file in messages."""
    name: str
    """Names its sample."""
    path: Path

    @cached_property
    def size(self) -> int:
        return self.path.stat().st_size

    @cached_property
    def start(self) -> bytes:
        """All of a small file, or the first bytes of a large one."""
        with self.path.open("rb") as stream:
            return stream.read(LARGE_FILE)

    @property
    def pattern(self) -> str:
        """The path as DuckDB wants it, which takes [ and * for wildcards."""
        return glob.escape(str(self.path.resolve()))

    @property
    def large(self) -> bool:
        return self.size > LARGE_FILE

    @cached_property
    def encoding(self) -> str:
        return (
            _decoded(self.path.read_bytes(), self.source)[1] if self.large else self.start_encoding
        )

    @cached_property
    def start_encoding(self) -> str:
        """The encoding of the first lines, which is known without reading them all."""
        cut = self.large and b"\0" not in self.start[:1000]
        end = max(map(self.start.rfind, (b"\n", b"\r", b" "))) if cut else None
        return _decoded(self.start[:end], self.source)[1]

    def in_utf8(self) -> bytes:
        data = self.path.read_bytes()
        text, encoding = _decoded(data, self.source)
        return data if encoding == "utf_8_sig" else text.encode()

    def lines(self, workspace: Workspace, *, glance: bool = False) -> Iterator[str]:
        """Yield the lines with their ends. A glance is for the first few only."""
        encoding = self.start_encoding if glance else self.encoding
        with self.path.open("rb") as stream:
            text = io.TextIOWrapper(stream, encoding, errors="replace", newline="")
            unreported = 0
            for number, line in enumerate(iter(partial(text.readline, LONGEST_LINE), ""), 1):
                unreported += len(line)
                if unreported > LARGE_FILE:
                    if len(line) == LONGEST_LINE:
                        raise InputError(
                            f"{self.source}, line {number} is longer than the limit of "
                            f"{LONGEST_LINE:,} characters. For prose, give --words."
                        )
                    unreported = 0
                    workspace.options.progress(stream.tell() / self.size)
                yield line


def _decoded(data: bytes, source: str) -> tuple[str, str]:
    """Return the text and the name of its encoding."""
    from charset_normalizer import from_bytes

    # Labels are not prose, so the library is given nothing to find odd: valid UTF-8 then wins.
    match = from_bytes(
        data,
        cp_isolation=ENCODINGS,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    if match is None or 4 * str(match).count("\0", 0, 400) > len(str(match)[:400]):
        raise InputError(
            f"{source} is not text in UTF-8, cp1252 or UTF-16 with a byte-order mark, "
            "nor in another format that is known here."
        )
    return str(match), "utf_8_sig" if match.encoding == "utf_8" else match.encoding


def files_in(path: Path, workspace: Workspace) -> Iterator[File]:
    """Yield the file at `path`, or the visible files below a folder in the order of their names."""
    if path.is_dir():
        inside = [
            file
            for file in sorted(path.rglob("*"))
            if file.is_file()
            and not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
        ]
        if not inside:
            raise InputError(f"The folder {path} holds no files.")
        yield from (File(str(file), sample_name(file), file) for file in inside)
    elif path.is_file():
        yield File(str(path), sample_name(path), path)
    else:
        with path.open("rb") as pipe:
            yield spooled(pipe, str(path), sample_name(path), workspace)


def sample_name(path: Path) -> str:
    return Path(path.stem).stem if path.suffix.lower() in (".gz", ".bz2", ".xz") else path.stem


def spooled(stream: IO[Any], source: str, name: str, workspace: Workspace) -> File:
    """Copy what can be read only once to a scratch file."""
    path = workspace.folder() / "input"
    with path.open("wb") as copy:
        while block := stream.read(BLOCK):
            copy.write(block.encode() if isinstance(block, str) else block)
            if copy.tell() > MOST_UNPACKED:
                raise InputError(f"{source} unpacks to more than {MOST_UNPACKED / 1e9:g} GB.")
            if copy.tell() == BLOCK and not block.strip(b"\0"):
                raise InputError(f"{source} starts with a megabyte of zero bytes.")
    return File(source, name, path)


def unpacked(file: File, workspace: Workspace) -> File:
    """Undo gzip, bzip2 or xz. Their checksums show a truncated file."""
    for magic, module in COMPRESSIONS.items():
        if file.start.startswith(magic):
            from lzma import LZMAError
            from zlib import error as zlib_error

            try:
                with import_module(module).open(file.path) as stream:
                    return spooled(stream, file.source, file.name, workspace)
            except (EOFError, OSError, LZMAError, zlib_error) as error:
                raise damaged(file, error) from None
    return file


def damaged(file: File, error: object) -> InputError:
    cause = str(error).strip().partition("\n")[0].rstrip(".")
    return InputError(f"{file.source} is cut short or damaged: {cause}.")
