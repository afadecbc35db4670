"""What operators have done to an adapter, as the history lists it beside the saved versions."""

from __future__ import annotations

from enum import StrEnum

import msgspec


class OperationKind(StrEnum):
    """Says what was done. The values are stored, and printed as JSON."""

    START = "start"
    STOP = "stop"
    FORCE_STOP = "force-stop"
    RESTART = "restart"
    RETRY = "retry"
    RELOAD = "reload"
    SKIP_LOAD = "skip-load"
    POSITION = "position"
    SET_ASIDE = "set-aside"
    TRY = "try"
    REPAIR = "repair"
    RESEND = "resend"
    DISCARD = "discard"
    ACCEPT_DIFFERENCE = "accept-difference"


_SUMMARIES = {
    OperationKind.START: "Started {}",
    OperationKind.STOP: "Stopped {}",
    OperationKind.FORCE_STOP: "Ended {} by force",
    OperationKind.RESTART: "Restarted {}",
    OperationKind.RETRY: "Retried {}",
    OperationKind.RELOAD: "Ordered a reload of {}",
    OperationKind.SKIP_LOAD: "Let {} go on without a load",
    OperationKind.POSITION: "Moved the position of {}",
    OperationKind.SET_ASIDE: "Set aside what {} was stuck on",
    OperationKind.TRY: "Sent events to {} with Try",
    OperationKind.REPAIR: "Repaired {}",
    OperationKind.RESEND: "Resent what {} had set aside",
    OperationKind.DISCARD: "Discarded what {} had set aside",
    OperationKind.ACCEPT_DIFFERENCE: "Accepted that {} lacks discarded events",
}


class Operation(msgspec.Struct, frozen=True, omit_defaults=True):
    """Tells who did what to an adapter, when and why. It changes no setting."""

    #: In ISO form, with the zone.
    time: str
    account: str
    kind: OperationKind
    #: The source or target. Empty for the whole adapter.
    name: str = ""
    #: What else there is to know, such as the files of a reload.
    detail: str = ""
    reason: str = ""

    @property
    def summary(self) -> str:
        """What was done, in one line."""
        summary = _SUMMARIES[self.kind].format(self.name or "the adapter")
        if self.detail:
            return f"{summary} ({self.detail})"
        return summary
