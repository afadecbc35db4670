"""Shows differences side by side, under the source or target that each belongs to."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem, QWidget

from admin_gui.actions.consent import Question
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets import labels, text
from admin_gui.model.differences import ABSENT, UNSET, Difference

_ICONS = {
    "environment": "settings",
    "package": "package",
    "source": "sources",
    "target": "targets",
    "adapter": "start",
}
_MOST_ROWS = 3_000


class DifferenceTree(QTreeWidget):
    def __init__(self, *, checkable: bool = False, role: str = "") -> None:
        super().__init__()
        labels.named(self, "Differences", role=role, uniformRowHeights=True, indentation=16)
        self._is_checkable = checkable
        self._items: list[tuple[QTreeWidgetItem, Difference]] = []
        self._unticked: set[tuple[str, str, str]] = set()
        #: Painted in the place of the rows while there are none.
        self.note = ""
        self.setHeaderLabels(["Setting", "", ""])

    def show_differences(
        self,
        differences: Sequence[Difference],
        sides: tuple[str, str],
        note: str = "No differences.",
    ) -> None:
        # What was unticked stays so, when the preview is drawn again for another choice.
        self._unticked -= {each.identity for _, each in self._items}
        self._unticked |= (
            {each.identity for each in self.left_out()} if self._is_checkable else set()
        )
        self.clear()
        self.setHeaderLabels(["Setting", *sides])
        self._items, self.note = [], note
        room = len(differences) + _MOST_ROWS if self._is_checkable else _MOST_ROWS
        for subject, group in groupby(differences, lambda each: each.subject):
            members = list(group)
            if room <= 0:
                QTreeWidgetItem(
                    self, ["There are more. target-admin diff prints them all."]
                ).setFirstColumnSpanned(True)
                break
            top = QTreeWidgetItem(self, [subject])
            font = self.font()
            font.setWeight(font.Weight.DemiBold)
            top.setFont(0, font)
            top.setIcon(0, icons.icon(_ICONS[members[0].kind]))
            top.setFirstColumnSpanned(True)
            for each in members:
                item = self._row(top, each.label, each.left, each.right)
                self._items.append((item, each))
                for part in each.parts if room > 0 else ():
                    self._row(item, *part)
                room -= 1 + len(each.parts)
                if self._is_checkable:
                    item.setCheckState(
                        0,
                        Qt.CheckState.Unchecked
                        if each.identity in self._unticked
                        else Qt.CheckState.Checked,
                    )
        self.expandAll()
        self._fit_columns()
        self.viewport().update()

    @staticmethod
    def _row(parent: QTreeWidgetItem, *cells: str) -> QTreeWidgetItem:
        item = QTreeWidgetItem(parent, [" ".join(cell[:500].splitlines()) for cell in cells])
        for column, cell in enumerate(cells):
            item.setToolTip(column, text.tooltip(cell[:2000]) if len(cell) > 24 else "")
            if cell in (ABSENT, UNSET) or cell.endswith("(default)"):
                item.setForeground(column, QColor(style.colours().muted))
        return item

    def left_out(self) -> list[Difference]:
        return [each for item, each in self._items if item.checkState(0) != Qt.CheckState.Checked]

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def _fit_columns(self) -> None:
        """The first two take no more than they need, up to a third each."""
        for column in (0, 1):
            needed = (
                max(self.sizeHintForColumn(column), self.header().sectionSizeHint(column))
                + style.WIDE
            )
            self.setColumnWidth(column, min(needed, self.viewport().width() // 3))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.topLevelItemCount():
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(style.colours().muted))
                area = self.viewport().rect().adjusted(style.WIDE, 0, -style.WIDE, 0)
                painter.drawText(
                    area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.note
                )


def agrees(parent: QWidget, question: Question) -> bool:
    if not question.differences:
        return (
            prompts.choose(parent, question.verb, str(question), [question.verb], risky=True)
            is not None
        )
    dialog = prompts.Dialog(parent, f"{question.verb}?", question.verb, str(question))
    tree = DifferenceTree()
    tree.show_differences(question.differences, question.sides)
    dialog.body.addWidget(tree)
    rows = len({each.subject for each in question.differences}) + sum(
        1 + len(each.parts) for each in question.differences
    )
    dialog.resize(760, min(640, 230 + 27 * rows))
    if question.verb != "Save":  # Ctrl+S and Enter may become a habit; the others should not
        dialog.default_to_cancel()
    return dialog.ask()
