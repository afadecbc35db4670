"""Which badge each row of the tree has."""

from __future__ import annotations

from admin_gui.actions import protection
from admin_gui.gui.activity import look
from admin_gui.gui.bench import Bench
from admin_gui.gui.tree_rows import Badge
from admin_gui.gui.workspace import Node


def badge(bench: Bench, node: Node) -> Badge:
    picture = bench.workspace.pictures.get(node.folder)
    if picture is None or node.kind == "note":
        return Badge()
    setup, invalid = picture.setup, bench.workspace.invalid.get(node.folder, set())
    if setup is None:
        return Badge("", "error", "error")
    if node.kind == "environment":
        state, unsaved = bench.activity.adapter_state(node.folder), bool(bench.tabs.unsaved(node.folder))
        if invalid and state in ("", "Stopped"):
            return Badge(state, "warning", "warning", unsaved)
        return Badge(state, *look(state), unsaved) if state else Badge(unsaved=unsaved)
    if node.kind == "package":
        if node.package in picture.unscanned:
            return Badge("Reading", "waiting")
        if node.package in protection.withheld(setup):
            return Badge("To accept", "lock", "warning")
        return Badge("Broken", "error", "error") if node.package in invalid else Badge()
    if node.kind == "type" and node.package is None:
        if protection.withheld(setup):
            return Badge()
        return Badge("Reading", "waiting") if picture.unscanned else Badge("Missing", "error", "error")
    entry = bench.workspace.entry(node)
    if entry is None:
        return Badge()
    editor = bench.tabs.editor_of(node.folder, node.name)
    unsaved = editor is not None and editor.is_dirty
    state, pulse = bench.activity.state(node.folder, node.name), bench.activity.pulses.get(node.folder)
    reading = pulse.overview.readings.get(node.name) if pulse else None
    if reading and reading.restart_for and state == "Active":
        return Badge("Restart", "restart", "warning", unsaved)
    if setup.withheld_from(entry) and state != "Active":
        return Badge("To accept", "lock", "warning", unsaved)
    if setup.is_switched_off(entry):
        return Badge("Disabled", *look("Disabled"), unsaved, dimmed=True)
    if not (pulse and pulse.overview.status.is_live(node.name)) and (
        editor.draft.faults() if editor and unsaved else node.name in invalid
    ):
        return Badge("Invalid", "warning", "warning", unsaved)
    return Badge(state, *look(state), unsaved) if state and state != "Disabled" else Badge(unsaved=unsaved)
