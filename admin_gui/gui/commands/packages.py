"""Commands on an environment's packages."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QFileDialog, QListWidget, QProgressDialog

from admin_gui.actions.packages import registering, requirements
from admin_gui.environment.folder import CONTEXT
from admin_gui.gui.app import remembered
from admin_gui.gui.app.background import wait_for
from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.commands import conditions, environments
from admin_gui.gui.commands.command import command
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.widgets import labels
from admin_gui.model.packages import Package, Scan
from admin_gui.packages.scan import catalog
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.plurals import counted

_KINDS = "Packages (*.py *.whl *.zip *.jar);;All files (*)"


def _pick_file(context: CommandContext, title: str) -> str:
    start = str(remembered.value("packageFolder", str(Path.home())))
    chosen, _ = QFileDialog.getOpenFileName(context.parent, title, start, _KINDS)
    if chosen:
        remembered.set_value("packageFolder", str(Path(chosen).parent))
    return chosen


@command(
    "&Register Package…",
    when=[conditions.is_readable],
    key="Ctrl+Shift+O",
    icon="package",
    tip="Add your own types of target",
)
def register_file(context: CommandContext) -> None:
    if chosen := _pick_file(context, f"Register a package in {context.setup.name}"):
        register(context, context.folder, catalog.package_at(chosen))


@command("Register F&older…", when=[conditions.is_readable])
def register_folder(context: CommandContext) -> None:
    if chosen := QFileDialog.getExistingDirectory(
        context.parent, f"Register a folder in {context.setup.name}"
    ):
        register(context, context.folder, catalog.package_at(chosen))


@command("Register &Installed Package…", when=[conditions.is_readable])
def register_installed(context: CommandContext) -> None:
    installed = wait_for(context.parent, "Looking for installed packages", catalog.installed)
    if not installed:
        raise AdminError(
            "No installed distribution has an entry point in the group target_adapter."
        )
    dialog = prompts.Dialog(context.parent, "Register an installed package", "Register")
    choices = labels.named(QListWidget(), "Package")
    choices.addItems([package.title for package in installed])
    choices.setCurrentRow(0)
    dialog.body.addWidget(choices)
    if dialog.ask():
        register(context, context.folder, installed[choices.currentRow()])


def dropped(context: CommandContext, folder: Path, paths: Iterable[str]) -> None:
    for path in map(Path, paths):
        with prompts.reporting(context.parent, f"Cannot register {path.name}"):
            if (path / CONTEXT).exists():
                environments.add_folder(context, path.resolve())
            else:
                register(context, folder, catalog.package_at(path))


def _look_into(
    context: CommandContext, folder: Path, package: Package, *, to_register: bool = False
) -> Scan:
    setup, cancel = context.workspace.setup(folder), threading.Event()
    look = partial(registering.look_into, setup, package, cancel, to_register=to_register)
    if (scan := wait_for(context.parent, f"Reading {package.title}", look, cancel)).is_withheld:
        raise AdminError(f"{package.title}: {scan.error}")
    return scan


def _install(context: CommandContext, folder: Path, scan: Scan) -> Scan:
    setup, cancel = context.workspace.setup(folder), threading.Event()
    doing, latest = f"Installing the requirements of {scan.package.title}", deque[str](maxlen=1)

    def show_progress() -> None:
        if latest and isinstance(dialog := QApplication.activeModalWidget(), QProgressDialog):
            line = dialog.fontMetrics().elidedText(
                latest[0], Qt.TextElideMode.ElideRight, dialog.minimumWidth()
            )
            dialog.setLabelText(f"{doing}…\n{line}")

    timer = QTimer(interval=100)
    timer.timeout.connect(show_progress)
    timer.start()
    try:
        scan = wait_for(
            context.parent,
            doing,
            partial(requirements.install, setup, scan, latest.append, cancel),
            cancel,
        )
    finally:
        timer.stop()
    context.workspace.rescanned(scan)
    return scan


@command("Install Re&quirements…", when=[conditions.is_package])
def install_requirements(context: CommandContext) -> None:
    folder = context.folder
    scan = _look_into(context, folder, _selected(context))
    if reason := requirements.why_nothing_to_install(scan):
        prompts.tell(context.parent, "Nothing to install", reason, "info")
    elif prompts.choose(
        context.parent, "Install requirements", requirements.question(scan), ["Install"]
    ):
        _install(context, folder, scan)
        context.say(f"Installed the requirements of {scan.package.title}.")


def register(
    context: CommandContext, folder: Path, package: Package, in_place_of: Package | None = None
) -> None:
    scan = _look_into(context, folder, package, to_register=True)
    if scan.unmet_requirements:
        answers = ["Install and Register", "Register Only"]
        if not (
            answer := prompts.choose(
                context.parent, "Install requirements", requirements.question(scan), answers
            )
        ):
            return
        scan = _install(context, folder, scan) if answer == answers[0] else scan
    setup, package = context.workspace.setup(folder), scan.package
    if not scan.types and not scan.unmet_requirements:
        question = (
            f"No target or source was found in {package.title}.\n\n{registering.why_empty(scan)}\n\n"
            "If you register it anyway, its types appear as soon as that is mended."
        )
        if not prompts.choose(
            context.parent, "Nothing to register", question, ["Register Anyway"], risky=True
        ):
            return
    context.change(
        folder,
        f"Registering {package.title}",
        lambda: registering.register(setup, package, in_place_of=in_place_of),
    )
    targets = [each for each in scan.types if each.kind == "target"]
    context.workspace.select(
        Node(NodeKind.TYPE, folder, targets[0].class_name, package)
        if targets
        else Node(NodeKind.PACKAGE, folder, package=package)
    )
    context.say(
        f"Registered {package.title} in {setup.name}: {', '.join(each.name for each in scan.types) or 'no types yet'}."
    )


def _selected(context: CommandContext) -> Package:
    if context.node.package not in context.setup.packages or context.node.package is None:
        raise AdminError("Select a package first.")
    return context.node.package


@command("Replace by New &Version…", when=[conditions.is_package])
def replace(context: CommandContext) -> None:
    old = _selected(context)
    if chosen := _pick_file(context, f"Choose the new version of {old.title}"):
        register(context, context.folder, catalog.package_at(chosen), in_place_of=old)


@command("Scan &Again", when=[conditions.is_package], icon="restart")
def rescan(context: CommandContext) -> None:
    scan = _look_into(context, context.folder, _selected(context))
    context.workspace.rescanned(scan)
    context.say(f"{scan.package.title} has {counted(len(scan.types), 'type')}.")


@command("&Deregister", when=[conditions.is_package], icon="remove")
def deregister(context: CommandContext) -> None:
    setup, package = context.setup, _selected(context)
    users = ", ".join(entry.name for entry in registering.users_of(setup, package))
    question = f"Deregister {package.title} from {setup.name}? These keep their settings but cannot start: {users}."
    if not users or prompts.choose(
        context.parent, "Deregister", question, ["Deregister"], risky=True
    ):
        context.change(
            setup.folder,
            f"Deregistering {package.title}",
            lambda: registering.deregister(setup, package),
        )
        context.workspace.select(Node(NodeKind.PACKAGES, setup.folder))
        context.say(f"Deregistered {package.title}. Its files stay where they are.")
