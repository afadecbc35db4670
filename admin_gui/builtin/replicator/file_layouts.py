"""Knows how to read each file: by the operator's `layouts`, or by a field table that has come."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

from admin_gui.builtin.replicator.definitions.buffer_layout import buffer_layout
from admin_gui.builtin.replicator.definitions.ddm import read_ddm
from admin_gui.builtin.replicator.definitions.fdt import read_fdt
from admin_gui.builtin.replicator.definitions.text import errors_at
from admin_gui.builtin.replicator.errors import BadData, BadDefinition, LayoutNeeded
from admin_gui.builtin.replicator.images.image_reader import ImageReader
from admin_gui.builtin.replicator.images.layout import ImageLayout
from admin_gui.builtin.replicator.images.values import DataCoding, codec_of
from admin_gui.builtin.replicator.messages.elements import Element
from admin_gui.builtin.replicator.messages.field_table import FieldTable, file_of
from admin_gui.builtin.replicator.messages.headers import ImageKind

MAX_FIELD_TABLES = 2000
#: The files that have been looked up are remembered, up to about so many cells in their layouts.
_MOST_REMEMBERED_CELLS = 500_000
_CELLS_FOR_A_FILE = 100
_BUFFERS = {
    ImageKind.AFTER: ("buffer", "Format buffer"),
    ImageKind.BEFORE: ("beforeBuffer", "Before buffer"),
    ImageKind.KEY: ("keyBuffer", "Key buffer"),
}


@dataclass
class LayoutRow:
    """One row of `layouts`. A file number, database or subscription that is None means any."""

    fnr: int | None = None
    name: str = ""
    layouts: dict[ImageKind, ImageLayout] = field(default_factory=dict)
    dbid: int | None = None
    subscription: str | None = None
    is_skipped: bool = False
    #: Its format buffer, as the operator has given it.
    buffer: str = ""

    @classmethod
    def of(cls, cells: Mapping[str, Any]) -> LayoutRow:
        """Reads the definitions that a row names, or raises `BadDefinition`."""
        row = cls(
            fnr=cells.get("fnr"),
            name=(cells.get("name") or "").strip(),
            dbid=cells.get("dbid"),
            subscription=(cells.get("subscription") or "").strip().upper() or None,
            is_skipped=bool(cells.get("skip")),
        )
        if row.is_skipped:
            return row
        fdt = read_fdt(cells["fdt"]) if cells.get("fdt") else None
        ddm = read_ddm(cells["ddm"], row.fnr) if cells.get("ddm") else None
        row.buffer = cells.get("buffer") or ""
        if ddm and not row.name:
            row.name = ddm.name
        for kind, (key, label) in _BUFFERS.items():
            if cells.get(key):
                with errors_at(label):
                    row.layouts[kind] = buffer_layout(cells[key], fdt, ddm)
        return row

    def is_for(self, dbid: int, fnr: int, subscription: str) -> bool:
        """Tells whether it is about a file."""
        return (
            self.fnr in (None, fnr)
            and self.dbid in (None, dbid)
            and self.subscription in (None, subscription.upper())
        )


def layout_rows(table: Iterable[Mapping[str, Any]]) -> list[LayoutRow]:
    """Reads the table `layouts`, or raises `BadDefinition` with the row."""
    rows: dict[object, LayoutRow] = {}
    for number, cells in enumerate(table, start=1):
        with errors_at(f"Row {number}"):
            row = LayoutRow.of(cells)
            if rows.setdefault((row.dbid, row.fnr, row.subscription), row) is not row:
                raise BadDefinition(f"An earlier row is for the same file {row.fnr}.")
    return list(rows.values())


def checked_code_page(code_page: int | None) -> int | None:
    """Returns a code page's number, or raises `BadDefinition` for one that is unknown."""
    if code_page:
        try:
            codec_of(code_page)
        except LayoutNeeded:
            raise BadDefinition(f"The code page {code_page} is unknown.") from None
    return code_page


class StoredTables(msgspec.Struct):
    """The field tables of a source, between its runs."""

    tables: dict[str, Element] = {}
    #: The file number and the format buffer of each row at that time.
    buffers: list[tuple[int | None, str]] = []


@dataclass
class FileLayout:
    """How one file of one subscription is read."""

    name: str
    #: Empty if the file is skipped, or nothing describes it.
    layouts: dict[ImageKind, ImageLayout]
    initial_layout: ImageLayout | None
    is_skipped: bool
    #: Of the layouts and codings that its latest images have had.
    readers: dict[tuple[ImageLayout, DataCoding], ImageReader] = field(default_factory=dict)

    def layout_of(self, kind: ImageKind, *, is_initial: bool = False) -> ImageLayout | None:
        """Returns the layout of an image, or None for one that is passed over."""
        if kind is ImageKind.KEY or self.is_skipped:
            return self.layouts.get(kind)
        if ImageKind.AFTER not in self.layouts:
            raise LayoutNeeded(
                'The file has no layout. Add a row to the source\'s "Layouts" (layouts) with its '
                "number, FDT and format buffer, or one that skips it."
            )
        if is_initial and self.initial_layout:
            return self.initial_layout
        return self.layouts.get(kind) or self.layouts[ImageKind.AFTER]


class FileLayouts:
    """The layouts of all the files of one source or capture."""

    def __init__(self, rows: Iterable[LayoutRow] = (), code_page: int | None = None) -> None:
        self._rows = sorted(rows, key=lambda row: (not row.subscription, not row.dbid, not row.fnr))
        self.code_page = code_page
        #: The latest field table of each `dbid/fnr`. It is replaced, never changed.
        self.tables: dict[str, Element] = {}
        self._found: dict[tuple[int, int, str], FileLayout] = {}
        self._remembered_cells = 0

    @classmethod
    def from_parameters(cls, parameters: Mapping[str, Any]) -> FileLayouts:
        """Reads `layouts` and `codePage`, or raises an `AdminError` with the row."""
        with errors_at("Layouts (layouts)"):
            rows = layout_rows(parameters.get("layouts") or ())
        with errors_at("Code page (codePage)"):
            return cls(rows, checked_code_page(parameters.get("codePage")))

    def use_tables(self, tables: dict[str, Element]) -> None:
        """Goes on with other field tables."""
        self.tables = tables
        self._found.clear()
        self._remembered_cells = 0

    def take_table(self, element: Element) -> None:
        """Takes a field table in the place of the file's earlier one, or raises `BadData`."""
        dbid, fnr = file_of(element)
        origin = f"{dbid}/{fnr}"
        element = element._replace(position=0)
        if self.tables.get(origin) == element:
            return
        self.use_tables({key: table for key, table in self.tables.items() if key != origin})
        try:
            if len(self.tables) >= MAX_FIELD_TABLES:
                raise BadDefinition(f"A source keeps at most {MAX_FIELD_TABLES:,} field tables.")
            FieldTable(element)
        except (BadDefinition, BadData) as error:
            if self.of(dbid, fnr, "").is_skipped:
                return
            raise BadData(f"The field table of file {origin} cannot be used. {error}") from None
        self.use_tables({**self.tables, origin: element})

    def stored_tables(self) -> Any:
        """Returns the field tables as data that JSON can hold."""
        buffers = [(row.fnr, row.buffer) for row in self._rows]
        return msgspec.to_builtins(StoredTables(self.tables, buffers))

    def recall_tables(self, note: Any) -> None:
        """Goes on with what `stored_tables` has returned. A newer buffer replaces a table."""
        stored = msgspec.convert(note, StoredTables)
        with_buffer = [row for row in self._rows if row.buffer]
        newer = [row for row in with_buffer if (row.fnr, row.buffer) not in stored.buffers]
        tables = {}
        for origin, element in stored.tables.items():
            dbid, fnr = file_of(element)
            if not any(row.fnr == fnr and (not dbid or row.dbid in (None, dbid)) for row in newer):
                tables[origin] = element
        self.use_tables(tables)

    def of(self, dbid: int, fnr: int, subscription: str) -> FileLayout:
        """Returns how a file is read."""
        key = (dbid, fnr, subscription)
        if key not in self._found:
            if self._remembered_cells > _MOST_REMEMBERED_CELLS:
                self.use_tables(self.tables)
            found = self._look_up(*key)
            self._found[key] = found
            sizes = (len(layout.steps) for layout in found.layouts.values())
            self._remembered_cells += _CELLS_FOR_A_FILE + sum(sizes)
        return self._found[key]

    def of_status(self, dbid: int, fnr: int, subscription: str) -> list[FileLayout]:
        """Returns a status's file under each of its names. No subscription stands for all."""
        closest = self.of(dbid, fnr, subscription)
        if subscription:
            return [closest]
        subscriptions = dict.fromkeys(row.subscription or "" for row in self._rows)
        files = [self.of(dbid, fnr, each) for each in subscriptions]
        by_name = {file.name: file for file in files if file.name and not file.is_skipped}
        if by_name:
            return list(by_name.values())
        return [file for file in files if file.is_skipped] or [closest]

    def _look_up(self, dbid: int, fnr: int, subscription: str) -> FileLayout:
        rows = (row for row in self._rows if row.is_for(dbid, fnr, subscription))
        row = next(rows, LayoutRow())
        found = FileLayout(row.name, dict(row.layouts), None, row.is_skipped)
        element = self.tables.get(f"{dbid}/{fnr}") or self.tables.get(f"0/{fnr}")
        if element and not row.is_skipped:
            table = FieldTable(element)
            found.name = row.name or table.name
            found.layouts[ImageKind.AFTER] = table.layout
            found.initial_layout = table.initial_layout
        if found.layouts and not found.name:
            found.name = f"FILE{fnr}"
        return found
