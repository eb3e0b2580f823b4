"""The Plan: what each column and odd row of a source is taken for, and why.

Where the source leaves a doubt there is no Plan, but a Question.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from unseen.reading.tables.cells import Naming
from unseen.values.errors import InputError
from unseen.values.terms import Terms

Role = Literal["kind", "count", "sample", "unit", "order", "metadata", "total", "ignored"]
Holding = Literal["counts", "presences", "amounts"]
LEFT_OUT: tuple[Role, ...] = ("metadata", "total", "ignored")
OF_THE_DESIGN = "part of the design"


class Field(NamedTuple):
    """A column, an odd row, or a tag of a read."""

    name: str
    role: Role
    reason: str
    place: int = -1
    """Its index among the table's columns, or rows."""


class Condition(NamedTuple):
    """A row counts nothing if its cell in `column` matches `pattern` whole, in any letter case."""

    column: int
    pattern: str
    reason: str


@dataclass(frozen=True)
class Plan:
    """How one file, sheet, frame or database table is read. Every engine follows it."""

    source: str
    format: str
    """What holds the data, such as "text", "Parquet" or "BAM"."""
    shape: str
    """How it is laid out, in the words that follow "Read FILE as"."""
    columns: Sequence[Field] = ()
    """A column that plays two parts stands here twice."""
    rows: Sequence[Field] = ()
    """The rows that are not counted, such as totals."""
    layout: str = ""
    """For a table, the name of its shape among those that `shape=` takes."""
    standard: str = ""
    """The known layout that it follows, if any."""
    naming: Naming = field(default_factory=Naming)
    conditions: Sequence[Condition] = ()
    blank_count: int = 0
    missing_count: int | None = None
    """What NA stands for among the counts. None refuses it."""
    ordered: bool = False
    timed: bool = False
    """Whether a column or the user vouches for the order, even if it looks sorted by kind."""
    holds: Holding = "counts"
    """Presences are only ones and zeros. Amounts are cover, biomass or classes, even if whole."""
    numbered: bool = False
    """Whether it takes the number of a wide table's row to tell it from the others."""
    apart: bool = False
    """Whether a wide table's kinds of one name are different kinds, as its OTUs may be."""
    stems: Mapping[int, str] = field(default_factory=dict)
    """Where a kind has several columns, as for its sexes or sizes, its name for each of them."""
    units_line: int | None = None
    """For incidence frequencies, the row or column that gives each sample's number of units."""
    cell: int | None = None
    """In a repertoire of single cells, the column that gathers a cell's chains."""
    chain: Sequence[int] | None = None
    """Where clones have numbers that hold only in their repertoire, the columns of a sequence."""
    remarks: Sequence[str] = ()
    obeyed: Sequence[str] = ()
    """The cells, other than labels, that `keep` and `ignore` may name."""

    def of(self, *roles: Role) -> list[int]:
        """List the columns that play some parts, in the order in which they were named."""
        return [column.place for role in roles for column in self.columns if column.role == role]

    @property
    def terms(self) -> Terms:
        """What the source shows its kinds, draws and units to be, such as species."""
        from unseen.reading.terms import terms_of

        return terms_of(self)

    def __str__(self) -> str:
        from unseen.values.display import as_table

        return f"{self.source}: {self.shape}\n{as_table(self.table(folded=True))}"

    def table(self, folded: bool = False) -> list[dict[str, str]]:
        """Give each column and odd row a row. `folded` gives a long run of like columns one."""
        runs: list[list[Field]] = []
        for each in sorted(self.columns, key=lambda column: column.place):
            if folded and runs and runs[-1][0][1:3] == each[1:3]:
                runs[-1].append(each)
            else:
                runs.append([each])
        fields = [each for run in runs for each in (run if len(run) < 6 else [_folded(run)])]
        fields += [row._replace(name=f"row: {row.name}") for row in self.rows]
        return [{"column": name, "role": role, "reason": why} for name, role, why, _ in fields]


def _folded(run: list[Field]) -> Field:
    return run[0]._replace(name=f"{run[0].name} to {run[-1].name} ({len(run):,} columns)")


class Reading(NamedTuple):
    """One answer to a Question: its meaning, and the options that give it."""

    meaning: str
    options: Mapping[str, Any]


class Question(InputError):
    """The source can be read in several ways, and does not say which is meant."""

    def __init__(
        self, problem: str, readings: Sequence[Reading] = (), hint: str = "", presumed: bool = False
    ) -> None:
        super().__init__(problem)
        self.problem, self.readings, self.hint = problem, readings, hint
        self.presumed = presumed
        """Whether nobody would doubt the first reading of this table, if it is the only input."""
        self.offers: Callable[[], Sequence[Reading]] = tuple
        """Work out further readings, in case the doubt itself rests on a mistake."""
        self.trials: Sequence[Any] = ()
        """The readings that work, with their totals, once they have been tried."""
        self.plans: Sequence[Plan] = ()
        """The plans of the first reading that works, once the readings have been tried."""


class NoCounts(Question):
    """The table holds amounts such as cover or biomass, where counts are needed."""


class LayoutError(Question):
    """The table does not say how it is laid out, or lacks a column that was asked for."""
