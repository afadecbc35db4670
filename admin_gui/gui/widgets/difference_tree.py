"""Shows differences side by side, under the source or target that each belongs to."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets import labels, text
from admin_gui.model.differences import EXPECTED_HEADING, Difference, DifferenceKind

NO_DIFFERENCES = "No differences."
_NO_DRIFT = "No drift: all that should be the same is the same."

_ICONS = {
    DifferenceKind.ENVIRONMENT: "settings",
    DifferenceKind.PACKAGE: "package",
    DifferenceKind.SOURCE: "sources",
    DifferenceKind.TARGET: "targets",
    DifferenceKind.ADAPTER: "start",
}
_LABEL_COLUMN = 0
_LEFT_COLUMN = 1
_RIGHT_COLUMN = 2
_MOST_ROWS = 3_000
_LONGEST_CELL = 500
_LONGEST_TOOLTIP = 2_000
#: A text of more characters may be cut off, and so gets a tooltip.
_ALWAYS_VISIBLE = 24


class DifferenceTree(QTreeWidget):
    """Lists differences. If it is `checkable`, the user can untick each."""

    def __init__(self, *, checkable: bool = False, role: str = "") -> None:
        super().__init__()
        labels.named(self, "Differences", role=role, uniformRowHeights=True, indentation=16)
        self._is_checkable = checkable
        self._items: list[tuple[QTreeWidgetItem, Difference]] = []
        #: The identities of those that were unticked, which stay so for another preview.
        self._unticked: set[tuple[DifferenceKind, str, str]] = set()
        #: Painted in the place of the rows while there are none.
        self.note = ""
        self.setHeaderLabels(["Setting", "", ""])
        self._expected_group: QTreeWidgetItem | None = None
        self.itemExpanded.connect(self._fit_group)

    def show_differences(
        self, differences: Sequence[Difference], sides: tuple[str, str], note: str = NO_DIFFERENCES
    ) -> None:
        """Replaces the rows. `sides` are the headings of the two columns."""
        if self._is_checkable:
            self._unticked -= {difference.identity for _, difference in self._items}
            self._unticked |= {difference.identity for difference in self.left_out()}
        self.clear()
        self._items = []
        self.note = note
        self.setHeaderLabels(["Setting", *sides])
        drift = [each for each in differences if not each.is_expected]
        expected = [each for each in differences if each.is_expected]
        self._add_rows(self.invisibleRootItem(), drift)
        if expected and not drift:
            self._add_remark(self.invisibleRootItem(), _NO_DRIFT, "good", "good")
        self.expandAll()
        if expected:
            self._add_expected(expected)
        self._fit_columns()
        self.viewport().update()

    def left_out(self) -> list[Difference]:
        """Returns the differences that the user has unticked."""
        return [
            difference
            for item, difference in self._items
            if item.checkState(_LABEL_COLUMN) != Qt.CheckState.Checked
        ]

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Shares the new width out among the columns."""
        super().resizeEvent(event)
        self._fit_columns()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paints the rows, or the note if there are none."""
        super().paintEvent(event)
        if self.topLevelItemCount():
            return
        with QPainter(self.viewport()) as painter:
            painter.setPen(QColor(style.colours().muted))
            area = self.viewport().rect().adjusted(style.WIDE, 0, -style.WIDE, 0)
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(area, flags, self.note)

    def _add_expected(self, differences: Sequence[Difference]) -> None:
        """They are folded away below the others, so that drift stands out."""
        title = f"{EXPECTED_HEADING} ({len(differences):,})"
        group = self._add_remark(self.invisibleRootItem(), title)
        self._add_rows(group, differences)
        self.expandRecursively(self.indexFromItem(group))
        group.setExpanded(False)
        self._expected_group = group

    def _add_remark(
        self, parent: QTreeWidgetItem, words: str, icon: str = "info", colour: str = "muted"
    ) -> QTreeWidgetItem:
        remark = QTreeWidgetItem(parent, [words])
        remark.setIcon(_LABEL_COLUMN, icons.icon(icon, colour))
        remark.setFirstColumnSpanned(True)
        return remark

    def _add_rows(self, parent: QTreeWidgetItem, differences: Sequence[Difference]) -> None:
        """Beyond a limit only that which can be unticked is shown, and without its parts."""
        room = _MOST_ROWS
        for _, group in groupby(differences, lambda each: each.subject):
            if room <= 0 and not self._is_checkable:
                self._add_remark(parent, "There are more. Compare can save them all as CSV.")
                return
            members = list(group)
            heading = self._add_heading(parent, members[0])
            for difference in members:
                item = self._add_difference(heading, difference)
                if room > 0:
                    for part in difference.parts:
                        _add_row(item, *part)
                room -= 1 + len(difference.parts)

    def _add_heading(self, parent: QTreeWidgetItem, first: Difference) -> QTreeWidgetItem:
        heading = QTreeWidgetItem(parent, [first.subject])
        font = self.font()
        font.setWeight(font.Weight.DemiBold)
        heading.setFont(_LABEL_COLUMN, font)
        heading.setIcon(_LABEL_COLUMN, icons.icon(_ICONS[first.kind]))
        heading.setFirstColumnSpanned(True)
        return heading

    def _add_difference(self, heading: QTreeWidgetItem, difference: Difference) -> QTreeWidgetItem:
        item = _add_row(heading, difference.label, difference.left, difference.right)
        self._items.append((item, difference))
        muted = QColor(style.colours().muted)
        if difference.is_left_unset:
            item.setForeground(_LEFT_COLUMN, muted)
        if difference.is_right_unset:
            item.setForeground(_RIGHT_COLUMN, muted)
        if self._is_checkable:
            is_unticked = difference.identity in self._unticked
            state = Qt.CheckState.Unchecked if is_unticked else Qt.CheckState.Checked
            item.setCheckState(_LABEL_COLUMN, state)
        return item

    def _fit_group(self, item: QTreeWidgetItem) -> None:
        if item is self._expected_group:
            self._fit_columns()

    def _fit_columns(self) -> None:
        """The first two take no more than they need, up to an even share of what is left."""
        room = self.viewport().width()
        for column in (_LABEL_COLUMN, _LEFT_COLUMN):
            needed = max(self.sizeHintForColumn(column), self.header().sectionSizeHint(column))
            share = room // (self.columnCount() - column)
            width = min(needed + style.WIDE, share)
            self.setColumnWidth(column, width)
            room -= width


def _add_row(parent: QTreeWidgetItem, *cells: str) -> QTreeWidgetItem:
    item = QTreeWidgetItem(parent, [" ".join(cell[:_LONGEST_CELL].splitlines()) for cell in cells])
    for column, cell in enumerate(cells):
        if len(cell) > _ALWAYS_VISIBLE:
            item.setToolTip(column, text.tooltip(cell[:_LONGEST_TOOLTIP]))
    return item
