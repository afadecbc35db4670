"""Brings a journal up to this version's format, and tells what ran under version 1."""

from __future__ import annotations

import contextlib
import json
import sqlite3
from collections.abc import Mapping
from pathlib import Path

from admin_gui.adapter.journal.store import Fact, Journal, Member, journal_path
from admin_gui.adapter.journal.tables import SECOND_TABLES, VERSION
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.fingerprint import fingerprint
from admin_gui.adapter.status.status_file import status_path
from admin_gui.model.entries import Entry
from admin_gui.model.standard_settings import VALUES_AS_WRITTEN, setting
from admin_gui.sdk.event_format import RECORD_OPERATIONS, create_key, decode_line, decode_lines


def migrate(journal: Journal) -> None:
    """Upgrades a journal of version 1. The caller holds `sole_charge`, so no older adapter is live."""
    # Only a file that is written anew can give room back. Without the disk space for that, it works as before.
    with contextlib.suppress(sqlite3.OperationalError):
        journal.sql.executescript(
            "PRAGMA auto_vacuum = INCREMENTAL; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)"
        )
    with journal.transaction():
        for name, columns in SECOND_TABLES.items():
            journal.sql.execute(f"DROP TABLE temp.{name}")
            journal.sql.execute(f"CREATE TABLE {name} ({columns})")
        for number, line in journal.sql.execute("SELECT number, line FROM creates").fetchall():
            journal.sql.execute(
                "UPDATE creates SET file = ? WHERE number = ?",
                (create_key(decode_line(line)), number),
            )
        for member in journal.members():
            journal.set_fact(
                member,
                Fact.VERSION_1_SETTINGS,
                _last_well_with(journal.folder, member.name) or None,
            )
        for source in journal.members("source"):
            journal.set_fact(
                source, Fact.READ_UNTYPED_TABLES, _may_have_read_untyped_tables(journal, source)
            )
        journal.sql.execute(f"PRAGMA user_version = {VERSION}")
    journal.version = VERSION


def _may_have_read_untyped_tables(journal: Journal, source: Member) -> bool:
    """Version 1 gave each of Debezium's changes a subscription, and took one without a schema as it was written."""
    declared = {decode_line(text).file for text in journal.creates(source, journal.head)}
    if source.trimmed and not declared:
        return True
    for block in journal.latest_blocks(source.id):
        for line in decode_lines(block.data):
            if line.subscription and line.file not in declared and line.op in RECORD_OPERATIONS:
                return True
    return False


def takes_values_as_written(setup: LoadedEnvironment, source: Entry) -> bool:
    """Tells whether a source takes Debezium's events without a schema: by its setting, or as it did in version 1."""
    if setting(source, VALUES_AS_WRITTEN):
        return True
    if not journal_path(setup.folder).exists():
        return False
    with Journal(setup.folder) as journal:
        member = journal.member("source", source.name)
        return member is not None and (
            journal.version < VERSION or bool(journal.fact(member, Fact.READ_UNTYPED_TABLES))
        )


def _last_well_with(folder: Path, name: str) -> dict[str, str]:
    """The fingerprint of the settings with which version 1 last brought a source or target up."""
    try:
        return dict(json.loads(status_path(folder).read_bytes())["workers"][name]["last_well_with"])
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def ran_before_upgrade(setup: LoadedEnvironment, entry: Entry) -> bool:
    """Tells whether it came up under version 1 with the settings that it has now, secrets and numbers aside."""
    if not journal_path(setup.folder).exists():
        return False
    with Journal(setup.folder) as journal:
        member = journal.member(entry.kind, entry.name)
        if journal.version < VERSION:
            earlier = _last_well_with(setup.folder, entry.name)
        else:
            earlier = journal.fact(member, Fact.VERSION_1_SETTINGS) if member else {}
    return bool(earlier) and _has_same_settings(setup, entry, earlier)


def _has_same_settings(setup: LoadedEnvironment, entry: Entry, earlier: Mapping[str, str]) -> bool:
    now = fingerprint(setup, entry)
    for key, parameter in setup.view.parameters(entry).items():
        is_compared = not (key.startswith("@") or parameter.secret or parameter.is_amount)
        if is_compared and now.get(key) != earlier.get(key):
            return False
    return True
