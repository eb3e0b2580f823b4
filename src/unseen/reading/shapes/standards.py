"""Tables whose columns a published standard defines: Darwin Core, AIRR and zipfR."""

from dataclasses import replace

from unseen.reading.options import Options
from unseen.reading.shapes.layout import Columns, Layout
from unseen.reading.table import Table
from unseen.values.errors import InputError


def layout_of(columns: Columns) -> Layout | None:
    """Fill in what the options leave open, if the header follows a standard."""
    table, named, options = columns.table, columns.layout, columns.options
    terms = {name.casefold(): column for column, name in enumerate(table.header)}
    if terms.keys() & {"gbifid", "occurrenceid", "occurrencestatus", "basisofrecord"}:
        layout = _darwin_core(table, terms, named)
    elif "sequence_id" in terms and terms.keys() & {"junction", "junction_aa", "clone_id"}:
        layout = _airr(table, terms, named, options)
    elif terms.keys() in ({"k", "f", "type"}, {"f", "type"}):
        # Here k is a rank, not a class.
        layout = replace(named, kind=(terms["type"],), count=terms["f"], standard="zipfR")
    else:
        return None
    if not layout.kind:
        raise InputError(
            f"{table.source} follows {layout.standard}, but names no kind. Give --kind."
        )
    return replace(columns, layout=layout).grouped().layout


def _first_filled(table: Table, terms: dict[str, int], *keys: str) -> tuple[int, ...]:
    """Return the columns of the first key, such as "genus specificepithet", that has values."""
    for key in keys:
        if all(term in terms and any(table.cells(terms[term])) for term in key.split()):
            return tuple(terms[term] for term in key.split())
    return ()


def _darwin_core(table: Table, terms: dict[str, int], named: Layout) -> Layout:
    """Count records, since a flock's individuals are not separate draws.

    `species` has no authorship or subspecies, and is blank for a record of a genus.
    """
    kind = _first_filled(table, terms, "species", "genus specificepithet", "scientificname")
    absences = {"occurrencestatus": "absent", "individualcount": "0"}
    remarks = []
    if "individualcount" in terms and named.count is None and named.unit is None:
        remarks.append("--count individualCount would count individuals")
    if "eventid" in terms and named.unit is None:
        remarks.append("--unit eventID would count presence in events")
    return replace(
        named,
        kind=named.kind or kind,
        standard="Darwin Core",
        absent={terms[term]: value for term, value in absences.items() if term in terms},
        blank_count=1,
        remarks=tuple(remarks),
    )


def _airr(table: Table, terms: dict[str, int], named: Layout, options: Options) -> Layout:
    """A kind is a clone. In single-cell data a cell has a row a chain, so cells are the units."""
    keys = ("clone_id", "v_call j_call junction", "junction", "junction_aa")
    cell, count, sample = (
        next(iter(_first_filled(table, terms, *names)), None)
        for names in (["cell_id"], ["umi_count", "duplicate_count"], ["sample_id", "repertoire_id"])
    )
    by_cell = cell is not None and named.count is None and not options.presence
    return replace(
        named,
        kind=named.kind or _first_filled(table, terms, *keys),
        count=named.count if named.count is not None or options.shape == "records" else count,
        sample=sample if named.sample is None else named.sample,
        unit=cell if by_cell and named.unit is None else named.unit,
        standard="AIRR",
        blank_count=1,
    )
