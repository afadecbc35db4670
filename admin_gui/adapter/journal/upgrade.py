"""Brings a journal up to this version's format, and tells what ran under version 1."""

from __future__ import annotations

import contextlib
import json
import sqlite3
from collections.abc import Iterator, Mapping
from pathlib import Path

from admin_gui.adapter.journal.members import Fact, Member
from admin_gui.adapter.journal.store import Journal, journal_path
from admin_gui.adapter.journal.tables import SECOND_TABLES, VERSION
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.fingerprint import fingerprint
from admin_gui.adapter.status.status_file import status_path
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.standard_settings import FILES, OMIT, SUBSCRIPTIONS, VALUES_AS_WRITTEN, setting
from admin_gui.sdk import shared_files
from admin_gui.sdk.event_format import (
    RECORD_OPERATIONS,
    create_key,
    decode_line,
    decode_lines,
    origin_of,
)


@contextlib.contextmanager
def opened_for_start(folder: Path) -> Iterator[Journal]:
    """Opens the journal for a start of the adapter, and makes or upgrades it as needed.

    The caller holds the adapter's lock, so no older adapter is live.
    """
    with Journal(folder, create=True) as journal:
        if journal.version < VERSION:
            _migrate(journal)
        journal.mark_start()
        yield journal


def _migrate(journal: Journal) -> None:
    # Only a file that is written anew can give room back. Without the disk space for that, the
    # journal works as it did.
    with contextlib.suppress(sqlite3.OperationalError):
        journal.sql.executescript("""
            PRAGMA auto_vacuum = INCREMENTAL;
            VACUUM;
            PRAGMA wal_checkpoint(TRUNCATE)""")
    with journal.transaction():
        for name, columns in SECOND_TABLES.items():
            journal.execute(f"DROP TABLE temp.{name}")
            journal.execute(f"CREATE TABLE {name} ({columns})")
        for number, text in journal.execute("SELECT number, line FROM creates"):
            key = create_key(decode_line(text))
            journal.execute("UPDATE creates SET file = ? WHERE number = ?", key, number)
        for member in journal.members():
            settings = _version_1_fingerprint(journal.folder, member.name)
            journal.set_fact(member, Fact.VERSION_1_SETTINGS, settings or None)
        for source in journal.members(Kind.SOURCE):
            is_untyped = _may_have_read_untyped_tables(journal, source)
            journal.set_fact(source, Fact.READ_UNTYPED_TABLES, is_untyped)
        _note_delivered_origins(journal)
        journal.execute(f"PRAGMA user_version = {VERSION}")
    journal.version = VERSION


def _note_delivered_origins(journal: Journal) -> None:
    """Notes the origin from which each target has had a file, wherever there was only one."""
    sources = journal.members(Kind.SOURCE)
    first_seen = {source.id: _origins_in(journal, source) for source in sources}
    for target in journal.members(Kind.TARGET):
        position = journal.position(target)
        origins_by_file: dict[str, set[str]] = {}
        for source in journal.sources_of(target):
            for (file, origin), first in first_seen[source.id].items():
                if first < position:
                    origins_by_file.setdefault(file, set()).add(origin)
        for file, origins in origins_by_file.items():
            if len(origins) == 1:
                journal.execute("INSERT INTO origins VALUES (?, ?, ?)", target.id, file, *origins)


def _origins_in(journal: Journal, source: Member) -> dict[tuple[str, str], int]:
    """Returns, for each file and origin, the number of its first event that is kept."""
    first_seen: dict[tuple[str, str], int] = {}
    for block in journal.blocks(source.id):
        events = [line for line in decode_lines(block.data) if line.op != "commit"]
        for number, line in enumerate(events, block.first):
            origin = origin_of(line)
            if line.file and origin:
                first_seen.setdefault((line.file.casefold(), origin), number)
    return first_seen


def _may_have_read_untyped_tables(journal: Journal, source: Member) -> bool:
    """Looks for Debezium's changes without a schema. Version 1 gave each a subscription."""
    declared = {decode_line(text).file for text in journal.creates(source, journal.head)}
    if source.trimmed and not declared:
        return True
    for block in journal.latest_blocks(source.id):
        for line in decode_lines(block.data):
            if line.subscription and line.file not in declared and line.op in RECORD_OPERATIONS:
                return True
    return False


def takes_values_as_written(loaded: LoadedEnvironment, source: Entry) -> bool:
    """Tells whether a source takes Debezium's events without a schema.

    It does by its setting, or because it did so under version 1.
    """
    if setting(source, VALUES_AS_WRITTEN):
        return True
    if not journal_path(loaded.folder).exists():
        return False
    with Journal(loaded.folder) as journal:
        member = journal.member(Kind.SOURCE, source.name)
        if member is None:
            return False
        return journal.version < VERSION or bool(journal.fact(member, Fact.READ_UNTYPED_TABLES))


def ran_before_upgrade(loaded: LoadedEnvironment, entry: Entry) -> bool:
    """Tells whether a source or target came up under version 1 with the settings that it has."""
    if not journal_path(loaded.folder).exists():
        return False
    with Journal(loaded.folder) as journal:
        member = journal.member_for(entry)
        if journal.version < VERSION:
            earlier = _version_1_fingerprint(loaded.folder, entry.name)
        elif member:
            earlier = journal.fact(member, Fact.VERSION_1_SETTINGS)
        else:
            return False
    return bool(earlier) and _has_same_settings(loaded, entry, earlier)


def ran_as(journal: Journal, member: Member, loaded: LoadedEnvironment, entry: Entry) -> bool:
    """Tells whether a member last came up, under version 1, with all of an entry's settings."""
    earlier = journal.fact(member, Fact.VERSION_1_SETTINGS) or {}
    now = fingerprint(loaded, entry)
    parameters = loaded.view.parameters(entry)
    own_keys = [key for key in earlier if not key.startswith("@")]
    if not own_keys or any(key not in parameters for key in own_keys):
        return False  # nothing shows that it is of the same type
    if any(now.get(key) != earlier.get(key) for key in (FILES.key, SUBSCRIPTIONS.key, OMIT.key)):
        return False
    return _has_same_settings(loaded, entry, earlier)


def _version_1_fingerprint(folder: Path, name: str) -> dict[str, str]:
    """Returns that of the settings with which version 1 last brought a source or target up."""
    try:
        status = json.loads(shared_files.read_bytes(status_path(folder)))
        return dict(status["workers"][name]["last_well_with"])
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def _has_same_settings(loaded: LoadedEnvironment, entry: Entry, earlier: Mapping[str, str]) -> bool:
    """Compares the type's own parameters, secrets and numbers aside."""
    now = fingerprint(loaded, entry)
    for key, parameter in loaded.view.parameters(entry).items():
        if key.startswith("@") or parameter.secret or parameter.is_amount:
            continue
        if now.get(key) != earlier.get(key):
            return False
    return True
