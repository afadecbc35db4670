"""Which badge each row of the tree has."""

from __future__ import annotations

from admin_gui.gui.activity import look
from admin_gui.gui.bench import Bench
from admin_gui.gui.tree import Badge
from admin_gui.gui.workspace import Node


def badge(bench: Bench, node: Node) -> Badge:
    picture = bench.workspace.pictures.get(node.folder)
    if picture is None or node.kind == "note":
        return Badge()
    setup, invalid = picture.setup, bench.workspace.invalid.get(node.folder, set())
    if setup is None:
        return Badge("", "error", "error")
    if node.kind == "environment":
        return Badge("", "warning" if invalid else "", "warning", unsaved=bool(bench.tabs.unsaved(node.folder)))
    if node.kind == "package":
        if node.package in picture.unscanned:
            return Badge("Reading", "waiting")
        return Badge("Broken", "error", "error") if node.package in invalid else Badge()
    if node.kind == "type" and node.package is None:
        return Badge("Reading", "waiting") if picture.unscanned else Badge("Missing", "error", "error")
    entry = bench.workspace.entry(node)
    if entry is None:
        return Badge()
    editor = bench.tabs.editor_of(node.folder, node.name)
    unsaved = editor is not None and editor.is_dirty
    if not setup.is_enabled(entry):
        return Badge("Disabled", *look("Disabled"), unsaved, dimmed=True)
    if editor.draft.faults() if editor and unsaved else node.name in invalid:
        return Badge("Invalid", "warning", "warning", unsaved)
    state = bench.activity.state(node.folder, node.name)
    return Badge(state, *look(state), unsaved) if state else Badge(unsaved=unsaved)
