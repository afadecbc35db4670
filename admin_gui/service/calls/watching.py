"""The calls of `Host.watching`.

A window waits for `subscribe` as it starts, so each other call imports what it alone needs.
"""

from __future__ import annotations

import os
import queue
from collections.abc import Callable

from admin_gui.actions.watching.watched_list import WatchedList
from admin_gui.environment import user_folders
from admin_gui.model.saved_settings import DraftState
from admin_gui.model.watching import Interest, Subscribed
from admin_gui.service.request import HostCalls

#: By subscription, its environments until `follow` takes them over, and its inbox.
_lists: dict[str, WatchedList] = {}
_inboxes: dict[str, queue.SimpleQueue[Interest | Callable[[], object]]] = {}


class WatchingCalls(HostCalls):
    """Tells a window of changes in the listed environments, and keeps its unsaved edits."""

    def subscribe(self) -> Subscribed:
        """Reads the listed environments, without running any package."""
        subscription = os.urandom(8).hex()
        watched = WatchedList()
        _lists[subscription] = watched
        _inboxes[subscription] = queue.SimpleQueue()
        environments = [each.listed(search_texts={}) for each in watched.environments.values()]
        return Subscribed(subscription, environments, user_folders.config_folder())

    def follow(self, subscription: str) -> None:
        """Gives an `Update` to `on_progress` whenever something has changed, until cancelled."""
        from admin_gui.actions.watching.subscription import Subscription

        watched = _lists.pop(subscription)
        try:
            rounds = Subscription(watched, _inboxes[subscription], self._request.cancel)
            rounds.run(self._request.on_progress)
        finally:
            del _inboxes[subscription]

    def attend(self, subscription: str, interest: Interest) -> None:
        """Says what the window shows now. An update that answers it follows at once."""
        inbox = _inboxes.get(subscription)
        if inbox is not None:
            inbox.put(interest)

    def keep_drafts(self, subscription: str, drafts: list[DraftState]) -> None:
        """Keeps a window's unsaved edits, in place of those that it had."""
        from admin_gui.actions.settings import draft_recovery

        draft_recovery.keep(subscription, drafts)

    def left_drafts(self) -> dict[str, list[DraftState]]:
        """Returns by subscription the unsaved edits of windows that have crashed."""
        from admin_gui.actions.settings import draft_recovery

        return draft_recovery.left_behind()

    def leave_drafts(self, subscription: str, drafts: list[DraftState]) -> None:
        """Leaves only these of a crashed window's edits, since the others are recovered."""
        from admin_gui.actions.settings import draft_recovery

        draft_recovery.leave(subscription, drafts)

    def forget_drafts(self, subscription: str) -> None:
        """Removes the edits that were kept for a window."""
        from admin_gui.actions.settings import draft_recovery

        draft_recovery.forget(subscription)
