"""The side of Inspect that sets the bytes of one element beside their values."""

from __future__ import annotations

from PySide6.QtWidgets import QTabBar, QWidget

from admin_gui.gui.theme import icons
from admin_gui.gui.widgets import labels, layouts
from admin_gui.gui.widgets.notice_bar import NoticeBar
from admin_gui.gui.widgets.row_table import Cell, ColumnSpec, RowTable
from admin_gui.sdk.inspection import InspectedElement, InspectedField

_COLUMNS = [
    ColumnSpec("At", is_number=True, least=3),
    ColumnSpec("Field", width=24),
    ColumnSpec("Format"),
    ColumnSpec("Value", width=22),
    ColumnSpec("Bytes", width=24),
]
_DATA_TAB = 0
_HEADER_TAB = 1


class ElementDetails(QWidget):
    """Lists the fields of an element's data or of its header, below its problem if it has one."""

    def __init__(self) -> None:
        super().__init__()
        self._element: InspectedElement | None = None
        self.parts = labels.named(QTabBar(), "Part of the element", expanding=False, drawBase=False)
        self.parts.addTab("Data")
        self.parts.addTab("Header")
        self.parts.currentChanged.connect(self._show_fields)
        self.notice = NoticeBar()
        self.fields: RowTable[InspectedField] = RowTable("Fields", _COLUMNS, _cells)
        parts = (self.parts, self.notice, self.fields)
        self.setLayout(layouts.column(*parts, gap=0, grow=self.fields))

    def show_element(self, element: InspectedElement | None) -> None:
        """Shows an element's data, or its header if it has none."""
        self._element = element
        has_data = bool(element and element.data)
        self.parts.setTabEnabled(_DATA_TAB, has_data)
        self.parts.setCurrentIndex(_DATA_TAB if has_data else _HEADER_TAB)
        if element and element.problem:
            self.notice.say("error", element.problem)
        else:
            self.notice.hide()
        self._show_fields()

    def _show_fields(self) -> None:
        fields = []
        if self._element and self.parts.currentIndex() == _DATA_TAB:
            fields = self._element.data
        elif self._element:
            fields = self._element.header
        self.fields.show_rows(fields)
        for row, field in enumerate(fields):
            if field.is_damaged:
                self.fields.table.selectRow(row)
                return
        self.fields.table.clearSelection()


def _cells(field: InspectedField) -> list[Cell | str]:
    name = Cell(field.name)
    if field.is_damaged:
        name = Cell(field.name, icons.icon("error", "error"))
    return [
        Cell(str(field.offset), colour="muted"),
        name,
        Cell(field.format, colour="muted"),
        field.value,
        Cell(bytes.fromhex(field.bytes).hex(" ").upper(), colour="muted"),
    ]
