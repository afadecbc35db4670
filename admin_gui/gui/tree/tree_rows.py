"""The rows of the tree, as plain data."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from PySide6.QtGui import QIcon

from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.theme import icons
from admin_gui.model.entries import Entry
from admin_gui.model.environment_view import EnvironmentView
from admin_gui.model.listed_environment import ListedEnvironment
from admin_gui.model.packages import Package, TypeDescription

#: More matches than anyone reads would only make typing slow.
MAX_MATCHES = 200


class Row(NamedTuple):
    node: Node
    text: str
    icon: QIcon | None = None
    tip: str = ""
    #: Called only once the row is open.
    children: Callable[[], list[Row]] | None = None


def type_icon(found: TypeDescription | None) -> QIcon:
    return icons.type_icon(found.icon, found.name) if found else icons.icon("package")


def type_title(view: EnvironmentView, found: TypeDescription) -> str:
    """With its package, where two have a type of this name."""
    twins = [
        each
        for each in view.types
        if (each.name, each.kind) == (found.name, found.kind) and each is not found
    ]
    if not twins:
        return found.name
    alike = any(each.package.title == found.package.title for each in twins)
    return f"{found.name} ({view.stored_location(found.package) if alike else found.package.title})"


def type_node(view: EnvironmentView, entry: Entry) -> Node:
    found = view.type_of(entry)
    return (
        Node(NodeKind.TYPE, view.folder, found.class_name, found.package)
        if found
        else Node(NodeKind.TYPE, view.folder, entry.type)
    )


def rows(environments: Iterable[ListedEnvironment], wanted: str) -> list[Row]:
    """Every environment, or with filter text only the way to what matches all of its words."""
    words = wanted.casefold().split()
    found: list[Row] = []
    room, hidden = MAX_MATCHES, 0
    for environment in environments:
        if not words:
            found.append(_environment(environment, None, []))
            continue
        own = [word for word in words if word not in environment.name.casefold()]
        names = list(environment.search_texts)
        for word in own:
            names = [name for name in names if word in environment.search_texts[name]]
        hidden += max(0, len(names) - room)
        if room > 0:
            row = _environment(environment, set(names[:room]), own)
            below = row.children() if row.children else []
            if below or not own:
                found.append(row._replace(children=below.copy))
                room -= min(room, len(names) + 4)
    if hidden:
        found.append(
            Row(
                Node(NodeKind.NOTE, found[0].node.folder, "more"),
                f"{hidden:,} more. Type more to narrow it down.",
            )
        )
    return found


def _environment(environment: ListedEnvironment, names: set[str] | None, words: list[str]) -> Row:
    view, folder = environment.view, environment.folder

    def children() -> list[Row]:
        if view is None:
            note = Row(
                Node(NodeKind.NOTE, folder),
                "Cannot be opened",
                icons.icon("error", "error"),
                environment.error,
            )
            return [note] if names is None else []
        entries = [each for each in view.entries() if names is None or each.name in names]
        sections = (
            ("Sources", [_entry(view, each) for each in entries if each.kind == "source"]),
            ("Targets", _types(view, [each for each in entries if each.kind == "target"], words)),
            (
                "Packages",
                [_package(view, each) for each in view.packages if _has(each.title, words)],
            ),
        )
        return [
            Row(
                Node(NodeKind(kind), folder),
                title,
                icons.icon(kind.replace("packages", "package")),
                "",
                below.copy if below else None,
            )
            for title, below in sections
            if (kind := title.lower()) and (below or names is None)
        ]

    return Row(
        Node(NodeKind.ENVIRONMENT, folder),
        environment.name,
        icons.icon("environment", environment.colour),
        str(folder),
        children,
    )


def _has(text: str, words: list[str]) -> bool:
    return all(word in text.casefold() for word in words)


def _types(view: EnvironmentView, targets: list[Entry], words: list[str]) -> list[Row]:
    by_type: dict[Node, list[Entry]] = {}
    for target in targets:
        by_type.setdefault(type_node(view, target), []).append(target)

    def row(node: Node, title: str, found: TypeDescription | None) -> Row:
        members = by_type.pop(node, [])
        children = (lambda: [_entry(view, each) for each in members]) if members else None
        return Row(
            node,
            title,
            type_icon(found),
            found.summary if found else view.why_missing(members[0]),
            children,
        )

    made = [
        row(node, type_title(view, found), found)
        for found in view.types
        if found.kind == "target"
        and (
            (node := Node(NodeKind.TYPE, view.folder, found.class_name, found.package)) in by_type
            or _has(found.name, words)
        )
    ]
    made += [row(node, node.name or "Unknown type", None) for node in list(by_type)]
    return sorted(made, key=lambda each: (each.children is None, each.text.casefold()))


def _entry(view: EnvironmentView, entry: Entry) -> Row:
    tip = "\n".join(filter(None, [entry.type, entry.attribute("description")]))
    return Row(
        Node(NodeKind.ENTRY, view.folder, entry.name),
        entry.name,
        type_icon(view.type_of(entry)),
        tip,
    )


def _package(view: EnvironmentView, package: Package) -> Row:
    scan = view.scans[package]
    node = Node(NodeKind.PACKAGE, view.folder, package=package)
    if scan is None or not scan.types:
        return Row(
            node,
            package.title,
            icons.icon("package"),
            f"{package.location}\n{scan.error if scan else ''}".strip(),
        )
    types = [
        Row(
            Node(NodeKind.TYPE, view.folder, each.class_name, package),
            each.name,
            type_icon(each),
            each.summary,
        )
        for each in scan.types
    ]
    return Row(node, package.title, icons.icon("package"), package.location, types.copy)
