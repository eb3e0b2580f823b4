"""Choose the shape of a table: from the options, then its header, then its labels.

Where two readings remain, none is chosen: the error shows each with its flag.
"""

from unseen.reading.first_row import may_have_header
from unseen.reading.numerals import is_number, is_whole
from unseen.reading.options import Options
from unseen.reading.shapes import histogram, lists, long, standards, wide
from unseen.reading.shapes.layout import Columns, Layout, counted_by, question, shapes, typed
from unseen.reading.shapes.margins import sums_others
from unseen.reading.table import Table, UnclearError
from unseen.reading.tally import Part
from unseen.reading.vocabulary import KINDS, SAMPLES, SPECIES, look_like_kinds, look_like_samples
from unseen.reading.workspace import Workspace
from unseen.values.errors import InputError

KINDS_DOWN, KINDS_ACROSS = WIDE = "kinds-by-samples", "samples-by-kinds"
BY_COLUMN = {
    "--kind COL": "one record a row, with its kind in that column",
    "--kind COL --count COL": "a kind and its count in each row",
}
AS_TEXT = {"--words": "prose, whose words are the kinds", "--lines": "one item a line"}
WORDS_IN_PROSE = 5
WORDS_IN_VERSE = 4


def read_table(table: Table, workspace: Workspace) -> Part:
    options = workspace.options
    if options.shape in ("counts", "incidence"):
        return lists.read_lists(table, options)
    if not table.head:
        hint = " If that line is itself the data, give --words." * (table.line_word == "line")
        raise UnclearError(f"{table.source} has a header but no rows of data.{hint}")
    columns = Columns.named(table, options)
    if standard := standards.layout_of(columns):
        return long.read_long(table, standard, workspace)
    shape = options.shape or _shape(columns)
    if shape == "histogram":
        return histogram.read_histogram(table, options)
    if shape == "counts":
        return lists.read_lists(table, options)
    if shape == KINDS_ACROSS:
        return wide.read_samples_by_kinds(columns.with_sample())
    if shape == KINDS_DOWN:
        return wide.read_kinds_by_samples(columns.with_kind())
    return long.read_long(table, _long_layout(columns.with_kind(), shape), workspace)


def _shape(columns: Columns) -> str:
    table, layout = columns.table, columns.layout
    if layout.count is not None:
        return "long"
    if not layout.kind and histogram.columns_of(table):
        if histogram.is_headed_otherwise(table):
            raise question(table, "could be read two ways", shapes("histogram") | BY_COLUMN)
        return "histogram"
    if not layout.kind and not table.headed:
        return _shape_without_header(columns, columns.options)
    if (found := columns.with_kind()).layout.kind:
        return _shape_with_kind(found)
    filled = [c for c in columns.spare if table.roles[c] != "unnamed" or c in columns.text]
    if len(filled) == 1 and layout.sample is None and layout.unit is None:
        return _shape_of_column(table, filled[0])
    return _shape_without_kind(columns)


def _shape_without_header(columns: Columns, options: Options) -> str:
    table, labels = columns.table, columns.text
    filled = [c for c, content in enumerate(table.contents) if content != "nothing"]
    if options.lines or not filled:
        return "items"
    if len(table.head) == 1 and len(filled) > 2 and not labels:
        return "counts"
    if len(filled) == 1:
        return _shape_of_column(table, filled[0])
    if len(filled) == 2 and len(labels) == 1 and columns.mostly_distinct(labels):
        return "long"
    if not labels:
        readings = shapes("histogram") if len(filled) == 2 else shapes(*WIDE)
        readings |= shapes("counts")
    elif labels == [0]:
        readings = shapes("incidence") | {"--shape counts": "a name and its counts in each row"}
    else:
        readings = AS_TEXT
    raise question(table, "has no header that tells its layout", BY_COLUMN | readings)


def _shape_of_column(table: Table, column: int) -> str:
    cells, role = table.cells(column), table.roles[column]
    if role == "count" and table.contents[column] != "text":
        return "counts"
    padded = any(is_whole(cell) and cell[0] == "0" and len(cell) > 1 for cell in cells)
    numbers = table.contents[column] == "numbers" and any(map(is_number, cells))
    if numbers and not padded and role not in (*KINDS, "name"):
        if lists.look_like_counts(cells):
            return "counts"
        problem = "holds numbers that could be counts or labels"
        raise question(table, problem, shapes("counts", "items"))
    from_grid = table.ragged_rows is not None
    # Shorter lines are prose too, if none of them comes twice.
    least = WORDS_IN_PROSE if len({*cells}) < len(cells) else WORDS_IN_VERSE
    wordy = sum(len(cell.split()) >= least for cell in cells)
    if not table.headed and 2 * wordy >= len(cells):
        raise question(table, "looks like prose", AS_TEXT)
    if from_grid and not table.headed and may_have_header(table, column):
        readings = {
            f"--kind {typed(cells[0])}": "it names the column",
            "--shape items": "it is an item",
        }
        problem = f"starts with {cells[0]!r}, which may be a header"
        # A workbook passes over sheets that are unclear, but this one does hold data.
        raise InputError(*question(table, problem, readings).args)
    return "items"


def _shape_with_kind(columns: Columns) -> str:
    table, kind, named = columns.table, columns.layout.kind, bool(columns.options.kind)
    numbers, counts = columns.unexplained, columns.with_role("count")
    taxa = any(table.roles[column] in (*SPECIES, "feature", "word") for column in kind)
    # Whoever names a column such as user_id wants its rows counted, whatever else they hold.
    if numbers and not columns.placed and (taxa or not named) and columns.mostly_distinct(kind):
        if not counts or sums_others(table, counts[0], numbers):
            return _unless_contradicted(KINDS_DOWN, table, kind[0], numbers)
        # Sites may be called N, S, E and W.
        if len(numbers) > 3 or table.header[counts[0]] == "N":
            readings = counted_by(table, counts) | shapes(KINDS_DOWN)
            raise question(table, "could be read two ways", readings)
    if numbers and not counts and not named:
        readings = counted_by(table, numbers) | shapes("records", *WIDE[: not columns.placed])
        raise question(table, "has numbers that may or may not be counts", readings)
    return "long" if counts or (columns.with_role("total") and not named) else "records"


def _shape_without_kind(columns: Columns) -> str:
    table, placed = columns.table, columns.placed
    numbers, counts = columns.unexplained, columns.with_role("count")
    labels = [c for c in columns.text if table.roles[c] not in (*SAMPLES, "detail")]
    if counts and len(numbers) < 2 and len(labels or numbers + columns.with_role("name")) == 1:
        return "long"
    if placed and (len(numbers) > 1 or (numbers and not labels)):
        return _unless_contradicted(KINDS_ACROSS, table, 0, numbers)
    if len(numbers) > 1 and (shape := _way_of_labels(table, labels[:1], numbers)):
        return shape
    if not placed and len(numbers) == len(labels) == 1 and columns.mostly_distinct(labels):
        return "long"
    readings = BY_COLUMN | (shapes(*WIDE) if numbers else AS_TEXT)
    if len(numbers + counts) == 2 and not labels:
        readings |= shapes("histogram")
    if numbers[1:] and not labels:
        readings["--shape counts"] = "a sample's list of counts in each column"
    raise question(table, "has a header that does not tell its layout", readings)


def _way_of_labels(table: Table, labels: list[int], numbers: list[int]) -> str | None:
    """Say which way a wide table runs, if its labels tell."""
    down = table.cells(labels[0]) if labels else []
    across = [table.header[column] for column in numbers]
    kinds_down = look_like_kinds(down) or look_like_samples(across)
    if kinds_down == (look_like_kinds(across) or look_like_samples(down)):
        return None
    return KINDS_DOWN if kinds_down else KINDS_ACROSS


def _unless_contradicted(shape: str, table: Table, corner: int, numbers: list[int]) -> str:
    """Some people write in the corner what stands beside it, and not what stands below."""
    if numbers[1:] and _way_of_labels(table, [corner], numbers) not in (shape, None):
        problem = f"has labels that do not fit the heading {table.header[corner]!r}"
        raise question(table, problem, shapes(*WIDE))
    return shape


def _long_layout(columns: Columns, shape: str) -> Layout:
    """Fill in the columns that a table of this shape must have, where only one will fit."""
    table = columns.table
    if not columns.layout.kind:
        free = [c for c in columns.spare if table.roles[c] not in (*SAMPLES, "detail", "count")]
        labels = [c for c in free if c in columns.text] or [
            c for c in free if table.contents[c] != "nothing" and table.roles[c] != "unnamed"
        ]
        if len(table.header) == 1:
            labels = [0]
        if len(labels) != 1:
            raise question(table, "does not say which column names the kind", BY_COLUMN)
        columns = columns.given(kind=(labels[0],))
    if shape == "long" and columns.layout.count is None:
        counts = columns.with_role("count") or columns.unexplained or columns.with_role("total")
        if len(counts) != 1:
            readings = counted_by(table, counts) or BY_COLUMN
            raise question(table, "does not say which column holds the counts", readings)
        columns = columns.given(count=counts[0])
    return columns.with_sample().layout
