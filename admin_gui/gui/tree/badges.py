"""Says which badge each row of the tree has."""

from __future__ import annotations

from admin_gui.gui.app.activity import look
from admin_gui.gui.app.concerns import LAGGING, Concern, gravest_concern
from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.tree.row_delegate import Badge
from admin_gui.model.contact import ContactState
from admin_gui.model.entries import Entry
from admin_gui.model.environment_view import EnvironmentView
from admin_gui.model.hosts import HostPath
from admin_gui.model.run_state import RunState
from admin_gui.model.startup import StartupState
from admin_gui.model.status import AdapterState, WorkerState

_NONE = Badge()
_UNREADABLE = Badge("", "error", "error")
_READING = Badge("Reading", "waiting")
_TO_ACCEPT = Badge("To accept", "lock", "warning")
_BROKEN = Badge("Broken", "error", "error")
_MISSING = Badge("Missing", "error", "error")
_INVALID = Badge("Invalid", "warning", "warning")
_RESTART = Badge("Restart", "restart", "warning")
_JOURNAL_FULL = Badge("Journal full", "error", "error")
_PARTLY_STOPPED = Badge("Partly stopped", "stopped", "warning")

_OTHER_BADGES = (_TO_ACCEPT, _INVALID, _RESTART, _JOURNAL_FULL, _PARTLY_STOPPED)
#: All that the badge of an environment, a source or a target can say.
STATES: list[str] = [*WorkerState, *AdapterState, *StartupState, *Concern, LAGGING]
STATES += [ContactState.CONNECTING, ContactState.UNREACHABLE]
STATES += [each.word for each in _OTHER_BADGES]


def badge(context: CommandContext, node: Node) -> Badge:
    """Returns a row's badge as things stand now."""
    found = _as_last_told(context, node)
    outage = context.workspace.outage(node.folder)
    if outage is None:
        return found
    if node.kind == NodeKind.ENVIRONMENT:
        return _of_state(outage.state)._replace(unsaved=found.unsaved)
    if found.icon:
        return found._replace(icon="history", colour="muted")
    return found


def _as_last_told(context: CommandContext, node: Node) -> Badge:
    environment = context.workspace.environments.get(node.folder)
    if environment is None or node.kind == NodeKind.NOTE:
        return _NONE
    view = environment.view
    if view is None:
        return _UNREADABLE
    if node.kind == NodeKind.ENVIRONMENT:
        is_unsaved = bool(context.tabs.unsaved(node.folder))
        return _of_environment(context, node.folder)._replace(unsaved=is_unsaved)
    if node.kind == NodeKind.PACKAGE:
        if node.package in environment.unscanned:
            return _READING
        return _of_package(context, view, node)
    if node.kind == NodeKind.TYPE and node.package is None:
        if view.withheld_packages:
            return _NONE
        return _READING if environment.unscanned else _MISSING
    entry = context.workspace.entry(node)
    if entry is None:
        return _NONE
    editor = context.tabs.editor_of(node.folder, node.name)
    is_unsaved = editor is not None and editor.is_dirty
    return _of_entry(context, view, entry)._replace(unsaved=is_unsaved)


def _of_state(state: str) -> Badge:
    if not state:
        return _NONE
    return Badge(state, *look(state))


def _warning(state: str) -> Badge:
    return Badge(state, "warning", "warning")


def _of_package(context: CommandContext, view: EnvironmentView, node: Node) -> Badge:
    if node.package in view.withheld_packages:
        return _TO_ACCEPT
    if node.package in context.workspace.invalid.get(node.folder, ()):
        return _BROKEN
    return _NONE


def _of_entry(context: CommandContext, view: EnvironmentView, entry: Entry) -> Badge:
    state = context.activity.state(view.folder, entry.name)
    run_state = context.activity.run_states.get(view.folder)
    reading = context.activity.reading(view.folder, entry.name)
    standing = context.activity.standing(view.folder, entry.name)
    is_active = state == WorkerState.ACTIVE
    if reading and reading.blockage:
        return Badge(state, "error", "error")
    if standing != state:
        return _of_state(standing)
    if reading and is_active and reading.restart_for:
        return _RESTART
    if reading and is_active and reading.has_warning:
        return _warning(state)
    if view.withheld_from(entry) and not is_active:
        return _TO_ACCEPT
    if view.is_switched_off(entry):
        return _of_state(WorkerState.DISABLED)._replace(dimmed=True)
    is_live = run_state is not None and run_state.overview.status.is_live(entry.name)
    is_at_rest = not is_live and state != WorkerState.FAILED
    if is_at_rest and _is_invalid(context, view.folder, entry.name):
        return _INVALID
    if state == WorkerState.DISABLED:
        # It has been enabled since the state was read.
        return _NONE
    return _of_state(state)


def _is_invalid(context: CommandContext, folder: HostPath, name: str) -> bool:
    editor = context.tabs.editor_of(folder, name)
    if editor is not None and editor.is_dirty:
        return bool(editor.draft.faults())
    return name in context.workspace.invalid.get(folder, ())


def _of_environment(context: CommandContext, folder: HostPath) -> Badge:
    """Is green only while all that is in the environment is well."""
    state = context.activity.adapter_state(folder)
    run_state = context.activity.run_states.get(folder)
    is_settled = state in (AdapterState.RUNNING, AdapterState.STOPPED)
    if run_state and is_settled:
        worst = context.activity.derived(run_state, _worst_within)
        if worst is not None:
            return worst
    if context.workspace.invalid.get(folder) and (is_settled or not state):
        return _warning(state)
    return _of_state(state)


def _worst_within(run_state: RunState) -> Badge | None:
    status = run_state.overview.status
    readings = run_state.overview.readings.values()
    states = {reading.worker.state for reading in readings}
    if status.message or WorkerState.FAILED in states:
        return _of_state(WorkerState.FAILED)
    concerns = {gravest_concern(reading) for reading in readings}
    gravest = next((_of_state(each) for each in Concern if each in concerns), None)
    if not status.is_running:
        return gravest
    if any(reading.blockage for reading in readings):
        return _JOURNAL_FULL
    if WorkerState.RETRYING in states:
        return _of_state(WorkerState.RETRYING)
    if gravest is not None:
        return gravest
    if WorkerState.PAUSED in states:
        return _of_state(WorkerState.PAUSED)
    if any(reading.is_lagging for reading in readings):
        return _of_state(LAGGING)
    needs_restart = run_state.to_restart and not run_state.needs_only_start
    if status.awaits_upgrade or needs_restart:
        return _RESTART
    if WorkerState.STOPPED in states:
        return _PARTLY_STOPPED
    has_own_warning = run_state.overview.records.warnings or status.alert_faults
    if has_own_warning or any(reading.has_warning for reading in readings):
        return _warning(status.state)
    if WorkerState.LOADING in states:
        return _of_state(WorkerState.LOADING)
    return None
