"""Sets bytes beside their values: those of a header, an image, a field table, or of nothing."""

from __future__ import annotations

from datetime import date, time

from admin_gui.builtin.replicator.errors import BadData, LayoutNeeded
from admin_gui.builtin.replicator.images.cutting import ImageCutter, cell_value
from admin_gui.builtin.replicator.images.layout import ImageCell, ImageLayout, Role
from admin_gui.builtin.replicator.images.values import DataCoding
from admin_gui.builtin.replicator.messages.elements import Element
from admin_gui.builtin.replicator.messages.field_table import entries_of
from admin_gui.builtin.replicator.messages.members import ENTRY_MEMBERS, MEMBERS, MemberType
from admin_gui.sdk.inspection import InspectedField

#: An element shows at most so many fields, and a field so many bytes or characters.
MAX_FIELDS = 2000
MAX_BYTES = 256
_BYTES_A_ROW = 8


def of_header(element: Element) -> list[InspectedField]:
    """Returns the members of an element's header."""
    found = []
    for member in MEMBERS[element.tag]:
        content = element.content[member.offset : member.offset + member.size]
        value = ""
        if member.type is not MemberType.HEXADECIMAL:
            value = _as_text(member.value_in(element))
        found.append(_field(member.label, member.offset, content, value))
    return found


def of_field_table(table: Element) -> list[InspectedField]:
    """Returns a field table's entries. Raises `BadData` or `BadDefinition`."""
    found = []
    for index, entry in enumerate(entries_of(table)):
        values = {member.label: member.value_in(entry) for member in ENTRY_MEMBERS}
        text = ", ".join(f"{label} {value}" for label, value in values.items() if value)
        found.append(_field(entry.text(2, 2), index * len(entry.content), entry.content, text))
    return _within_limit(found)


def of_image(
    image: bytes, layout: ImageLayout, coding: DataCoding
) -> tuple[list[InspectedField], str]:
    """Returns an image's fields as far as they can be cut, and its first problem if it has one."""
    cutter = ImageCutter(image, coding)
    cutting_problem = ""
    try:
        cutter.cut(layout)
    except BadData as error:
        cutting_problem = str(error)
    found = []
    first_problem = ""
    for cell, start, content in zip(cutter.cells, cutter.starts, cutter.pieces, strict=True):
        field = _field(cell.label, start, content, "")
        field.format = _format_of(cell, content)
        try:
            field.value = _as_text(cell_value(cell, content, coding))
        except BadData as error:
            field.value = _readable(content[:MAX_BYTES], dump_codec(coding))
            field.is_damaged = not isinstance(error, LayoutNeeded)
            first_problem = first_problem or str(error)
        found.append(field)
    if cutting_problem:
        rest = dump(image, dump_codec(coding), cutter.end)
        rest = rest or [_field("end of the image", cutter.end, b"", "")]
        rest[0].is_damaged = True
        found += rest
    return _within_limit(found), first_problem or cutting_problem


def dump(content: bytes, codec: str, start: int = 0) -> list[InspectedField]:
    """Returns bytes of unknown meaning in rows, each beside what it would be as text."""
    rows = []
    end = min(len(content), start + (MAX_FIELDS + 1) * _BYTES_A_ROW)
    for offset in range(start, end, _BYTES_A_ROW):
        row = content[offset : offset + _BYTES_A_ROW]
        rows.append(_field("unread", offset, row, _readable(row, codec)))
    return _within_limit(rows)


def dump_codec(coding: DataCoding) -> str:
    """Returns a codec that gives an idea of a record's text, with one character for each byte."""
    return "cp037" if coding.is_ebcdic else "latin-1"


def _field(name: str, offset: int, content: bytes, value: str) -> InspectedField:
    return InspectedField(name, offset, len(content), content[:MAX_BYTES].hex().upper(), value)


def _within_limit(fields: list[InspectedField]) -> list[InspectedField]:
    """Leaves out the last fields of too many, but for the first damaged one among them."""
    if len(fields) <= MAX_FIELDS:
        return fields
    left_out = fields[MAX_FIELDS:]
    note = _field("further fields", left_out[0].offset, b"", "not shown")
    damaged = [field for field in left_out if field.is_damaged]
    return [*fields[:MAX_FIELDS], note, *damaged[:1]]


def _format_of(cell: ImageCell, content: bytes) -> str:
    """Returns words such as `P5, scale 2`, whose length is in bytes."""
    if cell.role is Role.FILLER:
        return ""
    field = cell.field
    words = f"{field.format}{len(content)}"
    if field.scale:
        words += f", scale {field.scale}"
    if field.meaning:
        words += f", {field.meaning}"
    return words


def _as_text(value: object) -> str:
    if value is None or isinstance(value, bytes):
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, date | time):
        return value.isoformat()
    return str(value)[:MAX_BYTES]


def _readable(content: bytes, codec: str) -> str:
    return "".join(each if each.isprintable() else "·" for each in content.decode(codec))
