"""Window > Preferences: the environments with their registered packages, and the appearance."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QPushButton,
    QStackedWidget,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from admin_gui.actions.packages.registering import why_empty
from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.commands import entries, environments, packages
from admin_gui.gui.commands.command import Command
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.theme import appearance, icons, style
from admin_gui.gui.tree import tree_rows
from admin_gui.gui.widgets import inputs, labels, layouts, text
from admin_gui.model.packages import Package, Scan
from admin_gui.model.saved_settings import Assignments
from admin_gui.model.standard_settings import COLOUR, COLOURS
from admin_gui.sdk.plurals import counted


class Preferences(QDialog):
    """Each change is saved at once."""

    def __init__(self, context: CommandContext) -> None:
        super().__init__(context.parent)
        self.setWindowTitle("Preferences")
        self.adapter = AdapterPage(context)
        sections, pages = labels.named(QListWidget(), "Preferences"), QStackedWidget()
        sections.setProperty("role", "sidebar")
        sections.setFixedWidth(self.fontMetrics().horizontalAdvance("Target Adapter") + 56)
        for title, icon, page in (
            ("Target Adapter", "targets", self.adapter),
            ("Appearance", "eye", _appearance()),
        ):
            QListWidgetItem(icons.icon(icon), title, sections)
            heading = labels.label(title, "title")
            pages.addWidget(
                layouts.frame(
                    layouts.column(heading, page, margins=style.LARGE, gap=style.MEDIUM, grow=page)
                )
            )
        sections.currentRowChanged.connect(pages.setCurrentIndex)
        sections.setCurrentRow(0)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        footer = layouts.row(
            labels.label("Changes here are saved at once.", "muted"), buttons, margins=style.MEDIUM
        )
        top = layouts.row(layouts.column(sections, margins=style.SMALL), pages, gap=0)
        self.setLayout(layouts.column(top, footer, gap=0, grow=top))
        self.resize(min(1000, context.parent.width() - 40), min(640, context.parent.height() - 40))
        layouts.fit_to_screen(self)
        self.adapter.environments.setFocus()


def _appearance() -> QWidget:
    choice = labels.named(QComboBox(), "Theme", minimumWidth=200)
    for value, title in appearance.CHOICES.items():
        choice.addItem(title, value)
    choice.setCurrentIndex(max(0, choice.findData(appearance.chosen())))
    choice.activated.connect(lambda: appearance.choose(choice.currentData()))
    return layouts.frame(
        layouts.column(
            layouts.row(labels.label("Theme"), choice, layouts.STRETCH, gap=style.MEDIUM),
            layouts.STRETCH,
        )
    )


class AdapterPage(QWidget):
    def __init__(self, context: CommandContext) -> None:
        super().__init__()
        self._context, self._workspace = context, context.workspace
        self._is_filling = False
        self._shown: object = None
        self.environments = labels.named(QListWidget(), "Environments", maximumWidth=210)
        self.environments.currentRowChanged.connect(self._environment_chosen)
        self.name, self.place = labels.ElidedLabel(bold=True), labels.ElidedLabel("muted")
        self.colour = labels.named(QComboBox(), "Colour", minimumWidth=140)
        for name, colour in COLOURS.items():
            self.colour.addItem(icons.icon("environment", colour), name.title(), colour)
        self.colour.activated.connect(self._colour_chosen)
        self.packages = labels.named(
            QTreeWidget(), "User Targets", uniformRowHeights=True, indentation=16
        )
        self.packages.setHeaderLabels(["Name", "Details"])
        self.packages.setColumnWidth(0, 190)
        self.packages.currentItemChanged.connect(self._package_chosen)
        self.note = labels.label(role="muted", wrap=True)
        self.note.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.note.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.note.setFixedHeight(self.fontMetrics().lineSpacing() * 3 + 2)
        self._arrange()
        self._workspace.changed.connect(self._fill)
        self._workspace.selection_changed.connect(self._fill)
        self._fill()

    def _button(self, title: str, *commands: Command) -> QPushButton:
        if len(commands) == 1:
            return inputs.button(title, partial(commands[0].run, self._context))
        made = inputs.button(title)
        made.setMenu(menu := QMenu(made))
        for command in commands:
            menu.addAction(command.text, partial(command.run, self._context))
        return made

    def _arrange(self) -> None:
        add = self._button("Add…", environments.new)
        self.remove = self._button("Remove", environments.forget)
        existing = self._button("Add Existing…", environments.add_existing)
        left = layouts.column(
            labels.label("Environments", "heading"),
            self.environments,
            layouts.row(add, self.remove),
            existing,
        )
        fields = layouts.Fields()
        fields.add("Folder", self.place)
        fields.add("Colour", layouts.row(self.colour, layouts.STRETCH))
        rename = inputs.button("Rename…", self._rename)
        self.deregister = self._button("Deregister", packages.deregister)
        more = self._button(
            "More",
            packages.register_folder,
            packages.register_installed,
            packages.rescan,
            packages.replace,
        )
        self._on_package = more.menu().actions()[2:]
        buttons = layouts.column(
            self._button("Register…", packages.register_file),
            self.deregister,
            more,
            layouts.STRETCH,
        )
        listing = layouts.row(layouts.column(self.packages, self.note), buttons)
        title = layouts.row(
            self.name, layouts.STRETCH, rename, self._button("Clone…", environments.clone)
        )
        self.details = layouts.frame(
            layouts.column(
                title, fields, labels.label("User Targets", "heading"), listing, grow=listing
            )
        )
        self.setLayout(layouts.row(left, self.details, gap=style.WIDE, grow=self.details))

    def _fill(self) -> None:
        self._is_filling = True
        environments, current = list(self._workspace.environments.values()), self._workspace.current
        if environments != self._shown or self.environments.currentRow() != (
            environments.index(current) if current else -1
        ):
            self.environments.clear()
            for environment in environments:
                QListWidgetItem(
                    icons.icon("environment", environment.colour),
                    environment.name,
                    self.environments,
                )
        self.environments.setCurrentRow(environments.index(current) if current else -1)
        self._shown = environments
        self.details.setEnabled(current is not None and current.view is not None)
        self.remove.setEnabled(current is not None)
        self.name.set(current.name if current else "No environment")
        self.place.set(str(current.folder) if current else "")
        self.place.setToolTip(text.tooltip(self.place.text))
        self.colour.setCurrentIndex(self.colour.findData(current.colour) if current else -1)
        self.packages.clear()
        for package in current.view.packages if current and current.view else []:
            assert current and current.view
            self._add_package(package, current.view.scans[package])
        self._is_filling = False
        self._show_note()

    def _add_package(self, package: Package, scan: Scan | None) -> None:
        def row(
            parent: QTreeWidget | QTreeWidgetItem, name: str, detail: str, icon: object, note: str
        ) -> QTreeWidgetItem:
            item = QTreeWidgetItem(parent, [name, " ".join(detail.split())])
            item.setData(0, Qt.ItemDataRole.DecorationRole, icon)
            item.setData(0, Qt.ItemDataRole.UserRole, note)
            item.setToolTip(1, text.tooltip(note))
            return item

        if scan is None or scan.types:
            detail = counted(len(scan.types), "type") if scan else "Reading…"
            top = row(self.packages, package.title, detail, icons.icon("package"), package.location)
        else:
            top = row(
                self.packages,
                package.title,
                why_empty(scan),
                icons.icon("error", "error"),
                why_empty(scan),
            )
        for found in scan.types if scan else []:
            row(
                top,
                found.name,
                f"{found.class_name}  {found.version}",
                tree_rows.type_icon(found),
                found.summary,
            )
        for passed in scan.passed_over if scan else []:
            icon = icons.icon("warning", "warning") if passed.is_fault else icons.icon("disabled")
            row(top, passed.name, passed.reason, icon, f"Passed over. {passed.reason}")
        top.setExpanded(True)
        if self._workspace.selected and self._workspace.selected.package == package:
            faults = (
                [
                    top.child(len(scan.types) + n)
                    for n, each in enumerate(scan.passed_over)
                    if each.is_fault
                ]
                if scan
                else []
            )
            self.packages.setCurrentItem(next(filter(None, faults), top))
            self.packages.scrollToItem(top.child(top.childCount() - 1) or top)

    def _show_note(self) -> None:
        item, current = self.packages.currentItem(), self._workspace.current
        advice = "Register a Python file, folder, wheel or zip, or a jar. It stays where it is."
        self.note.setText(
            item.data(0, Qt.ItemDataRole.UserRole)
            if item
            else current.error
            if current and current.error
            else advice
        )
        for control in (self.deregister, *self._on_package):
            control.setProperty("enabled", item is not None)

    def _environment_chosen(self, row: int) -> None:
        if not self._is_filling and row >= 0:
            self._workspace.select(
                Node(NodeKind.ENVIRONMENT, list(self._workspace.environments)[row])
            )

    def _package_chosen(self, item: QTreeWidgetItem | None) -> None:
        if self._is_filling or item is None:
            return
        setup = self._context.setup
        package = setup.packages[self.packages.indexOfTopLevelItem(item.parent() or item)]
        self._workspace.selection_changed.disconnect(self._fill)
        self._workspace.select(Node(NodeKind.PACKAGE, setup.folder, package=package))
        self._workspace.selection_changed.connect(self._fill)
        self._show_note()

    def _rename(self) -> None:
        self._workspace.select(Node(NodeKind.ENVIRONMENT, self._context.folder))
        entries.rename.run(self._context)

    def _colour_chosen(self, row: int) -> None:
        with prompts.reporting(self, "Cannot save the colour"):
            given = Assignments({COLOUR.key: list(COLOURS)[row]})
            self._context.call(
                self._context.folder,
                "Saving the colour",
                lambda service: service.settings.assign("", given),
            )
