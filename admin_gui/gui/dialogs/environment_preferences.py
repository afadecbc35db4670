"""The page of Preferences that lists the environments, each with its colour and its packages."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction, QIcon
from PySide6.QtWidgets import (
    QComboBox,
    QLayout,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QPushButton,
    QSizePolicy,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.commands import conditions, entries, environments, packages, servers
from admin_gui.gui.commands.command import WindowCommand
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.theme import icons, style
from admin_gui.gui.tree import tree_rows
from admin_gui.gui.widgets import inputs, labels, layouts, text
from admin_gui.model.listed_environment import ListedEnvironment
from admin_gui.model.packages import Package, PassedOver, Scan
from admin_gui.model.registration import why_empty
from admin_gui.model.saved_settings import Assignments
from admin_gui.model.standard_settings import COLOUR, COLOURS
from admin_gui.sdk.plurals import counted

#: Under this role, a row of the packages keeps what is shown below the list while it is current.
_NOTE_ROLE = Qt.ItemDataRole.UserRole
_HOW_TO_REGISTER = "Register a Python file, folder, wheel or zip, or a jar. It stays where it is."
_HOW_TO_UPLOAD = "Register a Python file, folder, wheel or zip, or a jar. It is uploaded."


class EnvironmentPreferences(QWidget):
    """Shows the environments and the selected one's packages. Its selection is the window's."""

    def __init__(self, context: CommandContext) -> None:
        super().__init__()
        self._context = context
        self._workspace = context.workspace
        self._listed: list[ListedEnvironment] = []
        #: While the user's own choice of a package comes back from the window, the rows stay.
        self._is_selecting_package = False

        environment_column = self._make_environment_column()
        self.details = self._make_details()
        self.setLayout(
            layouts.row(environment_column, self.details, gap=style.WIDE, grow=self.details)
        )
        self._workspace.changed.connect(self._refresh)
        self._workspace.selection_changed.connect(self._refresh)
        self._refresh()

    def _make_environment_column(self) -> QLayout:
        self.environments = labels.named(QListWidget(), "Environments", maximumWidth=210)
        self.environments.currentRowChanged.connect(self._select_environment)
        add = self._button("Add…", environments.new)
        self.remove = self._button("Remove", environments.forget)
        return layouts.column(
            labels.label("Environments", "heading"),
            self.environments,
            layouts.row(add, self.remove),
            self._button("Add Existing…", environments.add_existing),
            self._button("Add on a Server…", servers.add),
        )

    def _make_details(self) -> QWidget:
        self.name = labels.ElidedLabel(bold=True)
        rename = inputs.button("Rename…", self._rename)
        clone = self._button("Clone…", environments.clone)
        title = layouts.row(self.name, layouts.STRETCH, rename, clone)

        self.place = labels.ElidedLabel("muted")
        self.colour = labels.named(QComboBox(), "Colour", minimumWidth=140)
        self.colour.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        for name, colour in COLOURS.items():
            self.colour.addItem(icons.icon("environment", colour), name.title(), colour)
        self.colour.activated.connect(self._save_colour)
        fields = layouts.Fields()
        fields.add("Folder", self.place)
        fields.add("Colour", self.colour)

        heading = labels.label("Packages", "heading")
        package_row = layouts.row(self._make_package_list(), self._make_package_buttons())
        return layouts.frame(layouts.column(title, fields, heading, package_row, grow=package_row))

    def _make_package_list(self) -> QLayout:
        self.packages = labels.named(
            QTreeWidget(), "Packages", uniformRowHeights=True, indentation=16
        )
        self.packages.setHeaderLabels(["Name", "Details"])
        self.packages.setColumnWidth(0, 190)
        self.packages.currentItemChanged.connect(self._select_package)
        self.note = labels.label(role="muted", wrap=True)
        self.note.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.note.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.note.setFixedHeight(self.fontMetrics().lineSpacing() * 3 + 2)
        return layouts.column(self.packages, self.note)

    def _make_package_buttons(self) -> QLayout:
        register = self._button("Register…", packages.register_file)
        self.deregister = self._button("Deregister", packages.deregister)
        more = inputs.button("More")
        menu = QMenu(more)
        more.setMenu(menu)
        self._add_action(menu, packages.register_folder)
        self._register_on_server = self._add_action(menu, packages.register_on_server)
        self._add_action(menu, packages.register_installed)
        self._actions_on_package = [
            self._add_action(menu, packages.rescan),
            self._add_action(menu, packages.replace),
        ]
        return layouts.column(register, self.deregister, more, layouts.STRETCH)

    def _button(self, title: str, command: WindowCommand) -> QPushButton:
        return inputs.button(title, partial(command.run, self._context))

    def _add_action(self, menu: QMenu, command: WindowCommand) -> QAction:
        return menu.addAction(command.text, partial(command.run, self._context))

    def _refresh(self) -> None:
        if self._is_selecting_package:
            return
        current = self._workspace.current
        self.remove.setEnabled(current is not None)
        self._register_on_server.setVisible(conditions.is_on_server(self._context))
        self.details.setEnabled(current is not None and current.view is not None)
        with QSignalBlocker(self.environments), QSignalBlocker(self.packages):
            self._show_environments(current)
            self._show_details(current)
        self._show_note()

    def _show_environments(self, current: ListedEnvironment | None) -> None:
        listed = list(self._workspace.environments.values())
        if listed != self._listed:
            self._listed = listed
            self.environments.clear()
            for environment in listed:
                icon = icons.icon("environment", environment.colour)
                self.environments.addItem(QListWidgetItem(icon, environment.name))
        self.environments.setCurrentRow(listed.index(current) if current else -1)

    def _show_details(self, current: ListedEnvironment | None) -> None:
        self.packages.clear()
        if current is None:
            self.name.set("No environment")
            self.place.set("")
            self.colour.setCurrentIndex(-1)
        else:
            self.name.set(current.name)
            self.place.set(str(current.folder))
            self.colour.setCurrentIndex(self.colour.findData(current.colour))
        self.place.setToolTip(text.tooltip(self.place.text))
        if current and current.view:
            for package in current.view.packages:
                self._add_package(package, current.view.scans[package])

    def _add_package(self, package: Package, scan: Scan | None) -> None:
        package_row = _package_row(package, scan)
        self.packages.addTopLevelItem(package_row)
        fault_rows = []
        if scan:
            for found in scan.types:
                detail = f"{found.class_name}  {found.version}"
                icon = tree_rows.type_icon(found)
                package_row.addChild(_row(found.name, detail, icon, found.summary))
            for passed in scan.passed_over:
                row = _passed_over_row(passed)
                package_row.addChild(row)
                if passed.is_fault:
                    fault_rows.append(row)
        package_row.setExpanded(True)

        selected = self._workspace.selected
        if selected and selected.package == package:
            self.packages.setCurrentItem(fault_rows[0] if fault_rows else package_row)
            last_row = package_row.child(package_row.childCount() - 1)
            self.packages.scrollToItem(last_row or package_row)

    def _show_note(self) -> None:
        row = self.packages.currentItem()
        current = self._workspace.current
        if row:
            self.note.setText(row.data(0, _NOTE_ROLE))
        elif current and current.error:
            self.note.setText(current.error)
        elif conditions.is_on_server(self._context):
            self.note.setText(_HOW_TO_UPLOAD)
        else:
            self.note.setText(_HOW_TO_REGISTER)
        self.deregister.setEnabled(row is not None)
        for action in self._actions_on_package:
            action.setEnabled(row is not None)

    def _select_environment(self, row: int) -> None:
        if row >= 0:
            self._workspace.select(Node(NodeKind.ENVIRONMENT, self._listed[row].folder))

    def _select_package(self, row: QTreeWidgetItem | None) -> None:
        if row is None:
            return
        view = self._context.view
        package = view.packages[self.packages.indexOfTopLevelItem(row.parent() or row)]
        self._is_selecting_package = True
        try:
            self._workspace.select(Node(NodeKind.PACKAGE, view.folder, package=package))
        finally:
            self._is_selecting_package = False
        self._show_note()

    def _rename(self) -> None:
        self._workspace.select(Node(NodeKind.ENVIRONMENT, self._context.folder))
        entries.rename.run(self._context)

    def _save_colour(self, row: int) -> None:
        assignments = Assignments(values={COLOUR.key: list(COLOURS)[row]})
        with prompts.reporting(self, "Cannot save the colour"):
            self._context.call(
                self._context.folder,
                "Saving the colour",
                lambda service: service.settings.assign("", assignments),
            )
        self._refresh()  # if it was not saved, the list goes back to the colour that is


def _package_row(package: Package, scan: Scan | None) -> QTreeWidgetItem:
    if scan is None:
        return _row(package.title, "Reading…", icons.icon("package"), package.location)
    if not scan.types:
        reason = why_empty(scan)
        return _row(package.title, reason, icons.icon("error", "error"), reason)
    detail = counted(len(scan.types), "type")
    return _row(package.title, detail, icons.icon("package"), package.location)


def _passed_over_row(passed: PassedOver) -> QTreeWidgetItem:
    note = f"Passed over. {passed.reason}"
    if passed.is_fault:
        return _row(passed.name, passed.reason, icons.icon("warning", "warning"), note)
    return _row(passed.name, passed.reason, icons.icon("disabled"), note)


def _row(name: str, detail: str, icon: QIcon, note: str) -> QTreeWidgetItem:
    one_line = " ".join(detail.split())
    row = QTreeWidgetItem([name, one_line])
    row.setIcon(0, icon)
    row.setData(0, _NOTE_ROLE, note)
    row.setToolTip(1, text.tooltip(note))
    return row
