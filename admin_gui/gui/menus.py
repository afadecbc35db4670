"""Every command of the window: its text, its key, when it applies, and the menus in which it stands."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QToolBar

from admin_gui.gui import dialogs, icons
from admin_gui.gui.bench import Bench

_Key = QKeySequence.StandardKey


class Command(NamedTuple):
    text: str
    #: The facts that must hold, from `_facts`.
    needs: str = ""
    keys: str | QKeySequence.StandardKey = ""
    icon: str = ""
    tip: str = ""


#: By `module.function` in `gui.commands`, or by `window.method`.
COMMANDS = {
    "entries.add_target": Command("Add &Target…", "setup", _Key.New, "add", "Send changes to one more place"),
    "entries.add_source": Command("Add &Source…", "setup", "", "sources", "Read changes from a queue or a file"),
    "environments.new": Command(
        "New &Environment…", "", "Ctrl+Shift+N", "environment", "Keep test and production apart"
    ),
    "environments.add_existing": Command("&Add Existing Environment…", "", _Key.Open, "folder"),
    "environments.clone": Command("&Clone…", "setup", "", "copy"),
    "environments.forget": Command("Re&move from List…", "environment"),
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
    "running.check": Command("&Check", "setup not_checking", "F7", "check", "See whether each target comes up"),
    "window.filter": Command("&Filter", "", _Key.Find, "search"),
    "window.focus_tree": Command("&Tree", "", "Ctrl+0"),
    "window.show_startup": Command("&Startup", "", "Ctrl+1"),
    "window.show_problems": Command("Pro&blems", "", "Ctrl+4"),
    "window.next_tab": Command("&Next Tab", "page", "Ctrl+PgDown"),
    "window.previous_tab": Command("Pre&vious Tab", "page", "Ctrl+PgUp"),
    "window.close": Command("&Quit", "", "Ctrl+Q"),
    "about.about": Command("&About"),
}

# A dash is a separator.
MENUS = {
    "&File": """entries.add_target entries.add_source - environments.new environments.add_existing
        - editing.save editing.save_all - editing.close editing.close_all - window.close""",
    "&Edit": """editing.undo editing.redo - entries.open_selected entries.rename entries.duplicate entries.switch
        entries.delete - window.filter""",
    "E&nvironment": """environments.settings entries.show_context environments.show_folder
        - packages.register_file packages.register_folder packages.register_installed
        - environments.clone environments.forget""",
    "&Adapter": "running.check editing.test",
    "&Window": """window.focus_tree window.show_startup window.show_problems - window.next_tab window.previous_tab
        - environments.preferences""",
    "&Help": "about.about",
}
_REGISTER = "packages.register_file packages.register_folder packages.register_installed"
CONTEXT_MENUS = {
    "environment": """entries.add_target entries.add_source packages.register_file - running.check
        - environments.settings entries.show_context environments.show_folder
        - entries.rename environments.clone environments.forget""",
    "sources": "entries.add_source",
    "targets": "entries.add_target packages.register_file",
    "type": "entries.add_target",
    "entry": """entries.open_selected editing.test entries.show_context
        - entries.rename entries.duplicate entries.switch - entries.delete""",
    "packages": _REGISTER,
    "package": "packages.rescan packages.replace - packages.deregister",
    "note": "entries.show_context environments.show_folder",
    "": "environments.new environments.add_existing",
}


def run(bench: Bench, name: str) -> None:
    module, function = name.split(".")
    with dialogs.reporting(bench.parent, COMMANDS[name].text.replace("&", "").rstrip("…")):
        getattr(importlib.import_module(f"admin_gui.gui.commands.{module}"), function)(bench)


class Menus(QObject):
    def __init__(self, window: QMainWindow, bench: Bench) -> None:
        super().__init__(window)
        self._bench = bench
        self.actions: dict[str, QAction] = {}
        for name, command in COMMANDS.items():
            action = self.actions[name] = QAction(command.text, window, statusTip=command.tip)
            if isinstance(command.keys, str):
                action.setShortcut(command.keys)
            else:
                action.setShortcuts(command.keys)
            if command.icon:
                action.setIcon(icons.icon(command.icon))
            keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            action.setToolTip((command.tip or action.toolTip()) + (f" ({keys})" if keys else ""))
            is_own = name.startswith("window.")
            call: Callable[[], object] = getattr(window, name[7:]) if is_own else partial(run, bench, name)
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

    def update(self) -> None:
        facts = {fact for fact, holds in self._facts().items() if holds}
        for name, command in COMMANDS.items():
            self.actions[name].setEnabled(facts.issuperset(command.needs.split()))
        self.actions["entries.switch"].setText("Disa&ble" if "enabled" in facts else "Ena&ble")
        self.actions["entries.switch"].setIcon(icons.icon("disabled" if "enabled" in facts else "good"))

    def _facts(self) -> dict[str, object]:
        workspace, tabs = self._bench.workspace, self._bench.tabs
        node, picture, editor = workspace.selected, workspace.current, tabs.editor
        setup, entry = picture.setup if picture else None, workspace.entry(node)
        return {
            "environment": picture,
            "setup": setup,
            "entry": entry,
            "enabled": setup and entry and setup.is_enabled(entry),
            "nameable": entry or (node and node.kind == "environment"),
            "package": setup and node and node.package in setup.packages,
            "page": tabs.count(),
            "unsaved": editor and editor.is_dirty,
            "any_unsaved": tabs.unsaved(),
            "undo": editor and editor.form.undo_stack.canUndo(),
            "redo": editor and editor.form.undo_stack.canRedo(),
            "not_checking": picture and picture.folder not in self._bench.activity.checks,
        }
