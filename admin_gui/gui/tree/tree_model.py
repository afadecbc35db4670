"""Holds the tree's rows for Qt. The rows below one are made when it is first opened."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QModelIndex, QObject, QPersistentModelIndex
from PySide6.QtGui import QStandardItem, QStandardItemModel

from admin_gui.gui.app.node import Node
from admin_gui.gui.tree.tree_rows import TreeRow, environment_row
from admin_gui.gui.widgets import text
from admin_gui.model.hosts import HostPath
from admin_gui.model.listed_environment import ListedEnvironment

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


class TreeItem(QStandardItem):
    """Stands for a `TreeRow` in the model."""

    def __init__(self, content: TreeRow) -> None:
        super().__init__(content.text)
        self.setToolTip(text.tooltip(content.tip))
        self.content = content
        #: The items below it that are made so far. Asking Qt for each would slow the filter.
        self.children: list[TreeItem] = []

    @property
    def is_filled(self) -> bool:
        """Tells whether the items below it are made."""
        return bool(self.children) or not self.content.child_count

    def fill(self) -> list[TreeItem]:
        """Returns the items below it, which are made if need be."""
        if not self.is_filled:
            self.children = [TreeItem(row) for row in self.content.make_children()]
            self.appendRows(self.children)
        return self.children


class TreeModel(QStandardItemModel):
    """Has an item for each listed environment."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(0, 1, parent)
        self.top_items: list[TreeItem] = []

    def show_environments(
        self, environments: Mapping[HostPath, ListedEnvironment], changed: HostPath | None
    ) -> Sequence[TreeItem]:
        """Makes the item of the `changed` environment anew, or all if the list is another.

        Returns the new items.
        """
        folders = [item.content.node.folder for item in self.top_items]
        if changed is None or folders != list(environments):
            self.removeRows(0, len(folders))
            self.top_items = [TreeItem(environment_row(each)) for each in environments.values()]
            self.invisibleRootItem().appendRows(self.top_items)
            return self.top_items
        if changed not in environments:
            return []
        number = folders.index(changed)
        item = TreeItem(environment_row(environments[changed]))
        self.removeRow(number)
        self.top_items[number] = item
        self.insertRow(number, item)
        return [item]

    def item_at(self, index: Index) -> TreeItem | None:
        """Returns the item of an index, or None for the root."""
        item = self.itemFromIndex(index)
        return item if isinstance(item, TreeItem) else None

    def items_along(self, path: Sequence[Node]) -> list[TreeItem]:
        """Returns the item of each node of a path from the top, or none if the path breaks off."""
        items: list[TreeItem] = []
        for node in path:
            candidates = items[-1].fill() if items else self.top_items
            item = next((each for each in candidates if each.content.node == node), None)
            if item is None:
                return []
            items.append(item)
        return items

    def hasChildren(self, parent: Index = _ROOT) -> bool:
        """Tells whether there are rows below, made or not."""
        item = self.item_at(parent)
        if item is None:
            return bool(self.top_items)
        return item.content.child_count > 0

    def canFetchMore(self, parent: Index) -> bool:
        """Tells whether the rows below are still to be made."""
        item = self.item_at(parent)
        return item is not None and not item.is_filled

    def fetchMore(self, parent: Index) -> None:
        """Makes the rows below."""
        item = self.item_at(parent)
        if item is not None:
            item.fill()
