"""Say which way a wide table runs: whether its rows or its columns are the kinds."""

from collections import Counter

import numpy as np

from unseen.reading.planning.draft import Draft
from unseen.reading.tables.table import HEAD_ROWS
from unseen.reading.tables.vocabulary import (
    DETAILS,
    KINDS,
    SAMPLES,
    is_numbered_kind,
    look_like_kinds,
    look_like_samples,
    look_like_species,
    share_like,
)
from unseen.values.arguments import encode

KINDS_DOWN, KINDS_ACROSS = WIDE = "kinds-by-samples", "samples-by-kinds"
# With this many votes for one way, and fewer for the other, a table needs no `shape`.
ENOUGH = 3
CODE_OF_SPECIES = r"[A-Za-z]{4,8}|[A-Z][A-Za-z]{4,7}\d{1,3}|[A-Za-z]{1,5}[._ ][A-Za-z]{2,6}"
CODE_OF_SAMPLE = r"\d+|(?!V\d+$)[^\W\d]{1,8}[\W_]?\d+[\w.-]*|\d[\d/.-]{5,}.*"
LINEAGE = r".*[;|].*[;|].*|[dk]__.*"


def way_of(draft: Draft) -> str | None:
    """Say which way a table runs, if its corner, its labels and its sums tell."""
    table, (down, across) = draft.table, _labels(draft)
    given = draft.options.kind or draft.options.sample or draft.options.unit or draft.group
    # Either the plants or their visitors may be the samples, but an OTU is never a host.
    if look_like_kinds(down) and look_like_kinds(across) and not given:
        numbered = [all(map(is_numbered_kind, labels[:20])) for labels in (down, across)]
        return WIDE[numbered.index(True)] if sum(numbered) == 1 else None
    # OTUs are kinds, whatever the corner says.
    if share_like(LINEAGE, down) > 0.8 and not (given or look_like_kinds(across)):
        return KINDS_DOWN
    by_name = draft.of("kind") or [c for c in draft.named("rank") if table.contents[c] == "text"]
    placed = draft.of("sample", "unit", "order") or draft.group or draft.named(*SAMPLES)
    if by_name and placed:
        placed = [c for c in placed if c in draft.taken]
    if bool(by_name) != bool(placed):
        # Some people write in the corner what stands beside it, and not what stands below.
        shape, sign = (KINDS_DOWN, -1) if by_name else (KINDS_ACROSS, 1)
        against = sign * _lead_of_labels(down, across)
        if 0 <= against < ENOUGH and not given:
            against += sign * _lead_of_sums(draft, draft.spare("numbers"))
        return shape if against < ENOUGH or given else None
    lead = lead_of_rows(draft)
    return KINDS_DOWN if lead >= ENOUGH else KINDS_ACROSS if lead <= -ENOUGH else None


def lead_of_rows(draft: Draft) -> int:
    """Return the votes for the rows being the kinds, less those for the columns."""
    table, numbers, labelled = draft.table, draft.spare("numbers"), _labelled(draft)
    down, across = _labels(draft)
    lead = _lead_of_labels(down, across) + _lead_of_sums(draft, numbers)
    # Kinds have names, where samples make do with numbers.
    lead += _are_named(down, across) - _are_named(across, down)
    # Dates and depths describe samples. A wide table that lacks labels lacks those of samples.
    lead -= min(len(draft.named("setting")), 2) + 2 * (not labelled and len(across) >= 10)
    # A kind has one row, while a site's name may recur.
    lead -= ENOUGH * (bool(labelled) and len(table.head) > 5 and draft.distinct(labelled[:1]) < 0.5)
    # Few studies have a thousand samples, and many have a thousand OTUs.
    many = len(table.head) >= HEAD_ROWS - 30 > 5 * len(numbers)
    return lead + 2 * (many - (len(numbers) >= HEAD_ROWS))


def _labelled(draft: Draft) -> list[int]:
    return draft.of("kind") or draft.of("sample", "unit") or label_columns(draft)[:1]


def _labels(draft: Draft) -> tuple[list[str], list[str]]:
    """Return the labels of the rows, and those of the columns."""
    table, labelled = draft.table, _labelled(draft)
    across = [table.header[c] for c in draft.spare("numbers") if table.roles[c] is None]
    down = list(dict.fromkeys(table.cells(labelled[0]))) if labelled else []
    return down, across[:: len(across) // 200 + 1]


def _lead_of_labels(down: list[str], across: list[str]) -> int:
    for_down = kind_votes(down) + sample_votes(across, down)
    return for_down - kind_votes(across) - sample_votes(down, across)


def sparse_block(draft: Draft) -> list[int]:
    """List the unnamed columns of numbers that have their share of zeros, if they are many."""
    table = draft.table
    columns = [column for column in draft.named(None)[:400] if table.contents[column] != "text"]
    sparse = [
        column
        for column in columns
        if 10 * table.zeros(column) > len(table.head) or "0" in table.cells(column)
    ]
    filled = [column for column in sparse if table.contents[column] == "numbers"]
    together = len(filled) >= 8 and 2 * len(sparse) > sparse[-1] - sparse[0]
    return filled if together else []


def has_kinds_across(draft: Draft) -> bool:
    """Tell a block of columns under names of kinds. A column called Species is then a host."""
    block = [draft.table.header[column] for column in sparse_block(draft)]
    # Nobody lists a handful of species again and again beside dozens of samples.
    hosts = [draft.levels(c) for c in draft.named(*KINDS) if draft.distinct([c]) < 0.2]
    outnumber = len(block) > 5 * min(hosts, default=len(block)) and not sample_votes(block, [])
    return kind_votes(block) > 1 or outnumber


def kind_votes(labels: list[str]) -> int:
    if look_like_kinds(labels) or share_like(LINEAGE, labels) > 0.8:
        return 4
    if len(labels) < 4:
        return 0
    [(_, alike)] = Counter(map(len, labels)).most_common(1)
    coded = share_like(CODE_OF_SPECIES, labels) > 0.8
    coded = coded and (alike > 0.7 * len(labels) or share_like(r".*[._].*|.+[A-Z].*", labels) > 0.8)
    return (2 + (len(labels) >= 20)) * (coded or look_like_species(labels))


def sample_votes(labels: list[str], others: list[str]) -> int:
    if look_like_samples(labels):
        return 3
    coded = share_like(CODE_OF_SAMPLE, labels) > 0.8 and not look_like_kinds(labels)
    return 2 * (coded and len(labels) > 1 and not look_like_samples(others))


def _are_named(labels: list[str], others: list[str]) -> bool:
    return (
        len(labels) >= 10 and share_like(r"\D+", labels) > 0.9 < share_like(r".*\d.*", others) + 0.2
    )


def _lead_of_sums(draft: Draft, numbers: list[int]) -> int:
    """Kinds differ far more than samples do, in their totals and in the cells that they fill."""
    head, numbers = draft.table.head, numbers[:2000]
    if min(len(head), len(numbers)) < 5:
        return 0
    texts, code = encode(row[column] for row in head for column in numbers)
    read = np.nan_to_num([each.value for each in draft.table.numerals(texts, draft.options)])
    matrix = np.abs(read)[code].reshape(len(head), -1)
    sparse = (matrix == 0).any(axis=0)
    matrix = matrix[:, sparse] if sparse.mean() > 0.5 else matrix
    matrix = matrix[matrix.any(axis=1)][:, matrix.any(axis=0)]
    if min(matrix.shape) < 5:
        return 0
    spreads = [[np.log(m.sum(axis=a)).std() + 0.1 for a in (1, 0)] for m in (matrix, matrix > 0)]
    lead = max((float(np.log2(down / across)) for down, across in spreads), key=abs)
    # It takes a block of some size, with the zeros of a community, to settle the matter alone.
    most = ENOUGH if min(matrix.shape) >= 8 and np.mean(matrix == 0) > 0.25 else ENOUGH - 1
    # The head of a table that is sorted by abundance holds kinds that are much alike.
    most = 1 if lead < 0 and len(head) >= HEAD_ROWS - 30 else most
    return int(np.sign(lead)) * min(sum(abs(lead) > step for step in (0.5, 0.8, 1.1)), most)


def label_columns(draft: Draft) -> list[int]:
    """List the columns that could label the rows, the likeliest first."""
    table = draft.table
    labels = [c for c in draft.spare("text") if table.roles[c] not in DETAILS]
    labels = labels or [c for c in draft.spare("text") if draft.distinct([c]) == 1]
    first = draft.spare("numbers", "text")[:1]
    numbered = [c for c in first if table.roles[c] in ("name", "unnamed", *SAMPLES, *KINDS)]
    return sorted(labels, key=lambda c: draft.distinct([c]) < 0.9) or numbered
