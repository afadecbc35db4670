"""Reads a file's field definition table (FDT), as text or as ADACMP's cards."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path

from admin_gui.builtin.replicator.definitions.text import (
    SHORT_NAME,
    errors_at,
    numbered_lines,
    read_definition,
    small_number,
    spellings_of,
)
from admin_gui.builtin.replicator.errors import BadDefinition
from admin_gui.builtin.replicator.images.layout import Format, Meaning, check_length

_CARD = re.compile(r"\bFNDEF *= *('[^']*'?|\S*)", re.IGNORECASE)
_CARD_COMMENTS = ("*", "//*", ";")
#: Descriptors and constraints, which hold no data.
_DERIVED = re.compile(rf"{SHORT_NAME}[^=]{{0,40}}=")
_OPTION = re.compile(
    r"(MU|PE)(\([0-9]{1,5}\))?|NU|FI|NC|NN|DE|UQ|XI|LA|LB|L4|NV|NB|HF|TZ|TR|CR|SY=\w+"
)
_MASK = re.compile(r"E\((\w+)\)")
_DEEPEST_LEVEL = 7


@dataclass
class FdtField:
    """A field or a group."""

    level: int
    name: str
    #: None for a group, and where only a DDM tells of the field.
    length: int | None = None
    format: Format | None = None
    options: set[str] = field(default_factory=set)
    meaning: Meaning = Meaning.PLAIN
    is_group: bool = False
    #: The name of the periodic group that it is, or is in.
    periodic_group: str | None = None

    @property
    def is_multiple(self) -> bool:
        """Tells whether it is a multiple field."""
        return "MU" in self.options

    @property
    def prefix_size(self) -> int:
        """Returns the bytes of the length in front of a value of variable length."""
        if self.options & {"LB", "L4"}:
            return 4
        if "LA" in self.options:
            return 2
        return 1


class Fdt:
    """The fields of a file, in their physical order."""

    def __init__(self) -> None:
        self.fields: dict[str, FdtField] = {}
        self._last: FdtField | None = None

    def add(self, new: FdtField) -> None:
        """Adds the next field, or raises `BadDefinition`."""
        if new.name in self.fields:
            raise BadDefinition(f"{new.name} is defined twice.")
        last = self._last
        deepest = last.level + last.is_group if last else 1
        if not 1 <= new.level <= min(deepest, _DEEPEST_LEVEL):
            raise BadDefinition(f"{new.name} has the level {new.level}, but no group above it.")
        if "PE" in new.options:
            if new.level != 1 or not new.is_group:
                raise BadDefinition(f"{new.name} is periodic, so it must be a group of level 1.")
            new.periodic_group = new.name
        elif last and new.level > 1:
            new.periodic_group = last.periodic_group
        self.fields[new.name] = new
        self._last = new

    def named(self, name: str) -> FdtField:
        """Returns a field. The letter case counts only where two names differ in nothing else."""
        for spelling in spellings_of(name):
            if spelling in self.fields:
                return self.fields[spelling]
        raise BadDefinition(f"The file has no field {name}.")

    def members(self, group: FdtField) -> list[FdtField]:
        """Returns the fields in a group, with those of its groups."""
        fields = list(self.fields.values())
        members = []
        for each in fields[list(self.fields).index(group.name) + 1 :]:
            if each.level <= group.level:
                break
            if not each.is_group:
                members.append(each)
        return members

    def series(self, first: FdtField, last: FdtField) -> list[FdtField]:
        """Returns the fields from one to another."""
        names = list(self.fields)
        between = names[names.index(first.name) : names.index(last.name) + 1]
        if not between or last.is_group:
            raise BadDefinition(f"{last.name} is no field that comes after {first.name}.")
        return [self.fields[name] for name in between if not self.fields[name].is_group]


def read_fdt(path: Path) -> Fdt:
    """Reads an FDT from a file."""
    return parse_fdt(read_definition(path), path.name)


def parse_fdt(text: str, source: str = "FDT") -> Fdt:
    """Reads an FDT, or raises `BadDefinition` with `source` and the line."""
    lines = list(numbered_lines(text))
    has_cards = any(_card_in(line) for _, line in lines)
    fdt = Fdt()
    for number, line in lines:
        with errors_at(f"{source}, line {number}"):
            definition = _card_definition(line) if has_cards else _text_definition(line)
            if definition:
                fdt.add(_field(definition))
    if all(each.is_group for each in fdt.fields.values()):
        raise BadDefinition(f"{source} defines no field.")
    return fdt


def _card_in(line: str) -> re.Match[str] | None:
    if line.lstrip().startswith(_CARD_COMMENTS):
        return None
    return _CARD.search(line.partition(";")[0])


def _card_definition(line: str) -> str:
    card = _card_in(line)
    if card is None:
        return ""
    quoted = re.fullmatch(r"'([^']+)'", card[1])
    if quoted is None:
        raise BadDefinition("FNDEF needs its definition in quotes, on one line.")
    return quoted[1]


def _text_definition(line: str) -> str:
    definition = line.partition(";")[0].strip()
    if _DERIVED.match(definition):
        return ""
    return definition


def _field(definition: str) -> FdtField:
    parts = "".join(definition.split()).split(",")
    if len(parts) < 2 or not re.fullmatch(SHORT_NAME, parts[1]):
        raise BadDefinition(f'"{definition:.40}" is no field definition, such as 1,AA,8,A,DE.')
    found = FdtField(small_number(parts[0], "level"), parts[1])
    rest = [part.upper() for part in parts[2:]]
    if rest and rest[0][:1].isdigit():
        found.length = small_number(rest[0], "length")
        found.format = format_named("".join(rest[1:2]))
        check_length(found.name, found.length, found.format)
        rest = rest[2:]
    else:
        found.is_group = True
    for option in rest:
        _take_option(found, option)
    return found


def _take_option(found: FdtField, option: str) -> None:
    if found.is_group and not option.startswith("PE"):
        raise BadDefinition(f'{found.name} needs a length and a format before "{option:.20}".')
    if option.startswith("DT="):
        found.meaning = mask_named(option.removeprefix("DT="))
    elif _OPTION.fullmatch(option):
        found.options.add(option[:2])
    else:
        raise BadDefinition(f'The option "{option:.20}" of {found.name} is unknown.')


def format_named(letter: str) -> Format:
    """Returns the format of a letter, or raises `BadDefinition`."""
    if letter not in list(Format):
        raise BadDefinition(f'The format "{letter:.20}" is not one of {", ".join(Format)}.')
    return Format(letter)


def mask_named(text: str) -> Meaning:
    """Returns the meaning of an edit mask such as `E(DATE)`, or raises `BadDefinition`."""
    mask = _MASK.fullmatch(text)
    masks = set(Meaning) - {Meaning.BYTES, Meaning.LOGICAL}
    if mask is None or mask[1] not in masks:
        raise BadDefinition(f'The edit mask "{text:.30}" is unknown.')
    return Meaning(mask[1])
