"""Moves a source or target on: past what it is stuck on, or to where the operator chooses."""

from __future__ import annotations

from pathlib import Path

from admin_gui.actions.running import interruptions
from admin_gui.adapter.journal import enrolment, membership, setting_aside
from admin_gui.adapter.journal.members import Doubt, Fact
from admin_gui.adapter.log import log_file
from admin_gui.adapter.status.status_file import (
    read_last_status,
    read_status,
    sole_charge,
    write_status,
)
from admin_gui.adapter.supervisor import control_client
from admin_gui.adapter.supervisor.control_requests import PositionRequest, SetAsideRequest
from admin_gui.environment.folder import Environment
from admin_gui.model.consent import NO_CONSENT, Consent, Question
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.status import UPGRADE_ADVICE, Status, WorkerState, WorkerStatus
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.reader import Resume

_ANSWERS = {Resume.OLDEST: "From the Oldest Event", Resume.NOW: "From Now"}
# What follows from each choice that there is, in the words after "it will".
_EFFECTS_ON_TARGET = {
    Resume.OLDEST: "get all kept events again",
    Resume.NOW: "never get what waits for it",
}
_EFFECTS_ON_SOURCE = {
    Doubt.PLACE: {
        Resume.OLDEST: "read again what it is unsure of, so its targets may get those events twice",
        Resume.NOW: "pass over what it is unsure of, so its targets may never get those events",
    },
    Doubt.OPEN_TRANSACTIONS: {
        Resume.NOW: "drop the transactions that lack a commit, so no target gets their events",
    },
}


def set_aside(folder: Path, name: str, *, consent: Consent = NO_CONSENT) -> Path:
    """Moves past the transaction that a target fails on, or the message that a source cannot read.

    Returns the file in which it is kept, or for a source the folder in which it is about to be.
    """
    name = Environment.load(folder).source_or_target(name).name
    status = _status_of_this_version(folder)
    worker = setting_aside.refuse_unless_stuck(name, status.find(name))
    question = Question(
        _what_is_set_aside(folder, worker),
        ["Set Aside"],
        is_window_only=interruptions.load_if_protected(folder) is None,
    )
    consent.require(question, [folder, name, worker.stuck_at, worker.digest])
    if not status.is_running:
        return _set_aside_while_stopped(folder, name, worker.stuck_at)
    kept_in = control_client.ask(folder, SetAsideRequest(name, log_file.account(), worker.stuck_at))
    return Path(kept_in or setting_aside.place(folder))


def _what_is_set_aside(folder: Path, worker: WorkerStatus) -> str:
    if worker.kind == Kind.SOURCE:
        what = "the message that it cannot read. That is"
    else:
        count = setting_aside.count_events(folder, worker.name, worker.stuck_at)
        if count == 1:
            what = "the one event that it fails on. That is"
        else:
            what = f"all {count:,} events of the transaction that it fails on. They are"
    return f"{worker.name} will go on without {what} kept in a file."


def _set_aside_while_stopped(folder: Path, name: str, shown: int) -> Path:
    with sole_charge(folder, folder.name):
        status = read_last_status(folder)
        worker = setting_aside.refuse_unless_stuck(name, status.find(name), shown)
        if worker.kind == Kind.TARGET:
            path = setting_aside.transaction(folder, name, worker.stuck_at, log_file.account())
        else:
            path = setting_aside.place(folder)
        worker.skip = worker.digest
        _note_moved_on(folder, status, name)
    return path


def choose_position(
    folder: Path, name: str, where: Resume | None = None, *, consent: Consent = NO_CONSENT
) -> None:
    """Has a target, or a source that cannot tell what it has read, go on from another place.

    It always asks. If `where` is None, the question offers each choice that there is.
    """
    entry = Environment.load(folder).source_or_target(name)
    _status_of_this_version(folder)
    effects = _effects(folder, entry)
    if where is not None and where not in effects:
        raise AdminError(
            f"{entry.name} lacks a commit, which reading again would not bring. "
            "Complete its input and start it, or choose now to drop the open transactions."
        )
    if where is not None:
        effects = {where: effects[where]}
    chosen = _ask_where(folder, entry, effects, consent)
    account = log_file.account()
    try:
        control_client.ask(folder, PositionRequest(entry.name, chosen, account))
    except control_client.NotRunning:
        with sole_charge(folder, folder.name):
            membership.choose(folder, entry.name, chosen, account)
            _note_moved_on(folder, read_last_status(folder), entry.name)


def _effects(folder: Path, entry: Entry) -> dict[Resume, str]:
    """Refuses at once where there is nothing to choose, so that nobody is asked in vain."""
    with membership.existing(folder) as journal:
        member = journal.member_for(entry) if journal else None
        if journal is None and (enrolment.has_run(folder) or read_status(folder).find(entry.name)):
            raise AdminError(
                "The journal is gone. Restore state/ from a backup, "
                "or start the adapter first and then choose."
            )
        if journal is None or member is None:
            raise AdminError(
                f"{entry.name} has never been started, so its setting First start decides."
            )
        if entry.kind == Kind.TARGET:
            return _EFFECTS_ON_TARGET
        doubt = journal.fact(member, Fact.DOUBT)
    if doubt is None:
        raise AdminError(
            f"{entry.name} is a source that knows where it is, so there is nothing to choose."
        )
    return _EFFECTS_ON_SOURCE[Doubt(doubt)]


def _ask_where(folder: Path, entry: Entry, effects: dict[Resume, str], consent: Consent) -> Resume:
    choices = {_ANSWERS[where]: where for where in effects}
    paragraphs = [
        f"{answer.capitalize()}, {entry.name} will {effects[where]}."
        for answer, where in choices.items()
    ]
    if len(choices) > 1:
        paragraphs.insert(0, f"Where should {entry.name} go on from?")
    title = f"Where {entry.name} starts"
    question = Question("\n\n".join(paragraphs), list(choices), title=title)
    return choices[consent.require(question, ["position", folder, entry, effects])]


def _status_of_this_version(folder: Path) -> Status:
    """Refuses while an older adapter runs, whose journal this version must not work on."""
    status = read_status(folder)
    if status.awaits_upgrade:
        raise AdminError(f"{UPGRADE_ADVICE} Use: target-admin restart DIR")
    return status


def _note_moved_on(folder: Path, status: Status, name: str) -> None:
    worker = status.find(name)
    if worker:
        worker.state = WorkerState.STOPPED
        worker.unstick()
        write_status(folder, status)
