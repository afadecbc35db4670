"""Which badge each row of the tree has."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from admin_gui.gui.app.activity import look
from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.tree.row_delegate import Badge
from admin_gui.model.status import AdapterState, WorkerState

if TYPE_CHECKING:
    from admin_gui.model.run_state import RunState


def badge(context: CommandContext, node: Node) -> Badge:
    environment = context.workspace.environments.get(node.folder)
    if environment is None or node.kind == NodeKind.NOTE:
        return Badge()
    view, invalid = environment.view, context.workspace.invalid.get(node.folder, set())
    if view is None:
        return Badge("", "error", "error")
    if node.kind == NodeKind.ENVIRONMENT:
        return _of_environment(context, node.folder)._replace(
            unsaved=bool(context.tabs.unsaved(node.folder))
        )
    if node.kind == NodeKind.PACKAGE:
        if node.package in environment.unscanned:
            return Badge("Reading", "waiting")
        if node.package in view.withheld_packages:
            return Badge("To accept", "lock", "warning")
        return Badge("Broken", "error", "error") if node.package in invalid else Badge()
    if node.kind == NodeKind.TYPE and node.package is None:
        if view.withheld_packages:
            return Badge()
        return (
            Badge("Reading", "waiting")
            if environment.unscanned
            else Badge("Missing", "error", "error")
        )
    entry = context.workspace.entry(node)
    if entry is None:
        return Badge()
    editor = context.tabs.editor_of(node.folder, node.name)
    unsaved = editor is not None and editor.is_dirty
    state, run_state = (
        context.activity.state(node.folder, node.name),
        context.activity.run_states.get(node.folder),
    )
    reading = run_state.overview.readings.get(node.name) if run_state else None
    if reading and reading.blockage:
        return Badge(state, "error", "error", unsaved)
    if reading and reading.restart_for and state == WorkerState.ACTIVE:
        return Badge("Restart", "restart", "warning", unsaved)
    if reading and reading.has_warning and state == WorkerState.ACTIVE:
        return Badge(state, "warning", "warning", unsaved)
    if view.withheld_from(entry) and state != "Active":
        return Badge("To accept", "lock", "warning", unsaved)
    if view.is_switched_off(entry):
        return Badge("Disabled", *look("Disabled"), unsaved, dimmed=True)
    if not (run_state and run_state.overview.status.is_live(node.name)) and (
        editor.draft.faults() if editor and unsaved else node.name in invalid
    ):
        return Badge("Invalid", "warning", "warning", unsaved)
    return (
        Badge(state, *look(state), unsaved)
        if state and state != "Disabled"
        else Badge(unsaved=unsaved)
    )


def _of_environment(context: CommandContext, folder: Path) -> Badge:
    """Green only while all that is in the environment is well."""
    state = context.activity.adapter_state(folder)
    run_state = context.activity.run_states.get(folder)
    is_at_rest = state in (AdapterState.RUNNING, AdapterState.STOPPED)
    if run_state and is_at_rest and (worst := _worst_within(run_state)):
        return worst
    if context.workspace.invalid.get(folder) and (is_at_rest or not state):
        return Badge(state, "warning", "warning")
    return Badge(state, *look(state)) if state else Badge()


def _worst_within(run_state: RunState) -> Badge | None:
    status = run_state.overview.status
    readings = run_state.overview.readings.values()
    states = {reading.worker.state for reading in readings}
    if status.message or WorkerState.FAILED in states:
        return Badge(WorkerState.FAILED, *look(WorkerState.FAILED))
    if not status.is_running:
        return None
    if any(reading.blockage for reading in readings):
        return Badge("Journal full", "error", "error")
    for state in (WorkerState.RETRYING, WorkerState.PAUSED):
        if state in states:
            return Badge(state, *look(state))
    if status.awaits_upgrade or run_state.to_restart:
        return Badge("Restart", "restart", "warning")
    if WorkerState.STOPPED in states:
        return Badge("Partly stopped", "stopped", "warning")
    if any(reading.has_warning for reading in readings):
        return Badge(status.state, "warning", "warning")
    return None
