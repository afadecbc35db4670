"""Which sources and targets the journal knows, and where a target starts."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from admin_gui.adapter.journal import recognition, shared_counters
from admin_gui.adapter.journal.store import Doubt, Fact, Journal, Member, journal_path
from admin_gui.adapter.log import log_file
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment.files import write_file
from admin_gui.environment.folder import STATE, logs_folder
from admin_gui.model.entries import Entry, folded
from admin_gui.model.standard_settings import START_FROM, setting
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.reader import Resume


@contextlib.contextmanager
def existing(folder: Path) -> Iterator[Journal | None]:
    """None for an environment that has never run."""
    if not journal_path(folder).exists():
        yield None
        return
    with Journal(folder) as journal:
        yield journal


def enrol(journal: Journal, setup: LoadedEnvironment, starting: list[Entry]) -> list[str]:
    """Take in the saved settings of those that start, and give each enabled newcomer its place.

    Returns the targets that have gone from context.xml since the last time.
    """
    environment, gone = setup.environment, []
    with journal.transaction():
        recognition.recognise(journal, setup)
        known = {(each.kind, folded(each.name)): each for each in journal.members()}
        for member in known.values():
            entry = environment.find(member.name) if member.name else None
            is_present = entry is not None and entry.kind == member.kind
            gone += (
                [member.name]
                if member.is_present and not is_present and member.kind == "target"
                else []
            )
            journal.sql.execute(
                "UPDATE members SET is_present = ? WHERE id = ?", (is_present, member.id)
            )
        names = {entry.name for entry in starting}
        is_replaced = not known and (_has_foreign_gauges(journal) or _witness(journal).exists())
        for entry in environment.entries("source") + environment.entries("target"):
            old = known.get((entry.kind, folded(entry.name)))
            if old is None and (entry.kind == "source" or not setup.view.is_switched_off(entry)):
                journal.sql.execute(
                    "INSERT INTO members (kind, name) VALUES (?, ?)", (entry.kind, entry.name)
                )
            elif entry.name not in names:
                continue
            if newcomer := _update(journal, setup, entry, is_new=old is None):
                place(journal, newcomer, setting(entry, START_FROM))
                if is_replaced:
                    _restamp(journal, newcomer, shared_counters.FOREIGN)
        for source in journal.members("source"):
            if source.name in names:
                with shared_counters.mapped(journal.gauge_path(source), sync=False) as slots:
                    slots[shared_counters.READING] = 1
        for target in journal.members("target"):
            if journal.position(target) > journal.head:
                _restamp(journal, target, shared_counters.FOREIGN)
    if journal.members("target") and not _witness(journal).exists():
        write_file(
            _witness(journal), b"The adapter has run here, and state/ holds its positions.\n"
        )
    return gone


def _witness(journal: Journal) -> Path:
    """A file that outlasts the state folder, so that targets do not pass for new when that is lost."""
    return logs_folder(journal.folder) / "has-run"


def _has_foreign_gauges(journal: Journal) -> bool:
    """Whether targets have had positions in an earlier journal, which someone has deleted."""
    paths = (journal.folder / STATE / "gauges").glob("[0-9]*")
    return any(
        shared_counters.read(path)[shared_counters.JOURNAL] not in (0, journal.stamp)
        for path in paths
    )


def _restamp(journal: Journal, target: Member, stamp: int) -> None:
    with shared_counters.mapped(journal.gauge_path(target)) as slots:
        slots[shared_counters.JOURNAL] = stamp


def _update(
    journal: Journal, setup: LoadedEnvironment, entry: Entry, *, is_new: bool
) -> Member | None:
    """Returns a target that is new."""
    member = journal.member(entry.kind, entry.name)
    if member is None:
        return None
    recognition.remember(journal, setup, entry, member)
    if entry.kind == "target":
        wanted = entry.attribute("source").strip()
        source = journal.member("source", wanted) if wanted else None
        source_id = source.id if source else 0 if wanted else None
        journal.sql.execute(
            "UPDATE members SET name = ?, source = ? WHERE id = ?",
            (entry.name, source_id, member.id),
        )
        if not is_new and source_id != member.source:  # it is owed the `create`s of its new source
            with shared_counters.mapped(journal.gauge_path(member)) as slots:
                slots[shared_counters.GREETED] = 0
        return member._replace(source=source_id) if is_new else None
    if found := setup.view.type_of(entry):
        parameter, key = (
            setup.view.parameters(entry).get("key"),
            setup.settings(entry, with_properties=False).get("key"),
        )
        if parameter is not None:
            key = "" if parameter.secret else key or parameter.default
        # One type of source cannot go on from another's offset.
        query = "UPDATE members SET name = ?1, key = ?2, class = ?3, offset = iif(class = ?3, offset, NULL) WHERE id = ?4"
        kind = found.class_name.rpartition(".")[2]
        journal.sql.execute(
            query, (entry.name, key if isinstance(key, str) else "", kind, member.id)
        )
        if kind != member.class_name:
            journal.sql.execute("DELETE FROM notes WHERE source = ?", (member.id,))
    return None


def place(journal: Journal, target: Member, where: str, *, chosen: bool = False) -> None:
    """Start a target from the `oldest` event kept, or from `now`. The operator's choice overrules a stored position."""
    with shared_counters.mapped(journal.gauge_path(target)) as slots:
        slots[shared_counters.GREETED] = 0
        slots[shared_counters.FORGIVEN] = max(
            (source.trimmed_to for source in journal.sources_of(target)), default=0
        )
        slots[shared_counters.FLUSHED] = shared_counters.CHOSEN if chosen else 0
        slots[shared_counters.POSITION] = journal.head if where == "now" else journal.oldest
        slots[shared_counters.JOURNAL] = journal.stamp


def choose(folder: Path, name: str, where: str, account: str) -> None:
    """The operator's choice for a source or target that is not running."""
    with existing(folder) as journal:
        source = journal.member("source", name) if journal else None
        if journal and source and source.is_present:
            _answer_source(journal, source, Resume(where), account)
            return
        target = journal.member("target", name) if journal else None
        if journal is None or target is None:
            raise AdminError(f"{name} has never been started, so its setting First start decides.")
        with journal.transaction():
            place(journal, target, where, chosen=True)
    words = "now, past all that waited for it" if where == "now" else "the oldest event kept"
    log_file.append(
        folder,
        log_file.lines("WARNING", name, f"{account} has chosen that it goes on from {words}."),
    )


def _answer_source(journal: Journal, source: Member, resume: Resume, account: str) -> None:
    doubt = journal.fact(source, Fact.DOUBT)
    if doubt is None:
        raise AdminError(
            f"{source.name} is a source that knows where it is, so there is nothing to choose."
        )
    if doubt == Doubt.OPEN_TRANSACTIONS and resume is Resume.OLDEST:
        raise AdminError(
            f"{source.name} lacks a commit, which reading again would not bring. "
            "Complete its input and start it, or choose now to drop the open transactions."
        )
    journal.set_fact(source, Fact.ANSWER, [doubt, resume])
    words = (
        "reads again what it is unsure of"
        if resume is Resume.OLDEST
        else "goes on after what it is unsure of"
    )
    log_file.append(
        journal.folder,
        log_file.lines("WARNING", source.name, f"{account} has chosen that it {words}."),
    )


def rename(folder: Path, entry: Entry, name: str) -> None:
    """The empty name leaves it behind, so that a newcomer of its name starts afresh; but see `recognition`."""
    with existing(folder) as journal:
        if journal and (member := journal.member(entry.kind, entry.name)):
            with journal.transaction():
                if name and (other := journal.member(entry.kind, name)) and other != member:
                    journal.sql.execute(
                        "UPDATE members SET name = '', is_present = 0 WHERE id = ?", (other.id,)
                    )
                if name:
                    recognition.give_name(journal, member, name)
                else:
                    recognition.leave_behind(journal, member)


def revive(folder: Path, entry: Entry) -> None:
    """Lets a source or target that was removed, and has been restored, go on from where it was."""
    with existing(folder) as journal:
        if journal and journal.member(entry.kind, entry.name) is None:
            with journal.transaction():
                if member := recognition.removed_as(journal, entry):
                    recognition.give_name(journal, member, entry.name)


def undelivered(folder: Path, entry: Entry) -> int:
    """The events that wait for a target, or that a source holds in open transactions."""
    with existing(folder) as journal:
        member = journal.member(entry.kind, entry.name) if journal else None
        if journal is None or member is None:
            return 0
        if entry.kind == "source":
            return sum(journal.open_transactions(member).values())
        return journal.lag(member, journal.position(member))[0]


def renew_identity(folder: Path) -> None:
    """A copied journal goes its own way, so no position that the original gave out holds in it."""
    with existing(folder) as journal:
        if journal:
            old = journal.stamp
            journal.id = os.urandom(8).hex()
            journal.sql.execute("UPDATE journal SET id = ?", (journal.id,))
            for target in journal.members("target"):
                if shared_counters.read(journal.gauge_path(target))[shared_counters.JOURNAL] == old:
                    _restamp(journal, target, journal.stamp)
