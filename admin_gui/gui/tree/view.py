"""Shows the tree of environments, and keeps its selection and the workspace's the same."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence

from PySide6.QtCore import QEvent, QItemSelectionModel, QModelIndex, Qt, Signal
from PySide6.QtGui import (
    QDragEnterEvent,
    QDragMoveEvent,
    QDropEvent,
    QFocusEvent,
    QKeyEvent,
    QPainter,
    QPaintEvent,
)
from PySide6.QtWidgets import QTreeView

from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.app.workspace import Workspace
from admin_gui.gui.theme import style
from admin_gui.gui.tree import tree_rows
from admin_gui.gui.tree.row_delegate import Badge, RowDelegate
from admin_gui.gui.tree.tree_filter import TreeFilter
from admin_gui.gui.tree.tree_model import Index, TreeItem, TreeModel
from admin_gui.gui.tree.tree_rows import TreeRow
from admin_gui.gui.widgets import inputs, labels
from admin_gui.model.hosts import HostPath

_Selecting = QItemSelectionModel.SelectionFlag
#: A row with more rows below it is closed at first.
_MANY_ROWS = 40
_CLOSED_AT_FIRST = (NodeKind.PACKAGES, NodeKind.PACKAGE, NodeKind.OTHER_TYPES)
#: In a longer list, each environment is closed at first.
_FEW_ENVIRONMENTS = 2


class EnvironmentTree(QTreeView):
    """Shows each listed environment with its sources, targets and packages."""

    #: By Enter or a double click; the argument is the `Node`.
    opened = Signal(object)
    #: An environment's folder, and the paths that were dropped on it.
    files_dropped = Signal(object, list)
    #: The `Node` of a target, and the folder of the other environment that it was dragged to.
    entry_dropped = Signal(object, object)
    #: The filter was applied; the argument is the number of matches that it leaves out.
    filtered = Signal(int)

    def __init__(self, workspace: Workspace, badge_of: Callable[[Node], Badge]) -> None:
        super().__init__()
        self._workspace = workspace
        self._model = TreeModel(self)
        self._filter = TreeFilter(self._model, badge_of)
        self._wanted = ""
        self._is_rearranging = False
        #: Whether a row is open, for each that the user has opened or closed.
        self.chosen: dict[Node, bool] = {}

        labels.named(self, "Environments", headerHidden=True, uniformRowHeights=True)
        self.setProperty("role", "sidebar")
        self.setIndentation(style.LARGE)
        self.setModel(self._filter)
        self.setItemDelegate(RowDelegate(self, self.row_at, badge_of))
        self.setEditTriggers(QTreeView.EditTrigger.NoEditTriggers)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.setDragDropMode(QTreeView.DragDropMode.DragDrop)
        self.setDropIndicatorShown(False)
        self.setSelectionMode(QTreeView.SelectionMode.ExtendedSelection)

        self.expanded.connect(self._toggled)
        self.collapsed.connect(self._toggled)
        self.setExpandsOnDoubleClick(False)
        self.doubleClicked.connect(self._open_row)
        self.selectionModel().currentChanged.connect(self._current_changed)
        self.selectionModel().selectionChanged.connect(self._selection_changed)
        workspace.changed.connect(self.fill)
        workspace.validity_changed.connect(self.follow_states)
        workspace.search_texts_changed.connect(self.filter_again)
        workspace.selection_changed.connect(self._reveal_selection)

    def row_at(self, index: Index) -> TreeRow | None:
        """Returns what the row of one of this view's indexes shows."""
        item = self._item_at(index)
        return item.content if item else None

    def fill(self, changed: HostPath | None = None) -> None:
        """Shows an environment, or all, as it is now. The user keeps their place."""
        with self._keeping_place():
            new_items = self._model.show_environments(self._workspace.environments, changed)
            if self._filter.is_active:
                self._apply_filter()
            else:
                self._open_as_chosen(new_items)

    def set_filter(self, wanted: str) -> None:
        """Shows only what matches these words."""
        self._wanted = wanted
        self.filter_again()
        if not self._filter.is_active:
            self._reveal_selection()

    def filter_again(self) -> None:
        """Applies the filter to the texts that the environments have now."""
        if self._wanted.strip() or self._filter.is_active:
            with self._keeping_place():
                self._apply_filter()

    def paint_again(self) -> None:
        """Paints the rows in sight, with the badges that they have now."""
        # At the first call of `viewport`, PySide builds the wrappers of all widgets. That can wait.
        if self.isVisible():
            self.viewport().update()

    def follow_states(self) -> None:
        """Shows the badges as they are now, and what the filter finds by them."""
        if self._filter.have_states_changed(self._workspace.environments.values()):
            self.filter_again()
        self.paint_again()

    def go_to_first_match(self) -> None:
        """Selects the first row that the filter was looking for, and takes the keyboard."""
        index = self._filter.index(0, 0)
        while self._filter.is_active and self.isExpanded(index) and self._filter.rowCount(index):
            index = self._filter.index(0, 0, index)
        if index.isValid():
            self.setCurrentIndex(index)
        self.setFocus()

    # Which rows are open

    def _item_at(self, index: Index) -> TreeItem | None:
        return self._model.item_at(self._filter.mapToSource(index))

    def _index_of(self, item: TreeItem) -> QModelIndex:
        """Returns an invalid index for an item that the filter hides."""
        return self._filter.mapFromSource(item.index())

    def _apply_filter(self) -> None:
        self.collapseAll()
        self._filter.search(self._workspace.environments.values(), self._wanted)
        self._open_as_chosen(self._model.top_items)
        self.filtered.emit(self._filter.left_out)

    def _open_as_chosen(self, items: Sequence[TreeItem]) -> None:
        for item in items:
            if not item.content.child_count or not self._is_to_be_open(item.content):
                continue
            index = self._index_of(item)
            if index.isValid():
                children = item.fill()
                self.expand(index)
                self._open_as_chosen(children)

    def _is_to_be_open(self, row: TreeRow) -> bool:
        kind = row.node.kind
        if self._filter.is_active:
            return kind != NodeKind.PACKAGE
        if kind == NodeKind.ENVIRONMENT:
            # Noted, so that it does not close when the list grows.
            are_few = len(self._workspace.environments) <= _FEW_ENVIRONMENTS
            return self.chosen.setdefault(row.node, are_few)
        if row.node in self.chosen:
            return self.chosen[row.node]
        return kind not in _CLOSED_AT_FIRST and row.child_count <= _MANY_ROWS

    def _toggled(self, index: QModelIndex) -> None:
        if self._is_rearranging:
            return
        item = self._item_at(index)
        if item is None:
            return
        if not self._filter.is_active:
            self.chosen[item.content.node] = self.isExpanded(index)
        if self.isExpanded(index):
            with self._rearranging():
                self._open_as_chosen(item.fill())

    @contextlib.contextmanager
    def _rearranging(self) -> Iterator[None]:
        """Keeps what Qt opens, closes and selects meanwhile from counting as the user's choice."""
        was_rearranging = self._is_rearranging
        self._is_rearranging = True
        try:
            yield
        finally:
            self._is_rearranging = was_rearranging

    # Which row is selected

    @contextlib.contextmanager
    def _keeping_place(self) -> Iterator[None]:
        """Brings the selection and the scroll position back, once rows have been replaced."""
        path = self._path_to_selection()
        scroll_bar = self.verticalScrollBar() if self.isVisible() else None
        position = scroll_bar.value() if scroll_bar else 0
        with self._rearranging():
            self.selectionModel().clear()
            yield
            if not self._mark(path):
                # Its type may be another by now.
                self._mark(self._path_to_selection())
        if scroll_bar:
            self.executeDelayedItemsLayout()
            scroll_bar.setValue(position)

    def _path_to_selection(self) -> list[Node]:
        selected = self._workspace.selected
        environment = self._workspace.current
        if selected is None or environment is None:
            return []
        # A type has two rows, under Targets and under its package. The current one comes first.
        path = self._path_to_current()
        if path and path[-1] == selected:
            return path
        return tree_rows.path_to(selected, environment.view)

    def _path_to_current(self) -> list[Node]:
        path: list[Node] = []
        index = self.currentIndex()
        while row := self.row_at(index):
            path.insert(0, row.node)
            index = index.parent()
        return path

    def _indexes_along(self, path: Sequence[Node]) -> list[QModelIndex]:
        """Returns none if the filter hides a part of the path."""
        indexes = []
        for item in self._model.items_along(path):
            index = self._index_of(item)
            if not index.isValid():
                return []
            indexes.append(index)
        return indexes

    def _mark(self, path: Sequence[Node]) -> bool:
        """Selects the row at the end of a path if it is to be seen, and returns whether it is."""
        indexes = self._indexes_along(path)
        if not indexes or not all(map(self.isExpanded, indexes[:-1])):
            return False
        self.setCurrentIndex(indexes[-1])
        self._mark_the_others()
        return True

    def _mark_the_others(self) -> None:
        """Adds the rows that are selected together with the current one."""
        environment = self._workspace.current
        if environment is None:
            return
        for node in self._workspace.selected_together:
            for index in self._indexes_along(tree_rows.path_to(node, environment.view))[-1:]:
                self.selectionModel().select(index, _Selecting.Select)

    def _marked_nodes(self) -> dict[Node, QModelIndex]:
        rows = ((self.row_at(index), index) for index in self.selectedIndexes())
        return {row.node: index for row, index in rows if row}

    def _reveal_selection(self) -> None:
        path = self._path_to_selection()
        wanted = set(self._workspace.selected_together or path[-1:])
        if wanted and wanted == self._marked_nodes().keys():
            return
        for index in self._indexes_along(path)[:-1]:
            self.expand(index)
        with self._rearranging():
            if not self._mark(path):
                # Commands act on the workspace's selection, so no other row may look selected.
                self.selectionModel().clear()

    def _current_changed(self, index: QModelIndex) -> None:
        selection = self.selectionModel()
        if not self._is_rearranging and not selection.hasSelection():
            selection.select(index, _Selecting.ClearAndSelect)

    def _selection_changed(self) -> None:
        """Tells the workspace. Of rows that do not go together, the current one's kind counts."""
        marked = self._marked_nodes()
        if self._is_rearranging or not marked:
            return
        current = self.row_at(self.currentIndex())
        entries = [node for node in marked if node.kind == NodeKind.ENTRY]
        candidates = entries or list(marked)
        if current and current.node in candidates:
            self._workspace.select(current.node, entries)
        else:
            self._workspace.select(candidates[-1], entries)
        self._reveal_selection()

    def setCurrentIndex(self, index: Index) -> None:
        """Selects just this row, where Qt would heed the Ctrl of a shortcut that is pressed."""
        self.selectionModel().setCurrentIndex(index, _Selecting.ClearAndSelect)

    def selectionCommand(self, index: Index, event: QEvent | None = None) -> _Selecting:
        """Keeps a click from taking the last row out of the selection."""
        if self.selectedIndexes() == [index] or not index.isValid():
            return _Selecting.NoUpdate
        return super().selectionCommand(index, event)

    # Keys and clicks

    def _open_row(self, index: QModelIndex) -> None:
        """Opens the rows below a row, or what it stands for. An environment has both."""
        row = self.row_at(index)
        if row is None:
            return
        if row.node.kind == NodeKind.ENVIRONMENT:
            self.expand(index)
            self.opened.emit(row.node)
        elif row.child_count:
            self.setExpanded(index, not self.isExpanded(index))
        else:
            self.opened.emit(row.node)

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Selects the first row, if the filter has hidden the one that was selected."""
        not_by_keyboard = (Qt.FocusReason.MouseFocusReason, Qt.FocusReason.ActiveWindowFocusReason)
        has_lost_selection = self._filter.is_active and not self.currentIndex().isValid()
        if has_lost_selection and event.reason() not in not_by_keyboard:
            self.setCurrentIndex(self._filter.index(0, 0))
        super().focusInEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Has Enter open the current row: the rows below it, or what it stands for."""
        index = self.currentIndex()
        row = self.row_at(index)
        if row is None or not inputs.is_enter(event):
            super().keyPressEvent(event)
        else:
            self._open_row(index)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paints the rows, or says why there are none."""
        super().paintEvent(event)
        if self._filter.rowCount():
            return
        words = "Nothing matches." if self._filter.is_active else "No environments yet."
        area = self.rect().adjusted(0, style.WIDE, 0, 0)
        with QPainter(self.viewport()) as painter:
            painter.setPen(style.colour("muted"))
            painter.drawText(area, Qt.AlignmentFlag.AlignHCenter, words)

    # Dragging and dropping

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        """Welcomes files, and its own rows."""
        event.setAccepted(event.source() is self or event.mimeData().hasUrls())

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        """Shows whether a drop here would do something."""
        event.setDropAction(Qt.DropAction.CopyAction)
        event.setAccepted(self._drop_folder(event) is not None)

    def dropEvent(self, event: QDropEvent) -> None:
        """Reports the drop. The model stays as it is."""
        folder = self._drop_folder(event)
        if folder is None:
            return
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        if event.source() is self:
            self.entry_dropped.emit(self._workspace.selected, folder)
        else:
            self.files_dropped.emit(folder, _local_files(event))

    def _drop_folder(self, event: QDropEvent) -> HostPath | None:
        """Returns the environment that would take the drop, if any."""
        selected = self._workspace.selected
        row = self.row_at(self.indexAt(event.position().toPoint()))
        node = row.node if row else selected
        if node is None:
            return None
        if event.source() is not self:
            return node.folder if _local_files(event) else None
        if selected and selected.kind == NodeKind.ENTRY and selected.folder != node.folder:
            return node.folder
        return None


def _local_files(event: QDropEvent) -> list[str]:
    return [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
