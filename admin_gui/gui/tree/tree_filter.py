"""Narrows the tree to what matches the words in its filter box."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from PySide6.QtCore import QSortFilterProxyModel

from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.tree import tree_rows
from admin_gui.gui.tree.badges import STATES
from admin_gui.gui.tree.row_delegate import Badge
from admin_gui.gui.tree.tree_model import Index, TreeModel
from admin_gui.model.entries import Kind
from admin_gui.model.environment_view import EnvironmentView
from admin_gui.model.listed_environment import ListedEnvironment

#: More matches than anyone reads would only make typing slow.
MAX_MATCHES = 200
#: Opening an environment costs about as much as so many matches.
_COST_OF_ENVIRONMENT = 12
_STATE_WORDS = frozenset(" ".join(STATES).casefold().split())
#: Fewer letters would match a state by chance.
_SHORTEST_STATE_WORD = 3


class TreeFilter(QSortFilterProxyModel):
    """Lets through the rows that match all words, and those on the way to them.

    It searches the environments and not the model, most of whose rows are not made yet.
    """

    def __init__(self, model: TreeModel, badge_of: Callable[[Node], Badge]) -> None:
        super().__init__(model)
        self._model = model
        self._badge_of = badge_of
        #: The words of each row's badge. They are looked up only for words that may mean a state.
        self._states: dict[Node, list[str]] = {}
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
        self._states = {}
        environments = list(environments)
        if any(_begins_any(word, _STATE_WORDS) for word in words):
            self._states = self._states_of(environments)
        self._accepted = self._matches(environments, words) if words else None
        self.invalidate()

    def have_states_changed(self, environments: Iterable[ListedEnvironment]) -> bool:
        """Tells whether the last search went by states that are others now."""
        return bool(self._states) and self._states != self._states_of(environments)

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

    def _states_of(self, environments: Iterable[ListedEnvironment]) -> dict[Node, list[str]]:
        nodes = []
        for environment in environments:
            folder = environment.folder
            nodes.append(Node(NodeKind.ENVIRONMENT, folder))
            nodes += [Node(NodeKind.ENTRY, folder, name) for name in environment.search_texts]
        return {node: self._badge_of(node).word.casefold().split() for node in nodes}

    def _has_state(self, node: Node, word: str) -> bool:
        return _begins_any(word, self._states.get(node, ()))

    def _matching_entry_names(
        self, environment: ListedEnvironment, words: Sequence[str]
    ) -> list[str]:
        texts = environment.search_texts
        names = list(texts)
        for word in words:
            in_state = self._names_in_state(environment, word)
            names = [name for name in names if word in texts[name] or name in in_state]
        return names

    def _names_in_state(self, environment: ListedEnvironment, word: str) -> set[str]:
        if not self._states:
            return set()
        folder = environment.folder
        nodes = [Node(NodeKind.ENTRY, folder, name) for name in environment.search_texts]
        return {node.name for node in nodes if self._has_state(node, word)}

    def _matches(self, environments: Iterable[ListedEnvironment], words: list[str]) -> set[Node]:
        accepted: set[Node] = set()
        room = MAX_MATCHES
        for environment in environments:
            # A word in an environment's name counts for all that is in it.
            remaining = [word for word in words if word not in environment.name.casefold()]
            names = self._matching_entry_names(environment, remaining)
            shown_names = names[:room]
            self.left_out += len(names) - len(shown_names)
            if room == 0:
                continue
            nodes = _matching_nodes(environment, shown_names, remaining)
            own_node = Node(NodeKind.ENVIRONMENT, environment.folder)
            if all(self._has_state(own_node, word) for word in remaining):
                nodes.append(own_node)
            for node in nodes:
                accepted.update(tree_rows.path_to(node, environment.view))
            if nodes:
                room = max(0, room - len(shown_names) - _COST_OF_ENVIRONMENT)
        return accepted


def _begins_any(word: str, state_words: Iterable[str]) -> bool:
    if len(word) < _SHORTEST_STATE_WORD:
        return word in state_words
    return any(each.startswith(word) for each in state_words)


def _matching_nodes(
    environment: ListedEnvironment, entry_names: Sequence[str], words: Sequence[str]
) -> list[Node]:
    nodes = [Node(NodeKind.ENTRY, environment.folder, name) for name in entry_names]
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
