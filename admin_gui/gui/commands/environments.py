"""Commands on whole environments."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QFileDialog, QLineEdit

from admin_gui.actions.environments import lifecycle
from admin_gui.actions.environments.copy_plans import CopyPlan
from admin_gui.actions.settings import entries
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment import registry
from admin_gui.gui.app.background import wait_for
from admin_gui.gui.app.workspace import Node
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.widgets import layouts
from admin_gui.sdk.errors import AdminError

HOW_TO_ENABLE = "Check their addresses, and then choose Environment > Enable All."


def ask_place(
    bench: CommandContext, dialog: prompts.Dialog, initial: str, make: Callable[[Path, str], Path]
) -> Path | None:
    """Ask for a new environment's name and folder, make it, and select it."""
    name = layouts.named(QLineEdit(registry.free_name(initial)), "Name")
    folder = layouts.named(QLineEdit(str(lifecycle.default_folder(name.text()))), "Folder")
    made: list[Path] = []

    def named(typed: str) -> None:
        if not folder.isModified():
            folder.setText(str(lifecycle.default_folder(typed.strip())))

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
    dialog.fields.add("Folder", layouts.row(folder, layouts.button("Browse…", browse)), at=1)
    dialog.setTabOrder(name, folder)
    dialog.setMinimumWidth(600)
    dialog.act = act
    name.selectAll()
    name.setFocus()
    if not dialog.ask():
        return None
    _select(bench, made[0])
    return made[0]


def _select(bench: CommandContext, folder: Path) -> None:
    bench.workspace.reload_list()
    bench.workspace.select(Node("targets", folder))
    bench.workspace.select(Node("environment", folder))


def new(bench: CommandContext) -> None:
    advice = "An environment is a folder with its own packages, sources, targets and log."
    dialog = prompts.Dialog(bench.parent, "New environment", "Create", advice)
    examples = QCheckBox("Fill it with the examples")
    dialog.fields.addRow("", examples)
    wanted: list[bool] = [False]
    examples.toggled.connect(wanted.append)
    ask_place(
        bench, dialog, "Test", lambda folder, name: lifecycle.create(folder, name, demo=wanted[-1])
    )


def show_plan(dialog: prompts.Dialog, setup: LoadedEnvironment, plan: CopyPlan) -> None:
    """Add the list of the files that go along and that stay behind."""
    view = layouts.text_view("Files", "\n".join(plan.describe(setup)))
    view.setLineWrapMode(view.LineWrapMode.NoWrap)
    dialog.body.addWidget(view, 1)
    dialog.resize(680, 540)


def clone(bench: CommandContext) -> None:
    folder = bench.folder
    setup = wait_for(bench.parent, "Reading the packages", lambda: LoadedEnvironment.load(folder))
    plan = wait_for(bench.parent, "Listing the files", lambda: lifecycle.clone_plan(setup))
    advice = "The clone has no state and no secrets. Its sources and targets are disabled, so it takes no one's events."
    dialog = prompts.Dialog(bench.parent, f"Clone {setup.name}", "Clone", advice)
    show_plan(dialog, setup, plan)
    if ask_place(
        bench,
        dialog,
        f"{setup.name} copy",
        lambda place, name: lifecycle.clone(folder, place, name, plan),
    ):
        bench.say(f"The clone's sources and targets are disabled. {HOW_TO_ENABLE}")


def enable_all(bench: CommandContext) -> None:
    setup = bench.setup
    names = entries.disabled(setup)
    question = (
        f"Enable these in {setup.name}? A copy still has the addresses of its original, "
        f"so it would read the same queues and write to the same places.\n\n{', '.join(names)}"
    )
    if prompts.choose(bench.parent, "Enable all", question, ["Enable All"], risky=True):
        bench.change(setup.folder, "Enabling", lambda: entries.set_enabled(setup, names, True))
        bench.say(f"All sources and targets of {setup.name} are enabled.")


def add_existing(bench: CommandContext) -> None:
    if chosen := QFileDialog.getExistingDirectory(
        bench.parent, "Choose a folder with a context.xml"
    ):
        add_folder(bench, registry.real(chosen))


def add_folder(bench: CommandContext, folder: Path) -> None:
    try:
        lifecycle.add_existing(folder)
    except registry.Copied:
        advice = "It is a copy of an environment in your list, and needs a name of its own. All in it will be disabled."
        if not _ask_name(bench, folder, "Name the copy", registry.free_name(folder.name), advice):
            return
    _select(bench, folder)


def _ask_name(
    bench: CommandContext, folder: Path, title: str, initial: str, advice: str
) -> str | None:
    def act(name: str) -> None:
        if bench.change(folder, "Renaming", lambda: lifecycle.rename(folder, name)):
            bench.say(f"The copy's sources and targets are disabled. {HOW_TO_ENABLE}")

    return prompts.ask_name(bench.parent, title, "Rename", initial, act, advice)


def rename(bench: CommandContext) -> None:
    name = bench.workspace.environments[bench.folder].name
    _ask_name(
        bench,
        bench.folder,
        f"Rename {name}",
        name,
        "The folder keeps its name. The property tables follow.",
    )


def forget(bench: CommandContext) -> None:
    folder = bench.folder
    question = f'Remove "{bench.workspace.environments[folder].name}" from the list? Its files stay in {folder}.'
    if prompts.choose(
        bench.parent, "Remove from the list", question, ["Remove"]
    ) and bench.tabs.close_pages(bench.tabs.pages(folder)):
        lifecycle.forget(folder)
        bench.workspace.reload_list()


def settings(bench: CommandContext) -> None:
    bench.tabs.edit(bench.folder, "")


def show_folder(bench: CommandContext) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(bench.folder))


def preferences(bench: CommandContext) -> None:
    from admin_gui.gui.dialogs.preferences import Preferences

    dialog = Preferences(bench)
    dialog.exec()
    dialog.deleteLater()
