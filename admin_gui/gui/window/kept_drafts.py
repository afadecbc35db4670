"""Has the service keep the unsaved edits, and brings back those of an earlier window."""

from __future__ import annotations

import logging
import threading
from functools import partial

from msgspec.structs import replace

from admin_gui.gui.app import calling
from admin_gui.gui.app.background import wait_for
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.model.hosts import HostPath, host_path
from admin_gui.model.saved_settings import DraftState
from admin_gui.sdk.errors import AdminError
from admin_gui.service import Host

log = logging.getLogger(__name__)


class KeptDrafts:
    """Keeps the kept edits up with the editors."""

    def __init__(self, context: CommandContext) -> None:
        self._context = context
        self._subscription = context.workspace.subscription
        #: What is to be kept. Whichever job writes next takes the latest. None once it is closed.
        self._drafts: list[DraftState] | None = []
        self._for_later: list[DraftState] = []
        self._writing = threading.Lock()
        #: By the window that has left them, the edits whose environment could not be opened yet.
        self._waiting: dict[str, list[DraftState]] = {}
        #: What each of those windows is to keep. Here too, the next job takes the latest.
        self._left_over: dict[str, list[DraftState]] = {}

    def recover(self) -> None:
        """Opens an editor for each draft that an earlier window has left."""
        self._waiting = calling.call_host(
            self._context.parent, "Looking for edits", lambda host: host.watching.left_drafts()
        )
        self.recover_waiting()

    @property
    def waiting_folders(self) -> set[HostPath]:
        """The environments that have edits to be recovered."""
        return {host_path(each.folder) for drafts in self._waiting.values() for each in drafts}

    def recover_waiting(self) -> None:
        """Opens an editor for each of those drafts that can have one now."""
        left = self._waiting
        if not left:
            return
        titles = []
        waiting: dict[str, list[DraftState]] = {window: [] for window in left}
        for window, drafts in left.items():
            for draft in drafts:
                try:
                    titles.append(self._open_editor(draft))
                except AdminError as error:
                    log.info("Some unsaved edits wait for their environment. %s", error)
                    waiting[window].append(draft)
        self._waiting = {window: drafts for window, drafts in waiting.items() if drafts}
        self._drafts = self._current_drafts()
        self._left_over = self._left_over | waiting
        self._context.workspace.background.run(
            partial(self._take_over, list(waiting)), failed=self._cannot_keep
        )
        if titles:
            self._context.say(f"Recovered your unsaved edits to {', '.join(titles)}.")

    def move(self, old: HostPath, new: HostPath) -> None:
        """Reopens an environment's edits at its new address, also those that wait for it."""
        tabs = self._context.tabs
        for editor in tabs.editors(old):
            editor.form.commit()
        # Like an earlier window's, they are kept until they can have an editor.
        moving = self._waiting.setdefault(f"{self._subscription}-moved", [])
        moving += [editor.draft.state() for editor in tabs.unsaved(old)]
        for drafts in self._waiting.values():
            for index, draft in enumerate(drafts):
                if host_path(draft.folder) == old:
                    drafts[index] = replace(draft, folder=str(new))
        for page in tabs.pages(old):
            tabs.discard(page)
        self.recover_waiting()

    def _open_editor(self, draft: DraftState) -> str:
        """Returns the editor's title. Raises `AdminError` if its environment cannot be opened."""
        self._context.workspace.view(host_path(draft.folder))
        return self._context.tabs.recover(draft).title

    def _take_over(self, windows: list[str]) -> None:
        """Keeps the recovered edits as this window's. Each crashed one keeps those that wait."""
        self._write()
        with self._writing:
            for window in windows:
                Host().watching.leave_drafts(window, self._left_over[window])

    def keep(self) -> None:
        """Has the edits written, if they have changed."""
        drafts = self._current_drafts()
        if self._drafts is not None and drafts != self._drafts:
            self._drafts = drafts
            self._context.workspace.background.run(self._write, failed=self._cannot_keep)

    def leave(self, for_later: list[DraftState]) -> None:
        """Returns once these edits are kept for the next window, and keeps no others from then."""
        self._for_later = for_later
        self._drafts = None
        try:
            wait_for(self._context.parent, "Keeping your edits", self._write)
        except (AdminError, OSError):
            self._for_later = []
            self._drafts = []
            raise

    def close(self) -> None:
        """Forgets all but what `leave` has kept, since the edits are saved or given up."""
        if self._drafts is not None:
            self._drafts = None
            self._context.workspace.background.run(self._write, failed=self._cannot_keep)

    def _current_drafts(self) -> list[DraftState]:
        return [editor.draft.state() for editor in self._context.tabs.unsaved()]

    def _write(self) -> None:
        with self._writing:
            drafts = self._drafts
            if drafts is None:
                Host().watching.leave_drafts(self._subscription, self._for_later)
            else:
                Host().watching.keep_drafts(self._subscription, drafts)

    def _cannot_keep(self, error: Exception) -> None:
        self._context.say(f"Unsaved edits would not survive a crash. {error}")
