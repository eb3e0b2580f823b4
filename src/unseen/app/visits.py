"""Each user's visit has a folder and a process of its own, within limits, and both go with it.

A process can be stopped, measured and replaced, so one user's long or greedy job harms no other.
"""

import asyncio
import gc
import multiprocessing
import os
import re
import secrets
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

import psutil

from unseen.app.choices import Action, Choices, Reply
from unseen.app.markup import file_size


class Limits(NamedTuple):
    upload: float
    """The bytes of one user's files."""
    unpacked: float
    """The same, with all that reading them writes."""
    stored: float
    """The bytes of all users' files."""
    memory: float
    """The bytes of one user's process."""
    files: int = 1000
    users: int = 60
    idle_minutes: float = 60
    work_minutes: float = 30
    reload_seconds: float = 15
    """How long data outlast their page, which may only be reloading."""


FOR_ONE = Limits(upload=5e9, unpacked=20e9, stored=20e9, memory=8e9)
FOR_A_CLASS = Limits(upload=200e6, unpacked=1e9, stored=5e9, memory=2e9, work_minutes=10)
# The process works in the folder of uploads, where a program must never pass for a library.
PROGRAM = re.compile(r".*\.(py[cdw]?|pth|so|dll|dylib|exe)|matplotlibrc", re.IGNORECASE)
DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)\s*(\.|$)", re.IGNORECASE)
LONGEST_NAME = 200
# A copy of a process that has imported everything starts at once, but is sound only on Linux.
PROCESSES: Any = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")
USE_THE_COMMAND = "Use a smaller file, or the command `unseen`, which has no such limit."


class Refusal(Exception):
    def __init__(self, text: str, status: int) -> None:
        super().__init__(text)
        self.status = status


def plain_name(given: str) -> str:
    """Make a name that no system or command takes for a path, a URL, a flag or a hidden file.

    >>> [plain_name(name) for name in ("../../a b.csv", "sqlite:x.db", "-", "NUL.txt", "Wälder")]
    ['a b.csv', 'sqlite_x.db', '_-', '_NUL.txt', 'Wälder']
    """
    name = re.split(r"[/\\]", given)[-1]
    name = "".join(c if c.isprintable() and c not in ':*?"<>|' else "_" for c in name).strip(" ")
    name = name.encode()[-LONGEST_NAME:].decode(errors="ignore").rstrip(". ") or "data"
    return "_" * bool(name[0] in ".-~" or DEVICE.match(name)) + name


class Visit:
    def __init__(self, folder: Path, limits: Limits) -> None:
        self.folder, self.limits = folder, limits
        self.uploads = folder / "uploads"
        self.uploads.mkdir()
        self.choices = Choices()
        self.progress: tuple[str, float | None] = ("", None)
        self.turn = asyncio.Lock()
        self.sizes: dict[str, int] = {}
        """The bytes of each upload, those on their way included."""
        self.leaving = False
        self._worker: tuple[Any, Connection] | None = None
        self.touch()

    def touch(self) -> None:
        self.due, self.leaving = time.monotonic() + 60 * self.limits.idle_minutes, False

    def work(self, action: Action) -> Reply:
        """Hand the action to the process, and watch it until it replies."""
        self.progress, started = ("Working", None), time.monotonic()
        checked, before = started, self.choices
        try:
            process, pipe = self._worker or self._start()
            pipe.send((before, action))
            while True:
                if pipe.poll(0.2):
                    if isinstance(message := pipe.recv(), Reply):
                        break
                    self.progress = message
                if time.monotonic() - checked > 0.2:
                    checked = time.monotonic()
                    self._check(process.pid, checked - started)
        except (EOFError, OSError, psutil.Error):
            stopped = self._worker is None
            self.stop_work()
            failed = "The work ended without an answer. The file may be damaged, or too large."
            raise Refusal("Stopped." if stopped else failed, 409) from None
        self.choices = message.choices
        for name in {*before.names} - {*self.choices.names}:
            self.sizes.pop(name, None)
            (self.uploads / name).unlink(missing_ok=True)
        return message

    def _start(self) -> tuple[Any, Connection]:
        pipe, theirs = PROCESSES.Pipe()
        with theirs:
            process = PROCESSES.Process(target=_work_for, args=(theirs, self.folder))
            process.start()
        self._worker = process, pipe
        return process, pipe

    def _check(self, pid: int, seconds: float) -> None:
        limits, memory, stored = self.limits, 0, 0
        for each in _family(pid):
            with suppress(psutil.Error):
                memory += each.memory_info().rss
        with suppress(FileNotFoundError):
            for path in self.folder.rglob("*"):
                stored += path.stat().st_size
        for passed, problem in [
            (memory > limits.memory, f"needs more than {file_size(limits.memory)} of memory"),
            (stored > limits.unpacked, f"unpacks to more than {file_size(limits.unpacked)}"),
            (seconds > 60 * limits.work_minutes, f"takes over {limits.work_minutes:g} minutes"),
        ]:
            if passed:
                self.stop_work()
                raise Refusal(f"This {problem}, which is the page's limit. {USE_THE_COMMAND}", 413)

    def stop_work(self) -> None:
        worker, self._worker = self._worker, None
        if worker and worker[0].is_alive():
            with suppress(psutil.Error):
                for each in _family(worker[0].pid):
                    with suppress(psutil.Error):
                        each.kill()
            worker[0].join(5)
        shutil.rmtree(self.folder / "scratch", ignore_errors=True)

    def remove(self) -> None:
        self.stop_work()
        shutil.rmtree(self.folder, ignore_errors=True)


def _family(pid: int) -> list[psutil.Process]:
    parent = psutil.Process(pid)
    return [parent, *parent.children(recursive=True)]


def _work_for(pipe: Connection, folder: Path) -> None:
    """Be a visit's process. Files are read by their bare names, so that no message has a path."""
    from unseen.app.screens import Desk

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The collector need not search the libraries, and would copy their pages if it did.
    gc.freeze()
    tempfile.tempdir = str(scratch := folder / "scratch")
    # With a REF_PATH, htslib asks no server for the reference of a CRAM.
    os.environ.update(TMPDIR=str(scratch), REF_PATH=str(scratch), PYTHONSAFEPATH="1")
    desk = Desk(lambda stage, share: pipe.send((stage, share)))
    with suppress(EOFError, ConnectionError, FileNotFoundError):
        scratch.mkdir(exist_ok=True)
        os.chdir(folder / "uploads")
        while True:
            pipe.send(desk.reply(*pipe.recv()))
    # The visit is over. If the server was killed, nobody else will tidy up.
    shutil.rmtree(folder, ignore_errors=True)


class Visits:
    """All visits, by their secret names. Leaving the `with` block removes every one."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._visits: dict[str, Visit] = {}
        self._threads = ThreadPoolExecutor(limits.users)

    def __enter__(self) -> Self:
        self.folder = Path(tempfile.mkdtemp(prefix="unseen-app-"))
        PROCESSES.set_forkserver_preload(["unseen.app.screens"])
        # An idle first process gets the imports done while the user looks for a file.
        self._threads.submit(PROCESSES.Process(target=int).start)
        return self

    def __exit__(self, *error: object) -> None:
        self.end_all()
        self._threads.shutdown(wait=False)
        shutil.rmtree(self.folder, ignore_errors=True)

    def begin(self) -> str:
        if len(self._visits) >= self.limits.users:
            raise Refusal(f"{self.limits.users} people are using the page. Try again later.", 503)
        name = secrets.token_urlsafe(32)
        self._visits[name] = Visit(Path(tempfile.mkdtemp(dir=self.folder)), self.limits)
        return name

    def named(self, name: str) -> Visit:
        if name not in self._visits:
            raise Refusal(
                "Your data have been removed, as they are when the page is closed or left alone "
                f"for {self.limits.idle_minutes:g} minutes. Drop the file again.",
                410,
            )
        return self._visits[name]

    def end(self, visit: Visit, soon: bool = False) -> None:
        if soon:
            visit.due, visit.leaving = time.monotonic() + self.limits.reload_seconds, True
            return
        self._visits = {name: each for name, each in self._visits.items() if each is not visit}
        visit.remove()

    def end_all(self) -> None:
        for visit in [*self._visits.values()]:
            self.end(visit)

    def end_idle(self) -> None:
        for visit in [*self._visits.values()]:
            if visit.due < time.monotonic() and (visit.leaving or not visit.turn.locked()):
                self.end(visit)

    @contextmanager
    def receiving(self, visit: Visit, given: str, size: int, part: str) -> Iterator[IO[bytes]]:
        """Open the file for an upload of a stated size, or refuse it before any has come."""
        name, limits = plain_name(given), self.limits
        if PROGRAM.fullmatch(name):
            raise Refusal(f"{name} is a program. Drop a table of counts.", 415)
        if visit.turn.locked():
            raise Refusal("Wait for the work to end, or stop it, and then add the file.", 409)
        if sum(visit.sizes.values()) + size > limits.upload or len(visit.sizes) >= limits.files:
            raise Refusal(
                f"The page takes at most {file_size(limits.upload)}, in at most {limits.files:,} "
                f"files. {USE_THE_COMMAND}",
                413,
            )
        if sum(sum(each.sizes.values()) for each in self._visits.values()) + size > limits.stored:
            raise Refusal("The page holds all the data that it may. Try again later.", 507)
        path = visit.uploads / name
        if path.exists():
            raise Refusal(f"There is a file named {name} already. Remove or rename one.", 409)
        visit.sizes[name] = size
        try:
            with path.open("xb") as file:
                yield file
        except BaseException as error:
            del visit.sizes[name]
            path.unlink(missing_ok=True)
            if isinstance(error, OSError):
                raise Refusal(f"Cannot store {name}: {error.strerror}.", 507) from None
            raise
        visit.choices = visit.choices.with_file(name, part)

    async def run(self, visit: Visit, action: Action) -> Reply:
        visit.touch()
        async with visit.turn:
            loop = asyncio.get_running_loop()
            reply = await loop.run_in_executor(self._threads, visit.work, action)
        if not visit.leaving:
            visit.touch()
        if reply.refusal:
            raise Refusal(reply.refusal, 422)
        return reply
