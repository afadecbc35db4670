"""The calls of `Host.watching`.

A window waits for `subscribe` as it starts, so each other call imports what it alone needs.
"""

from __future__ import annotations

import os
import queue
from collections.abc import Callable

from admin_gui.actions.watching.watched_list import WatchedList
from admin_gui.environment import user_folders
from admin_gui.model.entries import Kind
from admin_gui.model.hosts import HostPath, local_path
from admin_gui.model.saved_settings import DraftState, SaveOutcome
from admin_gui.model.watching import Attention, Interest, Subscribed, Update
from admin_gui.service.marks import local_only, reports, while_connected
from admin_gui.service.request import HostCalls

#: By subscription, its environments until `follow` takes them over, and its inbox.
_lists: dict[str, WatchedList] = {}
_inboxes: dict[str, queue.SimpleQueue[Interest | Callable[[], object]]] = {}


class WatchingCalls(HostCalls):
    """Tells a window of changes in the listed environments, and keeps its unsaved edits."""

    @local_only
    def subscribe(self) -> Subscribed:
        """Reads the listed environments, without running any package."""
        subscription = os.urandom(8).hex()
        watched = WatchedList()
        _lists[subscription] = watched
        _inboxes[subscription] = queue.SimpleQueue()
        environments = [each.listed(search_texts={}) for each in watched.environments.values()]
        config_folder = user_folders.config_folder()
        return Subscribed(subscription, environments, config_folder, watched.on_servers)

    @local_only
    @reports(Update)
    def follow(self, subscription: str) -> None:
        """Gives an `Update` to `on_progress` whenever something has changed, until cancelled."""
        from admin_gui.actions.watching.subscription import ListSubscription

        request = self._request
        watched = _lists.pop(subscription)
        try:
            rounds = ListSubscription(
                watched, _inboxes[subscription], request.cancel, request.give_way
            )
            rounds.run(request.on_progress)
        finally:
            del _inboxes[subscription]

    @while_connected
    @reports(Update)
    def follow_folders(self, subscription: str, interest: Interest) -> None:
        """Does the same for the interest's `folders`, under a name that the caller has chosen.

        The first update has all that there is to tell of them, but for their problems.
        """
        from admin_gui.actions.watching.subscription import Inbox, ServerSubscription

        inbox = Inbox()
        inbox.put(interest)
        _inboxes[subscription] = inbox
        try:
            ServerSubscription(inbox, self._request.cancel).run(self._request.on_progress)
        finally:
            del _inboxes[subscription]

    @while_connected
    def attend(self, subscription: str, interest: Interest) -> None:
        """Says what the window shows now. An update that answers it follows at once."""
        inbox = _inboxes.get(subscription)
        if inbox is not None:
            inbox.put(interest)

    def save_and_attend(
        self, folder: HostPath, draft: DraftState, attention: Attention
    ) -> SaveOutcome:
        """Saves an editor's edits, with all that a window asks next, in one round trip."""
        from admin_gui.service.calls.settings import SettingsCalls

        here = local_path(folder)
        outcome = SettingsCalls(here, self._request).save(draft)
        self.attend(attention.subscription, attention.interest)
        entry = outcome.settings.entry
        if outcome.is_saved and entry.kind == Kind.TARGET:
            from admin_gui.actions.records import reloading

            outcome.may_need_load = reloading.may_have_to_settle(here, entry.name)
        return outcome

    @local_only
    def keep_drafts(self, subscription: str, drafts: list[DraftState]) -> None:
        """Keeps a window's unsaved edits, in place of those that it had."""
        from admin_gui.actions.settings import draft_recovery

        draft_recovery.keep(subscription, drafts)

    @local_only
    def left_drafts(self) -> dict[str, list[DraftState]]:
        """Returns by subscription the unsaved edits of windows that have crashed."""
        from admin_gui.actions.settings import draft_recovery

        return draft_recovery.left_behind()

    @local_only
    def leave_drafts(self, subscription: str, drafts: list[DraftState]) -> None:
        """Leaves only these of a window's edits for a later one, as it closes or has crashed."""
        from admin_gui.actions.settings import draft_recovery

        draft_recovery.leave(subscription, drafts)
