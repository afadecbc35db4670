"""Says what lies where in an image. A format buffer or a field table gives a layout."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import Any, NamedTuple, TypeAlias

from admin_gui.builtin.replicator.errors import BadDefinition

#: The most values, counts and indicators that one image may have.
MAX_CELLS = 50_000
#: The field that is added to each record.
ISN = "ISN"
_INTEGER_DIGITS = 18
_INTEGER_BYTES = 8


class Format(StrEnum):
    """How a value is stored, by Adabas's letter."""

    ALPHANUMERIC = "A"
    BINARY = "B"
    FIXED = "F"
    FLOAT = "G"
    PACKED = "P"
    UNPACKED = "U"
    WIDE = "W"


class Meaning(StrEnum):
    """What a value stands for, if not for itself. Most are Adabas's edit masks."""

    PLAIN = ""
    BYTES = "BYTES"
    LOGICAL = "LOGICAL"
    DATE = "DATE"
    TIME = "TIME"
    DATETIME = "DATETIME"
    TIMESTAMP = "TIMESTAMP"
    NATURAL_DATE = "NATDATE"
    NATURAL_TIME = "NATTIME"
    UNIX_TIME = "UNIXTIME"
    UNIX_MICROSECONDS = "XTIMESTAMP"


TEXT_FORMATS = (Format.ALPHANUMERIC, Format.WIDE)
NO_WHOLE_NUMBERS = (*TEXT_FORMATS, Format.FLOAT)
_EVENT_TYPES = {
    Meaning.BYTES: "bytes",
    Meaning.LOGICAL: "boolean",
    Meaning.DATE: "date",
    Meaning.NATURAL_DATE: "date",
    Meaning.TIME: "time",
}
_LENGTHS = {
    Format.BINARY: range(127),
    Format.FIXED: (1, 2, 4, 8),
    Format.FLOAT: (4, 8),
    Format.PACKED: range(16),
    Format.UNPACKED: range(30),
}


def check_length(short_name: str, length: int, data_format: Format) -> None:
    """Refuses a length that no value of a format has."""
    if data_format in _LENGTHS and length not in _LENGTHS[data_format]:
        raise BadDefinition(f"{short_name} cannot have {length} bytes in the format {data_format}.")


def is_small_whole_number(length: int, data_format: Format) -> bool:
    """Tells whether a count, a length or a null indicator can have this length and format."""
    return data_format not in NO_WHOLE_NUMBERS and 1 <= length <= _INTEGER_BYTES


class PeriodicGroup(NamedTuple):
    """The names of a periodic group."""

    short_name: str
    name: str


@dataclass(frozen=True)
class ImageField:
    """A field as an image holds it."""

    short_name: str
    name: str
    format: Format
    #: In bytes. 0 is variable.
    length: int
    scale: int = 0
    meaning: Meaning = Meaning.PLAIN
    is_multiple: bool = False
    group: PeriodicGroup | None = None
    is_high_byte_first: bool = False
    keeps_blanks: bool = False

    @property
    def holds_bytes(self) -> bool:
        """Tells whether its value is passed on as bytes."""
        if self.meaning is Meaning.PLAIN and self.format is Format.BINARY:
            return not 0 < self.length <= _INTEGER_BYTES
        return self.meaning is Meaning.BYTES

    def event_type(self) -> dict[str, Any]:
        """Returns its type, with the length or the digits, as a `create` has it."""
        if self.holds_bytes:
            return self._with_length("bytes")
        if self.meaning is not Meaning.PLAIN:
            return {"type": _EVENT_TYPES.get(self.meaning, "timestamp")}
        if self.format in TEXT_FORMATS:
            return self._with_length("string")
        if self.format is Format.FLOAT:
            return {"type": "float"}
        digits = self._digits()
        if not self.scale and (digits <= _INTEGER_DIGITS or self.format is Format.FIXED):
            return {"type": "integer"}
        return {"type": "decimal", "precision": max(digits, self.scale), "scale": self.scale}

    def _with_length(self, event_type: str) -> dict[str, Any]:
        if self.length:
            return {"type": event_type, "length": self.length}
        return {"type": event_type}

    def _digits(self) -> int:
        length = self.length or _LENGTHS[self.format][-1]
        if self.format is Format.PACKED:
            return 2 * length - 1
        if self.format is Format.UNPACKED:
            return length
        return len(str(256**length))


class Role(Enum):
    """What a cell holds."""

    VALUE = auto()
    COUNT = auto()
    NULL_INDICATOR = auto()
    LENGTH = auto()
    FILLER = auto()


class Sizing(Enum):
    """What tells how many bytes a cell has."""

    FIXED = auto()
    #: A prefix of the cell's `size`, which counts itself.
    PREFIX = auto()
    #: An earlier cell.
    LENGTH_CELL = auto()


class ValueAddress(NamedTuple):
    """Names a value, or what is counted. An index that does not apply is 0."""

    short_name: str
    #: The occurrence of the periodic group.
    occurrence: int = 0
    #: The value of the multiple field.
    value_index: int = 0


class ImageCell(NamedTuple):
    """One run of bytes in an image."""

    role: Role
    address: ValueAddress
    field: ImageField
    size: int
    sizing: Sizing = Sizing.FIXED

    @property
    def label(self) -> str:
        """Returns its name for the operator, such as `count of BONUS (AT) [2]`."""
        if self.role is Role.FILLER:
            return "filler"
        label = self.field.name
        if label != self.field.short_name:
            label += f" ({self.field.short_name})"
        for number in filter(None, self.address[1:]):
            label += f" [{number}]"
        if self.role is Role.VALUE:
            return label
        return f"{self.role.name.lower().replace('_', ' ')} of {label}"


def filler(size: int) -> ImageCell:
    """Returns a cell that is passed over."""
    return ImageCell(
        Role.FILLER, ValueAddress(""), ImageField("", "", Format.ALPHANUMERIC, size), size
    )


class Repeat(NamedTuple):
    """As many occurrences as an earlier count says."""

    counted: ValueAddress
    first: int
    #: Returns what an occurrence holds, given its number.
    steps_of: Callable[[int], Iterable[Step]]


Step: TypeAlias = ImageCell | Repeat


class ImageLayout:
    """The cells of an image, in their order."""

    def __init__(self, steps: Iterable[Step]) -> None:
        """Raises `BadDefinition` if no image could be read by these steps."""
        self.steps: list[Step] = []
        for step in steps:
            self.steps.append(step)
            if len(self.steps) > MAX_CELLS:
                raise BadDefinition(f"It has more than {MAX_CELLS:,} values, which is the limit.")
        self._seen: set[tuple[Role, str]] = set()
        #: The fields whose values it holds, by short name.
        self.fields: dict[str, ImageField] = {}
        for cell in self._sample_cells(self.steps):
            self._take(cell)
        #: The `fields` of the file's `create`.
        self.event_fields = _event_fields(self.fields.values())

    def _sample_cells(self, steps: Iterable[Step]) -> Iterator[ImageCell]:
        for step in steps:
            if isinstance(step, ImageCell):
                yield step
                continue
            name = step.counted.short_name
            if (Role.COUNT, name) not in self._seen:
                raise BadDefinition(f"Nothing tells how many of {name} follow. Put {name}C first.")
            yield from self._sample_cells(step.steps_of(step.first))

    def _take(self, cell: ImageCell) -> None:
        name = cell.address.short_name
        self._seen.add((cell.role, name))
        if cell.sizing is Sizing.LENGTH_CELL and (Role.LENGTH, name) not in self._seen:
            raise BadDefinition(f"Nothing tells how long {name} is. Put {name}L first.")
        if cell.role is not Role.VALUE:
            return
        known = self.fields.setdefault(name, cell.field)
        if known is cell.field:
            return
        if known.event_type()["type"] != cell.field.event_type()["type"]:
            raise BadDefinition(f"It has {name} twice, with values of different types.")
        if cell.field.length > known.length > 0:
            self.fields[name] = cell.field


def _event_fields(fields: Iterable[ImageField]) -> list[dict[str, Any]]:
    described: list[dict[str, Any]] = [{"name": ISN, "type": "integer"}]
    members: dict[PeriodicGroup, list[dict[str, Any]]] = {}
    for field in fields:
        entry = {"name": field.name, **field.event_type()}
        if field.is_multiple:
            entry["multiple"] = True
        if field.group is None:
            described.append(entry)
            continue
        if field.group not in members:
            members[field.group] = []
            group = {"name": field.group.name, "multiple": True, "fields": members[field.group]}
            described.append(group)
        members[field.group].append(entry)
    for entries in (described, *members.values()):
        _refuse_equal_names(entries)
    return described


def _refuse_equal_names(entries: Iterable[dict[str, Any]]) -> None:
    names = set()
    for entry in entries:
        if entry["name"] in names:
            raise BadDefinition(f"Two fields would have the name {entry['name']}.")
        names.add(entry["name"])
