"""The commands on an environment's packages."""

from __future__ import annotations

import threading
from collections.abc import Iterable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QListWidget

from admin_gui.gui.app import calling
from admin_gui.gui.app.installing import install_libraries
from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.commands import conditions, environments
from admin_gui.gui.commands.command import command
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.dialogs.file_picker import FilePicker
from admin_gui.gui.widgets import labels
from admin_gui.model.entries import Kind
from admin_gui.model.hosts import HostPath, ServerPath
from admin_gui.model.packages import Package, Scan
from admin_gui.model.run_state import Occasion
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.plurals import counted

_PACKAGES = FilePicker("Packages (*.py *.whl *.zip *.jar);;All files (*)", "packageFolder")


@command(
    "Re&gister Package…",
    when=[conditions.is_readable],
    key="Ctrl+Shift+O",
    icon="package",
    tip="Add your own types of target",
)
def register_file(context: CommandContext) -> None:
    """Registers a file that the user picks."""
    chosen = _PACKAGES.to_open(context.parent, f"Register a package in {context.view.name}")
    if chosen:
        register_path(context, context.folder, chosen)


@command("Register F&older…", when=[conditions.is_readable])
def register_folder(context: CommandContext) -> None:
    """Registers a folder that the user picks."""
    title = f"Register a folder in {context.view.name}"
    chosen = QFileDialog.getExistingDirectory(context.parent, title)
    if chosen:
        register_path(context, context.folder, Path(chosen))


@command("Register from the Server…", when=[conditions.is_readable, conditions.is_on_server])
def register_on_server(context: CommandContext) -> None:
    """Registers a file or a folder that lies on the environment's server already."""
    # Imported on first use, to keep the window's start quick.
    from admin_gui.gui.dialogs.server_browser import ServerBrowser, Wanted

    folder = context.folder
    assert isinstance(folder, ServerPath)
    title = f"Register a package in {context.view.name}"
    chosen = ServerBrowser(context.parent, title, folder, Wanted.FILE_OR_FOLDER).choose()
    if chosen:
        register_path(context, folder, chosen)


@command("Register &Installed Package…", when=[conditions.is_readable])
def register_installed(context: CommandContext) -> None:
    """Registers an installed distribution that the user picks from a list."""
    folder = context.folder
    installed = context.workspace.wait_for_call(
        context.parent,
        folder,
        "Looking for installed packages",
        lambda host: host.at(folder).system.installed_packages(),
    )
    if not installed:
        raise AdminError(
            "No package of sources or targets has been installed with pip. "
            "To use a file or a folder, choose Register Package."
        )
    dialog = prompts.Dialog(context.parent, "Register an installed package", "Register")
    choices = labels.named(QListWidget(), "Package")
    choices.addItems([package.title for package in installed])
    choices.setCurrentRow(0)
    dialog.body.addWidget(choices)
    if not dialog.ask():
        return
    package = installed[choices.currentRow()]
    scan = context.call(
        folder,
        f"Registering {package.title}",
        lambda service: service.packages.register(package),
        threading.Event(),
    )
    _show_registered(context, folder, scan)


@command("Replace by New &Version…", when=[conditions.is_package])
def replace(context: CommandContext) -> None:
    """Registers a file in place of the selected package, whose targets go over to it."""
    old = _selected_package(context)
    chosen = _PACKAGES.to_open(context.parent, f"Choose the new version of {old.title}")
    if chosen:
        register_path(context, context.folder, chosen, in_place_of=old)


@command("Install Re&quirements…", when=[conditions.is_package])
def install_requirements(context: CommandContext) -> None:
    """Installs the libraries that the selected package lacks."""
    package = _selected_package(context)
    outcome = context.call(
        context.folder,
        f"Installing the requirements of {package.title}",
        lambda service: service.packages.install_requirements(package),
        threading.Event(),
    )
    if outcome.why_nothing_to_install:
        prompts.tell(context.parent, "Nothing to install", outcome.why_nothing_to_install, "info")
    else:
        context.say(f"Installed the requirements of {package.title}.")


def _missing_libraries(context: CommandContext) -> list[str]:
    environment = context.workspace.current
    if environment is None:
        return []
    problems = context.workspace.problems.get(environment.folder, [])
    names = [name for problem in problems for name in problem.libraries_to_install]
    run_state = context.activity.run_states.get(environment.folder)
    if run_state and run_state.reports:
        startups = run_state.reports[run_state.latest].startups.values()
        names += [name for startup in startups for name in startup.libraries_to_install]
    return list(dict.fromkeys(names))


def _lacks_libraries(context: CommandContext) -> bool:
    return bool(_missing_libraries(context))


@command("Install Mi&ssing Libraries…", when=[conditions.is_readable, _lacks_libraries])
def install_missing(context: CommandContext) -> None:
    """Installs the libraries that the selected environment's problems or last Check ask for.

    A Check that has failed for want of them is repeated.
    """
    folder = context.folder
    names = _missing_libraries(context)
    to_check = _to_check_again(context)
    if not install_libraries(context.workspace, context.parent, folder, names):
        return
    context.say(f"Installed {', '.join(names)}.")
    if to_check and folder not in context.activity.checks:
        context.activity.check(folder, to_check)


def _to_check_again(context: CommandContext) -> list[str]:
    """Returns those that the last Check brought up and that are enabled, if it lacked a library."""
    run_state = context.activity.run_states.get(context.folder)
    if run_state is None or not run_state.did_check_lack_library:
        return []
    checked = run_state.reports[Occasion.CHECK].startups
    view = context.view
    entries = filter(None, map(view.find, checked))
    return [entry.name for entry in entries if not view.is_switched_off(entry)]


@command("S&can Again", when=[conditions.is_package], icon="restart")
def rescan(context: CommandContext) -> None:
    """Scans the selected package afresh."""
    package = _selected_package(context)
    scan = context.call(
        context.folder,
        f"Reading {package.title}",
        lambda service: service.packages.rescan(package),
        threading.Event(),
    )
    context.say(f"{package.title} has {counted(len(scan.types), 'type')}.")


@command("&Deregister", when=[conditions.is_package], icon="remove")
def deregister(context: CommandContext) -> None:
    """Deregisters the selected package."""
    folder = context.folder
    package = _selected_package(context)
    doing = f"Deregistering {package.title}"
    context.call(folder, doing, lambda service: service.packages.deregister(package))
    context.workspace.select(Node(NodeKind.PACKAGES, folder))
    context.say(f"Deregistered {package.title}. Its files stay where they are.")


def dropped(context: CommandContext, folder: HostPath, paths: Iterable[str]) -> None:
    """Registers each dropped package, and adds each dropped environment to the list."""
    for path in map(Path, paths):
        with prompts.reporting(context.parent, f"Cannot register {path.name}"):
            _take_dropped(context, folder, path)


def _take_dropped(context: CommandContext, folder: HostPath, path: Path) -> None:
    environment_folder = calling.call_host(
        context.parent, f"Reading {path.name}", lambda host: host.system.environment_at(path)
    )
    if environment_folder:
        environments.add_folder(context, environment_folder)
    else:
        register_path(context, folder, path)


def register_path(
    context: CommandContext, folder: HostPath, path: HostPath, in_place_of: Package | None = None
) -> None:
    """Registers the package at a path, which is uploaded if need be, and selects it."""
    doing = f"Registering {path.name}"
    scan = context.call_with_files(folder, doing, lambda files: files.register(path, in_place_of))
    _show_registered(context, folder, scan)


def _show_registered(context: CommandContext, folder: HostPath, scan: Scan) -> None:
    context.workspace.select(_node_to_select(folder, scan))
    type_names = ", ".join(found.name for found in scan.types) or "no types yet"
    environment_name = context.workspace.view(folder).name
    context.say(f"Registered {scan.package.title} in {environment_name}: {type_names}.")
    if scan.libraries_to_install:
        install_libraries(context.workspace, context.parent, folder, scan.libraries_to_install)


def _node_to_select(folder: HostPath, scan: Scan) -> Node:
    """Returns the row of a package's first type of target, or else the package's own."""
    for found in scan.types:
        if Kind(found.kind) is Kind.TARGET:
            return Node(NodeKind.TYPE, folder, found.class_name, scan.package)
    return Node(NodeKind.PACKAGE, folder, package=scan.package)


def _selected_package(context: CommandContext) -> Package:
    package = context.node.package
    if package is None or package not in context.view.packages:
        raise AdminError("Select a package first.")
    return package
