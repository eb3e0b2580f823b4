"""The SQL that counts: one GROUP BY for the kinds, and one over that for the spectrum."""

from collections.abc import Iterable
from dataclasses import dataclass

from unseen.reading.databases.relation import SqlDialect


@dataclass(frozen=True)
class Query:
    """Count the rows of `source`, whatever can follow FROM. The columns are SQL, already quoted.

    With `unit`, a kind's count is the number of units in which it is present.
    A row is blank if its unit or any part of its kind is NULL or only spaces.
    With `only_nulls`, any text is a kind, as it is for COUNT(DISTINCT).
    """

    engine: SqlDialect
    source: str
    kind: tuple[str, ...]
    count: str | None = None
    sample: tuple[str, ...] = ()
    unit: tuple[str, ...] = ()
    within: tuple[str, ...] = ()
    """Columns within whose values a unit's name holds."""
    only_nulls: bool = False
    unidentified: tuple[str, ...] = ()
    """Labels, in lower case, that are as good as blank."""
    blank_count: int = 0

    def spectrum(self) -> str:
        """Select (sample, k, f, blank rows, an impossible count). Blank kinds have k = 0."""
        return (
            "SELECT label, k, COUNT(*) AS f, SUM(blanks) AS blanks, MAX(wrong) AS wrong "
            f"FROM ({self._judged_kinds()}) judged GROUP BY label, k"
        )

    def units(self) -> str:
        """Select (sample, its number of units), counting the units in which nothing was seen."""
        return f"SELECT label, COUNT(DISTINCT place) FROM ({self._records()}) r GROUP BY label"

    @staticmethod
    def not_null(columns: Iterable[str]) -> str:
        return " AND ".join(f"{column} IS NOT NULL" for column in columns)

    @property
    def splits(self) -> bool:
        return bool(self.sample)

    @property
    def _keys(self) -> list[str]:
        return [f"kind{place}" for place in range(len(self.kind))]

    def _judged_kinds(self) -> str:
        """Blanks are found after grouping, which costs one test a kind instead of one a row."""
        named = " AND ".join(f"TRIM({self._text(key)}) <> ''" for key in self._keys)
        if self.unidentified:
            words = ", ".join(f"'{word}'" for word in self.unidentified)
            named += f" AND LOWER(TRIM({self._text(self._keys[-1])})) NOT IN ({words})"
        if self.only_nulls:
            named = self.not_null(self._keys)
        return (
            f"SELECT label, {', '.join(self._keys)}, wrong, "
            f"CASE WHEN {named} THEN k ELSE 0 END AS k, "
            f"CASE WHEN {named} THEN unplaced ELSE records END AS blanks "
            f"FROM ({self._kinds()}) kinds"
        )

    def _kinds(self) -> str:
        keys = ", ".join(self._keys)
        total, unplaced, wrong = "COUNT(*)", "0", "0"
        if self.count:
            total = "COALESCE(SUM(amount), 0)"
            fraction = "" if self.unit else " OR amount <> ROUND(amount)"
            wrong = f"MAX(CASE WHEN amount < 0{fraction} THEN cell END)"
        if self.unit:
            total = "COUNT(DISTINCT CASE WHEN amount > 0 THEN place END)"
            unplaced = "COUNT(*) - COUNT(place)"
        # Grouping by a constant label would only slow the engine down.
        label, groups = ("label", f"label, {keys}") if self.splits else ("'' AS label", keys)
        return (
            f"SELECT {label}, {keys}, {total} AS k, COUNT(*) AS records, {unplaced} AS unplaced, "
            f"{wrong} AS wrong FROM ({self._records()}) r GROUP BY {groups}"
        )

    def _records(self) -> str:
        fields = dict(zip(self._keys, self.kind, strict=True))
        names = " || ' | ' || ".join(f"COALESCE({self._name(each)}, '')" for each in self.sample)
        fields["label"], fields["amount"] = names or "''", "1"
        if self.count:
            fields["amount"] = (
                f"COALESCE({self.engine.number.format(self.count)}, {self.blank_count})"
            )
            fields["cell"] = self._text(self.count)
        if self.unit:
            # With its length before it, no name can run into the next.
            *outer, last = map(self._name, self.unit)
            outer += [f"COALESCE({self._name(each)}, '')" for each in self.within]
            fields["place"] = (
                "".join(f"LENGTH({name}) || ':' || {name} || " for name in outer) + last
            )
        selected = ", ".join(f"{sql} AS {name}" for name, sql in fields.items())
        return f"SELECT {selected} FROM {self.source}"

    def _name(self, column: str) -> str:
        return f"NULLIF(TRIM({self._text(column)}), '')"

    def _text(self, column: str) -> str:
        return self.engine.text.format(column)
