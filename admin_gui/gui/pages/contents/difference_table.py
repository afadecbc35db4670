"""The table of the records that differ, down to the field."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets import labels, layouts
from admin_gui.gui.widgets.row_table import Cell, ColumnSpec, RowTable
from admin_gui.model.loads import file_list
from admin_gui.model.verification import Damage, DamagedRecord, FieldDifference, FileComparison
from admin_gui.sdk.plurals import counted

_COLUMNS = [
    ColumnSpec("File"),
    ColumnSpec("Record"),
    ColumnSpec("Difference"),
    ColumnSpec("Field"),
    ColumnSpec("Should be", least=12),
    ColumnSpec("Target has"),
]
_FILE_COLUMN = 0
#: In the order of the rows. A changed field comes first, where a hundred missing records would
#: otherwise hide it.
_ICONS = {Damage.DIFFERENT: "edit", Damage.EXTRA: "add", Damage.MISSING: "remove"}


class DifferenceRow(NamedTuple):
    """Holds a record that is missing or extra, or one field of a record that is different."""

    file: str
    record: DamagedRecord
    field: FieldDifference | None


class DifferenceTable(QWidget):
    """Lists the examples that Verify Data has kept, under a line that counts them."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: Sequence[FileComparison] = ()
        self.summary = labels.ElidedLabel("muted")
        self.summary.give_way()
        heading = labels.label("Differences", "heading")
        top = layouts.row(
            heading, self.summary, margins=(style.SMALL, style.TIGHT), grow=self.summary
        )
        self.listing: RowTable[DifferenceRow] = RowTable("Differences", _COLUMNS, _cells)
        self.listing.empty.say("No differences", "None were found in the selected files.")
        parts = (layouts.frame(top, "calm"), self.listing)
        self.setLayout(layouts.column(*parts, gap=0, grow=self.listing))

    def show_differences(self, files: Sequence[FileComparison]) -> None:
        """Shows the examples of these files."""
        if files == self._shown:
            return
        self._shown = files
        self.listing.show_rows(list(_rows(files)))
        damaged_files = sum(bool(file.damaged) for file in files)
        self.listing.table.setColumnHidden(_FILE_COLUMN, damaged_files == 1)
        self.summary.set(_summary(files))


def _rows(files: Sequence[FileComparison]) -> Iterator[DifferenceRow]:
    for kind in _ICONS:
        for file in files:
            for record in file.examples:
                if record.kind == kind:
                    yield from _rows_of_record(file.file, record)


def _rows_of_record(file: str, record: DamagedRecord) -> Iterator[DifferenceRow]:
    if not record.fields:
        yield DifferenceRow(file, record, None)
    for field in record.fields:
        yield DifferenceRow(file, record, field)


def _summary(files: Sequence[FileComparison]) -> str:
    damaged = sum(file.damaged for file in files)
    listed = sum(len(file.examples) for file in files)
    if not damaged:
        return ""
    place = file_list(file.file for file in files if file.damaged)
    hint = "A double click shows a record's events."
    if listed < damaged:
        return f"{listed:,} of {damaged:,} records in {place}; Repair mends all. {hint}"
    return f"{counted(damaged, 'record')} in {place}. {hint}"


def _cells(row: DifferenceRow) -> list[Cell | str]:
    kind = row.record.kind
    difference = Cell(kind.capitalize(), icons.icon(_ICONS[kind], "error"))
    place: list[Cell | str] = [row.file, row.record.key_text, difference]
    if row.field is None:
        return [*place, "", "", ""]
    expected = _value_cell(row.field.expected, "")
    return [*place, row.field.field, expected, _value_cell(row.field.found, "error")]


def _value_cell(value: str | None, colour: str) -> Cell:
    if value is None:
        return Cell("no value", colour="muted")
    if not value or value != " ".join(value.split()):
        # A cell folds white space, which may be the very difference.
        return Cell(repr(value).replace(" ", "·"), colour=colour)
    return Cell(value, colour=colour)
