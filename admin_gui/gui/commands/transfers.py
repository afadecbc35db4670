"""Commands that carry settings and packages from one place to another."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QListWidget, QListWidgetItem

from admin_gui.actions import consent
from admin_gui.actions.environments import archives, protection
from admin_gui.actions.environments.promoting import Promotion
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.gui.app.background import Background, wait_for
from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.app.window_controls import ViewName
from admin_gui.gui.commands import conditions, environments
from admin_gui.gui.commands.command import command
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.theme import icons
from admin_gui.gui.tree import tree_rows
from admin_gui.gui.widgets import labels, layouts
from admin_gui.gui.widgets.difference_tree import DifferenceTree
from admin_gui.model.naming import file_name
from admin_gui.sdk.errors import AdminError

_ARCHIVES = "Exported environments (*.zip);;All files (*)"


class PromoteDialog(prompts.Dialog):
    def __init__(self, context: CommandContext, names: list[str], destination: Path | None) -> None:
        advice = "Untick what is to stay as it is. Each environment keeps its own addresses, paths and secrets."
        super().__init__(context.parent, f"Promote from {context.setup.name}", "Promote", advice)
        self._context, self._source, self._background = context, context.setup, Background(self)
        self.promotion: Promotion | None = None
        self._asked: object = None
        self.to, self.entries = (
            labels.named(QComboBox(), "To", minimumWidth=220),
            labels.named(QListWidget(), "Sources and targets"),
        )
        for environment in context.workspace.environments.values():
            if environment.view and environment.folder != self._source.folder:
                self.to.addItem(
                    icons.icon("environment", environment.colour),
                    environment.name,
                    str(environment.folder),
                )
        self.to.setCurrentIndex(max(0, self.to.findData(str(destination))))
        for entry in self._source.environment.entries("target") + self._source.environment.entries(
            "source"
        ):
            item = QListWidgetItem(
                tree_rows.type_icon(self._source.view.type_of(entry)), entry.name, self.entries
            )
            item.setCheckState(
                Qt.CheckState.Checked if entry.name in names else Qt.CheckState.Unchecked
            )
        self.entries.setFixedWidth(190)
        self.tree = DifferenceTree(checkable=True)
        self.fields.add("To", layouts.row(self.to, layouts.STRETCH))
        self.body.addLayout(layouts.row(self.entries, self.tree), 1)
        self.warning = labels.label(role="warning", wrap=True)
        self.body.addWidget(self.warning)
        self.resize(min(980, context.parent.width() - 40), min(600, context.parent.height() - 40))
        self.to.currentIndexChanged.connect(self._preview)
        self.entries.itemChanged.connect(self._preview)
        self.finished.connect(self._background.closed.set)
        self.act = self._promote
        self.entries.setFocus()
        self._preview()

    def _preview(self) -> None:
        items = (self.entries.item(row) for row in range(self.entries.count()))
        names = [item.text() for item in items if item.checkState() == Qt.CheckState.Checked]
        destination, asked = Path(self.to.currentData()), object()
        self._asked, self.promotion = asked, None
        self.main.setEnabled(False)

        def done(found: Promotion | Exception) -> None:
            if asked is self._asked:
                sides = f"{self.to.currentText()} now", "Afterwards"
                self.promotion = None if isinstance(found, Exception) else found
                note = (
                    str(found)
                    if self.promotion is None
                    else "Nothing differs."
                    if names
                    else "Tick what is to be promoted."
                )
                self.tree.show_differences(
                    self.promotion.differences if self.promotion else [], sides, note
                )
                self.warning.setText(" ".join(self.promotion.warnings if self.promotion else []))
                self.warning.setVisible(bool(self.warning.text()))
                self.main.setEnabled(bool(self.promotion and self.promotion.differences))

        self._background.run(
            lambda: Promotion(
                LoadedEnvironment.load(self._source.folder),
                LoadedEnvironment.load(destination),
                names,
            ),
            done,
            done,
        )

    def _promote(self) -> None:
        promotion, left_out = self.promotion, self.tree.left_out()
        assert promotion is not None
        try:
            self._context.change(
                promotion.destination.folder, "Promoting", lambda: promotion.carry_out(left_out)
            )
        except AdminError:
            self._preview()
            raise


@command("&Promote…", when=[conditions.is_readable], key="Ctrl+Shift+P", icon="promote")
def promote(context: CommandContext) -> None:
    """Promotes what is selected to an environment that the user picks."""
    promote_to(context, None)


def promote_to(context: CommandContext, destination: Path | None) -> None:
    setup, node = context.setup, context.node
    if not any(
        each.view for each in context.workspace.environments.values() if each.folder != setup.folder
    ):
        raise AdminError(
            "There is no other environment to promote to. Create one with File > New Environment."
        )
    if not context.tabs.settle(
        context.tabs.pages(setup.folder),
        "promoting, which takes what is saved",
        "Promote Without Saving",
    ):
        return
    targets = setup.environment.entries("target")
    names = (
        [node.name]
        if node.kind == NodeKind.ENTRY
        else [each.name for each in targets if tree_rows.type_node(setup.view, each) == node]
    )
    dialog = PromoteDialog(context, names, destination)
    if dialog.ask() and (done := dialog.promotion):
        arrived = next((each.name for each in done.differences if each.kind != "package"), None)
        context.workspace.select(
            Node(NodeKind.ENTRY, done.destination.folder, arrived)
            if arrived
            else Node(NodeKind.PACKAGES, done.destination.folder)
        )
        context.say(f"Promoted to {done.destination.name}. Its History can undo that.")


@command("E&xport Environment…", when=[conditions.is_readable])
def export(context: CommandContext) -> None:
    setup = context.setup
    if not context.tabs.settle(
        context.tabs.pages(setup.folder),
        "the export, which takes what is saved",
        "Export Without Saving",
    ):
        return
    chosen, _ = QFileDialog.getSaveFileName(
        context.parent,
        f"Export {setup.name}",
        str(Path.home() / f"{file_name(setup.name)}.zip"),
        _ARCHIVES,
    )
    if not chosen:
        return
    saved = wait_for(
        context.parent, "Reading the packages", lambda: LoadedEnvironment.load(setup.folder)
    )
    plan = wait_for(context.parent, "Listing the files", lambda: archives.export_plan(saved))
    advice = "Whoever gets the archive can read these files. Secrets, state, logs and history are never in it."
    dialog = prompts.Dialog(context.parent, f"Export {setup.name}", "Export", advice)
    environments.show_plan(dialog, saved, plan)
    dialog.act = lambda: wait_for(
        dialog, f"Exporting {setup.name}", lambda: archives.export(saved, Path(chosen), plan)
    )
    if dialog.ask():
        context.say(
            f"Exported {setup.name} to {chosen}, with its packages and without its secrets."
        )


@command("&Import Environment…")
def import_archive(context: CommandContext) -> None:
    chosen, _ = QFileDialog.getOpenFileName(
        context.parent, "Import an environment", str(Path.home()), _ARCHIVES
    )
    if not chosen:
        return
    advice = (
        "Its sources and targets arrive disabled. Its packages are programs. "
        "They run, with all the rights of this account, only once you have accepted them."
    )
    dialog = prompts.Dialog(context.parent, f"Import {Path(chosen).name}", "Import", advice)
    trust, answers = QCheckBox("I trust this archive, and accept its packages"), [False]
    trust.toggled.connect(answers.append)
    dialog.fields.addRow("", trust)

    def make(folder: Path, name: str) -> Path:
        with consent.given():
            return archives.import_archive(Path(chosen), folder, name, trust=answers[-1])

    if folder := environments.ask_place(context, dialog, Path(chosen).stem, make):
        secrets = wait_for(
            context.parent,
            "Reading the packages",
            lambda: archives.secrets_to_enter(LoadedEnvironment.load(folder)),
        )
        context.say(
            f"Imported {context.setup.name}, with its sources and targets disabled. {environments.HOW_TO_ENABLE}"
        )
        if secrets:
            context.show_view(ViewName.PROBLEMS)
            prompts.tell(
                context.parent,
                "Secrets to enter",
                "An archive holds no secrets. Enter these:\n\n" + "\n".join(secrets),
                "info",
            )


@command("&Accept Changed Code…", when=[conditions.has_code_to_accept], icon="lock")
def accept(context: CommandContext) -> None:
    setup = context.setup
    held = protection.withheld(setup)
    packages = (
        [context.node.package] if context.node.package in held and context.node.package else held
    )
    context.change(setup.folder, "Accepting", lambda: protection.accept(setup, packages))
