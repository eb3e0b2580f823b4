"""Read a visit's uploads, and keep what the screens need: the samples, the table, or the doubt."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from python_calamine import CalamineError, CalamineWorkbook

from unseen.app.choices import Reading
from unseen.app.recipe import Code, command, reading_code
from unseen.reading.account import Totals
from unseen.reading.assembly import samples_in, survey_in
from unseen.reading.files import File
from unseen.reading.formats import OLD_WORKBOOK, ZIP, archives, metadata_table
from unseen.reading.options import Options
from unseen.reading.plan import Plan, Question
from unseen.reading.sequencing import recognises
from unseen.reading.sequencing.plates import libraries_in
from unseen.reading.tables.table import BY_PRESENCE, TextTable
from unseen.reading.workspace import Workspace
from unseen.values.errors import InputError, UnseenError
from unseen.values.notes import Note, number_of
from unseen.values.spectrum import Spectrum
from unseen.values.survey import Samples
from unseen.values.terms import DRAW, KIND, LIBRARY, UNIT, Noun, Terms

Progress = Callable[[str, float | None], object]

# What a message calls each option: the control that sets it.
CONTROLS = {
    "shape": "“Layout”",
    "kind": "the role “Species”",
    "count": "the role “Count”",
    "columns": "the role “Count”",
    "sample": "the role “Sample”",
    "unit": "the role “Sampling unit”",
    "order": "the role “Date or order”",
    "ignore": "“Leave out”",
    "keep": "“Count it”",
    "presence": "“The numbers are: presence or absence”",
    "as_counts": "“The numbers are: counts”",
    "shares": "“The numbers are: cover or biomass”",
    "metadata": "“Add a table of treatments”",
    "metadata_sheet": "“Sheet of treatments”",
    "group": "“Samples: pooled by”",
    "pool": "“Samples: all as one”",
    "sheet": "“Sheet”",
    "units": "“Number of sampling units”",
    "decimal": "“Decimal mark”",
    "encoding": "“Text encoding”",
    "words": "“Layout: a text”",
    "lines": "“Layout: one name a line”",
}
SURVEY = Terms.named("species, individuals, sampling units")
MOST_SPECIES = 50_000
LACKING = "Give the role “Species” to the column of names, or “Count” to each species' column."
EACH_APART = (
    "A test needs each site's own numbers. Go back to the table, and either read it with each "
    "sample on its own, or pool the sampling units by their site."
)
AMOUNTS = "cover, biomass or a list of what is there, with each sample kept apart"


class OnThePage(Options):
    """Options whose messages name the page's controls, and not keywords."""

    def spell(self, name: str, *value: object) -> str:
        flag = Options(command=("unseen",)).spell(name, *value)
        control = CONTROLS.get(name, f"the command's {flag}")
        # Readings are told apart by how they are spelt.
        values = [each for each in value if each is not True and name in CONTROLS]
        listed = [*values[0]] if values and isinstance(values[0], tuple) else values
        return control + f" ({', '.join(map(str, listed))})" * bool(listed)


class Choice(NamedTuple):
    """One answer to a doubt, with all the options that it takes."""

    meaning: str
    totals: str
    options: Mapping[str, Any]


class Data:
    def __init__(self, reading: Reading, progress: Progress) -> None:
        self.reading, self.files, self._progress = reading, reading.files, progress
        self.samples: Samples[Any] = Samples({})
        self.plans: Sequence[Plan] = ()
        self.problem = ""
        self.choices: list[Choice] = []
        self._tables: dict[str, TextTable] = {}
        self._surveys: dict[str, Code] = {}
        self._of_reads = False
        try:
            self._of_reads = any(map(recognises, self.files))
            reader = libraries_in if self._of_reads else samples_in
            self.samples = self._read(reader, self.options, watch=self._see)
            self.plans = self.samples.plans
            self.problem = "" if self.samples else " ".join(self.samples.notes)
        except Question as question:
            self.plans = question.plans
            self.choices = self._choices(question)
            self.problem = question.problem
        except UnseenError as error:
            self.problem = str(error)
        if reading.lacking:
            self.problem, self.choices = LACKING, []

    def _read(self, reader: Callable[..., Any], keywords: Mapping[str, Any], **job: Any) -> Any:
        self._progress("Reading", None)
        checked = Options.of(keywords, progress=partial(self._progress, "Reading"), **job)
        return reader([Path(name) for name in self.files], OnThePage(**vars(checked)))

    def _see(self, table: TextTable) -> None:
        self._tables[table.source] = table

    def _choices(self, question: Question) -> list[Choice]:
        own, found = Options.of(self.options), []
        for trial in question.trials:
            edited = own.edited(trial.options)
            options = {name: getattr(edited, name) for name in trial.options}
            totals = f"{SURVEY.plain(str(trial.totals))}{' in the first rows' * trial.cut}"
            found.append(
                Choice(self.terms.say(trial.meaning), totals, {**self.reading.options, **options})
            )
            # What can be taken for presence can also be taken for amounts.
            if options.pop("presence", False):
                options["shares"] = True
                with suppress(InputError):
                    samples = self._read(samples_in, self.options | options, trial=True)
                    meaning = trial.meaning.replace(BY_PRESENCE.meaning, AMOUNTS)
                    totals = number_of(len(samples.names), "sample")
                    found.append(
                        Choice(self.terms.say(meaning), totals, {**self.reading.options, **options})
                    )
        return found

    @cached_property
    def pairings(self) -> dict[int, str]:
        """Where two files do not read together, the place of each that may describe the other.

        With it go the totals of the other, if that reads without a doubt.
        """
        if len(self.files) != 2 or not (self.problem or self.samples.unread):
            return {}
        if self.reading.metadata or self.reading.lacking or self._of_reads:
            return {}
        found = {}
        for place, counts in enumerate(reversed(self.files)):
            with suppress(UnseenError):
                samples = samples_in([Path(counts)], Options.of({}, trial=True))
                totals = Totals.of(samples, None)._replace(samples=len(samples.names))
                found[place] = SURVEY.plain(str(totals))
        return found or {0: "", 1: ""}

    @cached_property
    def options(self) -> dict[str, Any]:
        """The keywords of `unseen.read`, to which the metadata matter only for pooling."""
        options = {n: v for n, v in self.reading.options.items() if n != "metadata_sheet"}
        described = {*options.get("group", ())} & {*self.described_by}
        return options | (self.metadata if described else {})

    @cached_property
    def metadata(self) -> dict[str, Any]:
        """The keywords that name the table of treatments, perhaps a sheet beside the counts."""
        sheet, file = self.reading.options.get("metadata_sheet"), self.reading.metadata
        if sheet:
            return {"metadata": file or self.files[0], "metadata_sheet": sheet}
        return {"metadata": file} if file else {}

    @cached_property
    def described_by(self) -> list[str]:
        """The columns of the table of treatments."""
        if self.metadata:
            with suppress(InputError), Workspace(Options(wants="survey", **self.metadata)) as space:
                table = metadata_table(Path(self.metadata["metadata"]), "", space)
                return [*filter(None, table.header if table.headed else table.head[0])]
        return []

    @property
    def code(self) -> Code:
        return reading_code(self.samples, "read", self.files, self.options).named("samples")

    def command(self, name: str, **own: Any) -> str:
        return command(name, self.files, self.options, **own)

    @cached_property
    def libraries(self) -> Code:
        found = self.samples if self._of_reads else self._read(libraries_in, self.options)
        return reading_code(found, "read_libraries", self.files, self.options).named("libraries")

    def survey(self, options: Mapping[str, Any]) -> Code:
        """Read the sites with their metadata, as a test of a factor needs them."""
        if (key := repr(options)) not in self._surveys:
            keywords = {**options, **({} if "order" in options else {"unordered": True})}
            keywords |= {} if "group" in options else {"shares": True}
            try:
                found = self._read(survey_in, keywords, wants="survey")
            except Question as question:
                raise InputError(f"{question.problem} {EACH_APART}") from None
            code = reading_code(found, "read_survey", self.files, keywords)
            self._surveys[key] = code.named("survey")
        return self._surveys[key]

    @property
    def table(self) -> TextTable | None:
        """The first table that was read, or else the last that was tried."""
        read = [self._tables[plan.source] for plan in self.plans if plan.source in self._tables]
        return read[0] if read else max(self._tables.values(), key=_cells, default=None)

    @property
    def plan(self) -> Plan | None:
        sources = [table.source for table in filter(None, [self.table])]
        return next((p for p in self.plans if not sources or p.source in sources), None)

    @property
    def sequenced(self) -> bool:
        """Whether the files are a sequencing tool's own."""
        return self._of_reads and any(not plan.layout for plan in self.plans)

    @property
    def unlabelled(self) -> bool:
        return self.sequenced or any(p.layout in ("histogram", "counts") for p in self.plans)

    @property
    def amounts(self) -> bool:
        """Whether the numbers are no counts, and allow only observed diversity."""
        return "shares" in self.options or not all(
            isinstance(each, Spectrum) for each in self.samples.values()
        )

    @property
    def kinds(self) -> int | None:
        """The kinds of all samples together, where the account of a single table gives them."""
        totals = [n.figures for n in self.samples.notes if isinstance(n, Note) and n.code == "read"]
        return totals[0].get("kinds") if len(totals) == 1 else None

    @property
    def by_presence(self) -> bool:
        return any(getattr(each, "units", None) for each in self.samples.values())

    @cached_property
    def terms(self) -> Terms:
        """The words that the user chose, or that the files show, or else an ecologist's."""
        found = Terms.of(self.samples, self.reading.terms or None)
        usual = LIBRARY if self.sequenced or self.deep else SURVEY
        draw = Noun.of("occurrences") if self.by_presence else usual.draw
        return replace(
            found,
            kind=usual.kind if found.kind == KIND else found.kind,
            draw=draw if found.draw == DRAW else found.draw,
            unit=usual.unit if found.unit == UNIT else found.unit,
        ).keeping([*self.files, *(name for t in self._tables.values() for name in t.header)])

    @property
    def words(self) -> tuple[str, str]:
        """What is found, and what effort is measured in."""
        terms = self.terms
        return terms.kind.many, (terms.unit if self.by_presence else terms.draw).many

    @property
    def deep(self) -> bool:
        """Whether bare counts are more likely a library's than a survey's."""
        return self.unlabelled and any(each.kinds > MOST_SPECIES for each in self.samples.values())


def _cells(table: TextTable) -> int:
    return len(table.head) * len(table.header)


def sheets_of(name: str) -> list[str]:
    """List a workbook's sheets. Any other file has none."""
    file = File(name, name, Path(name))
    with suppress(CalamineError, InputError), archives.reporting_damage(file):
        zipped = file.start.startswith(ZIP) and archives.is_workbook(file)
        if zipped or file.start.startswith(OLD_WORKBOOK):
            with file.path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
                return list(book.sheet_names)
    return []
