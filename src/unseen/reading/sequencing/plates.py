"""Many libraries at once: the files that belong together, read on all cores."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from unseen.reading import sequencing
from unseen.reading.assembly import samples_in
from unseen.reading.databases import is_database
from unseen.reading.files import sample_name, visible_files
from unseen.reading.formats import paths_in
from unseen.reading.options import Options
from unseen.reading.sequencing.formats import Libraries, first_lines, format_of, opening
from unseen.values.errors import InputError
from unseen.values.notes import Note, number_of
from unseen.values.spectrum import Spectrum
from unseen.values.survey import Samples

# Illumina's S1_L001_R1_001, the archives' SRR1_1, and the R1_val_1 of Trim Galore.
FASTQ_NAME = re.compile(
    r"(?P<library>.+?)(?P<lane>_L\d{3})?[._-](?P<read>[RI][1-4]|[12])(?:_val_[12])?"
    r"(?P<part>_\d{3})?(?P<rest>[._-][^\d]*)?"
)
SUFFIXES = re.compile(r"\.(fastq|fq|txt|gz|bgz)\b", re.IGNORECASE)
INDEXES = (".bai", ".csi", ".crai", ".tbi", ".px2", ".md5")
# Smaller files are read before another process would have started.
WORTH_A_PROCESS = 2_000_000
MOST_PROCESSES = 8
# With one of these options, the user has said what the input counts.
STATED = ("shape", "kind", "count", "columns", "lines", "words", "characters", "ngram")
FEWEST_MOLECULES = 10
# A row or two of larger numbers are totals, not the classes of a histogram.
MOST_COPIES = 100

Lanes = list[list[Path]]
Job = Callable[[Options], Libraries]


def libraries_in(source: Any, options: Options, in_parallel: bool = False) -> Samples[Spectrum]:
    """Read as `samples_in` does, but take a library's FASTQ files as one."""
    named = paths_in(source) if not is_database(source) else []
    if not named or options.prose or options.shape or options.kind:
        samples = samples_in(source, options)
    else:
        samples = _of_files(named, options, in_parallel)
    if not samples:
        raise InputError(" ".join(samples.notes) or "There are no reads to count.")
    return _of_molecules(samples, options)


def _of_molecules(samples: Samples[Spectrum], options: Options) -> Samples[Spectrum]:
    """Any log or table of statistics can be read as counts. Take those only on the user's word."""
    tables = [plan for plan in samples.plans if plan.layout]
    if not tables or any(map(options.given, STATED)):
        return samples
    layouts = {sample_name(Path(plan.source)): plan.layout for plan in samples.plans}
    advice = f"If it does, say how to read it, such as {options.spell('shape', tables[0].layout)}."
    refused = {
        name: Note(
            "unread", f"{name} does not seem to count copies of molecules: {doubt}. {advice}"
        )
        for name, sample in samples.items()
        if (doubt := _doubt(sample, layouts.get(name, tables[0].layout)))
    }
    if refused and len(refused) == len(samples):
        raise InputError(next(iter(refused.values())))
    kept = {name: None if name in refused else samples.get(name) for name in samples.names}
    return Samples(kept, samples.notes, samples.unread | refused)


def _doubt(sample: Spectrum, layout: str) -> str:
    """A library has many molecules, and so many of them share their number of copies."""
    if layout in ("items", "records"):
        return "it is a list of lines"
    if layout == "histogram":
        return "it holds only totals" * (len(sample) <= 2 and min(sample) > MOST_COPIES)
    if layout and sample.kinds < FEWEST_MOLECULES:
        return f"it holds only {number_of(sample.kinds, 'number')}"
    return "most of its numbers differ" * (bool(layout) and len(sample) > 0.7 * sample.kinds)


def _of_files(named: list[Path], options: Options, in_parallel: bool) -> Samples[Spectrum]:
    paths = [each for path in named for each in _files_at(path)]
    forms = {path: _format(path) for path in paths}
    jobs: dict[Path, Job] = {}
    for name, lanes in _fastq_libraries([path for path in paths if forms[path] == "FASTQ"]):
        jobs[lanes[0][0]] = partial(_read_lanes, lanes, name)
    inputs = [path for path in paths if forms[path] != "FASTQ" or path in jobs]
    large = [path for path in inputs if forms[path] and path.stat().st_size > WORTH_A_PROCESS]
    ahead = {
        path: jobs.get(path, partial(sequencing.read_molecules, path, str(path), sample_name(path)))
        for path in large
    }
    with _in_parallel(ahead if in_parallel else {}, options) as begun:
        token = sequencing.BEGUN.set(jobs | begun)
        try:
            return samples_in(inputs, options)
        finally:
            sequencing.BEGUN.reset(token)


def _files_at(path: Path) -> list[Path]:
    """A folder of sequencing files stands for them, without their indexes."""
    files = visible_files(path) if path.is_dir() else []
    if not any(map(_format, files)):
        return [path]
    return [file for file in files if file.suffix not in INDEXES]


def _format(path: Path) -> str | None:
    try:
        return format_of(path) if path.is_file() else None
    except (InputError, OSError):
        return None  # The reader says why, and goes on to the others.


def _fastq_libraries(paths: Sequence[Path]) -> Iterator[tuple[str, Lanes]]:
    """Gather the lanes and mates of each library by their names. Index reads are left out."""
    libraries: dict[tuple[Path, str, str], dict[str, dict[str, Path]]] = {}
    for path in paths:
        if not (named := FASTQ_NAME.fullmatch(SUFFIXES.sub("", path.name))):
            yield sample_name(path), [[path]]
            continue
        library = libraries.setdefault((path.parent, named["library"], named["rest"] or ""), {})
        lane = library.setdefault(f"{named['lane']}{named['part']}", {})
        if lane.setdefault(named["read"], path) is not path:
            yield sample_name(path), [[path]]
    for (_, name, rest), lanes in libraries.items():
        files = [path for lane in lanes.values() for path in lane.values()]
        mates = [_mates(lane) for lane in lanes.values()]
        # Two replicates may also end in _1 and _2.
        replicates = any("1" in lane and not _same_start(*lane.values()) for lane in lanes.values())
        if len(files) == 1 or replicates or not all(mates):
            yield from ((sample_name(path), [[path]]) for path in files)
        else:
            yield name + rest, mates


def _mates(lane: dict[str, Path]) -> list[Path]:
    """Of three reads, as in single-cell ATAC, the middle one is a barcode."""
    reads = [lane[read] for read in sorted(lane) if not read.startswith("I")]
    return [reads[0], reads[-1]] if reads[1:] else reads


def _same_start(*paths: Path) -> bool:
    from unseen.reading.sequencing.fastq import template_of

    names = (first_lines(opening(path))[0].split()[0] for path in paths)
    return len(set(map(template_of, names))) == 1


def _read_lanes(lanes: Lanes, name: str, options: Options) -> Libraries:
    from unseen.reading.sequencing.fastq import read_fastq

    source = str(lanes[0][0])
    sequencing.checked_format(lanes[0][0], source, options)
    return read_fastq(lanes, source, name, options)


@contextmanager
def _in_parallel(jobs: dict[Path, Job], options: Options) -> Iterator[dict[Path, Job]]:
    """Start the jobs, and yield in place of each one that waits for its result."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    processes = min(cores or 1, len(jobs), MOST_PROCESSES)
    # A limit on memory is for the whole command.
    if processes < 2 or options.memory:
        yield {}
        return
    from concurrent.futures import Future, ProcessPoolExecutor
    from concurrent.futures.process import BrokenProcessPool

    def awaited(future: "Future[Libraries]", options: Options) -> Libraries:
        options.progress(sum(each.done() for each in futures.values()) / len(futures))
        try:
            return future.result()
        except BrokenProcessPool:
            advice = f"To read one at a time, give {options.spell('memory', '2GB')}."
            raise InputError(
                f"Its reader was stopped, perhaps for lack of memory. {advice}"
            ) from None

    def stop() -> None:
        """After an error or an interrupt, nobody waits for the rest."""
        if not all(future.done() for future in futures.values()):
            for process in pool._processes.values():
                process.terminate()

    with ExitStack() as stack:
        pool = stack.enter_context(ProcessPoolExecutor(processes))
        quiet = replace(options, progress=float, watch=id)  # Listeners cannot be pickled.
        futures = {path: pool.submit(_apart, job, quiet) for path, job in jobs.items()}
        stack.callback(stop)
        yield {path: partial(awaited, future) for path, future in futures.items()}


def _apart(job: Job, options: Options) -> Libraries:
    """A pool would take the SystemExit of a signal for the job's result, and go on to the next."""
    try:
        return job(options)
    except (SystemExit, KeyboardInterrupt):
        os._exit(1)
