"""Narrows the tree to what matches the words in its filter box."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from PySide6.QtCore import QSortFilterProxyModel

from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.tree import tree_rows
from admin_gui.gui.tree.tree_model import Index, TreeModel
from admin_gui.model.entries import Kind
from admin_gui.model.environment_view import EnvironmentView
from admin_gui.model.listed_environment import ListedEnvironment

#: More matches than anyone reads would only make typing slow.
MAX_MATCHES = 200
#: Opening an environment costs about as much as so many matches.
_COST_OF_ENVIRONMENT = 12


class TreeFilter(QSortFilterProxyModel):
    """Lets through the rows that match all words, and those on the way to them.

    It searches the environments and not the model, most of whose rows are not made yet.
    """

    def __init__(self, model: TreeModel) -> None:
        super().__init__(model)
        self._model = model
        #: None while there are no words.
        self._accepted: set[Node] | None = None
        #: How many sources and targets match, but are beyond `MAX_MATCHES`.
        self.left_out = 0
        self.setSourceModel(model)

    @property
    def is_active(self) -> bool:
        """Tells whether there are words to match."""
        return self._accepted is not None

    def search(self, environments: Iterable[ListedEnvironment], wanted: str) -> None:
        """Shows what matches the words of `wanted`, or with no words everything."""
        words = wanted.casefold().split()
        self.left_out = 0
        self._accepted = self._matches(environments, words) if words else None
        self.invalidate()

    def filterAcceptsRow(self, source_row: int, source_parent: Index) -> bool:
        """Tells whether a row is shown."""
        if self._accepted is None:
            return True
        parent = self._model.item_at(source_parent)
        if parent is None:
            return self._model.top_items[source_row].content.node in self._accepted
        if parent.content.node.kind == NodeKind.PACKAGE:
            return True
        return parent.children[source_row].content.node in self._accepted

    def _matches(self, environments: Iterable[ListedEnvironment], words: list[str]) -> set[Node]:
        accepted: set[Node] = set()
        room = MAX_MATCHES
        for environment in environments:
            # A word in an environment's name counts for all that is in it.
            remaining = [word for word in words if word not in environment.name.casefold()]
            names = _matching_entry_names(environment, remaining)
            shown_names = names[:room]
            self.left_out += len(names) - len(shown_names)
            if room == 0:
                continue
            nodes = _matching_nodes(environment, shown_names, remaining)
            for node in nodes:
                accepted.update(tree_rows.path_to(node, environment.view))
            if nodes:
                room = max(0, room - len(shown_names) - _COST_OF_ENVIRONMENT)
        return accepted


def _matching_entry_names(environment: ListedEnvironment, words: Sequence[str]) -> list[str]:
    texts = environment.search_texts
    names = list(texts)
    for word in words:
        names = [name for name in names if word in texts[name]]
    return names


def _matching_nodes(
    environment: ListedEnvironment, entry_names: Sequence[str], words: Sequence[str]
) -> list[Node]:
    nodes = [Node(NodeKind.ENTRY, environment.folder, name) for name in entry_names]
    if not words:
        nodes.append(Node(NodeKind.ENVIRONMENT, environment.folder))
    if environment.view is not None:
        nodes += _matching_types_and_packages(environment.view, words)
    return nodes


def _matching_types_and_packages(view: EnvironmentView, words: Sequence[str]) -> list[Node]:
    types = [
        tree_rows.node_of_type(view, description)
        for description in view.types
        if description.kind == Kind.TARGET and _has_all(description.name, words)
    ]
    packages = [
        Node(NodeKind.PACKAGE, view.folder, package=package)
        for package in view.packages
        if _has_all(package.title, words)
    ]
    return types + packages


def _has_all(text: str, words: Sequence[str]) -> bool:
    folded = text.casefold()
    return all(word in folded for word in words)
