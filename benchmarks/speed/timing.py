"""Jobs, how they are timed, and the rows that report them."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# A job runs once. It may return its own time as Seconds, such as a call timed inside R.
Job = Callable[[], object]
UNSEEN = Path(sys.executable).with_name("unseen")
ROOT = Path(__file__).parents[2]
MOST_RUNS = 7

# A child's peak starts at its parent's size, so a small parent stands in between.
WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Seconds(float):
    """A time that a job measured for itself, perhaps with its peak memory."""

    megabytes: float = 0

    def __str__(self) -> str:
        text = f"{self:.3g} s" if self >= 0.9995 else f"{1000 * self:.3g} ms"
        return f"{text}, {self.megabytes:.0f} MB" if self.megabytes else text


@dataclass(frozen=True)
class Comparison:
    """One job, done by us and perhaps by a yardstick."""

    job: str
    ours: Job
    yardstick: str = ""
    theirs: Job | None = None

    HEADER = "| Job | Ours | Yardstick | Its time | We are |\n|---|--:|---|--:|--:|"

    def cells(self) -> list[object]:
        if not self.theirs:
            return [self.job, *best_times([self.ours], budget=0.5), "", "", ""]
        ours, theirs = best_times([self.ours, self.theirs], budget=2)
        ratio = max(ours, theirs) / min(ours, theirs)
        verdict = f"{ratio:,.{2 if ratio < 10 else 0}f}× {'faster' if ours < theirs else 'slower'}"
        return [self.job, ours, self.yardstick, theirs, verdict]


@dataclass(frozen=True)
class Scaling:
    """One job on a small and on a large input."""

    job: str
    small: Job
    large: Job

    HEADER = "| Job | Small | Large |\n|---|--:|--:|"

    def cells(self) -> list[object]:
        return [self.job, *best_times([self.small, self.large], budget=0.4)]


def process(*arguments: object) -> Job:
    """Make a job of a command line, with its output thrown away."""
    return lambda: subprocess.run([*map(str, arguments)], check=True, capture_output=True)


def command(*arguments: object) -> Job:
    return process(UNSEEN, *arguments)


def python(code: str, *arguments: object) -> Job:
    return process(sys.executable, "-c", code, *arguments)


def watched_command(*arguments: object) -> Job:
    """Make a job of a command that also reports the peak memory of its largest process."""

    def job() -> Seconds:
        elapsed, kibibytes = python(WATCHER, UNSEEN, *arguments)().stdout.split()
        seconds = Seconds(elapsed)
        seconds.megabytes = int(kibibytes) * 1024 / 1e6
        return seconds

    return job


def best_times(jobs: list[Job], budget: float) -> list[Seconds]:
    """Return each job's least wall time. They take turns until each has spent `budget` seconds."""
    times: list[list[Seconds]] = [[] for _ in jobs]
    spent = [0.0] * len(jobs)
    for _ in range(MOST_RUNS):
        for place, job in enumerate(jobs):
            if spent[place] < budget:
                _forget_answers()
                start = time.perf_counter()
                result = job()
                elapsed = Seconds(time.perf_counter() - start)
                times[place].append(result if isinstance(result, Seconds) else elapsed)
                spent[place] += elapsed
    return [min(each) for each in times]


def _forget_answers() -> None:
    """Make every run pay for its own fit. The model's tables, which no sample changes, stay."""
    for name, module in list(sys.modules.items()):
        if name.startswith("unseen."):
            for kept in filter(lambda each: hasattr(each, "cache_clear"), vars(module).values()):
                if kept.cache_info().maxsize:
                    kept.cache_clear()
