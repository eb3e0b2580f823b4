"""From a path, a pipe or an archive to a plain file on disk, and from its bytes to text."""

import codecs
import glob
import io
import math
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import import_module
from itertools import filterfalse
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from unseen.reading.options import OptionError
from unseen.reading.workspace import Workspace
from unseen.values.errors import InputError

if TYPE_CHECKING:
    import h5py

# Above this size it pays to start DuckDB.
LARGE_FILE = 4_000_000
LONGEST_LINE = 64_000_000
MOST_UNPACKED = 200_000_000_000
BLOCK = 1 << 20
EVIDENCE = 1 << 16
HIDDEN = re.compile(r"\.|~\$|_(?![^.]*\.(?!json$|crc$)|.*=)")
# A short line whole, and a long one up to a byte that is part of no other character.
PIECE_OF_LINE = re.compile(rb"[^\r\n]{1,200}[^\x00-\x2f]*")
# What spreadsheets and editors save today, in any country.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "gb18030", "big5", "cp932", "cp949"]
ENCODINGS += [f"cp{page}" for page in (1250, 1251, 1252, 1253, 1254)]
COMPRESSIONS = {rb"\x1f\x8b": "gzip", rb"BZh[1-9](1AY|\x17rE)": "bz2", rb"\xfd7zXZ\0": "lzma"}
# A URL, with or without its scheme, or a connection string, that may hold a password.
CREDENTIALS = re.compile(r".*:[^@]*@.*|.*\b(password|pwd)\s*=.*|\w[\w+.-]+:/.*\?.*", re.I | re.S)


@dataclass(frozen=True)
class File:
    source: str
    """Names the file in messages."""
    name: str
    """Names its sample."""
    path: Path
    stated_encoding: str | None = None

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
        return self._encoding_of(math.inf) if self.large else self.start_encoding

    @cached_property
    def start_encoding(self) -> str:
        """The encoding of the first lines, which is known without reading them all."""
        return self._encoding_of(LARGE_FILE)

    def _encoding_of(self, length: float) -> str:
        encoding = self.stated_encoding or _encoding_of(self.path, length)
        if encoding is None or 4 * self.start[:400].decode(encoding, "ignore").count("\0") > 100:
            raise InputError(
                f"{self.source} is not text, nor in another format that is known here."
            )
        return "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding

    def in_utf8(self, workspace: Workspace) -> bytes:
        data = self.path.read_bytes()
        with self._decoding(self.encoding, workspace):
            text = data.decode(self.encoding)
        return data if self.encoding == "utf-8-sig" else text.encode()

    @contextmanager
    def _decoding(self, encoding: str, workspace: Workspace) -> Iterator[None]:
        workspace.used.add("encoding")
        try:
            yield
        except UnicodeError:
            raise InputError(
                f"{self.source} is not all in {encoding.removesuffix('-sig')}. Save it as UTF-8, "
                f"or name its encoding with {workspace.options.spell('encoding')}."
            ) from None

    def lines(self, workspace: Workspace, *, glance: bool = False) -> Iterator[str]:
        """Yield the lines with their ends. A glance is for the first few only."""
        encoding = self.start_encoding if glance else self.encoding
        with self.path.open("rb") as stream, self._decoding(encoding, workspace):
            text = io.TextIOWrapper(stream, encoding, "replace" if glance else "strict", newline="")
            unreported = 0
            for number, line in enumerate(iter(partial(text.readline, LONGEST_LINE), ""), 1):
                unreported += len(line)
                if unreported > LARGE_FILE:
                    if len(line) == LONGEST_LINE:
                        raise InputError(
                            f"{self.source}, line {number} is longer than the limit of "
                            f"{LONGEST_LINE:,} characters. For prose, give "
                            f"{workspace.options.spell('words', True)}."
                        )
                    unreported = 0
                    workspace.options.progress(stream.tell() / self.size)
                yield line

    def unended_line(self) -> bytes:
        """Return what follows the last line end, if lines come before it."""
        with self.path.open("rb") as stream:
            stream.seek(max(self.size - BLOCK, 0))
            _, end, last = stream.read(BLOCK).rpartition(b"\n")
        return last if end and b"\0" not in last and b"\r" not in last else b""

    def last_line(self) -> bytes:
        """Return the last line that is not blank and all that follows it, if lines come before."""
        with self.path.open("rb") as stream:
            stream.seek(max(self.size - BLOCK, 0))
            block = stream.read(BLOCK)
        start = block.rstrip().rfind(b"\n") + 1
        return block[start:] if start else b""

    def count_lines(self) -> int:
        with self.path.open("rb") as stream:
            return 1 + sum(block.count(b"\n") for block in iter(partial(stream.read, BLOCK), b""))

    def without(self, ending: bytes, workspace: Workspace) -> "File":
        """Copy all but the end of a file, which also stills one that is growing."""
        with self.path.open("rb") as stream:
            copy = spooled(stream, self.source, self.name, workspace)
        os.truncate(copy.path, self.size - len(ending))
        return copy


def _encoding_of(path: Path, length: float) -> str | None:
    """Only what is not plain ASCII is evidence, and the rest would drown it."""
    evidence = bytearray()
    with path.open("rb") as stream:
        while stream.tell() < length and len(evidence) < EVIDENCE:
            if not (block := stream.read(EVIDENCE) + stream.readline(LONGEST_LINE)):
                break
            pieces = [] if block.isascii() else PIECE_OF_LINE.findall(block)
            evidence += b"\n".join([*filterfalse(bytes.isascii, pieces), b""])
    if not evidence:
        return "utf-8"
    import chardet

    return chardet.detect(evidence, include_encodings=ENCODINGS, prefer_superset=True)["encoding"]


def shown(path: object) -> str:
    """Name a path that could not be opened. It may be a URL in the wrong place."""
    return "<URL>" if CREDENTIALS.fullmatch(str(path)) else str(path)[:200]


def visible_files(folder: Path) -> list[Path]:
    """List the files below a folder. Writers keep logs and markers under names with . or _."""
    inside = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not any(map(HIDDEN.match, path.relative_to(folder).parts))
    ]
    if not inside:
        raise InputError(f"The folder {folder} holds no files.")
    return inside


def file_at(path: Path, workspace: Workspace) -> File:
    """Open a file, a pipe, or stdin for "-"."""
    if path.is_file() and str(path) != "-":
        return File(str(path), sample_name(path), path, workspace.options.encoding)
    if path not in workspace.kept:
        try:
            with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as pipe:
                source = "stdin" if str(path) == "-" else str(path)
                workspace.kept[path] = spooled(pipe, source, sample_name(Path(source)), workspace)
        except (OSError, ValueError) as error:
            if isinstance(error, InputError):
                raise
            cause = getattr(error, "strerror", None) or "that is no name of a file"
            raise OptionError(f"Cannot read {shown(path)}: {cause}.") from None
    file: File = workspace.kept[path]
    return file


def sample_name(path: Path) -> str:
    return Path(path.stem).stem if path.suffix.lower() in (".gz", ".bz2", ".xz") else path.stem


def spooled(stream: IO[Any], source: str, name: str, workspace: Workspace) -> File:
    """Copy what can be read only once to a scratch file."""
    encoding = workspace.options.encoding
    with _writing(source):
        path = workspace.folder() / "input"
        copy = path.open("wb", buffering=0)
    with copy:
        while block := stream.read(BLOCK):
            if isinstance(block, str):
                workspace.options.refuse("encoding", because=f"{source} is already decoded")
                block, encoding = block.encode(), "utf-8"
            with _writing(source):
                while block[(written := copy.write(block)) :]:
                    block = block[written:]
            if copy.tell() > MOST_UNPACKED:
                raise InputError(f"{source} unpacks to more than {MOST_UNPACKED / 1e9:g} GB.")
            if copy.tell() == BLOCK and not block.strip(b"\0"):
                raise InputError(f"{source} starts with a megabyte of zero bytes.")
    return File(source, name, path, encoding)


@contextmanager
def _writing(source: str) -> Iterator[None]:
    """A full scratch disk is no fault of the input."""
    try:
        yield
    except OSError as error:
        raise OptionError(
            f"Cannot write a temporary copy of {source}: {error.strerror or error}. "
            "Free some space, or set TMPDIR to another folder."
        ) from None


def unpacked(file: File, workspace: Workspace) -> File:
    """Undo gzip, bzip2 or xz. Their checksums show a truncated file."""
    for magic, module in COMPRESSIONS.items():
        if re.match(magic, file.start) and file not in workspace.kept:
            from lzma import LZMAError
            from zlib import error as zlib_error

            try:
                with import_module(module).open(file.path) as stream:
                    copy = spooled(stream, file.source, file.name, workspace)
            except (EOFError, OSError, LZMAError, zlib_error) as error:
                raise damaged(file, error) from None
            workspace.kept[file] = copy
    found: File = workspace.kept.get(file, file)
    return found


def damaged(file: File, error: object) -> InputError:
    cause = str(error).strip().partition("\n")[0].rstrip(".")
    return InputError(f"{file.source} is cut short or damaged: {cause}.")


@contextmanager
def hdf5_at(path: Path, source: str) -> Iterator["h5py.File"]:
    """HDF5 may keep its data in other files. Nobody named those, so they are not read."""
    import h5py

    def leads_out(name: str, link: object) -> bool | None:
        item = file[name] if isinstance(link, h5py.HardLink) else None
        elsewhere = isinstance(item, h5py.Dataset) and (item.external or item.is_virtual)
        return True if elsewhere or isinstance(link, h5py.ExternalLink) else None

    with h5py.File(path) as file:
        if file.visititems_links(leads_out):
            raise InputError(f"{source} keeps some of its data in other files. Save it as one.")
        yield file
