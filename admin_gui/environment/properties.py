"""Writes a property table into its .properties file, leaving every other line's bytes alone."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from admin_gui.model.naming import file_name
from admin_gui.sdk.former_keys import every_key
from admin_gui.sdk.parameters import Parameter, Rows
from admin_gui.sdk.properties import BOM, LINE_END, cell_of, decoded, read_text, statements

#: A row's number in the file, and a column's key.
CellAddress = tuple[int, str]


class PropertyLine(NamedTuple):
    """One logical line. A comment or a blank line has no key."""

    key: str | None
    value: str
    #: As it is written, with its line end.
    source: str

    def with_value(self, value: str) -> str:
        """Returns the line as it is written with another value."""
        if self.key is None or value == self.value:
            return self.source
        line_end = self.source[len(self.source.rstrip("\r\n")) :]
        return _written(self.key, value) + line_end


def properties_name(entry: str, environment: str) -> str:
    """Returns the name of the file that holds an entry's property table."""
    return f"{file_name(entry)}{properties_ending(environment)}"


def properties_ending(environment: str) -> str:
    """Returns how the names of an environment's properties files end."""
    return f".{file_name(environment)}.properties"


def lines_of(path: Path, data: bytes) -> list[PropertyLine]:
    """Parses a file's bytes. Raises `AdminError`."""
    text, _ = decoded(path, data)
    return [PropertyLine(*each) for each in statements(path, text)]


def values_in(path: Path, data: bytes) -> list[str]:
    """Returns the value of each line, cell or not."""
    return [line.value for line in lines_of(path, data)]


def complete(rows: Rows, columns: Sequence[Parameter]) -> Rows:
    """Fills in each cell, so that a target in any language sees the defaults and every row."""
    return [
        {column.key: row.get(column.key, str(column.default or "")) for column in columns}
        for row in rows
    ]


def with_rows(
    path: Path, rows: Rows, columns: Sequence[Parameter], data: bytes | None = None
) -> bytes:
    """Returns the file's bytes once it holds these rows. Without `data`, the file is read."""
    if data is None:
        text, encoding = read_text(path)
    else:
        text, encoding = decoded(path, data)
    first_line_end = LINE_END.search(text)
    line_end = first_line_end[0] if first_line_end else "\n"
    keys = set(every_key(columns))
    wanted = {
        (number, key): value
        for number, row in enumerate(complete(rows, columns))
        for key, value in row.items()
    }
    old = [(cell_of(key, keys), value, source) for key, value, source in statements(path, text)]
    present = {cell: value for cell, value, _ in old}  # of two lines for one cell, the last counts

    def line_for(cell: CellAddress) -> str:
        row, column = cell
        return _written(f"{column}.{row}", wanted[cell]) + line_end

    lines = []
    for cell, _, source in old:
        if cell is None or wanted.get(cell) == present[cell]:
            lines.append(source)
        elif cell in wanted:
            lines.append(line_for(cell))
    added = [line_for(cell) for cell in wanted if cell not in present]
    if added and lines:
        _finish_last_line(lines, line_end)
    # Java takes a byte order mark for a part of the first key, so it cannot stay before a cell.
    if text.startswith(BOM) and old and old[0][0] is None:
        lines.insert(0, BOM)
    return "".join(lines + added).encode(encoding)


def with_references(path: Path, data: bytes, change: Callable[[str], str]) -> bytes:
    """Returns the file's bytes with `change` applied to each value that holds a reference."""

    def changed(line: PropertyLine) -> str:
        if "${" not in line.value:
            return line.source
        return line.with_value(change(line.value))

    return with_lines(path, data, map(changed, lines_of(path, data)))


def with_cells(path: Path, data: bytes, cells: Mapping[CellAddress, str]) -> bytes:
    """Returns the file's bytes with new texts in some cells."""

    def changed(line: PropertyLine) -> str:
        cell = cell_of(line.key, None)
        if cell is None or cell not in cells:
            return line.source
        return line.with_value(cells[cell])

    return with_lines(path, data, map(changed, lines_of(path, data)))


def with_lines(path: Path, data: bytes, lines: Iterable[str]) -> bytes:
    """Returns other lines in the encoding of a file's bytes, and with its byte order mark."""
    text, encoding = decoded(path, data)
    mark = BOM if text.startswith(BOM) else ""
    return (mark + "".join(lines)).encode(encoding, "backslashreplace")


def _finish_last_line(lines: list[str], line_end: str) -> None:
    if not lines[-1].endswith(("\n", "\r")):
        lines[-1] += line_end
    if lines[-1].rstrip("\r\n").endswith("\\"):
        lines.append(line_end)  # or the next line would continue this one


def _written(key: str, value: str) -> str:
    """Returns a line in ASCII, which Java reads in any mode."""
    from javaproperties import join_key_value  # slow to import, and seldom needed

    return join_key_value(key, value)
