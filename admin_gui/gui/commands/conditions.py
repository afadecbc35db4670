"""The conditions under which commands apply.

They are asked on the window's thread after every change, so they only look at what is in memory.
"""

from __future__ import annotations

from admin_gui.gui.app.node import NodeKind
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.environment_view import EnvironmentView
from admin_gui.model.hosts import ServerPath
from admin_gui.model.readings import Reading
from admin_gui.model.status import AdapterState, Status, WorkerStatus
from admin_gui.sdk.load import LoadKind


def has_environment(context: CommandContext) -> bool:
    """Holds if an environment is selected, even one that cannot be opened."""
    return context.workspace.current is not None


def is_readable(context: CommandContext) -> bool:
    """Holds if the selected environment could be opened, and its host can be reached."""
    return _view(context) is not None


def is_reachable(context: CommandContext) -> bool:
    """Holds if an environment is selected whose host can be reached."""
    return has_environment(context) and context.workspace.outage(context.folder) is None


def is_on_server(context: CommandContext) -> bool:
    """Holds if the selected environment lies on a server, even one that cannot be reached."""
    return has_environment(context) and isinstance(context.folder, ServerPath)


def has_disabled_entries(context: CommandContext) -> bool:
    """Holds if a source or target of the selected environment is disabled."""
    view = _view(context)
    return view is not None and bool(view.disabled_names)


def has_code_to_accept(context: CommandContext) -> bool:
    """Holds if a package of the selected environment waits to be accepted."""
    view = _view(context)
    return view is not None and bool(view.withheld_packages)


def is_entry(context: CommandContext) -> bool:
    """Holds if a source or target is selected."""
    return _entry(context) is not None


def are_several(context: CommandContext) -> bool:
    """Holds if several sources, or several targets, are selected."""
    return is_readable(context) and bool(context.workspace.selected_together)


def is_target(context: CommandContext) -> bool:
    """Holds if a target is selected."""
    entry = _entry(context)
    return entry is not None and entry.kind == Kind.TARGET


def is_enabled(context: CommandContext) -> bool:
    """Holds if the selected source or target is enabled."""
    entry = _entry(context)
    return entry is not None and context.view.is_enabled(entry)


def has_preview(context: CommandContext) -> bool:
    """Holds if the selected entry's type can show what it would create."""
    entry = _entry(context)
    if entry is None:
        return False
    description = context.view.type_of(entry)
    return description is not None and description.has_preview


def can_be_renamed(context: CommandContext) -> bool:
    """Holds if the row of an environment, a source or a target is selected."""
    if not is_reachable(context):
        return False
    return context.node.kind == NodeKind.ENVIRONMENT or is_entry(context)


def is_package(context: CommandContext) -> bool:
    """Holds if a registered package, or one of its types, is selected."""
    view = _view(context)
    return view is not None and context.node.package in view.packages


def has_tabs(context: CommandContext) -> bool:
    """Holds if a tab is open."""
    return context.tabs.count() > 0


def is_unsaved(context: CommandContext) -> bool:
    """Holds if the tab in front has unsaved edits."""
    editor = context.tabs.editor
    return editor is not None and editor.is_dirty


def has_unsaved_tabs(context: CommandContext) -> bool:
    """Holds if any tab has unsaved edits."""
    return bool(context.tabs.unsaved())


def can_undo(context: CommandContext) -> bool:
    """Holds if the tab in front has an edit to undo."""
    editor = context.tabs.editor
    return editor is not None and editor.form.undo_stack.canUndo()


def can_redo(context: CommandContext) -> bool:
    """Holds if the tab in front has an edit to redo."""
    editor = context.tabs.editor
    return editor is not None and editor.form.undo_stack.canRedo()


def is_not_checking(context: CommandContext) -> bool:
    """Holds if no Check of the selected environment is under way."""
    return has_environment(context) and context.folder not in context.activity.checks


def adapter_is_stopped(context: CommandContext) -> bool:
    """Holds if the adapter is not known to run."""
    return _adapter_state(context) in ("", AdapterState.STOPPED, AdapterState.DIED)


def adapter_is_running(context: CommandContext) -> bool:
    """Holds if the adapter runs, and is neither starting nor stopping."""
    return _adapter_state(context) == AdapterState.RUNNING


def adapter_can_be_stopped(context: CommandContext) -> bool:
    """Holds if the adapter runs, or has frozen on its way down and can be ended by force."""
    if _adapter_state(context) == AdapterState.STOPPING:
        return context.folder not in context.activity.busy
    return adapter_is_running(context)


def needs_restart(context: CommandContext) -> bool:
    """Holds if something runs with other settings or code than are saved."""
    if not has_environment(context):
        return False
    run_state = context.activity.run_states.get(context.folder)
    return run_state is not None and bool(run_state.to_restart)


def is_live(context: CommandContext) -> bool:
    """Holds if the selected source or target runs."""
    entry = _entry(context)
    status = _status(context)
    return entry is not None and status is not None and status.is_live(entry.name)


def is_at_rest(context: CommandContext) -> bool:
    """Holds if the selected entry does not run, and the adapter is not on its way up or down."""
    settled = (AdapterState.STOPPED, AdapterState.DIED, AdapterState.RUNNING)
    return _adapter_state(context) in settled and not is_live(context)


def is_failing(context: CommandContext) -> bool:
    """Holds if the selected source or target has failed, or is being retried."""
    if _worker(context) is None:
        return False
    return context.activity.run_states[context.folder].is_failing(context.entry.name)


def can_set_aside(context: CommandContext) -> bool:
    """Holds if the selected entry is stuck at something that can be set aside."""
    worker = _worker(context)
    return worker is not None and worker.can_set_aside and is_failing(context)


def has_items_waiting(context: CommandContext) -> bool:
    """Holds if something that is set aside waits on the list of the selected entry."""
    reading = _reading(context)
    return reading is not None and reading.set_aside.waiting > 0


def has_failed(context: CommandContext) -> bool:
    """Holds if the selected source or target has a failure to show."""
    worker = _worker(context)
    return worker is not None and bool(worker.error)


def has_position(context: CommandContext) -> bool:
    """Holds for a target, and for a source that asks where to start."""
    worker = _worker(context)
    return is_target(context) or (worker is not None and worker.needs_position)


def is_offered_a_load(context: CommandContext) -> bool:
    """Holds if the selected target needs a load, or appends and could have one."""
    reading = _reading(context)
    return reading is not None and bool(reading.holdings.needs)


def appends(context: CommandContext) -> bool:
    """Holds if the selected target keeps a history, and not each record's present state."""
    reading = _reading(context)
    return is_target(context) and reading is not None and not reading.holdings.mirrors


def has_load(context: CommandContext) -> bool:
    """Holds if a first load or a reload of the selected target is ordered or under way."""
    reading = _reading(context)
    load = reading.holdings.load if reading else None
    return load is not None and load.kind in (LoadKind.FIRST, LoadKind.RELOAD)


def was_verified(context: CommandContext) -> bool:
    """Holds if Verify Data has come to a result for the selected target."""
    reading = _reading(context)
    return reading is not None and bool(reading.verification.verified_time)


def has_damage(context: CommandContext) -> bool:
    """Holds if Verify Data has found differences in the selected target that are not mended."""
    reading = _reading(context)
    return reading is not None and bool(reading.verification.damage)


def is_verifying(context: CommandContext) -> bool:
    """Holds if this window is verifying or repairing the selected target."""
    entry = _entry(context)
    return entry is not None and (context.folder, entry.name) in context.activity.verifies


def is_not_verifying(context: CommandContext) -> bool:
    """Holds unless `is_verifying` does."""
    return not is_verifying(context)


def _reading(context: CommandContext) -> Reading | None:
    entry = _entry(context)
    return context.activity.reading(context.folder, entry.name) if entry else None


def _view(context: CommandContext) -> EnvironmentView | None:
    current = context.workspace.current
    return current.view if current and is_reachable(context) else None


def _entry(context: CommandContext) -> Entry | None:
    if not is_reachable(context):
        return None
    if context.workspace.selected_together:
        return None  # a command for one must not pick among several
    return context.workspace.entry(context.workspace.selected)


def _adapter_state(context: CommandContext) -> str:
    if not has_environment(context):
        return ""
    return context.activity.adapter_state(context.folder)


def _status(context: CommandContext) -> Status | None:
    if not has_environment(context):
        return None
    run_state = context.activity.run_states.get(context.folder)
    return run_state.overview.status if run_state else None


def _worker(context: CommandContext) -> WorkerStatus | None:
    entry = _entry(context)
    status = _status(context)
    if entry is None or status is None:
        return None
    return status.workers.get(entry.name)
