"""Says what counts as a trouble, and when one is over. It reads neither the disk nor the clock.

Every sentence here is made of our own facts, so no secret and no record's value gets into one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from admin_gui.adapter.status.lag import RECOVERY_SHARE
from admin_gui.adapter.trends.store import WHOLE
from admin_gui.model.entries import folded
from admin_gui.model.failure_causes import FailureCause
from admin_gui.model.problems import LICENCE_NOTICE_DAYS
from admin_gui.model.readings import duration
from admin_gui.model.status import FAILING, WorkerState
from admin_gui.sdk.plurals import counted

#: Retries and pauses count as a trouble once they have gone on for so long.
PATIENCE_SECONDS = 60
#: They are over once they have not come back for so long.
CALM_SECONDS = 10
#: One that comes up and moves no event may take so long to fail again, as on a time limit.
_RELAPSE_SECONDS = 120
NEARLY_FULL_SHARE = 0.8
_PAUSE_AHEAD = " If its events fill the journal, the sources pause."
_STOPS_FOR_A_LOAD = (FailureCause.POSITION, FailureCause.SETTING)
WORKING = (WorkerState.ACTIVE, WorkerState.LOADING, WorkerState.PAUSED, WorkerState.ENDED)


class TroubleKind(StrEnum):
    """What is wrong. The values are stored."""

    FAILING = "failing"
    LAG = "lag"
    PAUSED = "paused"
    SILENT = "silent"
    DIFFERS = "differs"
    NEEDS_LOAD = "needs a load"
    SET_ASIDE = "set aside"
    LICENCE_ENDING = "licence ending"
    LICENCE_ENDED = "licence ended"
    JOURNAL_FULL = "journal nearly full"
    GAVE_UP = "gave up"
    UNCLEAN_STOP = "unclean stop"


class TroubleKey(NamedTuple):
    """Tells one trouble from all others."""

    kind: TroubleKind
    member_id: int


class AdapterFailure(Enum):
    """Why the adapter's process ends, although nobody has stopped it."""

    CANNOT_START = auto()
    GAVE_UP = auto()


class Presence(Enum):
    """What one look says of one kind of trouble."""

    PRESENT = auto()
    ABSENT = auto()
    #: Absent only if the source or target has moved on since the trouble was last present.
    ABSENT_IF_MOVED = auto()
    UNKNOWN = auto()


@dataclass(frozen=True)
class MemberFacts:
    """What one look finds of a source or target."""

    member_id: int
    name: str
    state: WorkerState = WorkerState.ACTIVE
    #: Whether the operator has stopped or disabled it, or is restarting it.
    is_held: bool = False
    is_restarting: bool = False
    #: For how long it has been Active or Ended, but for short rows of retries.
    working_seconds: float = 0
    #: Differs once it has delivered or read an event.
    progress: float = 0
    cause: FailureCause = FailureCause.OTHER
    failures: int = 0
    lag_events: int = 0
    lag_seconds: float = 0
    is_loading: bool = False
    #: Of a paused source: the target that fills the journal, and whether that makes no room.
    holder: str = ""
    is_blocked: bool = False
    #: Of a source: since its last event, if that is known, and how long a silence may be.
    silent_seconds: float | None = None
    expect_every: float | None = None
    damage: str = ""
    needs_load: bool = False
    events_set_aside: int = 0
    licence_days: int | None = None


@dataclass(frozen=True)
class Facts:
    """What one look finds of an environment."""

    members: Sequence[MemberFacts] = ()
    alert_lag: float = 300
    #: How much of the journal's size the undelivered events take.
    journal_share: float = 0
    failure: AdapterFailure | None = None
    #: Whether the run before this one ended without being stopped. Only one look says so.
    follows_unclean_stop: bool = False


@dataclass(frozen=True)
class Finding:
    """One kind of trouble, of one member or of the `WHOLE` environment."""

    kind: TroubleKind
    presence: Presence
    #: While it is present, what follows the name in a title, and the sentences below that.
    headline: str = ""
    detail: str = ""
    #: For how long it must be present before it is told, and absent before it is over.
    patience: float = 0
    calm: float = 0
    #: For how long it may only seem absent, while the source or target has not moved on.
    relapse: float = 0
    #: The troubles that have the same cause. It is not told while one of those stands.
    told_as: Sequence[TroubleKey] = ()


#: What follows the name, once a trouble that was told is over. Not every end is told.
RECOVERIES = {
    TroubleKind.FAILING: "works again",
    TroubleKind.LAG: "has caught up",
    TroubleKind.PAUSED: "reads again",
    TroubleKind.SILENT: "has events again",
    TroubleKind.DIFFERS: "no longer differs",
    TroubleKind.NEEDS_LOAD: "no longer needs a load",
    TroubleKind.SET_ASIDE: "has nothing set aside any more",
    TroubleKind.LICENCE_ENDING: "has a new licence",
    TroubleKind.LICENCE_ENDED: "has a valid licence again",
    TroubleKind.JOURNAL_FULL: "has room in its journal again",
    TroubleKind.GAVE_UP: "runs again",
}
#: Stands for the environment where a member's facts are wanted.
_ADAPTER = MemberFacts(WHOLE, "")


def findings(facts: Facts) -> Iterator[tuple[MemberFacts, Finding]]:
    """Yields a finding for each kind of trouble that the adapter or a member can have."""
    # Of the troubles that have one cause, the one that says most comes first.
    yield _ADAPTER, _unclean_stop(facts)
    yield _ADAPTER, _given_up(facts)
    for member in facts.members:
        yield member, _needs_load(member)
        yield member, _failing(member, facts.alert_lag)
        yield member, _lag(member, facts)
    for member in facts.members:
        yield member, _paused(member, facts)
        for rule in _RULES:
            yield member, rule(member)
    yield _ADAPTER, _full_journal(facts)


def _when(is_present: object, kind: TroubleKind, headline: str, detail: str) -> Finding:
    if is_present:
        return Finding(kind, Presence.PRESENT, headline, detail)
    return Finding(kind, Presence.ABSENT)


def _unclean_stop(facts: Facts) -> Finding:
    detail = (
        "Its process was killed or crashed, or the machine went down. "
        "It runs again, and goes on from where it was."
    )
    return _when(facts.follows_unclean_stop, TroubleKind.UNCLEAN_STOP, "stopped uncleanly", detail)


def _given_up(facts: Facts) -> Finding:
    kind = TroubleKind.GAVE_UP
    if facts.failure == AdapterFailure.CANNOT_START:
        detail = "No event is read or delivered. Start it by hand to see why."
        return Finding(kind, Presence.PRESENT, "cannot start", detail)
    detail = "It cannot go on, as when the disk is full. Its status says why."
    return _when(facts.failure, kind, "has stopped by itself", detail)


def _slowest(facts: Facts) -> MemberFacts:
    """Returns the target that most events wait for, or `_ADAPTER` if none does wait."""
    behind = [member for member in facts.members if member.lag_events]
    return max(behind, key=lambda member: member.lag_events, default=_ADAPTER)


def _is_catching_up(target: MemberFacts, alert_lag: float) -> bool:
    """Tells whether a target is being started, or has yet to have its time to catch up."""
    if target.is_restarting or target.state == WorkerState.STARTING:
        return True
    return target.state == WorkerState.ACTIVE and target.working_seconds <= alert_lag


def _own_troubles(target: MemberFacts) -> list[TroubleKey]:
    """Returns the troubles of a target that fill the journal."""
    if target.is_held:  # whoever has stopped it may think the trouble is dealt with
        return []
    own = [TroubleKey(kind, target.member_id) for kind in (TroubleKind.FAILING, TroubleKind.LAG)]
    return own + _awaited_load(target)


def _awaited_load(target: MemberFacts) -> list[TroubleKey]:
    """Returns a target's need for a load, if that is what it has stopped for."""
    if target.needs_load and target.state in FAILING and target.cause in _STOPS_FOR_A_LOAD:
        return [TroubleKey(TroubleKind.NEEDS_LOAD, target.member_id)]
    return []


def _pauses_by(target_name: str, facts: Facts) -> list[TroubleKey]:
    """Returns the troubles of the sources that wait for a target to make room."""
    return [
        TroubleKey(TroubleKind.PAUSED, source.member_id)
        for source in facts.members
        if source.state == WorkerState.PAUSED and folded(source.holder) == folded(target_name)
    ]


def _full_journal(facts: Facts) -> Finding:
    kind = TroubleKind.JOURNAL_FULL
    share = facts.journal_share
    if NEARLY_FULL_SHARE * RECOVERY_SHARE < share < NEARLY_FULL_SHARE:
        return Finding(kind, Presence.UNKNOWN)
    if share < NEARLY_FULL_SHARE:
        return Finding(kind, Presence.ABSENT)
    detail = f"Undelivered events fill {min(share, 1):.0%} of it. The sources pause at 100%."
    slowest = _slowest(facts)
    if slowest.lag_events:
        detail += f" Most of them wait for {slowest.name}."
        # A load's events do not count towards the journal's size.
        if slowest.is_loading or _is_catching_up(slowest, facts.alert_lag):
            return Finding(kind, Presence.UNKNOWN)
    patience = 0.0
    if slowest.state == WorkerState.ACTIVE:  # a burst fills it for a moment
        patience = min(PATIENCE_SECONDS, facts.alert_lag)
    told_as = _own_troubles(slowest) + _pauses_by(slowest.name, facts)
    headline = "has a journal that is nearly full"
    return Finding(kind, Presence.PRESENT, headline, detail, patience, told_as=told_as)


def _failing(member: MemberFacts, alert_lag: float) -> Finding:
    kind = TroubleKind.FAILING
    detail = member.cause.text
    if member.lag_events:
        detail += f" Waiting for it: {counted(member.lag_events, 'event')}."
    told_as = _awaited_load(member)
    outlook = _PAUSE_AHEAD if member.lag_events else ""
    if member.state == WorkerState.FAILED:
        detail += f" It is not tried again.{outlook}"
        return Finding(kind, Presence.PRESENT, "has failed", detail, told_as=told_as)
    if member.state == WorkerState.RETRYING:
        detail += f" It has failed {counted(member.failures, 'time')}, and is retrying.{outlook}"
        patience = min(PATIENCE_SECONDS, alert_lag)
        return Finding(kind, Presence.PRESENT, "keeps failing", detail, patience, told_as=told_as)
    if member.state not in WORKING:
        return Finding(kind, Presence.UNKNOWN)
    # A target that has only come up may be about to fail on the same event.
    presence = Presence.ABSENT_IF_MOVED if member.lag_events else Presence.ABSENT
    return Finding(kind, presence, calm=CALM_SECONDS, relapse=_RELAPSE_SECONDS)


def _lag(member: MemberFacts, facts: Facts) -> Finding:
    kind = TroubleKind.LAG
    limit = facts.alert_lag
    if member.lag_seconds <= limit * RECOVERY_SHARE:
        return Finding(kind, Presence.ABSENT)
    # After a stop, a failure or a load, it has as long again to catch up.
    if member.is_loading or min(member.lag_seconds, member.working_seconds) <= limit:
        return Finding(kind, Presence.UNKNOWN)
    detail = (
        f"Waiting for it: {counted(member.lag_events, 'event')}, "
        f"the oldest for {duration(member.lag_seconds)}.{_PAUSE_AHEAD}"
    )
    told_as = [TroubleKey(TroubleKind.FAILING, member.member_id), *_pauses_by(member.name, facts)]
    if member is _slowest(facts):
        told_as.append(TroubleKey(TroubleKind.JOURNAL_FULL, WHOLE))
    return Finding(kind, Presence.PRESENT, "lags", detail, told_as=told_as)


def _paused(member: MemberFacts, facts: Facts) -> Finding:
    kind = TroubleKind.PAUSED
    if member.state not in WORKING:
        return Finding(kind, Presence.UNKNOWN)
    if member.state != WorkerState.PAUSED:
        return Finding(kind, Presence.ABSENT, calm=CALM_SECONDS)
    detail = "The journal is full of events that no target reads."
    if member.holder:
        detail = f"The journal is full of events that {member.holder} has not had."
    told_as = _pauses_by(member.holder, facts)
    for target in facts.members:
        if folded(target.name) != folded(member.holder):
            continue
        if _is_catching_up(target, facts.alert_lag):
            return Finding(kind, Presence.UNKNOWN)
        told_as += _own_troubles(target)
    patience = 0 if member.is_blocked else PATIENCE_SECONDS
    return Finding(kind, Presence.PRESENT, "is paused", detail, patience, told_as=told_as)


def _silent(member: MemberFacts) -> Finding:
    kind = TroubleKind.SILENT
    limit = member.expect_every
    if limit is None:
        return Finding(kind, Presence.ABSENT)
    silence = member.silent_seconds
    if silence is None:
        silence = member.working_seconds
    has_had_time = member.working_seconds >= min(limit, PATIENCE_SECONDS)
    if silence <= limit or not has_had_time:
        return Finding(kind, Presence.ABSENT_IF_MOVED)
    detail = f"No event has come for {duration(silence)}. One is expected every {duration(limit)}."
    return Finding(kind, Presence.PRESENT, "is silent", detail)


def _differs(member: MemberFacts) -> Finding:
    detail = f"Verify Data has found {member.damage}. Repair it, or reload it."
    return _when(member.damage, TroubleKind.DIFFERS, "has data that differs", detail)


def _needs_load(member: MemberFacts) -> Finding:
    detail = (
        "It does not hold the present records, and may stop until you choose. Its Contents say why."
    )
    return _when(member.needs_load, TroubleKind.NEEDS_LOAD, "needs a load", detail)


def _set_aside(member: MemberFacts) -> Finding:
    events = member.events_set_aside
    detail = f"On its list: {counted(events, 'event')}. Resend or discard them."
    return _when(events, TroubleKind.SET_ASIDE, "has events set aside", detail)


def _licence_ending(member: MemberFacts) -> Finding:
    kind = TroubleKind.LICENCE_ENDING
    days = member.licence_days
    if days is None or days < 0:
        return Finding(kind, Presence.UNKNOWN)
    detail = f"It has {counted(days, 'day')} left."
    return _when(days <= LICENCE_NOTICE_DAYS, kind, "has a licence that ends soon", detail)


def _licence_ended(member: MemberFacts) -> Finding:
    kind = TroubleKind.LICENCE_ENDED
    days = member.licence_days
    if days is None:
        return Finding(kind, Presence.UNKNOWN)
    detail = f"Its last day was {counted(-days, 'day')} ago."
    return _when(days < 0, kind, "has a licence that has ended", detail)


_RULES: Sequence[Callable[[MemberFacts], Finding]] = (
    _silent,
    _differs,
    _set_aside,
    _licence_ending,
    _licence_ended,
)
