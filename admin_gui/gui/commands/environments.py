"""Commands on whole environments."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QFileDialog, QLineEdit

from admin_gui.actions import entries, environments
from admin_gui.actions.copy_plans import CopyPlan
from admin_gui.adapter.setup import Setup
from admin_gui.environment import listing
from admin_gui.gui import dialogs, parts
from admin_gui.gui.bench import Bench
from admin_gui.gui.work import wait_for
from admin_gui.gui.workspace import Node
from admin_gui.sdk.errors import AdminError

HOW_TO_ENABLE = "Check their addresses, and then choose Environment > Enable All."


def ask_place(bench: Bench, dialog: dialogs.Dialog, initial: str, make: Callable[[Path, str], Path]) -> Path | None:
    """Ask for a new environment's name and folder, make it, and select it."""
    name = parts.named(QLineEdit(listing.free_name(initial)), "Name")
    folder = parts.named(QLineEdit(str(environments.default_folder(name.text()))), "Folder")
    made: list[Path] = []

    def named(typed: str) -> None:
        if not folder.isModified():
            folder.setText(str(environments.default_folder(typed.strip())))

    def browse() -> None:
        if chosen := QFileDialog.getExistingDirectory(dialog, "Choose the environment's folder"):
            folder.setText(chosen)
            folder.setModified(True)

    def act() -> None:
        place, title = Path(folder.text().strip()), name.text()
        if not place.expanduser().is_absolute():
            raise AdminError("Enter the folder's full path.")
        made.append(wait_for(dialog, f"Creating {title}", lambda: make(place, title)))

    name.textChanged.connect(named)
    dialog.fields.add("Name", name, at=0)
    dialog.fields.add("Folder", parts.row(folder, parts.button("Browse…", browse)), at=1)
    dialog.setTabOrder(name, folder)
    dialog.setMinimumWidth(600)
    dialog.act = act
    name.selectAll()
    name.setFocus()
    if not dialog.ask():
        return None
    _select(bench, made[0])
    return made[0]


def _select(bench: Bench, folder: Path) -> None:
    bench.workspace.reload_list()
    bench.workspace.select(Node("targets", folder))
    bench.workspace.select(Node("environment", folder))


def new(bench: Bench) -> None:
    advice = "An environment is a folder with its own packages, sources, targets and log."
    dialog = dialogs.Dialog(bench.parent, "New environment", "Create", advice)
    examples = QCheckBox("Fill it with the examples")
    dialog.fields.addRow("", examples)
    wanted: list[bool] = [False]
    examples.toggled.connect(wanted.append)
    ask_place(bench, dialog, "Test", lambda folder, name: environments.create(folder, name, demo=wanted[-1]))


def show_plan(dialog: dialogs.Dialog, setup: Setup, plan: CopyPlan) -> None:
    """Add the list of the files that go along and that stay behind."""
    view = parts.text_view("Files", "\n".join(plan.describe(setup)))
    view.setLineWrapMode(view.LineWrapMode.NoWrap)
    dialog.body.addWidget(view, 1)
    dialog.resize(680, 540)


def clone(bench: Bench) -> None:
    folder = bench.folder
    setup = wait_for(bench.parent, "Reading the packages", lambda: Setup.load(folder))
    plan = wait_for(bench.parent, "Listing the files", lambda: environments.clone_plan(setup))
    advice = "The clone has no state and no secrets. Its sources and targets are disabled, so it takes no one's events."
    dialog = dialogs.Dialog(bench.parent, f"Clone {setup.name}", "Clone", advice)
    show_plan(dialog, setup, plan)
    if ask_place(
        bench, dialog, f"{setup.name} copy", lambda place, name: environments.clone(folder, place, name, plan)
    ):
        bench.say(f"The clone's sources and targets are disabled. {HOW_TO_ENABLE}")


def enable_all(bench: Bench) -> None:
    setup = bench.setup
    names = entries.disabled(setup)
    question = (
        f"Enable these in {setup.name}? A copy still has the addresses of its original, "
        f"so it would read the same queues and write to the same places.\n\n{', '.join(names)}"
    )
    if dialogs.choose(bench.parent, "Enable all", question, ["Enable All"], risky=True):
        bench.change(setup.folder, "Enabling", lambda: entries.set_enabled(setup, names, True))
        bench.say(f"All sources and targets of {setup.name} are enabled.")


def add_existing(bench: Bench) -> None:
    if chosen := QFileDialog.getExistingDirectory(bench.parent, "Choose a folder with a context.xml"):
        add_folder(bench, listing.real(chosen))


def add_folder(bench: Bench, folder: Path) -> None:
    try:
        environments.add_existing(folder)
    except listing.Copied:
        advice = "It is a copy of an environment in your list, and needs a name of its own. All in it will be disabled."
        if not _ask_name(bench, folder, "Name the copy", listing.free_name(folder.name), advice):
            return
    _select(bench, folder)


def _ask_name(bench: Bench, folder: Path, title: str, initial: str, advice: str) -> str | None:
    def act(name: str) -> None:
        if bench.change(folder, "Renaming", lambda: environments.rename(folder, name)):
            bench.say(f"The copy's sources and targets are disabled. {HOW_TO_ENABLE}")

    return dialogs.ask_name(bench.parent, title, "Rename", initial, act, advice)


def rename(bench: Bench) -> None:
    name = bench.workspace.pictures[bench.folder].name
    _ask_name(bench, bench.folder, f"Rename {name}", name, "The folder keeps its name. The property tables follow.")


def forget(bench: Bench) -> None:
    folder = bench.folder
    question = f'Remove "{bench.workspace.pictures[folder].name}" from the list? Its files stay in {folder}.'
    if dialogs.choose(bench.parent, "Remove from the list", question, ["Remove"]) and bench.tabs.close_pages(
        bench.tabs.pages(folder)
    ):
        environments.forget(folder)
        bench.workspace.reload_list()


def settings(bench: Bench) -> None:
    bench.tabs.edit(bench.folder, "")


def show_folder(bench: Bench) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(bench.folder))


def preferences(bench: Bench) -> None:
    from admin_gui.gui.preferences import Preferences

    dialog = Preferences(bench)
    dialog.exec()
    dialog.deleteLater()
