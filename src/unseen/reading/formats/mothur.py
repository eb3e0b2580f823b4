"""mothur's shared file: samples by OTUs, once for each label (distance) that they were cut at."""

from collections.abc import Iterator
from dataclasses import replace

from unseen.reading.files import File
from unseen.reading.shapes.layout import Columns, Layout
from unseen.reading.shapes.wide import read_samples_by_kinds
from unseen.reading.table import Row, Table, head_length
from unseen.reading.tally import Part
from unseen.reading.workspace import Workspace
from unseen.values.arguments import choose
from unseen.values.errors import InputError
from unseen.values.notes import listing


def read_mothur(file: File, workspace: Workspace) -> Part:
    """Read the first label, or that of --otu-label. A row's numOtus shows whether it is whole."""
    options = workspace.options
    lines = [(number, line) for number, line in enumerate(file.lines(workspace), 1) if line.strip()]
    header = lines[0][1].split()
    body = [
        (number, line.split(None, 1)[0], line)
        for number, line in lines[1:]
        if not line.startswith("label")
    ]
    labels = {label: label for _, label, _ in body}
    if not labels:
        raise InputError(f"{file.source} has a header but no rows of data.")
    chosen = choose(labels, options.otu_label or next(iter(labels)), "OTU label")

    def rows() -> Iterator[Row]:
        for number, label, line in body:
            if label == chosen:
                cells = line.rstrip().split("\t")
                if cells[2:3] != [str(len(cells) - 3)] or len(cells) > len(header):
                    raise InputError(
                        f"{file.source}, line {number} has {max(len(cells) - 3, 0):,} counts, "
                        "which numOtus or the header contradicts. Is the file cut short?"
                    )
                yield number, cells + [""] * (len(header) - len(cells))

    head = [cells for (_, cells), _ in zip(rows(), range(head_length(len(header))), strict=False)]
    table = Table(file.source, file.name, header, head, rows, line_word="line")
    part = read_samples_by_kinds(Columns(table, options, Layout(sample=1)))
    others = [label for label in labels if label != chosen]
    remarks = [f"--otu-label would choose among {listing(others)}"] * bool(others)
    said = [remark for remark in part.remarks if remark != "left out the columns label, numOtus"]
    return replace(part, how=f"a mothur shared file at label {chosen}", remarks=said + remarks)
