"""The tree of environments, with its filter box."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QMimeData, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QDragEnterEvent,
    QDragMoveEvent,
    QDropEvent,
    QFocusEvent,
    QIcon,
    QKeyEvent,
    QPainter,
    QPaintEvent,
)
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem, QWidget

from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.app.workspace import Workspace
from admin_gui.gui.theme import style
from admin_gui.gui.tree import tree_rows
from admin_gui.gui.tree.row_delegate import Badge, Item, RowPainter
from admin_gui.gui.tree.tree_rows import Row
from admin_gui.gui.widgets import inputs, labels, layouts, text

_Policy = QTreeWidgetItem.ChildIndicatorPolicy
_MANY = 40


class Tree(QTreeWidget):
    #: By Enter or a double click; the argument is the `Node`.
    opened = Signal(object)
    #: An environment's folder, and the paths that were dropped on it.
    files_dropped = Signal(object, list)
    #: The `Node` of a target, and the folder of the other environment that it was dragged to.
    entry_dropped = Signal(object, object)

    def __init__(self, workspace: Workspace, badge: Callable[[Node], Badge]) -> None:
        super().__init__()
        labels.named(
            self, "Environments", headerHidden=True, uniformRowHeights=True, indentation=16
        )
        self.setProperty("role", "sidebar")
        self.setItemDelegate(RowPainter(self, badge))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.setDragDropMode(QTreeWidget.DragDropMode.DragDrop)
        self.setDropIndicatorShown(False)
        self._workspace = workspace
        self._wanted = ""
        self._is_filling = False
        #: The rows that the user has opened or closed.
        self.chosen: dict[Node, bool] = {}
        self.itemExpanded.connect(self._toggled)
        self.itemCollapsed.connect(self._toggled)
        self.itemDoubleClicked.connect(self._double_clicked)
        self.currentItemChanged.connect(self._current_changed)
        workspace.changed.connect(self.fill)
        workspace.validity_changed.connect(self.paint_again)
        workspace.selection_changed.connect(self._follow)

    def set_filter(self, wanted: str) -> None:
        self._wanted = wanted.strip()
        self.fill()
        if not self._wanted:
            self._follow()

    def fill(self, only: Path | None = None) -> None:
        self._is_filling = True
        rows = tree_rows.rows(self._workspace.environments.values(), self._wanted)
        self._fill(self.invisibleRootItem(), rows, None if self._wanted else only)
        self._drop_stale_current()
        self._is_filling = False
        self.paint_again()

    def paint_again(self) -> None:
        # Not before it is shown: at the first call of viewport, PySide builds the wrappers of all widgets.
        if self.isVisible():
            self.viewport().update()

    def _drop_stale_current(self) -> None:
        """Commands act on the workspace's selection, so no other row may look selected."""
        if (current := self.currentItem()) and self._row(current).node != self._workspace.selected:
            self.selectionModel().clear()

    def _fill(self, parent: QTreeWidgetItem, rows: list[Row], only: Path | None = None) -> None:
        """Bring the items into line with the rows, keeping those that stay."""
        nodes = {row.node for row in rows}
        for number in reversed(range(parent.childCount())):
            if self._row(parent.child(number)).node not in nodes:
                parent.takeChild(number)
        for number, row in enumerate(rows):
            item = parent.child(number)
            if not isinstance(item, Item) or item.row.node != row.node:
                item = Item()
                item.row = row._replace(text="", tip="")
                parent.insertChild(number, item)
            elif only not in (None, row.node.folder):
                continue
            if (row.text, row.tip) != (item.row.text, item.row.tip):
                item.setText(0, row.text)
                item.setToolTip(0, text.tooltip(row.tip))
            item.row = row
            item.setIcon(0, row.icon or QIcon())
            item.setChildIndicatorPolicy(
                _Policy.ShowIndicator if row.children else _Policy.DontShowIndicator
            )
            below = self._shown_children(row)
            if below or item.childCount():
                self._fill(item, below)
            if item.isExpanded() != bool(below):
                item.setExpanded(bool(below))
        while parent.childCount() > len(rows):
            parent.takeChild(len(rows))

    def _shown_children(self, row: Row) -> list[Row]:
        kind, chosen = row.node.kind, self.chosen.get(row.node)
        if self._wanted:
            chosen = kind != "package"
        elif chosen is None and kind in ("environment", "packages", "package"):
            chosen = self.chosen[row.node] = (
                kind == "environment" and len(self._workspace.environments) <= 2
            )
        below = row.children() if row.children and chosen is not False else []
        return below if chosen or len(below) <= _MANY else []

    @staticmethod
    def _row(item: QTreeWidgetItem | None) -> Row:
        assert isinstance(item, Item)
        return item.row

    def _toggled(self, item: Item) -> None:
        if self._is_filling:
            return
        if not self._wanted:
            self.chosen[item.row.node] = item.isExpanded()
        if item.isExpanded() and item.row.children:
            self._is_filling = True
            self._fill(item, item.row.children())
            self._is_filling = False

    def _current_changed(self, item: Item | None) -> None:
        if item is not None and not self._is_filling:
            item.setSelected(True)
            self._workspace.select(item.row.node)

    def _double_clicked(self, item: Item) -> None:
        if not item.row.children:
            self.opened.emit(item.row.node)

    def item_of(self, node: Node) -> QTreeWidgetItem | None:
        """A node's row, with the rows above it opened."""
        way, folder = [Node(NodeKind.ENVIRONMENT, node.folder)], node.folder
        if entry := self._workspace.entry(node):
            way.append(Node(NodeKind.section_of(entry.kind), folder))
            way += (
                [tree_rows.type_node(self._workspace.view(folder), entry)]
                if entry.kind == "target"
                else []
            )
        elif node.kind in ("type", "package"):
            way.append(
                Node(NodeKind.TARGETS if node.kind == NodeKind.TYPE else NodeKind.PACKAGES, folder)
            )
        item: QTreeWidgetItem | None = self.invisibleRootItem()
        for step in dict.fromkeys([*way, node]):
            if item is None:
                break
            item.setExpanded(True)
            item = next(
                (
                    each
                    for n in range(item.childCount())
                    if self._row(each := item.child(n)).node == step
                ),
                None,
            )
        return item

    def _follow(self) -> None:
        node, current = self._workspace.selected, self.currentItem()
        if (
            node
            and not (current and self._row(current).node == node)
            and (item := self.item_of(node))
        ):
            self.setCurrentItem(item)
        self._drop_stale_current()

    def go_to_first_match(self) -> None:
        item = self.topLevelItem(0)
        while self._wanted and item and item.childCount():
            item = item.child(0)
        if item:
            self.setCurrentItem(item)
        self.setFocus()

    def focusInEvent(self, event: QFocusEvent) -> None:
        is_sent = event.reason() not in (
            Qt.FocusReason.MouseFocusReason,
            Qt.FocusReason.ActiveWindowFocusReason,
        )
        if is_sent and self._wanted and not self.currentItem() and (first := self.topLevelItem(0)):
            self.setCurrentItem(first)  # the filter has hidden what was selected
        super().focusInEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        item = self.currentItem()
        if item is None or event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif self._row(item).children:
            item.setExpanded(not item.isExpanded())
        else:
            self.opened.emit(self._row(item).node)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.topLevelItemCount():
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(style.colours().muted))
                words = "Nothing matches." if self._wanted else "No environments yet."
                painter.drawText(
                    self.rect().adjusted(0, style.WIDE, 0, 0), Qt.AlignmentFlag.AlignHCenter, words
                )

    def mimeData(self, items: object) -> QMimeData:
        data = QMimeData()
        data.setData("application/x-target-admin", b"")
        return data

    def _drop_folder(self, event: QDropEvent) -> Path | None:
        item, selected = self.itemAt(event.position().toPoint()), self._workspace.selected
        node = self._row(item).node if item else selected
        if node is None:
            return None
        if event.source() is self:
            return (
                node.folder
                if selected and selected.kind == "entry" and selected.folder != node.folder
                else None
            )
        return node.folder if any(url.isLocalFile() for url in event.mimeData().urls()) else None

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.source() is self or event.mimeData().hasUrls())

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.setAccepted(self._drop_folder(event) is not None)

    def dropEvent(self, event: QDropEvent) -> None:
        if folder := self._drop_folder(event):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            if event.source() is self:
                self.entry_dropped.emit(self._workspace.selected, folder)
            else:
                self.files_dropped.emit(
                    folder,
                    [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()],
                )


class Sidebar(QWidget):
    def __init__(self, tree: Tree) -> None:
        super().__init__()
        self.filter = inputs.search_box("Filter")
        self.filter.setToolTip("Finds names, types and parameter values")
        self.filter.textChanged.connect(tree.set_filter)
        self.filter.returnPressed.connect(tree.go_to_first_match)
        inputs.on_key(self.filter, "Down", tree.go_to_first_match)
        inputs.on_key(self.filter, "Esc", self.filter.clear)
        self.setMinimumWidth(180)
        self.setLayout(layouts.column(layouts.row(self.filter, margins=style.SMALL), tree, gap=0))
