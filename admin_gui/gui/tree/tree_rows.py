"""The rows of the tree, as plain data."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from PySide6.QtGui import QIcon

from admin_gui.actions.environments.environment_view import Picture
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.gui.app.workspace import Node
from admin_gui.gui.theme import icons
from admin_gui.model.entries import Entry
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


def type_title(setup: LoadedEnvironment, found: TypeDescription) -> str:
    """With its package, where two have a type of this name."""
    twins = [
        each
        for each in setup.view.types
        if (each.name, each.kind) == (found.name, found.kind) and each is not found
    ]
    if not twins:
        return found.name
    alike = any(each.package.title == found.package.title for each in twins)
    return (
        f"{found.name} ({setup.stored_location(found.package) if alike else found.package.title})"
    )


def type_node(setup: LoadedEnvironment, entry: Entry) -> Node:
    found = setup.view.type_of(entry)
    return (
        Node("type", setup.folder, found.class_name, found.package)
        if found
        else Node("type", setup.folder, entry.type)
    )


def rows(pictures: Iterable[Picture], wanted: str) -> list[Row]:
    """Every environment, or with filter text only the way to what matches all of its words."""
    words = wanted.casefold().split()
    found: list[Row] = []
    room, hidden = MAX_MATCHES, 0
    for picture in pictures:
        if not words:
            found.append(_environment(picture, None, []))
            continue
        own = [word for word in words if word not in picture.name.casefold()]
        names = list(picture.search_texts)
        for word in own:
            names = [name for name in names if word in picture.search_texts[name]]
        hidden += max(0, len(names) - room)
        if room > 0:
            row = _environment(picture, set(names[:room]), own)
            below = row.children() if row.children else []
            if below or not own:
                found.append(row._replace(children=below.copy))
                room -= min(room, len(names) + 4)
    if hidden:
        found.append(
            Row(
                Node("note", found[0].node.folder, "more"),
                f"{hidden:,} more. Type more to narrow it down.",
            )
        )
    return found


def _environment(picture: Picture, names: set[str] | None, words: list[str]) -> Row:
    setup, folder = picture.setup, picture.folder

    def children() -> list[Row]:
        if setup is None:
            note = Row(
                Node("note", folder),
                "Cannot be opened",
                icons.icon("error", "error"),
                picture.error,
            )
            return [note] if names is None else []
        entries = [
            each for each in setup.environment.entries() if names is None or each.name in names
        ]
        sections = (
            ("Sources", [_entry(setup, each) for each in entries if each.kind == "source"]),
            ("Targets", _types(setup, [each for each in entries if each.kind == "target"], words)),
            (
                "Packages",
                [_package(setup, each) for each in setup.packages if _has(each.title, words)],
            ),
        )
        return [
            Row(
                Node(kind, folder),
                title,
                icons.icon(kind.replace("packages", "package")),
                "",
                below.copy if below else None,
            )
            for title, below in sections
            if (kind := title.lower()) and (below or names is None)
        ]

    return Row(
        Node("environment", folder),
        picture.name,
        icons.icon("environment", picture.colour),
        str(folder),
        children,
    )


def _has(text: str, words: list[str]) -> bool:
    return all(word in text.casefold() for word in words)


def _types(setup: LoadedEnvironment, targets: list[Entry], words: list[str]) -> list[Row]:
    by_type: dict[Node, list[Entry]] = {}
    for target in targets:
        by_type.setdefault(type_node(setup, target), []).append(target)

    def row(node: Node, title: str, found: TypeDescription | None) -> Row:
        members = by_type.pop(node, [])
        children = (lambda: [_entry(setup, each) for each in members]) if members else None
        return Row(
            node,
            title,
            type_icon(found),
            found.summary if found else setup.view.why_missing(members[0]),
            children,
        )

    made = [
        row(node, type_title(setup, found), found)
        for found in setup.view.types
        if found.kind == "target"
        and (
            (node := Node("type", setup.folder, found.class_name, found.package)) in by_type
            or _has(found.name, words)
        )
    ]
    made += [row(node, node.name or "Unknown type", None) for node in list(by_type)]
    return sorted(made, key=lambda each: (each.children is None, each.text.casefold()))


def _entry(setup: LoadedEnvironment, entry: Entry) -> Row:
    tip = "\n".join(filter(None, [entry.type, entry.attribute("description")]))
    return Row(
        Node("entry", setup.folder, entry.name),
        entry.name,
        type_icon(setup.view.type_of(entry)),
        tip,
    )


def _package(setup: LoadedEnvironment, package: Package) -> Row:
    scan = setup.scans[package]
    node = Node("package", setup.folder, package=package)
    if scan is None or not scan.types:
        return Row(
            node,
            package.title,
            icons.icon("package"),
            f"{package.location}\n{scan.error if scan else ''}".strip(),
        )
    types = [
        Row(
            Node("type", setup.folder, each.class_name, package),
            each.name,
            type_icon(each),
            each.summary,
        )
        for each in scan.types
    ]
    return Row(node, package.title, icons.icon("package"), package.location, types.copy)
