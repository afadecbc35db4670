"""The dialog that browses a server's folders, as the system's file dialog does this machine's."""

from __future__ import annotations

import threading
from collections.abc import Callable
from enum import Enum, auto
from functools import partial

from PySide6.QtCore import QDateTime, Qt, QTimer
from PySide6.QtWidgets import QApplication, QDialogButtonBox, QLineEdit, QToolButton, QWidget

from admin_gui.gui.app import calling
from admin_gui.gui.app.background import LatestJob
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets import inputs, labels, layouts, text
from admin_gui.gui.widgets.row_table import Cell, ColumnSpec, RowTable
from admin_gui.model.errors import Cancelled
from admin_gui.model.folder_listing import FolderItem, FolderItemKind, FolderListing
from admin_gui.model.hosts import ServerPath
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.plurals import counted
from admin_gui.service import Host, Request

#: A server takes this for the account's home folder.
HOME = "~"

_COLUMNS = [
    ColumnSpec("Name", 44, least=40),
    ColumnSpec("Size", is_number=True, least=8),
    ColumnSpec("Changed"),
]
_ICONS = {
    FolderItemKind.ENVIRONMENT: ("environment", "accent"),
    FolderItemKind.FOLDER: ("folder", "accent"),
    FolderItemKind.FILE: ("file", "muted"),
    FolderItemKind.MISSING: ("file", "faint"),
}
#: The pause in typing a name after which the list is narrowed to it.
_PAUSE_MS = 250


class Wanted(Enum):
    """What the user is to choose."""

    FILE = auto()
    #: Also one that a target is yet to write.
    FILE_OR_NEW_FILE = auto()
    FOLDER = auto()
    #: A folder too, but a double click on an environment chooses it and does not open it.
    ENVIRONMENT = auto()
    FILE_OR_FOLDER = auto()
    #: The user only looks.
    NOTHING = auto()

    @property
    def shows_files(self) -> bool:
        """Whether files are listed beside the folders."""
        return self not in (Wanted.FOLDER, Wanted.ENVIRONMENT)

    @property
    def takes_folders(self) -> bool:
        """Whether a folder can be the choice."""
        return self in (Wanted.FOLDER, Wanted.ENVIRONMENT, Wanted.FILE_OR_FOLDER)


class ServerBrowser(prompts.Dialog):
    """Shows one folder at a time. It begins at `start`, or as near to that as it can."""

    def __init__(self, parent: QWidget, title: str, start: ServerPath, wanted: Wanted) -> None:
        verb = "" if wanted is Wanted.NOTHING else "Choose"
        super().__init__(parent, title, verb, f"On {start.server}")
        self._server = start.server
        self._wanted = wanted
        self._listing_job = LatestJob(self.background)
        self._shown: FolderListing | None = None
        self._chosen: ServerPath | None = None
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._narrow)
        self._add_folder_row()
        self._add_table()
        self._add_name_row()
        self.act = self._choose
        self.finished.connect(self._stop)
        self.resize(720, 560)
        self._begin_at(start)

    def choose(self) -> ServerPath | None:
        """Shows the dialog, and returns the user's choice. None is Cancel."""
        return self._chosen if self.ask() else None

    @property
    def is_listing(self) -> bool:
        """Whether the server's answer is awaited."""
        return self._listing_job.is_running or self._pause.isActive()

    def _add_folder_row(self) -> None:
        self._up = _icon_button("Up", "up", self._go_up)
        self._up.setShortcut("Alt+Up")
        home = _icon_button("Home", "home", partial(self._open, HOME))
        self.folder = labels.named(QLineEdit(), "Folder")
        for key in ("Return", "Enter"):
            inputs.on_key(self.folder, key, lambda: self._open(self.folder.text()))
        row = layouts.row(self._up, home, self.folder, gap=style.TIGHT, grow=self.folder)
        if self._wanted in (Wanted.FOLDER, Wanted.ENVIRONMENT, Wanted.FILE_OR_NEW_FILE):
            row.addWidget(inputs.button("New Folder…", self._make_folder))
        self.body.addLayout(row)

    def _add_table(self) -> None:
        self.items: RowTable[FolderItem] = RowTable("Files and folders", _COLUMNS, _cells)
        self.items.activated.connect(self._activate)
        self.items.selection_changed.connect(self._name_the_selected)
        self.items.table.setColumnHidden(1, not self._wanted.shows_files)
        inputs.on_key(self.items.table, "Backspace", self._go_up)
        self.body.addWidget(layouts.bordered(layouts.column(self.items, margins=1)), 1)
        self.remark = labels.label(role="muted", wrap=True)
        self.remark.hide()
        self.body.addWidget(self.remark)

    def _add_name_row(self) -> None:
        self.name = labels.named(QLineEdit(), "Name", placeholderText="Type to narrow the list")
        self.name.textEdited.connect(lambda: self._pause.start())
        self.folder.textEdited.connect(self.name.clear)
        self.body.addLayout(layouts.row(labels.label("Name"), self.name, grow=self.name))
        if self._wanted is Wanted.NOTHING:
            copy = inputs.button("Copy Path", self._copy_path)
            self.buttons.addButton(copy, QDialogButtonBox.ButtonRole.ActionRole)
            self.buttons.button(QDialogButtonBox.StandardButton.Close).setAutoDefault(False)

    def _begin_at(self, start: ServerPath) -> None:
        with_files = self._wanted.shows_files

        def nearest_listing(host: Host) -> FolderListing:
            listing = host.folders.nearest_listing(start.text, with_files)
            is_the_choice = listing.folder.kind is FolderItemKind.ENVIRONMENT
            if self._wanted is Wanted.ENVIRONMENT and is_the_choice and listing.parent:
                return host.folders.nearest_listing(listing.parent, with_files)
            return listing

        self.items.empty.say("", "Reading…")
        self._list(nearest_listing, partial(self._show_folder, to_select=start.text))

    def _open(self, path: str) -> None:
        self._pause.stop()
        self.name.clear()
        self.folder.setText(path)
        with_files = self._wanted.shows_files
        self._list(lambda host: host.folders.listing(path, "", with_files), self._show_folder)

    def _go_up(self) -> None:
        if self._shown and self._shown.parent:
            self._open(self._shown.parent)

    def _narrow(self) -> None:
        if self._shown is None:
            return
        path = self._shown.folder.path
        beginning = self.name.text()
        self._list(
            lambda host: host.folders.listing(path, beginning, self._wanted.shows_files),
            self._show_items,
        )

    def _list(
        self, read: Callable[[Host], FolderListing], show: Callable[[FolderListing], None]
    ) -> None:
        def work(cancel: threading.Event) -> FolderListing:
            return read(Host(Request(cancel=cancel)).at(self._server))

        self.error.hide()
        self.items.setCursor(Qt.CursorShape.BusyCursor)
        self._listing_job.run(work, show, self._show_failure)

    def _show_folder(self, listing: FolderListing, to_select: str = "") -> None:
        self.folder.setText(listing.folder.path)
        self._show_items(listing)
        self.items.table.scrollToTop()
        for row, item in enumerate(listing.items):
            if item.path == to_select:
                self.items.table.selectRow(row)
        if not self.name.hasFocus():
            self.items.setFocus()

    def _show_items(self, listing: FolderListing) -> None:
        self._shown = listing
        self._up.setEnabled(listing.parent is not None)
        self.items.unsetCursor()
        self.items.table.selectionModel().clear()
        self.items.show_rows(listing.items)
        if self.name.text():
            self.items.empty.say("", "No name here begins like that.")
        elif self._wanted.shows_files:
            self.items.empty.say("", "This folder is empty.")
        else:
            self.items.empty.say("", "It has no folders within it.")
        more = counted(listing.left_out, "more item")
        self.remark.setText(f"The list leaves out {more}. Type the beginning of a name.")
        self.remark.setVisible(listing.left_out > 0)

    def _show_failure(self, error: Exception) -> None:
        self.items.unsetCursor()
        if not isinstance(error, AdminError | OSError):
            raise error
        if self._shown is None:
            self.items.empty.say("", "")
        elif not self.folder.hasFocus():
            self.folder.setText(self._shown.folder.path)
        self.show_error(error)

    def _name_the_selected(self) -> None:
        for item in self.items.selected:
            self._pause.stop()
            self.name.setText(item.name)

    def _activate(self, item: FolderItem) -> None:
        is_the_choice = (
            self._wanted is Wanted.ENVIRONMENT and item.kind is FolderItemKind.ENVIRONMENT
        )
        if item.is_folder and not is_the_choice:
            self._open(item.path)
        elif self._wanted is not Wanted.NOTHING:
            self.name.setText(item.name)
            self.accept()

    def _choose(self) -> None:
        item = self._named_item()
        if item.is_folder and not self._wanted.takes_folders:
            self._open(item.path)
            raise Cancelled
        if item.kind is FolderItemKind.MISSING and self._wanted is not Wanted.FILE_OR_NEW_FILE:
            raise AdminError(f"There is no {item.path} on {self._server}.")
        if item.kind is FolderItemKind.FILE and not self._wanted.shows_files:
            raise AdminError(f"{item.path} is a file. Choose a folder.")
        self._chosen = ServerPath(self._server, item.path)

    def _named_item(self) -> FolderItem:
        """Returns what the two lines name together. With no name, that is the folder."""
        name = self.name.text()
        folder = self.folder.text()
        for item in self.items.selected:
            if item.name == name and not self.folder.isModified():
                return item
        return calling.call_on(
            self,
            self._server,
            f"Asking {self._server}",
            lambda host: host.at(self._server).folders.look_up(name, folder),
        )

    def _make_folder(self) -> None:
        within = self.folder.text()

        def make(name: str) -> None:
            made = calling.call_on(
                self,
                self._server,
                "Making the folder",
                lambda host: host.at(self._server).folders.make(within, name.strip()),
            )
            self._open(made)

        prompts.ask_name(self, "New folder", "Create", "", make, f"In {within}")

    def _copy_path(self) -> None:
        paths = [item.path for item in self.items.selected] or [self.folder.text()]
        QApplication.clipboard().setText(paths[0])

    def _stop(self) -> None:
        self._pause.stop()
        self._listing_job.cancel()


def _icon_button(title: str, icon: str, clicked: Callable[[], object]) -> QToolButton:
    button = inputs.tool_button(title, icon, clicked)
    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)
    button.setToolTip(title)
    return button


def _cells(item: FolderItem) -> list[Cell | str]:
    size = ""
    if item.kind is FolderItemKind.FILE:
        size = text.size(item.size)
    changed = ""
    if item.modified is not None:
        changed = QDateTime.fromSecsSinceEpoch(int(item.modified)).toString("yyyy-MM-dd HH:mm")
    name = Cell(item.name, icons.icon(*_ICONS[item.kind]))
    return [name, Cell(size, colour="muted"), Cell(changed, colour="muted")]
