"""Every command of the window can be reached, and works in a state in which it applies."""

import importlib
import json
import pkgutil
import shutil
from pathlib import Path

import pytest
from PySide6.QtWidgets import QApplication

import admin_gui.gui.commands
from admin_gui.actions.environments import lifecycle
from admin_gui.actions.running import steering
from admin_gui.environment import user_folders
from admin_gui.gui.commands import (
    about,
    alerts,
    all_environments,
    authoring,
    captures,
    contents,
    editing,
    entries,
    environments,
    jobs,
    manual,
    navigation,
    overview,
    packages,
    records,
    running,
    servers,
    set_aside,
    several,
    target_data,
    transfers,
    versions,
)
from admin_gui.gui.commands.command import WindowCommand
from admin_gui.gui.manual.window import ManualWindow
from admin_gui.gui.window import menus
from admin_gui.service import Host
from tests.fixtures import Site

PICKY = """
    from admin_gui.sdk import AbstractTarget, String

    class Picky(AbstractTarget):
        def getMetadata(self):
            return [String("remark", "Remark")]

        def insert(self, event):
            raise ValueError("not that one")

        def preview(self, events):
            return "nothing"
"""


def declared_commands():
    """Returns every command in the modules of `gui.commands`."""
    package = admin_gui.gui.commands
    found = set()
    for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        members = vars(importlib.import_module(module.name)).values()
        found.update(member for member in members if isinstance(member, WindowCommand))
    return found


class Tour:
    """Triggers commands through their actions, and notes which."""

    def __init__(self, operator):
        self.operator = operator
        self.triggered = set()

    def wait_until_applies(self, command):
        """Waits until a command is enabled, and the adapter is not busy."""
        window = self.operator.window
        self.operator.until(
            lambda: window.commands[command].isEnabled() and not window.activity.busy
        )

    def trigger(self, command, *answers):
        """Triggers a command once it applies, and answers its dialogs."""
        self.wait_until_applies(command)
        self.operator.expect(*answers)
        self.operator.window.commands[command].trigger()
        self.operator.until(self.operator.has_answered_all)
        self.operator.window.activateWindow()
        QApplication.processEvents()
        self.triggered.add(command)

    def open_and_dismiss(self, *commands):
        """Triggers commands that each open a dialog, and closes that unused."""
        for command in commands:
            self.trigger(command, self._dismiss)

    def _dismiss(self, dialog):
        # A box that reports an error has OK alone.
        self.operator.press(self.operator.way_out_of(dialog), dialog)


@pytest.fixture
def live(tmp_path, write):
    """An environment with a source, and a target that refuses the source's event."""
    lifecycle.create(tmp_path / "Other")
    site = Site(lifecycle.create(tmp_path / "Live"))
    event = {"op": "insert", "file": "F", "data": {"ISN": 1}}
    write("Live/events.jsonl", json.dumps(event) + "\n")
    site.package = write("picky.py", PICKY)
    site.register(site.package)
    site.add("In", {"source": "events.jsonl"}, "Event File", "source")
    site.add("One", {}, "Picky")
    yield site
    steering.stop(site.folder)


def move_about(tour):
    """Visits the views, the tree and the pages."""
    for command in (
        all_environments.show_all_environments,
        overview.show_overview,
        navigation.show_startup,
        navigation.show_monitor,
        navigation.show_log,
        navigation.show_problems,
        navigation.toggle_views,
        navigation.focus_filter,
        navigation.focus_tree,
        environments.show_folder,
        environments.settings,
        entries.show_context,
        versions.compare,
        versions.history,
        records.show_kept_records,
        captures.inspect,
        running.show_events,
        set_aside.show_set_aside,
        navigation.next_tab,
        navigation.previous_tab,
        editing.close,
        editing.close_all,
    ):
        tour.trigger(command)
    tour.trigger(manual.show_help)
    tour.trigger(manual.show_manual)
    tour.operator.window.findChild(ManualWindow).close()
    tour.trigger(about.about, "OK")


def open_the_environments_dialogs(tour):
    """Opens each dialog that needs no more than an environment."""
    tour.trigger(alerts.mute, "Mute")
    tour.trigger(alerts.unmute)
    tour.trigger(alerts.send_test, "OK")
    tour.open_and_dismiss(alerts.support_bundle)
    tour.open_and_dismiss(
        navigation.preferences,
        entries.add_source,
        entries.add_target,
        environments.new,
        environments.add_existing,
        environments.clone,
        environments.forget,
        authoring.new_package,
        authoring.new_source_package,
        packages.register_file,
        packages.register_folder,
        jobs.import_job,
        transfers.export,
        transfers.back_up,
        transfers.import_archive,
        transfers.promote,
    )
    # It lists what this machine has installed, or says that there is nothing.
    tour.trigger(packages.register_installed, lambda dialog: dialog.reject())


def work_on_a_server(tour, folder):
    """Adds a server's environment, and uses the commands that only such a one has."""
    tour.trigger(servers.add, tour.operator.filling("Add", Host=str(folder)))
    tour.operator.until(tour.operator.window.commands[packages.register_on_server].isEnabled)
    tour.open_and_dismiss(servers.edit_connection, packages.register_on_server)
    tour.trigger(servers.reconnect)


def work_on_a_package(tour):
    """Uses the commands of a package's row."""
    tour.operator.expand("Packages")
    tour.operator.select("picky.py")
    tour.trigger(packages.rescan)
    tour.trigger(packages.install_requirements, "OK")
    tour.open_and_dismiss(packages.replace, packages.deregister)


def work_on_a_target(tour):
    """Uses the commands of a target's row, and of its editor."""
    tour.operator.select("One")
    tour.trigger(navigation.open_selected)
    tour.operator.type("Remark", "x")
    for command in (editing.save, editing.undo, editing.save_all, editing.redo, editing.save):
        tour.trigger(command)
    tour.trigger(editing.test)
    tour.open_and_dismiss(
        entries.rename, entries.duplicate, entries.delete, authoring.try_events, jobs.preview
    )
    tour.trigger(entries.switch)
    tour.trigger(environments.enable_all, "Enable All")
    tour.trigger(environments.make_mask_key)
    user_folders.key_file().unlink()
    tour.trigger(environments.replace_lost_key, "Replace the Key")


def run_the_adapter(tour):
    """Starts the adapter, deals with the target's failure, and stops it."""
    tour.trigger(running.check)
    tour.wait_until_applies(running.check)
    tour.trigger(running.start)
    tour.open_and_dismiss(running.show_failure, running.choose_position)
    for command in (running.retry, running.restart_one, running.stop_one, running.start_one):
        tour.trigger(command)
    tour.wait_until_applies(running.stop_one)
    tour.operator.type("Remark", "y")
    for command in (editing.save, running.restart_changed, running.restart):
        tour.trigger(command)
    tour.trigger(running.set_aside, "Set Aside")
    tour.operator.select("One")
    tour.open_and_dismiss(set_aside.resend)
    tour.trigger(running.stop)
    tour.wait_until_applies(running.start)


def mend_a_target(tour, site):
    """Verifies a mirror that has lost its record, repairs it, and gives it a new destination."""
    site.register(Path(shutil.copy(Path(__file__).with_name("shelves.py"), site.folder)))
    site.add("Copy", {}, "Shelf")
    tour.operator.select("Copy")
    tour.trigger(running.start_one)
    tour.wait_until_applies(running.stop)
    tour.operator.until((site.folder / "Copy.shelf").exists)
    tour.trigger(running.stop)
    tour.wait_until_applies(running.start)
    (site.folder / "Copy.shelf").unlink()
    tour.trigger(contents.show_contents)
    tour.trigger(target_data.verify)
    tour.open_and_dismiss(target_data.save_report, target_data.repair, target_data.reload)
    (site.folder / "Copy.gate").write_text("reading")
    tour.trigger(target_data.verify)
    tour.trigger(target_data.cancel_verify)
    site.save({"room": "cellar"}, "Copy")
    tour.trigger(target_data.choose_load, "Reload Now")
    tour.open_and_dismiss(target_data.give_up_load)
    tour.operator.select("One")
    tour.open_and_dismiss(target_data.reload_with_refresh)


def work_on_several(tour):
    """Uses the commands of two targets that are selected together."""
    nodes = [tour.operator.select(name).node for name in ("One", "Copy")]
    tour.operator.window.workspace.select(nodes[0], nodes)
    tour.open_and_dismiss(several.edit)
    for command in (several.disable, several.enable, several.test):
        tour.trigger(command)
    tour.wait_until_applies(several.test)
    tour.trigger(several.start)
    tour.trigger(several.stop)
    tour.trigger(running.stop)
    tour.wait_until_applies(running.start)
    tour.operator.select("One")


def test_every_command_works_where_it_applies(operator, live, remote, tmp_path, monkeypatch):
    monkeypatch.setattr("PySide6.QtGui.QDesktopServices.openUrl", lambda url: True)
    operator.start(live.folder)
    operator.window.tree.collapse(operator.index_of("Other"))
    tour = Tour(operator)

    move_about(tour)
    open_the_environments_dialogs(tour)
    work_on_a_package(tour)
    work_on_a_target(tour)
    run_the_adapter(tour)
    mend_a_target(tour, live)
    work_on_several(tour)
    source = live.package.read_text()
    live.package.write_text(f"import tinylib\n{source}")
    tour.open_and_dismiss(packages.install_missing)
    live.package.write_text(source)
    live.save({"@protected": "true"}, "")
    live.package.write_text(live.package.read_text() + "# changed\n")
    tour.open_and_dismiss(transfers.accept)
    far = Host().at(remote.server).environments.create(remote.path(tmp_path / "Far"))
    work_on_a_server(tour, far.folder)
    tour.trigger(navigation.close_window)

    assert [command.title for command in declared_commands() - tour.triggered] == []


def test_every_command_stands_in_a_menu():
    assert declared_commands() == set(menus.all_commands())


def test_no_two_commands_share_a_key(operator, opened):
    actions = [operator.window.commands[command] for command in menus.all_commands()]
    keys = [key.toString() for action in actions for key in action.shortcuts()]
    assert len(keys) == len(set(keys))
