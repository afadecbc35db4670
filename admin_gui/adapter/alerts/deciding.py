"""Decides which alerts one look calls for. It reads neither the disk nor the clock."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from admin_gui.adapter.alerts.troubles import (
    RECOVERIES,
    Facts,
    Finding,
    MemberFacts,
    Presence,
    TroubleKey,
    TroubleKind,
    findings,
)
from admin_gui.model.alerts import ALL
from admin_gui.model.entries import folded
from admin_gui.model.readings import duration


class Trouble(msgspec.Struct, frozen=True):
    """A trouble that has begun, and is not over. It is stored once it has been told."""

    kind: TroubleKind
    member_id: int
    since: float
    #: The member's `progress` when the trouble was last present.
    progress: float = 0
    is_told: bool = False
    #: Since when it has been absent, without a break.
    calm_since: float | None = None
    #: The longest time for which it has seemed absent, only to come back.
    longest_lull: float = 0

    @property
    def key(self) -> TroubleKey:
        """What tells it from all others."""
        return TroubleKey(self.kind, self.member_id)


class Alert(msgspec.Struct, frozen=True):
    """One message for the receivers. It is stored until all have it."""

    time: float
    kind: TroubleKind
    member_id: int
    #: Empty for the adapter as a whole.
    name: str
    headline: str
    detail: str
    is_recovery: bool = False

    @property
    def subject(self) -> str:
        """The alert in a few words, such as "Audit has failed"."""
        return f"{self.name or 'The adapter'} {self.headline}"


class Decision(NamedTuple):
    """What to remember for the next look, and what to send."""

    troubles: list[Trouble]
    alerts: list[Alert]


def decide(
    earlier: Sequence[Trouble],
    facts: Facts,
    muted_names: Collection[str],
    now: float,
    *,
    is_last_look: bool = False,
) -> Decision:
    """Tells each trouble once, and its end once. The last look of a run waits for no calm.

    What is muted is told when the mute ends, if it is still so. A removed member is forgotten.
    """
    known = {trouble.key: trouble for trouble in earlier}
    muted = set(map(folded, muted_names))
    decision = Decision([], [])
    for member, finding in findings(facts):
        trouble = known.get(TroubleKey(finding.kind, member.member_id))
        if member.is_held or ALL in muted or folded(member.name) in muted:
            if trouble and trouble.is_told:
                decision.troubles.append(replace(trouble, calm_since=None))
        elif finding.presence == Presence.PRESENT:
            is_told = trouble is not None and trouble.is_told
            if is_told or not _is_told_as_another(finding, earlier, decision.troubles):
                _go_on(decision, trouble, member, finding, now)
        elif trouble and _is_absent(trouble, member, finding):
            calm = 0 if is_last_look else _calm_needed(trouble, member, finding)
            _wind_down(decision, trouble, member, calm, now)
        elif trouble:
            decision.troubles.append(replace(trouble, calm_since=None))
    return decision


def _is_told_as_another(
    finding: Finding, earlier: Sequence[Trouble], present: Sequence[Trouble]
) -> bool:
    """Tells whether a trouble with the same cause has been told, or is a failure that soon is."""
    if not finding.told_as:
        return False
    standing = {each.key for each in (*earlier, *present) if each.is_told}
    for each in present:
        if each.kind == TroubleKind.FAILING and each.calm_since is None:
            standing.add(each.key)
    return not standing.isdisjoint(finding.told_as)


def _is_absent(trouble: Trouble, member: MemberFacts, finding: Finding) -> bool:
    if finding.presence == Presence.ABSENT_IF_MOVED:
        return member.progress != trouble.progress
    return finding.presence == Presence.ABSENT


def _calm_needed(trouble: Trouble, member: MemberFacts, finding: Finding) -> float:
    """Returns for how long a trouble must stay away. That is short once an event has moved."""
    if not finding.relapse or member.progress != trouble.progress:
        return finding.calm
    if not trouble.is_told:
        return finding.relapse
    return finding.calm + 2 * trouble.longest_lull


def _go_on(
    decision: Decision, trouble: Trouble | None, member: MemberFacts, finding: Finding, now: float
) -> None:
    if trouble is None:
        trouble = Trouble(finding.kind, member.member_id, now)
    if trouble.calm_since is not None:
        lull = now - trouble.calm_since
        trouble = replace(trouble, longest_lull=max(lull, trouble.longest_lull))
    is_due = not trouble.is_told and now - trouble.since >= finding.patience
    if is_due:
        decision.alerts.append(
            Alert(
                now, finding.kind, member.member_id, member.name, finding.headline, finding.detail
            )
        )
    if finding.kind in RECOVERIES:  # any other is over as soon as it is told
        is_told = trouble.is_told or is_due
        trouble = replace(trouble, progress=member.progress, is_told=is_told, calm_since=None)
        decision.troubles.append(trouble)


def _wind_down(
    decision: Decision, trouble: Trouble, member: MemberFacts, calm: float, now: float
) -> None:
    calm_since = now if trouble.calm_since is None else trouble.calm_since
    if now - calm_since < calm:
        decision.troubles.append(replace(trouble, calm_since=calm_since))
    elif trouble.is_told:
        headline = RECOVERIES[trouble.kind]
        detail = f"It has recovered after {duration(max(0, calm_since - trouble.since))}."
        decision.alerts.append(
            Alert(
                now, trouble.kind, member.member_id, member.name, headline, detail, is_recovery=True
            )
        )
