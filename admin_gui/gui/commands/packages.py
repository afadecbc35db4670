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
from admin_gui.gui.app.background import wait_for
from admin_gui.gui.app.workspace import Node
from admin_gui.gui.commands import environments
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.theme import appearance
from admin_gui.gui.widgets import layouts, text
from admin_gui.model.packages import Package, Scan
from admin_gui.packages.scan import catalog
from admin_gui.sdk.errors import AdminError

_KINDS = "Packages (*.py *.whl *.zip *.jar);;All files (*)"


def _pick_file(bench: CommandContext, title: str) -> str:
    start = str(appearance.remembered().value("packageFolder", str(Path.home())))
    chosen, _ = QFileDialog.getOpenFileName(bench.parent, title, start, _KINDS)
    if chosen:
        appearance.remembered().setValue("packageFolder", str(Path(chosen).parent))
    return chosen


def register_file(bench: CommandContext) -> None:
    if chosen := _pick_file(bench, f"Register a package in {bench.setup.name}"):
        register(bench, bench.folder, catalog.package_at(chosen))


def register_folder(bench: CommandContext) -> None:
    if chosen := QFileDialog.getExistingDirectory(
        bench.parent, f"Register a folder in {bench.setup.name}"
    ):
        register(bench, bench.folder, catalog.package_at(chosen))


def register_installed(bench: CommandContext) -> None:
    installed = wait_for(bench.parent, "Looking for installed packages", catalog.installed)
    if not installed:
        raise AdminError(
            "No installed distribution has an entry point in the group target_adapter."
        )
    dialog = prompts.Dialog(bench.parent, "Register an installed package", "Register")
    choices = layouts.named(QListWidget(), "Package")
    choices.addItems([package.title for package in installed])
    choices.setCurrentRow(0)
    dialog.body.addWidget(choices)
    if dialog.ask():
        register(bench, bench.folder, installed[choices.currentRow()])


def dropped(bench: CommandContext, folder: Path, paths: Iterable[str]) -> None:
    for path in map(Path, paths):
        with prompts.reporting(bench.parent, f"Cannot register {path.name}"):
            if (path / CONTEXT).exists():
                environments.add_folder(bench, path.resolve())
            else:
                register(bench, folder, catalog.package_at(path))


def _look_into(
    bench: CommandContext, folder: Path, package: Package, *, to_register: bool = False
) -> Scan:
    setup, cancel = bench.workspace.setup(folder), threading.Event()
    look = partial(registering.look_into, setup, package, cancel, to_register=to_register)
    if (scan := wait_for(bench.parent, f"Reading {package.title}", look, cancel)).is_withheld:
        raise AdminError(f"{package.title}: {scan.error}")
    return scan


def _install(bench: CommandContext, folder: Path, scan: Scan) -> Scan:
    setup, cancel = bench.workspace.setup(folder), threading.Event()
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
            bench.parent,
            doing,
            partial(requirements.install, setup, scan, latest.append, cancel),
            cancel,
        )
    finally:
        timer.stop()
    bench.workspace.rescanned(scan)
    return scan


def install_requirements(bench: CommandContext) -> None:
    folder = bench.folder
    scan = _look_into(bench, folder, _selected(bench))
    if reason := requirements.why_nothing_to_install(scan):
        prompts.tell(bench.parent, "Nothing to install", reason, "info")
    elif prompts.choose(
        bench.parent, "Install requirements", requirements.question(scan), ["Install"]
    ):
        _install(bench, folder, scan)
        bench.say(f"Installed the requirements of {scan.package.title}.")


def register(
    bench: CommandContext, folder: Path, package: Package, in_place_of: Package | None = None
) -> None:
    scan = _look_into(bench, folder, package, to_register=True)
    if scan.unmet_requirements:
        answers = ["Install and Register", "Register Only"]
        if not (
            answer := prompts.choose(
                bench.parent, "Install requirements", requirements.question(scan), answers
            )
        ):
            return
        scan = _install(bench, folder, scan) if answer == answers[0] else scan
    setup, package = bench.workspace.setup(folder), scan.package
    if not scan.types and not scan.unmet_requirements:
        question = (
            f"No target or source was found in {package.title}.\n\n{registering.why_empty(scan)}\n\n"
            "If you register it anyway, its types appear as soon as that is mended."
        )
        if not prompts.choose(
            bench.parent, "Nothing to register", question, ["Register Anyway"], risky=True
        ):
            return
    bench.change(
        folder,
        f"Registering {package.title}",
        lambda: registering.register(setup, package, in_place_of=in_place_of),
    )
    targets = [each for each in scan.types if each.kind == "target"]
    bench.workspace.select(
        Node("type", folder, targets[0].class_name, package)
        if targets
        else Node("package", folder, package=package)
    )
    bench.say(
        f"Registered {package.title} in {setup.name}: {', '.join(each.name for each in scan.types) or 'no types yet'}."
    )


def _selected(bench: CommandContext) -> Package:
    if bench.node.package not in bench.setup.packages or bench.node.package is None:
        raise AdminError("Select a package first.")
    return bench.node.package


def replace(bench: CommandContext) -> None:
    old = _selected(bench)
    if chosen := _pick_file(bench, f"Choose the new version of {old.title}"):
        register(bench, bench.folder, catalog.package_at(chosen), in_place_of=old)


def rescan(bench: CommandContext) -> None:
    scan = _look_into(bench, bench.folder, _selected(bench))
    bench.workspace.rescanned(scan)
    bench.say(f"{scan.package.title} has {text.count(len(scan.types), 'type')}.")


def deregister(bench: CommandContext) -> None:
    setup, package = bench.setup, _selected(bench)
    users = ", ".join(entry.name for entry in registering.users_of(setup, package))
    question = f"Deregister {package.title} from {setup.name}? These keep their settings but cannot start: {users}."
    if not users or prompts.choose(
        bench.parent, "Deregister", question, ["Deregister"], risky=True
    ):
        bench.change(
            setup.folder,
            f"Deregistering {package.title}",
            lambda: registering.deregister(setup, package),
        )
        bench.workspace.select(Node("packages", setup.folder))
        bench.say(f"Deregistered {package.title}. Its files stay where they are.")
