"""The calls of `EnvironmentService.set_aside`."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from admin_gui.actions.running import set_aside_list, set_aside_settling
from admin_gui.actions.versions import auditing
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.model.consent import Consent
from admin_gui.model.operations import OperationKind
from admin_gui.model.set_aside import RecordAtFault, SetAsideList
from admin_gui.sdk.plurals import counted
from admin_gui.service.marks import reads
from admin_gui.service.request import EnvironmentCalls

#: An action that settles items, and returns the number of their events.
_Settling = Callable[[LoadedEnvironment, str, Sequence[int], Consent], int]


class SetAsideCalls(EnvironmentCalls):
    """Lists and settles what has been set aside. Without `ids`, a call takes all that it can."""

    @reads
    def listed(self, name: str | None = None) -> SetAsideList:
        """Returns the list of one source or target, or of all."""
        return set_aside_list.listed(self._folder, name)

    @reads
    def record_at_fault(self, item_id: int) -> RecordAtFault:
        """Returns the event that an item's target failed on, or its unreadable line."""
        return set_aside_list.record_at_fault(self._load_ignoring_cancel(), item_id)

    def mend(self, item_id: int, text: bytes) -> str:
        """Keeps a text for the place of an unreadable line. Returns what still hinders a resend."""
        return set_aside_list.mend(self._load_ignoring_cancel(), item_id, text)

    def resend(self, name: str, ids: Sequence[int] = ()) -> int:
        """Resends waiting items, and returns the number of their events. It does not wait."""
        return self._settle(OperationKind.RESEND, set_aside_settling.resend, name, ids)

    @reads
    def wait_for_resend(self, name: str, ids: Sequence[int] = ()) -> bool:
        """Tells whether a target has had its resends, once it has or cannot have them now."""
        return set_aside_settling.wait_for_resend(
            self._load_ignoring_cancel(), name, ids, self._request.cancel
        )

    def discard(self, name: str, ids: Sequence[int] = ()) -> int:
        """Drops waiting items, and returns the number of their events."""
        return self._settle(OperationKind.DISCARD, set_aside_settling.discard, name, ids)

    def accept(self, name: str, ids: Sequence[int] = ()) -> int:
        """Accepts that a target lacks discarded items, and returns the number of their events."""
        return self._settle(OperationKind.ACCEPT_DIFFERENCE, set_aside_settling.accept, name, ids)

    def _settle(self, kind: OperationKind, action: _Settling, name: str, ids: Sequence[int]) -> int:
        consent = self._request.consent
        with auditing.recorded(self._folder, kind, name, consent) as outcome:
            events = action(self._load_ignoring_cancel(), name, ids, consent)
            outcome.detail = counted(events, "event")
            # It asks only if there are items, and an item may have no event.
            outcome.has_happened = bool(events or consent.tokens)
        return events

    def _load_ignoring_cancel(self) -> LoadedEnvironment:
        return LoadedEnvironment.load(self._folder)
