"""What an operator's actions on a source or target mean for the journal."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from admin_gui.adapter.journal import enrolment, recognition, shared_counters
from admin_gui.adapter.journal.members import Doubt, Fact, Member
from admin_gui.adapter.journal.shared_counters import Slot
from admin_gui.adapter.journal.store import Journal, journal_path
from admin_gui.adapter.log import log_file
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.log import LogLevel
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.reader import Resume

#: For the log, each after "has chosen that it".
_CHOICE_TEXTS = {
    (Kind.SOURCE, Resume.OLDEST): "reads again what it is unsure of",
    (Kind.SOURCE, Resume.NOW): "goes on after what it is unsure of",
    (Kind.TARGET, Resume.OLDEST): "goes on from the oldest event kept",
    (Kind.TARGET, Resume.NOW): "goes on from now, past all that waited for it",
}


@contextlib.contextmanager
def existing(folder: Path) -> Iterator[Journal | None]:
    """Opens an environment's journal. Gives None for one that has never run."""
    if not journal_path(folder).exists():
        yield None
        return
    with Journal(folder) as journal:
        yield journal


@contextlib.contextmanager
def started(folder: Path, entry: Entry, consequence: str) -> Iterator[tuple[Journal, Member]]:
    """Gives the journal and an entry's member in it. Refuses one that has never been started.

    `consequence` completes the refusal, after "so".
    """
    with existing(folder) as journal:
        member = journal.member_for(entry) if journal else None
        if journal is None or member is None:
            raise AdminError(f"{entry.name} has never been started, so {consequence}.")
        yield journal, member


def choose(folder: Path, name: str, where: Resume, account: str) -> None:
    """Has a source or target that is not running go on from where the operator has chosen."""
    with existing(folder) as journal:
        member = _present_source_or_target(journal, name) if journal else None
        if journal is None or member is None:
            raise AdminError(f"{name} has never been started, so its setting First start decides.")
        if member.kind == Kind.SOURCE:
            _answer_doubt(journal, member, where)
        else:
            with journal.transaction():
                enrolment.place(journal, member, where)
    text = f"{account} has chosen that it {_CHOICE_TEXTS[member.kind, where]}."
    log_file.add_message(folder, LogLevel.WARNING, name, text)


def _present_source_or_target(journal: Journal, name: str) -> Member | None:
    source = journal.member(Kind.SOURCE, name)
    if source and source.is_present:
        return source
    return journal.member(Kind.TARGET, name)


def _answer_doubt(journal: Journal, source: Member, where: Resume) -> None:
    doubt = journal.fact(source, Fact.DOUBT)
    if doubt is None:
        raise AdminError(
            f"{source.name} is a source that knows where it is, so there is nothing to choose."
        )
    if doubt == Doubt.OPEN_TRANSACTIONS and where == Resume.OLDEST:
        raise AdminError(
            f"{source.name} lacks a commit, which reading again would not bring. "
            "Complete its input and start it, or choose now to drop the open transactions."
        )
    new_class = journal.fact(source, Fact.NEW_CLASS)
    if new_class is None:
        journal.set_fact(source, Fact.ANSWER, [doubt, where])
        return
    with journal.transaction():
        enrolment.change_class(journal, source, new_class)
        journal.set_fact(source, Fact.DOUBT, None)


def rename(folder: Path, entry: Entry, new_name: str) -> None:
    """Lets a source or target keep its place under a new name."""
    with existing(folder) as journal:
        member = journal.member_for(entry) if journal else None
        if journal is None or member is None:
            return
        with journal.transaction():
            namesake = journal.member(entry.kind, new_name)
            if namesake and namesake.id != member.id:
                recognition.free_name(journal, namesake)
            recognition.give_name(journal, member, new_name)


def remove(folder: Path, entry: Entry) -> None:
    """Notes a removal, so that a newcomer of the same name starts afresh; but see `recognition`."""
    with existing(folder) as journal:
        member = journal.member_for(entry) if journal else None
        if journal and member:
            with journal.transaction():
                recognition.mark_removed(journal, member)


def revive(folder: Path, entry: Entry) -> None:
    """Lets a source or target that was removed, and has been restored, go on from where it was."""
    with existing(folder) as journal:
        if journal is None or journal.member_for(entry):
            return
        with journal.transaction():
            member = recognition.removed_as(journal, entry)
            if member:
                recognition.give_name(journal, member, entry.name)


def undelivered(folder: Path, entry: Entry) -> int:
    """Counts the events that wait for a target, or that a source holds in open transactions."""
    with existing(folder) as journal:
        member = journal.member_for(entry) if journal else None
        if journal is None or member is None:
            return 0
        if entry.kind == Kind.SOURCE:
            return sum(journal.open_transactions(member).values())
        return journal.lag(member, journal.position(member)).events


def renew_identity(folder: Path) -> None:
    """Gives a copied journal its own id, so that no position of the original's holds in it."""
    with existing(folder) as journal:
        if journal is None:
            return
        old_stamp = journal.stamp
        journal.id = os.urandom(8).hex()
        journal.execute("UPDATE journal SET id = ?", journal.id)
        for target in journal.members(Kind.TARGET):
            if journal.counter(target, Slot.JOURNAL_STAMP) == old_stamp:
                path = journal.counters_path(target)
                shared_counters.write(path, Slot.JOURNAL_STAMP, journal.stamp)
