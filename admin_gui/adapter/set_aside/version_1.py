"""Puts the files on the list that version 1 has left in state/set-aside/."""

from __future__ import annotations

import os
import re
from datetime import datetime
from pathlib import Path

import msgspec

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.set_aside import items, later_changes
from admin_gui.adapter.set_aside.clues import clues_in
from admin_gui.adapter.set_aside.items import NOBODY, Item
from admin_gui.environment.folder import set_aside_folder
from admin_gui.model.entries import Kind, folded
from admin_gui.model.naming import file_name
from admin_gui.model.set_aside import ItemKind, ItemState
from admin_gui.sdk.event_format import FileSchemas, decode_line

_FILE_NAME = re.compile(r"(?P<name>.+)-(?P<time>\d{8}-\d{6})-\d{6}\.jsonl")
_REASON = "An earlier version set it aside, and kept the reason only in the log."
_ACCOUNT = "not recorded"


def adopt_files(journal: Journal) -> None:
    """Adds an item for each file that has none."""
    if not _unlisted(journal):
        return
    with journal.transaction():
        for path in _unlisted(journal):
            items.add(journal, _item_for(journal, path))


def _unlisted(journal: Journal) -> list[Path]:
    folder = set_aside_folder(journal.folder)
    # In this order, since a new item is stored before its file is made.
    names = set(os.listdir(folder))
    names -= items.file_names(journal)
    matches = filter(None, map(_FILE_NAME.fullmatch, names))
    in_order = sorted(matches, key=lambda match: match.string[match.start("time") :])
    return [folder / match.string for match in in_order]


def _item_for(journal: Journal, path: Path) -> Item:
    match = _FILE_NAME.fullmatch(path.name)
    assert match
    status = path.stat()
    try:
        time = datetime.strptime(match["time"], "%Y%m%d-%H%M%S").timestamp()
    except ValueError:
        time = status.st_mtime
    item = Item(
        ItemKind.TRANSACTION, ItemState.WAITING, NOBODY, match["name"], _ACCOUNT, _REASON, time
    )
    item.file_name = path.name
    item.size = status.st_size
    item.is_from_version_1 = True
    owner = _owner(journal, match["name"])
    if owner:
        item.member = owner.id
    if owner and owner.kind == Kind.SOURCE:
        _describe_message(item, path)
        item.source = owner.id
        item.first = _position_at(journal, owner, status.st_mtime)
        item.end = item.first
    else:
        _describe_transaction(item, path)
        item.source = _likely_source(journal, owner, item) if owner else None
    return item


def _owner(journal: Journal, written_name: str) -> Member | None:
    for member in journal.members():
        if member.name and folded(file_name(member.name)) == folded(written_name):
            return member
    return None


def _describe_message(item: Item, path: Path) -> None:
    message = path.read_bytes().removesuffix(b"\n")
    item.kind = ItemKind.UNREADABLE
    item.events = 1
    item.fault_size = len(message)
    for file in clues_in(message).files:
        item.add_file(file)


def _describe_transaction(item: Item, path: Path) -> None:
    schemas = FileSchemas()
    with open(path, "rb") as file:
        for text in file:
            try:
                line = decode_line(text)
            except msgspec.DecodeError:
                item.events += 1
                item.has_unknown_file = True
                continue
            if line.op == "create":
                schemas.declare(line)
            if line.op == "commit":
                continue
            item.add_file(line.file)
            item.fault_start = file.tell() - len(text)
            item.fault_size = len(text.rstrip())
            if line.op != "create":
                item.events += 1
                item.removes_records |= later_changes.removes_record(line, schemas)
    if item.events > 1:
        item.fault_size = 0  # version 1 has not noted which of them was at fault
    item.events = max(item.events, 1)


def _position_at(journal: Journal, source: Member, time: float) -> int:
    """Returns where a source was at a time, or 0 if that may have been trimmed away."""
    query = "SELECT 1 FROM blocks WHERE source = ? AND time < ? LIMIT 1"
    if source.trimmed and not journal.value(query, source.id, time):
        return 0
    query = "SELECT min(first) FROM blocks WHERE source = ? AND time >= ?"
    first: int | None = journal.value(query, source.id, time)
    return journal.head if first is None else first


def _likely_source(journal: Journal, target: Member, item: Item) -> int | None:
    sources = journal.sources_of(target)
    for source in sources:
        declared = {decode_line(text).file for text in journal.creates(source, journal.head)}
        if declared.intersection(item.files):
            return source.id
    return sources[0].id if sources else None
