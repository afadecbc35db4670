"""Moves a source or target on: past what it is stuck on, or to where the operator chooses."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from admin_gui.actions.protection import is_protected
from admin_gui.actions.records.upgrading import refuse_older_adapter
from admin_gui.actions.running import set_aside_question
from admin_gui.adapter.journal import enrolment, membership
from admin_gui.adapter.journal.members import Doubt, Fact, Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.log import log_file
from admin_gui.adapter.set_aside import stuck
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
from admin_gui.model.status import Status, WorkerState
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.plurals import counted
from admin_gui.sdk.reader import Resume

_ANSWERS = {Resume.OLDEST: "From the Oldest Event", Resume.NOW: "From Now"}
# What follows from each choice that there is, in the words after "it will".
_EFFECTS_ON_TARGET = {
    Resume.OLDEST: "get all kept events again ({kept})",
    Resume.NOW: "never get what waits for it ({waiting})",
}
_EFFECTS_ON_SOURCE = {
    Doubt.PLACE: {
        Resume.OLDEST: "read again what it is unsure of, so its targets may get those events twice",
        Resume.NOW: (
            "pass over what it is unsure of, so its targets may never get those events. "
            "How many they are cannot be told"
        ),
    },
    Doubt.OPEN_TRANSACTIONS: {
        Resume.NOW: "drop the transactions that lack a commit ({open}), so no target gets them",
    },
}


def set_aside(
    folder: Path,
    name: str,
    transactions: Sequence[str] | None = None,
    *,
    consent: Consent = NO_CONSENT,
) -> Path:
    """Moves past the transaction that a target fails on, or the message that a source cannot read.

    `transactions` are the open ones that such a message belongs to. If neither they nor the message
    tell, it asks. Returns the file in which it is kept, or for a source the folder.
    """
    name = Environment.load(folder).source_or_target(name).name
    status = read_status(folder)
    refuse_older_adapter(status)
    worker = stuck.refuse_unless_stuck(name, status.find(name))
    with Journal(folder) as journal:
        choices = set_aside_question.choices_for(journal, worker, transactions)
    command_must_ask = choices.needs_choice or is_protected(folder)
    question = Question(
        choices.text,
        list(choices.by_answer),
        is_window_only=not command_must_ask,
        title="Set Aside",
    )
    basis = [folder, name, worker.stuck_at, worker.digest, worker.event, choices.by_answer]
    taken = choices.by_answer[consent.require(question, basis)]
    request = SetAsideRequest(name, log_file.account(), worker.stuck_at, taken)
    if status.is_running:
        return Path(control_client.ask(folder, request))
    with sole_charge(folder, folder.name):
        status = read_last_status(folder)
        worker = stuck.refuse_unless_stuck(name, status.find(name), request.shown)
        path = stuck.set_aside(folder, worker, request.account, taken)
        _note_moved_on(folder, status, name)
    return path


def choose_position(
    folder: Path, name: str, where: Resume | None = None, *, consent: Consent = NO_CONSENT
) -> Resume:
    """Has a target, or a source that cannot tell what it has read, go on from another place.

    It always asks. If `where` is None, the question offers each choice that there is. It returns
    the one that was taken.
    """
    entry = Environment.load(folder).source_or_target(name)
    refuse_older_adapter(read_status(folder))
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
    return chosen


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
            return _with_counts(_EFFECTS_ON_TARGET, journal, member)
        doubt = journal.fact(member, Fact.DOUBT)
        if doubt is not None:
            return _with_counts(_EFFECTS_ON_SOURCE[Doubt(doubt)], journal, member)
    raise AdminError(
        f"{entry.name} is a source that knows where it is, so there is nothing to choose."
    )


def _with_counts(effects: dict[Resume, str], journal: Journal, member: Member) -> dict[Resume, str]:
    counts = {
        "kept": journal.lag(member, 0).events,
        "waiting": journal.lag(member, journal.position(member)).events,
        "open": sum(journal.open_transactions(member).values()),
    }
    words = {name: counted(count, "event") for name, count in counts.items()}
    return {where: effect.format(**words) for where, effect in effects.items()}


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
    # The counts grow while the user reads them, and are no reason to ask again.
    return choices[consent.require(question, ["position", folder, entry, list(effects)])]


def _note_moved_on(folder: Path, status: Status, name: str) -> None:
    worker = status.find(name)
    if worker:
        worker.state = WorkerState.STOPPED
        worker.unstick()
        write_status(folder, status)
