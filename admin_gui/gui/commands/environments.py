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
from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.commands import conditions
from admin_gui.gui.commands.command import StandardKey, command
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.widgets import inputs, labels, layouts
from admin_gui.model.environment_list import CopiedFolder
from admin_gui.model.naming import free_name
from admin_gui.sdk.errors import AdminError

HOW_TO_ENABLE = "Check their addresses, and then choose Environment > Enable All."


def ask_place(
    context: CommandContext, dialog: prompts.Dialog, initial: str, make: Callable[[Path, str], Path]
) -> Path | None:
    """Ask for a new environment's name and folder, make it, and select it."""
    name = labels.named(QLineEdit(free_name(initial, registry.holder)), "Name")
    folder = labels.named(QLineEdit(str(lifecycle.default_folder(name.text()))), "Folder")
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
    dialog.fields.add("Folder", layouts.row(folder, inputs.button("Browse…", browse)), at=1)
    dialog.setTabOrder(name, folder)
    dialog.setMinimumWidth(600)
    dialog.act = act
    name.selectAll()
    name.setFocus()
    if not dialog.ask():
        return None
    _select(context, made[0])
    return made[0]


def _select(context: CommandContext, folder: Path) -> None:
    context.workspace.reload_list()
    context.workspace.select(Node(NodeKind.TARGETS, folder))
    context.workspace.select(Node(NodeKind.ENVIRONMENT, folder))


@command(
    "New &Environment…",
    key="Ctrl+Shift+N",
    icon="environment",
    tip="Keep test and production apart",
)
def new(context: CommandContext) -> None:
    advice = "An environment is a folder with its own packages, sources, targets and log."
    dialog = prompts.Dialog(context.parent, "New environment", "Create", advice)
    examples = QCheckBox("Fill it with the examples")
    dialog.fields.addRow("", examples)
    wanted: list[bool] = [False]
    examples.toggled.connect(wanted.append)
    ask_place(
        context,
        dialog,
        "Test",
        lambda folder, name: lifecycle.create(folder, name, demo=wanted[-1]),
    )


def show_plan(dialog: prompts.Dialog, setup: LoadedEnvironment, plan: CopyPlan) -> None:
    """Add the list of the files that go along and that stay behind."""
    view = inputs.text_view("Files", "\n".join(plan.describe(setup)))
    view.setLineWrapMode(view.LineWrapMode.NoWrap)
    dialog.body.addWidget(view, 1)
    dialog.resize(680, 540)


@command("&Clone…", when=[conditions.is_readable], icon="copy")
def clone(context: CommandContext) -> None:
    folder = context.folder
    setup = wait_for(context.parent, "Reading the packages", lambda: LoadedEnvironment.load(folder))
    plan = wait_for(context.parent, "Listing the files", lambda: lifecycle.clone_plan(setup))
    advice = "The clone has no state and no secrets. Its sources and targets are disabled, so it takes no one's events."
    dialog = prompts.Dialog(context.parent, f"Clone {setup.name}", "Clone", advice)
    show_plan(dialog, setup, plan)
    if ask_place(
        context,
        dialog,
        f"{setup.name} copy",
        lambda place, name: lifecycle.clone(folder, place, name, plan),
    ):
        context.say(f"The clone's sources and targets are disabled. {HOW_TO_ENABLE}")


@command("Enable A&ll…", when=[conditions.has_disabled_entries], icon="good")
def enable_all(context: CommandContext) -> None:
    setup = context.setup
    names = setup.view.disabled_names
    question = (
        f"Enable these in {setup.name}? A copy still has the addresses of its original, "
        f"so it would read the same queues and write to the same places.\n\n{', '.join(names)}"
    )
    if prompts.choose(context.parent, "Enable all", question, ["Enable All"], risky=True):
        context.change(setup.folder, "Enabling", lambda: entries.set_enabled(setup, names, True))
        context.say(f"All sources and targets of {setup.name} are enabled.")


@command("&Add Existing Environment…", key=StandardKey.Open, icon="folder")
def add_existing(context: CommandContext) -> None:
    if chosen := QFileDialog.getExistingDirectory(
        context.parent, "Choose a folder with a context.xml"
    ):
        add_folder(context, registry.real(chosen))


def add_folder(context: CommandContext, folder: Path) -> None:
    try:
        lifecycle.add_existing(folder)
    except CopiedFolder:
        advice = "It is a copy of an environment in your list, and needs a name of its own. All in it will be disabled."
        if not _ask_name(
            context, folder, "Name the copy", free_name(folder.name, registry.holder), advice
        ):
            return
    _select(context, folder)


def _ask_name(
    context: CommandContext, folder: Path, title: str, initial: str, advice: str
) -> str | None:
    def act(name: str) -> None:
        if context.change(folder, "Renaming", lambda: lifecycle.rename(folder, name)):
            context.say(f"The copy's sources and targets are disabled. {HOW_TO_ENABLE}")

    return prompts.ask_name(context.parent, title, "Rename", initial, act, advice)


def rename(context: CommandContext) -> None:
    name = context.workspace.environments[context.folder].name
    _ask_name(
        context,
        context.folder,
        f"Rename {name}",
        name,
        "The folder keeps its name. The property tables follow.",
    )


@command("Re&move from List…", when=[conditions.has_environment])
def forget(context: CommandContext) -> None:
    folder = context.folder
    question = f'Remove "{context.workspace.environments[folder].name}" from the list? Its files stay in {folder}.'
    if prompts.choose(
        context.parent, "Remove from the list", question, ["Remove"]
    ) and context.tabs.close_pages(context.tabs.pages(folder)):
        lifecycle.forget(folder)
        context.workspace.reload_list()


@command("Se&ttings", when=[conditions.is_readable], icon="settings")
def settings(context: CommandContext) -> None:
    context.tabs.edit(context.folder, "")


@command("Open &Folder", when=[conditions.has_environment], icon="folder")
def show_folder(context: CommandContext) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(context.folder))
