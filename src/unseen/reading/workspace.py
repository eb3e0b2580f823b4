"""What a read may borrow while it lasts, a scratch folder and DuckDB, and what it remembers."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unseen.reading.options import Options
from unseen.values.errors import InputError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# Python, its libraries and DuckDB's own buffers lie outside DuckDB's limit.
MEMORY_OUTSIDE = 100e6
SHARE_INSIDE = 0.65
MEMORY_PER_THREAD = 120e6
# Ordered draws are summarised outside it too, so many at a time as the memory allows.
MEMORY_PER_DRAW = 400


class Workspace(ExitStack):
    """Everything borrowed is given back on leaving the `with` block."""

    def __init__(self, options: Options) -> None:
        super().__init__()
        self.options = options
        self.used: set[str] = set()
        """The options about containers, such as `sheet`, that some input has had a use for."""
        self.matched: set[str] = set()
        """The names among `ignore` and `keep` that some input holds, in lower case."""
        self.cut = False
        """Whether a trial has read only the head of a table."""
        self.kept: dict[object, Any] = {}
        """What can be read only once, or only slowly, for when other readings are tried."""

    def trying(self, options: Options) -> "Workspace":
        """Open a workspace for another reading of the same inputs."""
        other = Workspace(options)
        other.kept, other.folder = self.kept, self.folder  # type: ignore[method-assign]
        return other

    def match(self, names: Iterable[str]) -> None:
        """Note the names that an input holds, so that a mistyped one can be refused."""
        if wanted := {name.casefold() for name in (*self.options.ignore, *self.options.keep)}:
            self.matched |= wanted.intersection(map(str.casefold, names))

    @property
    def most_draws(self) -> float:
        return self.options.memory_bytes / MEMORY_PER_DRAW

    def folder(self) -> Path:
        from tempfile import TemporaryDirectory

        return Path(self.enter_context(TemporaryDirectory(prefix="unseen-")))

    def connect(self) -> "DuckDBPyConnection":
        """Open a DuckDB that spills to scratch, prints nothing and downloads nothing."""
        import duckdb

        spill = str(self.folder())
        settings = {"temp_directory": spill, "autoinstall_known_extensions": False}
        connection = self.enter_context(duckdb.connect(config=settings))  # type: ignore[arg-type]
        connection.execute("SET enable_progress_bar = true; SET enable_progress_bar_print = false")
        connection.execute("SET TimeZone = 'UTC'")
        if self.options.memory:
            limit = int(SHARE_INSIDE * (self.options.memory_bytes - MEMORY_OUTSIDE))
            [(cores,)] = connection.sql("SELECT current_setting('threads')").fetchall()
            threads = max(1, min(cores, int(limit // MEMORY_PER_THREAD)))
            connection.execute(f"SET memory_limit = '{limit}B'; SET threads = {threads}")
        return connection

    @contextmanager
    def watching(self, connection: "DuckDBPyConnection") -> Iterator[None]:
        """Report the progress of the query that runs inside the block."""
        from duckdb import OutOfMemoryException

        finished = threading.Event()

        def watch() -> None:
            while not finished.wait(0.1):
                self.options.progress(max(connection.query_progress(), 0) / 100)

        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            yield
        except OutOfMemoryException:
            advice = f"Raise {self.options.spell('memory')}."
            raise InputError(f"There is too little memory to count in. {advice}") from None
        finally:
            finished.set()
            watcher.join()
