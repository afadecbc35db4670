"""The dialog that says on which server, and in which folder there, an environment lies."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from functools import partial

from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QCompleter, QLineEdit, QWidget

from admin_gui.gui.app import calling
from admin_gui.gui.app.background import wait_for
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.dialogs.server_browser import HOME, ServerBrowser, Wanted
from admin_gui.gui.widgets import inputs, labels, layouts
from admin_gui.model.connection import DEFAULT_PROGRAM, ConnectionFailure, Unreachable
from admin_gui.model.errors import Cancelled
from admin_gui.model.folder_listing import FolderItemKind
from admin_gui.model.hosts import Server, ServerPath, is_url
from admin_gui.sdk.errors import AdminError
from admin_gui.service.remote import connections

_ADVICE = "It is reached with ssh, so your keys, your agent and your ssh config apply."
#: With these, the login itself has worked.
_FAILURES_OF_PROGRAM = (
    ConnectionFailure.PROGRAM_MISSING,
    ConnectionFailure.PROGRAM_FAILED,
    ConnectionFailure.OTHER_VERSION,
    ConnectionFailure.BAD_ANSWER,
)


class ServerDialog(prompts.Dialog):
    """Takes a server and a folder. Whoever opens it sets `act`, which calls `chosen_folder`."""

    def __init__(
        self, parent: QWidget, title: str, verb: str, listed: Sequence[ServerPath]
    ) -> None:
        """`listed` are the folders on servers that are in the user's list."""
        super().__init__(parent, title, verb, _ADVICE)
        self.setMinimumWidth(600)
        self._verb = verb
        self.listed = listed
        self._had_program = False
        #: The latest form in which each server was tried.
        self._tried: dict[Server, Server] = {}
        #: Those of them whose latest login has worked.
        self._logged_in: set[Server] = set()
        self.host = self.add_line("Host")
        self.host.setPlaceholderText("Its name, its address, or a Host of your ssh config")
        self.host.setCompleter(QCompleter(sorted({str(each.server) for each in listed}), self))
        self.host.editingFinished.connect(self._spread_address)
        self._add_account_row()
        self._add_folder_row()
        self.name = self.add_line("Name")
        self.name.setPlaceholderText("Its name in your list, if not its own")
        self.program = self.add_line("Program")
        self.program.setPlaceholderText(f"Where {DEFAULT_PROGRAM} is, if not on the server's path")
        self.host.textChanged.connect(self._label_main_button)
        self._label_main_button()
        self.host.setFocus()

    def _add_account_row(self) -> None:
        self.account = labels.named(QLineEdit(), "Account", placeholderText="As ssh would choose")
        self.port = labels.named(QLineEdit(), "Port", placeholderText="Default", maximumWidth=90)
        self.port.setValidator(QRegularExpressionValidator("[0-9]{0,5}", self))
        row = layouts.row(self.account, labels.label("Port"), self.port, grow=self.account)
        self.fields.add("Account", row)

    def _add_folder_row(self) -> None:
        self.folder = labels.named(QLineEdit(), "Folder", placeholderText="Leave empty to browse")
        self.folder.textChanged.connect(self._label_main_button)
        browse = inputs.button("Browse…", partial(self.attempt, self._connect_and_browse))
        self.fields.add("Folder", layouts.row(self.folder, browse))

    def _label_main_button(self) -> None:
        has_folder = self.folder.text().strip() or _names_a_folder(self.host.text())
        self.main.setText(self._verb if has_folder else "Connect")

    def show_folder(self, folder: ServerPath) -> None:
        """Fills the fields with a folder and its server."""
        self._show_server(folder.server)
        self.folder.setText(folder.text)
        self.program.setText(folder.server.program)
        self._had_program = bool(folder.server.program)

    def _show_server(self, server: Server) -> None:
        self.host.setText(server.host)
        if server.user:
            self.account.setText(server.user)
        if server.port:
            self.port.setText(str(server.port))

    def _spread_address(self) -> None:
        """Takes `account@host:port` or an ssh:// URL apart, into the fields."""
        typed = self.host.text().strip()
        url = typed if is_url(typed) else f"ssh://{typed}"
        has_folder = _names_a_folder(typed)
        try:
            place = ServerPath.from_url(url if has_folder else f"{url}/")
        except AdminError:
            return  # It stays as typed, and `connect_to_server` says what is wrong with it.
        self._show_server(place.server)
        if has_folder:
            self.folder.setText(place.text)

    def connect_to_server(self) -> Server:
        """Connects to the server that the fields name, and returns it."""
        self._spread_address()
        if not self.host.text().strip():
            raise AdminError("Enter the server's host name.")
        port = int(self.port.text()) if self.port.text() else None
        program = self.program.text().strip()
        if self._had_program and not program:
            # An empty one would stand for the program that is in the list.
            program = DEFAULT_PROGRAM
        server = Server(self.host.text().strip(), self.account.text().strip(), port, program)
        self._tried[server] = server
        self._logged_in.discard(server)
        try:
            reconnect(self, server)
        except Unreachable as failure:
            if failure.reason in _FAILURES_OF_PROGRAM:
                self._logged_in.add(server)
            raise
        self._logged_in.add(server)
        return server

    def chosen_folder(self) -> tuple[ServerPath, bool]:
        """Connects, and returns the folder and whether it holds an environment.

        While none is entered, the user browses for it.
        """
        server = self.connect_to_server()
        if not self.folder.text().strip():
            self._browse(server)
        typed = self.folder.text().strip()
        item = calling.call_on(
            self, server, f"Asking {server}", lambda host: host.at(server).folders.look_up(typed)
        )
        return ServerPath(server, item.path), item.kind is FolderItemKind.ENVIRONMENT

    def end_other_connections(self, listed: Sequence[ServerPath]) -> list[Server]:
        """Ends those that were tried and are not as listed, or a wrong program would stay in use.

        Returns the servers among them that let the user log in.
        """
        programs = {each.server: each.server.program or DEFAULT_PROGRAM for each in listed}
        ended = []
        for server in self._tried.values():
            is_as_listed = server in programs and server.program in ("", programs[server])
            if not is_as_listed:
                wait_for(self, "Disconnecting", partial(connections.disconnect, server))
                ended.append(server)
        return [server for server in ended if server in self._logged_in]

    def _connect_and_browse(self) -> None:
        self._browse(self.connect_to_server())

    def _browse(self, server: Server) -> None:
        start = ServerPath(server, self.folder.text().strip() or self._likely_folder(server))
        title = "Choose the environment's folder"
        chosen = ServerBrowser(self, title, start, Wanted.ENVIRONMENT).choose()
        if chosen is None:
            raise Cancelled
        self.folder.setText(chosen.text)

    def _likely_folder(self, server: Server) -> str:
        """Returns an environment that the server's account knows and the user lacks, or home."""
        known_there = calling.call_on(
            self, server, f"Asking {server}", lambda host: host.at(server).environments.listed()
        )
        for known in known_there:
            if isinstance(known.folder, ServerPath) and known.folder not in self.listed:
                return known.folder.text
        return HOME


def _names_a_folder(address: str) -> bool:
    return "/" in address.split("://")[-1]


def reconnect(parent: QWidget, server: Server) -> None:
    """Connects because the user asks for it, also after a login that was cancelled or refused."""
    cancel = threading.Event()
    connect = partial(connections.reconnect, server, cancel)
    wait_for(parent, f"Connecting to {server}", connect, cancel)
