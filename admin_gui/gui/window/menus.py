"""Every command of the window: its text, its key, when it applies, and the menus in which it stands."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QToolBar

from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.theme import icons

if TYPE_CHECKING:
    from admin_gui.gui.window.main_window import MainWindow

_Key = QKeySequence.StandardKey


class Command(NamedTuple):
    text: str
    #: The facts that must hold, from `_facts`.
    needs: str = ""
    keys: str | QKeySequence.StandardKey = ""
    #: Its name, and perhaps its colour.
    icon: str = ""
    tip: str = ""


#: By `module.function` in `gui.commands`, by `window.method`, or by `view.title`.
COMMANDS = {
    "entries.add_target": Command(
        "Add &Target…", "setup", _Key.New, "add", "Send changes to one more place"
    ),
    "entries.add_source": Command(
        "Add S&ource…", "setup", "", "sources", "Read changes from a queue or a file"
    ),
    "environments.new": Command(
        "New &Environment…", "", "Ctrl+Shift+N", "environment", "Keep test and production apart"
    ),
    "environments.add_existing": Command("&Add Existing Environment…", "", _Key.Open, "folder"),
    "environments.clone": Command("&Clone…", "setup", "", "copy"),
    "environments.forget": Command("Re&move from List…", "environment"),
    "environments.enable_all": Command("Enable A&ll…", "any_disabled", "", "good"),
    "environments.settings": Command("Se&ttings", "setup", "", "settings"),
    "environments.show_folder": Command("Open &Folder", "environment", "", "folder"),
    "environments.preferences": Command("&Preferences…", "", "Ctrl+,", "settings"),
    "packages.register_file": Command(
        "&Register Package…", "setup", "Ctrl+Shift+O", "package", "Add your own types of target"
    ),
    "packages.register_folder": Command("Register F&older…", "setup"),
    "packages.register_installed": Command("Register &Installed Package…", "setup"),
    "packages.rescan": Command("Scan &Again", "package", "", "restart"),
    "packages.replace": Command("Replace by New &Version…", "package"),
    "packages.deregister": Command("&Deregister", "package", "", "remove"),
    "editing.save": Command("&Save", "unsaved", _Key.Save, "save"),
    "editing.save_all": Command("Save A&ll", "any_unsaved", "Ctrl+Shift+S", "save-all"),
    "editing.close": Command("&Close", "page", "Ctrl+W"),
    "editing.close_all": Command("Close All", "page", "Ctrl+Shift+W"),
    "editing.undo": Command("&Undo", "undo", _Key.Undo, "undo"),
    "editing.redo": Command("&Redo", "redo", _Key.Redo, "redo"),
    "editing.test": Command("&Test", "entry", "Ctrl+T", "test"),
    "entries.open_selected": Command("&Open", "entry", "", "edit"),
    "entries.rename": Command("Re&name…", "nameable", "F2"),
    "entries.duplicate": Command("Du&plicate…", "entry", "Ctrl+Shift+D", "copy"),
    "entries.switch": Command("Disable", "entry", "Ctrl+Shift+E", "disabled"),
    "entries.delete": Command("&Delete…", "entry", _Key.Delete, "delete"),
    "entries.show_context": Command("Show context.&xml", "environment", "Ctrl+Shift+X", "code"),
    "running.check": Command(
        "&Check", "setup not_checking", "F7", "check", "See whether each target comes up"
    ),
    "running.start": Command(
        "&Start", "setup stopped", "F5", "start good", "Run the adapter, and watch it"
    ),
    "running.stop": Command("St&op", "setup stoppable", "Shift+F5", "stop error"),
    "running.restart": Command("&Restart", "setup running", "Ctrl+Shift+F5", "restart"),
    "running.restart_changed": Command("Restart What Has C&hanged", "running changed"),
    "running.start_one": Command("Start This One", "entry enabled resting", "", "start"),
    "running.stop_one": Command("Stop This One", "running live", "", "stop"),
    "running.restart_one": Command("Restart This One", "running live", "", "restart"),
    "running.retry": Command("Retry &Now", "running failing"),
    "running.set_aside": Command("Set &Aside…", "stuck"),
    "running.choose_position": Command("Choose &Where to Start…", "has_position"),
    "running.show_failure": Command("Show Last &Failure…", "has_failed", "", "error"),
    "running.show_events": Command("Latest &Events", "setup", "Ctrl+Shift+L", "eye"),
    "versions.compare": Command("Compar&e", "setup", "", "compare"),
    "versions.history": Command("&History", "setup", "Ctrl+Shift+H", "history"),
    "transfers.promote": Command("&Promote…", "setup", "Ctrl+Shift+P", "promote"),
    "transfers.export": Command("E&xport Environment…", "setup"),
    "transfers.import_archive": Command("&Import Environment…"),
    "transfers.accept": Command("&Accept Changed Code…", "withheld", "", "lock"),
    "authoring.new_package": Command("New Target &Package…", "", "", "code"),
    "authoring.try_events": Command("Tr&y…", "target", "Ctrl+Shift+T"),
    "jobs.import_job": Command("Import &go-etl Job…", "setup"),
    "jobs.preview": Command("Pre&view…", "previewable"),
    "packages.install_requirements": Command("Install Re&quirements…", "package"),
    "window.filter": Command("&Filter", "", _Key.Find, "search"),
    "window.focus_tree": Command("&Tree", "", "Ctrl+0"),
    "view.Startup": Command("&Startup", "", "Ctrl+1"),
    "view.Monitor": Command("&Monitor", "", "Ctrl+2"),
    "view.Log": Command("&Log", "", "Ctrl+3"),
    "view.Problems": Command("Pro&blems", "", "Ctrl+4"),
    "window.toggle_views": Command("&Hide or Show the Views", "", "Ctrl+J"),
    "window.next_tab": Command("&Next Tab", "page", "Ctrl+PgDown"),
    "window.previous_tab": Command("Pre&vious Tab", "page", "Ctrl+PgUp"),
    "window.close": Command("&Quit", "", "Ctrl+Q"),
    "about.about": Command("&About"),
}

# A dash is a separator.
MENUS = {
    "&File": """entries.add_target entries.add_source - environments.new authoring.new_package environments.add_existing
        - transfers.import_archive transfers.export jobs.import_job
        - editing.save editing.save_all - editing.close editing.close_all - window.close""",
    "&Edit": """editing.undo editing.redo - entries.open_selected entries.rename entries.duplicate entries.switch
        entries.delete - window.filter""",
    "E&nvironment": """environments.settings entries.show_context environments.show_folder
        - versions.history versions.compare transfers.promote
        - packages.register_file packages.register_folder packages.register_installed transfers.accept
        - environments.enable_all environments.clone environments.forget""",
    "&Adapter": """running.check running.start running.stop running.restart running.restart_changed
        - editing.test authoring.try_events jobs.preview - running.start_one running.stop_one running.restart_one
        - running.show_failure running.retry running.set_aside running.choose_position - running.show_events""",
    "&Window": """window.focus_tree view.Startup view.Monitor view.Log view.Problems window.toggle_views
        - window.next_tab window.previous_tab - environments.preferences""",
    "&Help": "about.about",
}
# In these, a command that does not apply is left out.
CONTEXT_MENUS = {
    "environment": """entries.add_target entries.add_source packages.register_file transfers.accept
        - running.check running.start running.stop running.restart
        - environments.settings versions.history versions.compare entries.show_context environments.show_folder
        - entries.rename environments.enable_all environments.clone transfers.export environments.forget""",
    "sources": "entries.add_source environments.enable_all",
    "targets": "entries.add_target packages.register_file transfers.promote environments.enable_all",
    "type": "entries.add_target transfers.accept",
    "entry": """entries.open_selected editing.test authoring.try_events transfers.accept
        - running.start_one running.stop_one running.restart_one running.show_failure
        - entries.rename entries.duplicate entries.switch
        - transfers.promote versions.history entries.show_context - entries.delete""",
    "running": """entries.open_selected - running.start_one running.stop_one running.restart_one
        - running.show_failure running.retry running.set_aside running.choose_position""",
    "packages": """packages.register_file packages.register_folder packages.register_installed transfers.accept
        - authoring.new_package""",
    "package": "transfers.accept packages.rescan packages.install_requirements packages.replace - packages.deregister",
    "note": "entries.show_context environments.show_folder",
    "": "environments.new environments.add_existing transfers.import_archive",
}


def run(bench: CommandContext, name: str, *arguments: object) -> None:
    module, function = name.split(".")
    with prompts.reporting(bench.parent, COMMANDS[name].text.replace("&", "").rstrip("…")):
        getattr(importlib.import_module(f"admin_gui.gui.commands.{module}"), function)(
            bench, *arguments
        )


class Menus(QObject):
    def __init__(self, window: MainWindow, bench: CommandContext) -> None:
        super().__init__(window)
        self._bench = bench
        self._shown_facts: set[str] | None = None
        self.actions: dict[str, QAction] = {}
        for name, command in COMMANDS.items():
            action = self.actions[name] = QAction(command.text, window, statusTip=command.tip)
            if isinstance(command.keys, str):
                action.setShortcut(command.keys)
            else:
                action.setShortcuts(command.keys)
            if command.icon:
                action.setIcon(icons.icon(*command.icon.split()))
            keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            action.setToolTip((command.tip or action.toolTip()) + (f" ({keys})" if keys else ""))
            owner, _, member = name.partition(".")
            call: Callable[[], object] = (
                getattr(window, member) if owner == "window" else partial(run, bench, name)
            )
            if owner == "view":
                call = partial(window.show_view, member, focus=True)
            action.triggered.connect(lambda _=False, call=call: call())
        for title, names in MENUS.items():
            self.fill(window.menuBar().addMenu(title), names.split())
        for signal in (
            bench.workspace.changed,
            bench.workspace.selection_changed,
            bench.tabs.changed,
            bench.activity.changed,
        ):
            signal.connect(self.update)

    def fill(self, menu: QMenu | QToolBar, names: Iterable[str]) -> None:
        for name in names:
            if name == "-":
                menu.addSeparator()
            else:
                menu.addAction(self.actions[name])

    def pop_up(self, kind: str, position: QPoint) -> None:
        menu = QMenu(self._bench.parent)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.fill(
            menu,
            [
                name
                for name in CONTEXT_MENUS[kind].split()
                if name == "-" or self.actions[name].isEnabled()
            ],
        )
        menu.popup(position)

    def update(self) -> None:
        facts = {fact for fact, holds in self._facts().items() if holds}
        if facts == self._shown_facts:
            return
        self._shown_facts = facts
        for name, command in COMMANDS.items():
            self.actions[name].setEnabled(facts.issuperset(command.needs.split()))
        self.actions["entries.switch"].setText("Disa&ble" if "enabled" in facts else "Ena&ble")
        self.actions["entries.switch"].setIcon(
            icons.icon("disabled" if "enabled" in facts else "good")
        )

    def _facts(self) -> dict[str, object]:
        workspace, tabs = self._bench.workspace, self._bench.tabs
        node, environment, editor = workspace.selected, workspace.current, tabs.editor
        view, entry = environment.view if environment else None, workspace.entry(node)
        activity, found = (
            self._bench.activity,
            view.type_of(entry) if view and entry else None,
        )
        run_state, state = (
            (
                activity.run_states.get(environment.folder),
                activity.adapter_state(environment.folder),
            )
            if environment
            else (None, "")
        )
        worker = run_state.overview.status.workers.get(entry.name) if run_state and entry else None
        is_live = bool(run_state and entry and run_state.overview.status.is_live(entry.name))
        is_failing = bool(run_state and entry and run_state.is_failing(entry.name))
        return {
            "stopped": state in ("", "Stopped", "Died"),
            "running": state == "Running",
            # One that has frozen on its way down can be ended by force.
            "stoppable": state == "Running"
            or (environment and state == "Stopping" and environment.folder not in activity.busy),
            "changed": run_state and run_state.to_restart,
            "live": is_live,
            "resting": state in ("Stopped", "Died", "Running") and not is_live,
            "failing": worker and is_failing,
            "stuck": worker and is_failing and worker.can_set_aside,
            "has_failed": worker and worker.error,
            "target": entry and entry.kind == "target",
            "has_position": entry
            and (entry.kind == "target" or (worker and worker.needs_position)),
            "previewable": found and found.has_preview,
            "withheld": view and view.withheld_packages,
            "environment": environment,
            "setup": view,
            "entry": entry,
            "enabled": view and entry and view.is_enabled(entry),
            "any_disabled": view and not all(map(view.is_enabled, view.entries())),
            "nameable": entry or (node and node.kind == "environment"),
            "package": view and node and node.package in view.packages,
            "page": tabs.count(),
            "unsaved": editor and editor.is_dirty,
            "any_unsaved": tabs.unsaved(),
            "undo": editor and editor.form.undo_stack.canUndo(),
            "redo": editor and editor.form.undo_stack.canRedo(),
            "not_checking": environment and environment.folder not in self._bench.activity.checks,
        }
