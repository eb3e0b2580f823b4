"""Write a file whole or not at all, never over an input, and leave nothing behind."""

import os
import signal
import stat
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from unseen.values.errors import InputError

STDIN, STDOUT, STDERR = range(3)
STOPS = [stop for stop in signal.Signals if stop.name in ("SIGTERM", "SIGHUP")]


@contextmanager
def written_whole(path: Path, inputs: Iterable[str | Path] = ()) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block succeeds."""
    try:
        # Whatever stdin is called on the command line, it is this descriptor.
        if path.is_file() and _is_among(path, [STDIN, *inputs]):
            raise InputError(f"{path} is an input. Choose another name for the output.")
        stream = path.exists() and (not path.is_file() or _is_among(path, [STDOUT, STDERR]))
        with _appended(path) if stream else _replaced(path.resolve()) as scratch:
            yield scratch
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """Let SIGTERM and SIGHUP unwind every `with` block, and only then end the process."""
    received: list[int] = []

    def unwind(number: int, frame: object) -> None:
        received.append(number)
        if len(received) == 1:
            raise SystemExit(128 + number)

    # Under nohup, SIGHUP stays ignored. Only the main thread may set a handler.
    in_main = threading.current_thread() is threading.main_thread()
    handled = [stop for stop in STOPS if in_main and signal.getsignal(stop) is signal.SIG_DFL]
    for stop in handled:
        signal.signal(stop, unwind)
    try:
        yield
    finally:
        for stop in handled:
            signal.signal(stop, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


def _is_among(path: Path, files: Iterable[int | str | Path]) -> bool:
    own = path.stat()
    for file in files:
        with suppress(OSError, ValueError):
            if os.path.samestat(own, os.stat(file)):  # noqa: PTH116
                return True
    return False


@contextmanager
def _replaced(target: Path) -> Iterator[Path]:
    old = target.stat() if target.exists() else None
    if old:
        target.open("ab").close()  # A file that is protected from writing stays as it is.
    scratch = target.with_name(f".unseen-{os.urandom(6).hex()}{target.suffix}")
    try:
        scratch.touch(0o600 if old else 0o666, exist_ok=False)
        yield scratch
        if old:
            _copy_access(old, scratch)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def _copy_access(old: os.stat_result, scratch: Path) -> None:
    mode = stat.S_IMODE(old.st_mode)
    if scratch.stat().st_gid != old.st_gid:
        try:
            os.chown(scratch, -1, old.st_gid)
        except PermissionError:
            mode &= ~stat.S_IRWXG  # They were another group's rights.
    scratch.chmod(mode)


@contextmanager
def _appended(path: Path) -> Iterator[Path]:
    """A pipe or a device cannot be replaced, and /dev/stdout may lead to the end of a log."""
    from shutil import copyfileobj
    from tempfile import TemporaryDirectory

    with path.open("ab") as stream, TemporaryDirectory(prefix="unseen-") as folder:
        scratch = Path(folder) / "output"
        yield scratch
        with scratch.open("rb") as written:
            copyfileobj(written, stream)
