"""Says which rows the tree has for an environment, as plain data."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtGui import QIcon

from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.theme import icons
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.environment_view import EnvironmentView
from admin_gui.model.listed_environment import ListedEnvironment
from admin_gui.model.packages import BUILTIN, Package, TypeDescription


class TreeRow(NamedTuple):
    """Holds what one row shows, and makes the rows below it once they are wanted."""

    node: Node
    text: str
    icon: QIcon
    tip: str = ""
    child_count: int = 0
    make_children: Callable[[], list[TreeRow]] = list
    #: What follows the text in fainter letters.
    aside: str = ""


def type_icon(description: TypeDescription | None) -> QIcon:
    """Returns a type's icon, or a neutral one for a type that is missing."""
    if description is None:
        return icons.icon("package")
    return icons.type_icon(description.icon, description.name)


def environment_icon(environment: ListedEnvironment) -> QIcon:
    """Returns an environment's icon in its colour. A protected one's is a lock."""
    name = "lock" if environment.is_protected else "environment"
    return icons.icon(name, environment.colour)


def type_title(view: EnvironmentView, description: TypeDescription) -> str:
    """Returns a type's name, with its package where another type has that name too."""
    namesakes = [
        other
        for other in view.types
        if other is not description
        and other.name == description.name
        and other.kind == description.kind
    ]
    if not namesakes:
        return description.name
    package = description.package
    if any(other.package.title == package.title for other in namesakes):
        return f"{description.name} ({view.stored_location(package)})"
    return f"{description.name} ({package.title})"


def node_of_type(view: EnvironmentView, description: TypeDescription) -> Node:
    """Returns the node of a type that a package offers."""
    return Node(NodeKind.TYPE, view.folder, description.class_name, description.package)


def type_node(view: EnvironmentView, entry: Entry) -> Node:
    """Returns the node of an entry's type, even if that type is missing."""
    description = view.type_of(entry)
    if description is None:
        return Node(NodeKind.TYPE, view.folder, entry.type)
    return node_of_type(view, description)


def path_to(node: Node, view: EnvironmentView | None) -> list[Node]:
    """Returns the nodes from an environment's row down to this one."""
    path = [Node(NodeKind.ENVIRONMENT, node.folder)]
    if node.kind == NodeKind.ENVIRONMENT:
        return path
    if node.kind == NodeKind.TYPE:
        path.append(Node(NodeKind.TARGETS, node.folder))
        if view is not None and _is_folded_away(view, node):
            path.append(Node(NodeKind.OTHER_TYPES, node.folder))
    elif node.kind == NodeKind.OTHER_TYPES:
        path.append(Node(NodeKind.TARGETS, node.folder))
    elif node.kind == NodeKind.PACKAGE:
        path.append(Node(NodeKind.PACKAGES, node.folder))
    elif node.kind == NodeKind.ENTRY and view is not None:
        entry = view.find(node.name)
        if entry is not None and entry.kind == Kind.TARGET:
            path.append(Node(NodeKind.TARGETS, node.folder))
            path.append(type_node(view, entry))
        else:
            path.append(Node(NodeKind.SOURCES, node.folder))
    return [*path, node]


def environment_row(environment: ListedEnvironment) -> TreeRow:
    """Returns the row at the top of an environment."""
    tip = str(environment.folder)
    if environment.is_protected:
        tip += "\nProtected"
    row = TreeRow(
        Node(NodeKind.ENVIRONMENT, environment.folder),
        environment.name,
        environment_icon(environment),
        tip,
        aside=environment.host_name,
    )
    if environment.is_unread:
        return row
    if environment.view is None:
        return _with_children(row, [_error_row(environment)])
    return row._replace(child_count=3, make_children=partial(_section_rows, environment.view))


def _is_folded_away(view: EnvironmentView, node: Node) -> bool:
    """Tells whether a type is built in and unused. One that the user registered stays in view."""
    if node.package != BUILTIN:
        return False
    return all(type_node(view, target) != node for target in view.entries(Kind.TARGET))


def _with_children(row: TreeRow, children: list[TreeRow]) -> TreeRow:
    return row._replace(child_count=len(children), make_children=children.copy)


def _with_entries(row: TreeRow, view: EnvironmentView, entries: Sequence[Entry]) -> TreeRow:
    return row._replace(child_count=len(entries), make_children=partial(_entry_rows, view, entries))


def _error_row(environment: ListedEnvironment) -> TreeRow:
    node = Node(NodeKind.NOTE, environment.folder)
    return TreeRow(node, "Cannot be opened", icons.icon("error", "error"), environment.error)


def _section_rows(view: EnvironmentView) -> list[TreeRow]:
    sources = TreeRow(Node(NodeKind.SOURCES, view.folder), "Sources", icons.icon("sources"))
    targets = TreeRow(Node(NodeKind.TARGETS, view.folder), "Targets", icons.icon("targets"))
    packages = TreeRow(Node(NodeKind.PACKAGES, view.folder), "Packages", icons.icon("package"))
    return [
        _with_entries(sources, view, view.entries(Kind.SOURCE)),
        _with_children(targets, _target_type_rows(view)),
        packages._replace(
            child_count=len(view.packages), make_children=partial(_package_rows, view)
        ),
    ]


def _target_type_rows(view: EnvironmentView) -> list[TreeRow]:
    """Returns the types in use, missing ones too, then the registered ones, then a fold."""
    targets_by_type: dict[Node, list[Entry]] = {}
    for target in view.entries(Kind.TARGET):
        targets_by_type.setdefault(type_node(view, target), []).append(target)

    rows = []
    for description in view.types:
        if description.kind == Kind.TARGET:
            row = _type_row(view, description, type_title(view, description))
            rows.append(_with_entries(row, view, targets_by_type.pop(row.node, [])))
    for node, targets in targets_by_type.items():
        title = node.name or "Unknown type"
        row = TreeRow(node, title, type_icon(None), view.why_missing(targets[0]))
        rows.append(_with_entries(row, view, targets))
    rows.sort(key=lambda row: (row.child_count == 0, row.text.casefold()))
    folded = [row for row in rows if not row.child_count and row.node.package == BUILTIN]
    if not folded:
        return rows
    fold = TreeRow(
        Node(NodeKind.OTHER_TYPES, view.folder),
        "Other types",
        icons.icon("more"),
        "The built-in types that no target has",
    )
    return [*(row for row in rows if row not in folded), _with_children(fold, folded)]


def _type_row(view: EnvironmentView, description: TypeDescription, title: str) -> TreeRow:
    node = node_of_type(view, description)
    return TreeRow(node, title, type_icon(description), description.summary)


def _entry_rows(view: EnvironmentView, entries: Sequence[Entry]) -> list[TreeRow]:
    rows = []
    for entry in entries:
        node = Node(NodeKind.ENTRY, view.folder, entry.name)
        tip = f"{entry.type}\n{entry.attribute('description')}".strip()
        rows.append(TreeRow(node, entry.name, type_icon(view.type_of(entry)), tip))
    return rows


def _package_rows(view: EnvironmentView) -> list[TreeRow]:
    return [_package_row(view, package) for package in view.packages]


def _package_row(view: EnvironmentView, package: Package) -> TreeRow:
    node = Node(NodeKind.PACKAGE, view.folder, package=package)
    row = TreeRow(node, package.title, icons.icon("package"), package.location)
    scan = view.scans[package]
    if scan is None:
        return row
    if not scan.types:
        return row._replace(tip=f"{package.location}\n{scan.error}".strip())
    return _with_children(row, [_type_row(view, each, each.name) for each in scan.types])
