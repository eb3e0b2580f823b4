"""Parse what R's `saveRDS`, `save` and `serialize` write, as "R Internals" describes it.

Only data is kept. Functions, environments and byte code are stepped over, and nothing is run.
"""

from dataclasses import dataclass, field
from enum import IntEnum
from struct import Struct
from struct import error as struct_error
from typing import Any

import numpy as np

from unseen.reading.files import File, damaged
from unseen.reading.tables.cells import as_text
from unseen.values.errors import InputError

LARGEST_FILE = 4_000_000_000
# A sequence such as 1:n is stored as its ends, so a few bytes can stand for any length.
LONGEST_SEQUENCE = 50_000_000
NA_INTEGER = -(2**31)
HAS_ATTRIBUTES, HAS_TAG = 1 << 9, 1 << 10
LATIN1, UTF8 = 1 << 14, 1 << 15


class Type(IntEnum):
    SYMBOL = 1
    PAIRS = 2
    FUNCTION = 3
    ENVIRONMENT = 4
    PROMISE = 5
    CALL = 6
    SPECIAL = 7
    BUILTIN = 8
    STRING = 9
    LOGICAL = 10
    INTEGER = 13
    DOUBLE = 14
    COMPLEX = 15
    CHARACTER = 16
    DOTS = 17
    LIST = 19
    EXPRESSION = 20
    BYTE_CODE = 21
    POINTER = 22
    WEAK_REFERENCE = 23
    RAW = 24
    S4 = 25
    COMPACT = 238
    CODE_PAIRS = 239
    CODE_CALL = 240
    BASE_ENVIRONMENT = 241
    EMPTY_ENVIRONMENT = 242
    CODE_REFERENCE = 243
    CODE_DEFINITION = 244
    PERSISTENT = 247
    PACKAGE = 248
    NAMESPACE = 249
    BASE_NAMESPACE = 250
    MISSING = 251
    UNBOUND = 252
    GLOBAL_ENVIRONMENT = 253
    NULL = 254
    REFERENCE = 255


LINKED = {Type.PAIRS, Type.FUNCTION, Type.PROMISE, Type.CALL, Type.DOTS}
CODE_CELLS = {Type.PAIRS, Type.CALL, Type.CODE_PAIRS, Type.CODE_CALL, Type.CODE_DEFINITION}
NUMBERS = {Type.LOGICAL: "i4", Type.INTEGER: "i4", Type.DOUBLE: "f8"}
OTHER_ARRAYS = {Type.COMPLEX: "c16", Type.RAW: "u1"}


@dataclass
class RObject:
    type: Type
    value: Any = None
    """An array or a range of numbers, a list of strings with None for NA, or a list of objects."""
    attributes: dict[str, "RObject"] = field(default_factory=dict)

    def strings(self, attribute: str) -> list[str]:
        found = self.attributes.get(attribute, NULL)
        return [each or "" for each in found.value] if found.type == Type.CHARACTER else []

    def inherits(self, *classes: str) -> bool:
        return not {*classes}.isdisjoint(self.strings("class"))

    def numbers(self) -> Any:
        """Return the values as floats, with NaN for NA."""
        if isinstance(run := self.value, range):
            return np.arange(run.start, run.stop, run.step, dtype=float)
        if self.inherits("integer64"):
            whole = self.value.astype("f8").view("i8")
            return np.where(whole == np.iinfo("i8").min, np.nan, whole)
        if self.type == Type.DOUBLE:
            return self.value.astype(float)
        return np.where(self.value == NA_INTEGER, np.nan, self.value)


NULL = RObject(Type.NULL)


class Parser:
    """`saved` holds the objects of a workspace by name, or the one object of an RDS under ""."""

    def __init__(self, file: File) -> None:
        if file.size > LARGEST_FILE:
            raise InputError(f"{file.source} unpacks to more than {LARGEST_FILE / 1e9:g} GB.")
        self.data, self.references = file.path.read_bytes(), list[RObject]()
        self.encoding, self.needed_encoding = file.stated_encoding, False
        """For strings that R has not marked, and whether there were any."""
        workspace = self.data.startswith(b"RD")
        form, self.at = self.data[5 * workspace : 5 * workspace + 1], 5 * workspace + 2
        if form == b"A":
            raise InputError(f"{file.source} is in R's ASCII form. Save it without ascii = TRUE.")
        self.order = ">" if form == b"X" else "<"
        self.unpack = Struct(f"{self.order}i").unpack_from
        try:
            version, _, _ = self.integer(), self.integer(), self.integer()
            native = self.take(self.integer()).decode("ascii") if version == 3 else "utf-8"
            self.encoding = self.encoding or native
            top = self.item()
            self.saved = _by_name(top) if workspace else {"": top}
            if self.at != len(self.data):
                raise ValueError("something follows its last object")
        except struct_error:
            raise damaged(file, "it ends inside an object") from None
        except RecursionError:
            raise InputError(f"{file.source} is nested too deeply. Save the data alone.") from None
        except (ValueError, LookupError, TypeError, OverflowError) as error:
            raise damaged(file, error) from None

    def integer(self) -> int:
        self.at += 4
        number: int = self.unpack(self.data, self.at - 4)[0]
        return number

    def length(self) -> int:
        length = self.integer()
        return (self.integer() << 32) + self.integer() % 2**32 if length == -1 else length

    def skip(self, size: int) -> int:
        if not 0 <= size <= len(self.data) - self.at:
            raise ValueError("it ends inside an object")
        self.at += size
        return self.at - size

    def take(self, size: int) -> bytes:
        return self.data[self.skip(size) : self.at]

    def item(self, flags: int | None = None) -> RObject:
        flags = self.integer() if flags is None else flags
        found = RObject(Type(flags & 0xFF))
        match found.type:
            case Type.REFERENCE:
                return self.references[(flags >> 8 or self.integer()) - 1]
            case _ if found.type in LINKED:
                return self.linked(flags)
            case Type.COMPACT:
                return _expanded(self.item(), self.item(), _by_name(self.item()))
            case Type.SYMBOL:
                found.value = self.strings(1)[0]
                self.references.append(found)
            case Type.PERSISTENT | Type.PACKAGE | Type.NAMESPACE:
                self.integer()
                self.strings(self.integer())
                self.references.append(found)
            case Type.ENVIRONMENT:
                self.references.append(found)
                self.integer()
                for _ in ("enclosure", "frame", "hash table", "attributes"):
                    self.item()
            case Type.POINTER | Type.WEAK_REFERENCE:
                self.references.append(found)
                for _ in range(2 * (found.type == Type.POINTER)):
                    self.item()
            case Type.SPECIAL | Type.BUILTIN | Type.STRING:
                self.skip(max(self.integer(), 0))
            case Type.BYTE_CODE:
                self.integer()
                self.byte_code()
            case Type.CHARACTER:
                found.value = self.strings(self.length())
            case Type.LIST | Type.EXPRESSION:
                found.value = [self.item() for _ in range(self.length())]
            case _ if stored := (NUMBERS | OTHER_ARRAYS).get(found.type):
                dtype, length = np.dtype(self.order + stored), self.length()
                start = self.skip(length * dtype.itemsize)
                found.value = np.frombuffer(self.data, dtype, length, start)
        if flags & HAS_ATTRIBUTES:
            found.attributes = _by_name(self.item())
        return found

    def linked(self, flags: int) -> RObject:
        """Follow a chain of cells in a loop: that of a workspace has one for each object."""
        chain = RObject(Type(flags & 0xFF), [])
        while flags & 0xFF in LINKED:
            if flags & HAS_ATTRIBUTES:
                self.item()
            tag = self.item() if flags & HAS_TAG else NULL
            chain.value.append((tag.value if tag.type == Type.SYMBOL else "", self.item()))
            flags = self.integer()
        self.item(flags)
        return chain

    def strings(self, count: int) -> list[str | None]:
        """A column repeats a few strings, so each is decoded once."""
        data, at, unpack = self.data, self.at, Struct(f"{self.order}ii").unpack_from
        known: dict[bytes, str | None] = {}
        found = []
        for _ in range(count):
            flags, size = unpack(data, at)
            stored = data[at : (at := at + 8 + size * (size > 0))]
            if stored not in known:
                known[stored] = None if size < 0 else self.decoded(stored[8:], flags)
            found.append(known[stored])
        self.skip(at - self.at)
        return found

    def decoded(self, string: bytes, flags: int) -> str:
        if flags & 0xFF != Type.STRING:
            raise ValueError("a vector of strings holds something else")
        if string.isascii():
            return string.decode()
        self.needed_encoding |= not flags & (LATIN1 | UTF8)
        encoding = "cp1252" if flags & LATIN1 else "utf-8" if flags & UTF8 else self.encoding
        try:
            return string.decode(encoding or "utf-8")
        except (UnicodeError, LookupError):
            # Old files do not state their encoding. This keeps different labels different.
            return string.decode("latin-1")

    def byte_code(self) -> None:
        self.item()
        for _ in range(self.integer()):
            if (first := self.integer()) == Type.BYTE_CODE:
                self.byte_code()
            else:
                self.code_cells(first)

    def code_cells(self, cell: int) -> None:
        while cell in CODE_CELLS:
            if cell == Type.CODE_DEFINITION:
                _, cell = self.integer(), self.integer()
            if cell in (Type.CODE_PAIRS, Type.CODE_CALL):
                self.item()
            self.item()
            self.code_cells(self.integer())
            cell = self.integer()
        if cell == Type.CODE_REFERENCE:
            self.integer()
        else:
            self.item()


def _by_name(pairs: RObject) -> dict[str, RObject]:
    return dict(pairs.value) if pairs.type == Type.PAIRS else {}


def _expanded(info: RObject, state: RObject, attributes: dict[str, RObject]) -> RObject:
    """Undo ALTREP: a sequence, numbers that are yet to become strings, or a wrapped vector."""
    name = info.value[0][1].value
    if name in ("compact_intseq", "compact_realseq"):
        length, start, step = map(int, state.value)
        if length <= LONGEST_SEQUENCE:
            return RObject(Type.INTEGER, range(start, start + length * step, step), attributes)
    elif name == "deferred_string" and (numbers := state.value[0][1]).type in NUMBERS:
        strings = [as_text(number) or None for number in numbers.numbers().tolist()]
        return RObject(Type.CHARACTER, strings, attributes)
    elif str(name).startswith("wrap_"):
        return RObject(state.value[0][1].type, state.value[0][1].value, attributes)
    return RObject(Type.COMPACT)
