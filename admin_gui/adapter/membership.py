"""Which sources and targets the journal knows, and where a target starts."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from admin_gui.adapter import gauge, log
from admin_gui.adapter.journal import Journal, Member, journal_path
from admin_gui.adapter.setup import Setup
from admin_gui.environment.context import Entry, folded
from admin_gui.environment.folder import STATE
from admin_gui.environment.settings import START_FROM, setting
from admin_gui.sdk.errors import AdminError


@contextlib.contextmanager
def existing(folder: Path) -> Iterator[Journal | None]:
    """None for an environment that has never run."""
    if not journal_path(folder).exists():
        yield None
        return
    with Journal(folder) as journal:
        yield journal


def enrol(journal: Journal, setup: Setup, starting: list[Entry]) -> list[str]:
    """Take in the saved settings of those that start, and give each enabled newcomer its place.

    Returns the targets that have gone from context.xml since the last time.
    """
    environment, gone = setup.environment, []
    with journal.transaction():
        known = {(each.kind, folded(each.name)): each for each in journal.members()}
        for member in known.values():
            entry = environment.find(member.name) if member.name else None
            is_present = entry is not None and entry.kind == member.kind
            gone += [member.name] if member.is_present and not is_present and member.kind == "target" else []
            journal.sql.execute("UPDATE members SET is_present = ? WHERE id = ?", (is_present, member.id))
        names = {entry.name for entry in starting}
        is_replaced = not known and _has_foreign_gauges(journal)
        for entry in environment.entries("source") + environment.entries("target"):
            old = known.get((entry.kind, folded(entry.name)))
            if old is None and (entry.kind == "source" or not setup.is_switched_off(entry)):
                journal.sql.execute("INSERT INTO members (kind, name) VALUES (?, ?)", (entry.kind, entry.name))
            elif entry.name not in names:
                continue
            if newcomer := _update(journal, setup, entry, is_new=old is None):
                place(journal, newcomer, setting(entry, START_FROM))
                if is_replaced:
                    _restamp(journal, newcomer, gauge.FOREIGN)
        for target in journal.members("target"):
            if journal.position(target) > journal.head:
                _restamp(journal, target, gauge.FOREIGN)
    return gone


def _has_foreign_gauges(journal: Journal) -> bool:
    """Whether targets have had positions in an earlier journal, which someone has deleted."""
    paths = (journal.folder / STATE / "gauges").glob("[0-9]*")
    return any(gauge.read(path)[gauge.JOURNAL] not in (0, journal.stamp) for path in paths)


def _restamp(journal: Journal, target: Member, stamp: int) -> None:
    with gauge.mapped(journal.gauge_path(target)) as slots:
        slots[gauge.JOURNAL] = stamp


def _update(journal: Journal, setup: Setup, entry: Entry, *, is_new: bool) -> Member | None:
    """Returns a target that is new."""
    member = journal.member(entry.kind, entry.name)
    if member is None:
        return None
    if entry.kind == "target":
        wanted = entry.attribute("source").strip()
        source = journal.member("source", wanted) if wanted else None
        source_id = source.id if source else 0 if wanted else None
        journal.sql.execute("UPDATE members SET name = ?, source = ? WHERE id = ?", (entry.name, source_id, member.id))
        if not is_new and source_id != member.source:  # it is owed the `create`s of its new source
            with gauge.mapped(journal.gauge_path(member)) as slots:
                slots[gauge.GREETED] = 0
        return member._replace(source=source_id) if is_new else None
    if found := setup.type_of(entry):
        parameter, key = setup.parameters(entry).get("key"), setup.settings(entry, with_properties=False).get("key")
        if parameter is not None:
            key = "" if parameter.secret else key or parameter.default
        # One type of source cannot go on from another's offset.
        query = (
            "UPDATE members SET name = ?1, key = ?2, class = ?3, offset = iif(class = ?3, offset, NULL) WHERE id = ?4"
        )
        kind = found.class_name.rpartition(".")[2]
        journal.sql.execute(query, (entry.name, key if isinstance(key, str) else "", kind, member.id))
    return None


def place(journal: Journal, target: Member, where: str, *, chosen: bool = False) -> None:
    """Start a target from the `oldest` event kept, or from `now`. The operator's choice overrules a stored position."""
    with gauge.mapped(journal.gauge_path(target)) as slots:
        slots[gauge.GREETED] = 0
        slots[gauge.FORGIVEN] = max((source.trimmed_to for source in journal.sources_of(target)), default=0)
        slots[gauge.FLUSHED] = gauge.CHOSEN if chosen else 0
        slots[gauge.POSITION] = journal.head if where == "now" else journal.oldest
        slots[gauge.JOURNAL], slots[gauge.OFFERED] = journal.stamp, 0


def choose(folder: Path, name: str, where: str, account: str) -> None:
    """The operator's choice for a target that is not running."""
    with existing(folder) as journal:
        target = journal.member("target", name) if journal else None
        if journal is None or target is None:
            raise AdminError(f"{name} has never been started, so its setting First start decides.")
        with journal.transaction():
            place(journal, target, where, chosen=True)
    words = "now, past all that waited for it" if where == "now" else "the oldest event kept"
    log.append(folder, log.lines("WARNING", name, f"{account} has chosen that it goes on from {words}."))


def rename(folder: Path, entry: Entry, name: str) -> None:
    """The empty name leaves it behind, so that a newcomer of its name starts afresh."""
    with existing(folder) as journal:
        if journal and (member := journal.member(entry.kind, entry.name)):
            with journal.transaction():
                if name and (other := journal.member(entry.kind, name)) and other != member:
                    journal.sql.execute("UPDATE members SET name = '', is_present = 0 WHERE id = ?", (other.id,))
                journal.sql.execute(
                    "UPDATE members SET name = ?, is_present = ? WHERE id = ?", (name, bool(name), member.id)
                )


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
                if gauge.read(journal.gauge_path(target))[gauge.JOURNAL] == old:
                    _restamp(journal, target, journal.stamp)
