"""Writes a property table into its .properties file, leaving every other line's bytes alone."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

from admin_gui.environment.files import file_name
from admin_gui.model.references import MASK, masked_credentials
from admin_gui.sdk.credentials import is_secret_name
from admin_gui.sdk.former_keys import every_key
from admin_gui.sdk.parameters import Parameter, Rows
from admin_gui.sdk.properties import BOM, LINE_END, cell_of, decoded, read_text, statements


def properties_name(entry: str, environment: str) -> str:
    return f"{file_name(entry)}.{file_name(environment)}.properties"


def complete(rows: Rows, columns: Sequence[Parameter]) -> Rows:
    """Each cell gets a line, so that a target in any language sees the defaults and no row vanishes."""
    return [
        {column.key: row.get(column.key, str(column.default or "")) for column in columns}
        for row in rows
    ]


def with_rows(
    path: Path, rows: Rows, columns: Sequence[Parameter], data: bytes | None = None
) -> bytes:
    """The file's bytes once it holds these rows. What we write is ASCII, which Java reads in any mode."""
    from javaproperties import join_key_value

    text, encoding = read_text(path) if data is None else decoded(path, data)
    line_end = found[0] if (found := LINE_END.search(text)) else "\n"
    keys = set(every_key(columns))
    wanted = {
        (number, key): cell
        for number, row in enumerate(complete(rows, columns))
        for key, cell in row.items()
    }
    old = [(cell_of(key, keys), value, source) for key, value, source in statements(path, text)]
    present = {cell: value for cell, value, _ in old}  # of two lines for one cell, the last counts
    lines = []
    for cell, _, source in old:
        if cell is None or wanted.get(cell) == present[cell]:
            lines.append(source)
        elif cell in wanted:
            lines.append(join_key_value(f"{cell[1]}.{cell[0]}", wanted[cell]) + line_end)
    added = [
        join_key_value(f"{key}.{row}", cell) + line_end
        for (row, key), cell in wanted.items()
        if (row, key) not in present
    ]
    if added and lines:
        if not lines[-1].endswith(("\n", "\r")):
            lines[-1] += line_end
        if lines[-1].rstrip("\r\n").endswith("\\"):
            lines.append(line_end)  # or the next line would continue this one
    # Java takes a byte order mark for a part of the first key.
    bom = BOM if text.startswith(BOM) and old and old[0][0] is None else ""
    return (bom + "".join(lines + added)).encode(encoding)


def with_references(path: Path, data: bytes, change: Callable[[str], str]) -> bytes:
    """The file's bytes with `change` applied to each value that holds a reference."""
    from javaproperties import join_key_value

    text, encoding = decoded(path, data)
    lines = [BOM] if text.startswith(BOM) else []
    for key, value, source in statements(path, text):
        if key is not None and "${" in value and change(value) != value:
            source = join_key_value(key, change(value)) + _line_end(source)
        lines.append(source)
    return "".join(lines).encode(encoding)


def with_cells(path: Path, data: bytes, cells: Mapping[tuple[int, str], str]) -> bytes:
    """The file's bytes with new texts in some cells, each given by its row's number in the file and its column."""
    from javaproperties import join_key_value

    text, encoding = decoded(path, data)
    lines = [BOM] if text.startswith(BOM) else []
    for key, _, source in statements(path, text):
        cell = cell_of(key, None)
        if key is not None and cell is not None and cell in cells:
            source = join_key_value(key, cells[cell]) + _line_end(source)
        lines.append(source)
    return "".join(lines).encode(encoding)


def with_notes_masked(path: Path, data: bytes, columns: Collection[str] | None) -> bytes:
    """The file's bytes with a mask for each secret in a comment, or in a line that is no cell of these columns."""
    from javaproperties import join_key_value

    text, encoding = decoded(path, data)
    lines = [BOM] if text.startswith(BOM) else []
    for key, value, source in statements(path, text):
        if key is None:
            source = masked_credentials(source)
        elif cell_of(key, columns) is None:
            masked = MASK if is_secret_name(key) else masked_credentials(value)
            if value and masked != value:
                source = join_key_value(key, masked) + _line_end(source)
        lines.append(source)
    return "".join(lines).encode(encoding)


def _line_end(source: str) -> str:
    return source[len(source.rstrip("\r\n")) :]


def values_in(path: Path, data: bytes) -> list[str]:
    return [value for _, value, _ in statements(path, decoded(path, data)[0])]
