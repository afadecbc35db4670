"""Reads a Natural data definition module (DDM), from its source or from a SYSTRANS file."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from admin_gui.builtin.replicator.definitions.fdt import Fdt, FdtField
from admin_gui.builtin.replicator.definitions.text import (
    SHORT_NAME,
    errors_at,
    numbered_lines,
    read_definition,
    small_number,
    spellings_of,
)
from admin_gui.builtin.replicator.errors import BadDefinition
from admin_gui.builtin.replicator.images.layout import Meaning

_HEADING = re.compile(r"DB: *[0-9]+ +FILE: *([0-9]{1,5}) *- *(\S+)", re.IGNORECASE)
_COLUMN_TITLES = re.compile(r"T L +DB|[- ]+$", re.IGNORECASE)
_ADDITION = re.compile(r" *([A-Z]+=|DY$)", re.IGNORECASE)
_LENGTH = re.compile(r"([0-9]{0,10})(?:[.,]([0-9]{1,2}))?")
_FORMATS = "ABNPIFUDTL"
_MEANINGS = {"D": Meaning.NATURAL_DATE, "T": Meaning.NATURAL_TIME, "L": Meaning.LOGICAL}
_DERIVED = ("S", "P", "H")
_HELPERS = ("N@", "L@", "C*")
_LONGEST_LINE = 200


class DdmField(NamedTuple):
    """A field or a group."""

    #: Empty, or G for a group, M for a multiple field and P for a periodic group.
    kind: str
    level: int
    short_name: str
    name: str
    #: Natural's letter, which is not Adabas's.
    format: str = ""
    #: Characters, bytes, or the digits before the point.
    length: int = 0
    scale: int = 0

    @property
    def is_group(self) -> bool:
        """Tells whether it is a group, periodic or not."""
        return self.kind in ("G", "P")

    @property
    def meaning(self) -> Meaning:
        """Returns what its number stands for."""
        return _MEANINGS.get(self.format, Meaning.PLAIN)


@dataclass
class Ddm:
    """The long names, scales and dates of a file's fields."""

    name: str
    fnr: int = 0
    #: By short name. One may have several long names.
    fields: dict[str, list[DdmField]] = field(default_factory=dict)

    def field_for(self, stored: FdtField) -> DdmField | None:
        """Returns what describes a field. Of several, one of the same length comes first."""
        for spelling in spellings_of(stored.name):
            candidates = self.fields.get(spelling, [])
            fitting = [each for each in candidates if each.length == stored.length]
            if candidates:
                return (fitting or candidates)[0]
        return None

    def check_fits(self, fdt: Fdt) -> None:
        """Refuses to describe another file, whose values would get wrong names and scales."""
        advice = "Check that the DDM and the FDT are of the same file."
        if not any(map(self.field_for, fdt.fields.values())):
            raise BadDefinition(f"The DDM {self.name} has none of the FDT's fields. {advice}")
        for stored in fdt.fields.values():
            described = self.field_for(stored)
            if described and described.is_group != stored.is_group:
                raise BadDefinition(
                    f"{stored.name} is a group in only one of the FDT and the DDM {self.name}, "
                    f"where it is {described.name}. {advice}"
                )

    def as_fdt(self) -> Fdt:
        """Returns its groups and fields, without the lengths and formats that only an FDT knows."""
        fdt = Fdt()
        for first, *_ in self.fields.values():
            options = {"M": {"MU"}, "P": {"PE"}}.get(first.kind, set())
            stored = FdtField(first.level, first.short_name, options=options)
            stored.is_group = first.is_group
            fdt.add(stored)
        return fdt


def read_ddm(path: Path, fnr: int | None = None) -> Ddm:
    """Reads a DDM from a file."""
    return parse_ddm(read_definition(path), path.name, fnr)


def parse_ddm(text: str, source: str = "DDM", fnr: int | None = None) -> Ddm:
    """Reads a DDM, or raises `BadDefinition` with `source` and the line.

    `fnr` chooses among the DDMs of a SYSTRANS file.
    """
    lines = [(number, line[:_LONGEST_LINE]) for number, line in numbered_lines(text)]
    is_transfer = bool(lines) and lines[0][1].upper().startswith(("*H**", "*C**"))
    reader = _TransferReader() if is_transfer else _SourceReader()
    for number, line in lines:
        with errors_at(f"{source}, line {number}"):
            reader.take(line)
    ddms = [ddm for ddm in reader.ddms if ddm.fields]
    if not ddms:
        raise BadDefinition(f"{source} holds no DDM with fields.")
    if len(ddms) == 1:
        return ddms[0]
    chosen = [ddm for ddm in ddms if ddm.fnr == fnr]
    if len(chosen) != 1:
        listed = ", ".join(f"{ddm.name} (file {ddm.fnr})" for ddm in (chosen or ddms)[:10])
        raise BadDefinition(f"{source} holds several DDMs: {listed}. Unload only the one needed.")
    return chosen[0]


class _Columns(NamedTuple):
    """The text of one field's line."""

    kind: str
    level: str
    short_name: str
    name: str
    format: str
    length: str
    descriptor: str


class _SourceReader:
    def __init__(self) -> None:
        self.ddms: list[Ddm] = []

    def take(self, line: str) -> None:
        heading = _HEADING.match(line.lstrip())
        if heading:
            self.ddms.append(Ddm(heading[2], int(heading[1])))
        elif line.startswith("*"):
            return
        elif not self.ddms:
            raise BadDefinition("A DDM begins with DB:, FILE: and its name.")
        elif line.upper().startswith("TYPE:"):
            if line[5:].strip().upper() != "ADABAS":
                raise BadDefinition(f"Its type is {line[5:].strip():.20}, and not ADABAS.")
        elif line[:6].strip() and not _COLUMN_TITLES.match(line):
            line = line.ljust(52)
            columns = (line[0], line[1:4], line[4:7], line[7:40], line[40:42], line[42:48])
            _add(self.ddms[-1], _Columns(*columns, descriptor=line[51]))


class _TransferReader:
    def __init__(self) -> None:
        self.ddms: list[Ddm] = []
        self._is_in_ddm = False

    def take(self, line: str) -> None:
        tag = line[:4].upper()
        if not tag.startswith("*"):
            raise BadDefinition("Each line of a SYSTRANS file begins with an asterisk.")
        if tag == "*C**":
            self._is_in_ddm = line[76:77].upper() == "V"
            if self._is_in_ddm:
                self.ddms.append(Ddm(line[44:76].strip()))
        elif not self._is_in_ddm:
            return
        elif tag == "*D04":
            self.ddms[-1].fnr = small_number(line[9:14], "file number")
        elif tag == "*S**" and line[4:5] not in ("", "*") and not _ADDITION.match(line[4:]):
            line = line.ljust(47)
            length = f"{line[41:44].strip()}.{line[44].strip() or 0}"
            columns = (line[4], line[5], line[6:8], line[8:40], line[40], length)
            _add(self.ddms[-1], _Columns(*columns, descriptor=line[46]))


def _add(ddm: Ddm, untrimmed: _Columns) -> None:
    columns = _Columns(*(text.strip() for text in untrimmed))
    kind = columns.kind.upper()
    level = small_number(columns.level, "level")
    is_helper = columns.name.upper().startswith(_HELPERS) or kind == "C"
    if is_helper or columns.descriptor.upper() in _DERIVED:
        return
    has_names = re.fullmatch(SHORT_NAME, columns.short_name) and re.fullmatch(r"\S+", columns.name)
    if kind not in ("", "G", "M", "P") or not has_names:
        raise BadDefinition("This is no field, or its columns have been moved.")
    found = DdmField(kind, level, columns.short_name, columns.name)
    if not found.is_group:
        found = _with_format(found, columns)
    ddm.fields.setdefault(found.short_name, []).append(found)


def _with_format(found: DdmField, columns: _Columns) -> DdmField:
    letter = columns.format.upper()
    if len(letter) != 1 or letter not in _FORMATS:
        raise BadDefinition(f'The format "{letter}" of {found.name} is unknown.')
    length = _LENGTH.fullmatch(columns.length)
    if length is None:
        raise BadDefinition(f'The length "{columns.length}" of {found.name} is not a number.')
    scale = int(length[2] or 0) if letter in "NP" else 0
    return found._replace(format=letter, length=int(length[1] or 0), scale=scale)
