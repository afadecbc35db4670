"""The bars above the tabs that tell of a server's connection."""

from __future__ import annotations

from functools import partial

from admin_gui.gui.app.contact_words import outage_text
from admin_gui.gui.app.workspace import Workspace
from admin_gui.gui.commands import servers
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.widgets.notice_bar import NoticeBar
from admin_gui.model.contact import ContactState
from admin_gui.model.hosts import server_of


class OutageNotice(NoticeBar):
    """Says that the selected environment is unreachable, since when, and what to do."""

    def __init__(self, context: CommandContext) -> None:
        super().__init__()
        self._context = context
        context.activity.changed.connect(self._refresh)
        context.workspace.selection_changed.connect(self._refresh)

    def _refresh(self) -> None:
        environment = self._context.workspace.current
        folder = environment.folder if environment else None
        outage = self._context.workspace.outage(folder)
        server = server_of(folder)
        if environment is None or outage is None or server is None:
            self.hide()
            return
        if outage.state == ContactState.CONNECTING:
            self.say("waiting", outage_text(server, outage))
            return
        message = f"{environment.name} is unreachable. {outage_text(server, outage)}"
        if outage.is_retried:
            message += " The window keeps trying."
        commands = [servers.reconnect]
        if not outage.is_retried or outage.last_heard is None:
            commands.append(servers.edit_connection)
        buttons = {each.label: partial(each.run, self._context) for each in commands}
        self.say("error", message, buttons)


class SettledCallsNotice(NoticeBar):
    """Says what became of the calls that were cut off, until the operator closes it."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        #: The latest first.
        self._sentences: list[str] = []
        self._are_all_done = True
        workspace.unsettled.settled.connect(self._add)

    def _add(self, sentence: str, is_done: bool) -> None:
        self._sentences.insert(0, sentence)
        self._are_all_done = self._are_all_done and is_done
        icon = "info" if self._are_all_done else "warning"
        self.say(icon, "\n".join(self._sentences), {"Close": self._dismiss})

    def _dismiss(self) -> None:
        self._sentences = []
        self._are_all_done = True
        self.hide()
