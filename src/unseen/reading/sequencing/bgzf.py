"""The bytes of any alignment file, as uncompressed BAM.

BAM is a series of gzip blocks (SAM specification, section 4.1). libdeflate opens them in under
half the time of the zlib in pysam, on another core. htslib turns SAM and CRAM into such blocks.
"""

import io
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import deflate

from unseen.values.errors import InputError

CHUNK_BYTES = 1 << 22
BLOCK_HEAD = 18
BLOCK_MAGIC = b"\x1f\x8b\x08\x04"
LARGEST_BLOCK = 1 << 16
# The last bytes of a whole file hold an empty block, or a container that starts at "EOF".
END_MARKS = {"BAM": b"BC\x02\x00\x1b\x00\x03\x00", "CRAM": b"\xe0EOF"}

# 0x19FF asks for every field but the bases and their qualities. htslib then never looks for a
# CRAM's reference, neither on disk nor on the network.
CONVERTER = """
import sys, pysam
try:
    pysam.view("-u", "--no-PG", "--input-fmt-option", "required_fields=0x19FF",
               "--input-fmt-option", "decode_md=0", "-o", "/dev/stdout", "-", catch_stdout=False)
except pysam.SamtoolsError as error:
    sys.exit(error.value.partition("stderr=")[2])
"""

# Blocks in order. They are not joined here, as the parser has more to join to them.
Chunk = list[bytearray]


class Damaged(Exception):
    """The bytes are not what the format promises."""


@contextmanager
def bam_bytes(
    path: Path, form: str, progress: Callable[[float], object]
) -> Iterator[Iterator[Chunk]]:
    """Yield the content in chunks of a few megabytes, which may end within a record."""
    size = path.stat().st_size
    if not size:
        raise InputError(f"{path} is empty. The step that wrote it probably failed.")
    with path.open("rb", buffering=0) as file, ThreadPoolExecutor(1) as reader:

        def one_ahead(blocks: IO[bytes]) -> Iterator[Chunk]:
            coming = reader.submit(_inflate_chunk, blocks)
            while chunk := coming.result():
                coming = reader.submit(_inflate_chunk, blocks)
                progress(file.tell() / size)  # The converter shares this position.
                yield chunk

        try:
            if END_MARKS.get(form, b"") not in os.pread(file.fileno(), 38, max(size - 38, 0)):
                raise Damaged("its end-of-file marker is missing")
            with io.BufferedReader(file, 1 << 20) if form == "BAM" else _converted(file) as blocks:
                yield one_ahead(blocks)
        except (Damaged, deflate.DeflateError) as error:
            raise InputError(
                f"{path} is truncated or damaged: {error}. Copy or write the file again."
            ) from None


@contextmanager
def _converted(file: IO[bytes]) -> Iterator[IO[bytes]]:
    command = [sys.executable, "-P", "-c", CONVERTER]
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        try:
            with subprocess.Popen(command, stdin=file, stdout=subprocess.PIPE, stderr=log) as child:
                assert child.stdout
                yield child.stdout
        except Damaged:
            if not child.returncode:
                raise
        if child.returncode:
            log.seek(0)
            raise Damaged(f"htslib reports {' '.join(log.read(500).split())!r}")


def _inflate_chunk(blocks: IO[bytes]) -> Chunk:
    parts, size = [], 0
    while size < CHUNK_BYTES and (head := blocks.read(BLOCK_HEAD)):
        length = int.from_bytes(head[-2:], "little") + 1
        block = head + blocks.read(max(length - BLOCK_HEAD, 0))
        inflated = int.from_bytes(block[-4:], "little")
        if not head.startswith(BLOCK_MAGIC) or len(block) != length or inflated > LARGEST_BLOCK:
            raise Damaged("a compressed block is broken")
        if inflated:
            parts.append(deflate.gzip_decompress(block))
            size += inflated
    return parts
