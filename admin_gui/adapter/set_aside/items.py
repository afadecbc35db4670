"""The items of the list, as the journal stores them.

An item's lines lie in a file of state/set-aside/. The item is stored before its file is made, so
a file without an item is one that version 1 has left.
"""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Collection
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.environment.folder import set_aside_folder, state_folder
from admin_gui.model.naming import file_name
from admin_gui.model.set_aside import UNSETTLED, ItemKind, ItemState
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError

#: The `member` of an item whose source or target the journal does not know.
NOBODY = 0
# These are made on first use, since the list must also work before a journal is upgraded.
_TABLES = (
    """CREATE TABLE IF NOT EXISTS set_aside (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        member INTEGER, state TEXT, file_name TEXT, item BLOB, mended BLOB)""",
    "CREATE INDEX IF NOT EXISTS set_aside_by_state ON set_aside (state, member)",
)


class Item(msgspec.Struct, omit_defaults=True):
    """A transaction that a target has skipped, or an unreadable line and its transaction."""

    kind: ItemKind
    state: ItemState
    #: The id and the name of the source or target on whose list it is.
    member: int
    name: str
    account: str
    reason: str
    time: float
    id: int = 0
    #: The id of the source that its events are from, if that is known.
    source: int | None = None
    #: Its file, and how many of that file's bytes count.
    file_name: str = ""
    size: int = 0
    #: Where the record at fault lies in the file.
    fault_start: int = 0
    fault_size: int = 0
    events: int = 0
    #: The files of its events, and whether it may concern others too.
    files: list[str] = []
    has_unknown_file: bool = False
    #: Those that a reload or a Verify has settled since.
    settled_files: list[str] = []
    #: Its place in the journal. An unreadable line has no events there, and ends where it begins.
    first: int = 0
    end: int = 0
    #: Its transactions, each with the position at which it was committed, or else set aside.
    transactions: dict[str, int] = {}
    #: Those of which the source still adds lines.
    collecting: list[str] = []
    #: So many more transactions it may take, since its line may have been the first of one.
    later_transactions: int = 0
    #: Whether its events take records away, which only a whole file can make up for.
    removes_records: bool = False
    #: What identifies an unreadable message, and the source's offset before it.
    digest: str = ""
    offset: Any = None
    #: A second unreadable line of one transaction has an item of its own. That names the first,
    #: and the first has the place in its file of each such item.
    part_of: int | None = None
    further_lines: dict[int, int] = {}
    #: By file, the mark by which the kept records count as broken.
    breaks: dict[str, int] = {}
    #: Where in the journal a mended line and its transaction have been resent.
    resent_first: int = 0
    resent_end: int = 0
    is_from_version_1: bool = False
    #: Of an unreadable line: whether the key of every change since then is noted.
    has_later_changes: bool = False
    #: The target's orders that resend it, and whether they have been given up.
    orders: list[int] = []
    has_resend_failed: bool = False
    note: str = ""

    @property
    def files_left(self) -> list[str]:
        """The files that are yet to be settled."""
        return [file for file in self.files if file not in self.settled_files]

    def add_file(self, file: str | None) -> None:
        """Notes the file of one of its events. A command that names none concerns them all."""
        if not file:
            self.has_unknown_file = True
        elif file not in self.files:
            self.files.append(file)


_decode = msgspec.json.Decoder(Item).decode


def new_item(kind: ItemKind, member: Member, account: str, reason: str) -> Item:
    """Returns an item that has just been chosen, with the name of the file that it will have."""
    item = Item(kind, ItemState.CHOSEN, member.id, member.name, account, reason, time.time())
    item.file_name = f"{file_name(member.name)}-{_next_clock_reading():%Y%m%d-%H%M%S-%f}.jsonl"
    return item


def _next_clock_reading() -> datetime:
    """Returns a time that no earlier call has. The clock of Windows moves in steps of 16 ms."""
    earlier = datetime.now()
    while True:
        now = datetime.now()
        if now != earlier:
            return now


def path_of(journal: Journal, item: Item) -> Path:
    """Returns the file with an item's lines."""
    return set_aside_folder(journal.folder) / item.file_name


def is_in_use(journal: Journal) -> bool:
    """Tells whether anything has ever been set aside."""
    return bool(journal.value("SELECT 1 FROM sqlite_master WHERE name = 'set_aside'"))


def add(journal: Journal, item: Item) -> None:
    """Stores a new item, and gives it its id."""
    state_folder(journal.folder)
    try:
        set_aside_folder(journal.folder).mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise AdminError(f"Cannot create {error.filename}: {error.strerror}.") from None
    for statement in _TABLES:
        journal.execute(statement)
    query = "INSERT INTO set_aside (member, state, file_name, item) VALUES (?, ?, ?, ?)"
    journal.execute(query, item.member, item.state, item.file_name, msgspec.json.encode(item))
    item.id = journal.value("SELECT last_insert_rowid()")


def save(journal: Journal, item: Item) -> None:
    """Stores what has changed in an item."""
    query = "UPDATE set_aside SET state = ?, item = ? WHERE id = ?"
    journal.execute(query, item.state, msgspec.json.encode(item), item.id)


def remove(journal: Journal, item: Item) -> None:
    """Takes back an item that was only chosen."""
    shared_files.remove(path_of(journal, item))
    journal.execute("DELETE FROM set_aside WHERE id = ?", item.id)


def announce_change(journal: Journal) -> None:
    """Lets those who watch the environment know that the list has changed."""
    with contextlib.suppress(OSError):
        os.utime(set_aside_folder(journal.folder))


def select(
    journal: Journal, states: Collection[ItemState] = UNSETTLED, member: Member | None = None
) -> list[Item]:
    """Returns the items in some states, of one source or target or of all, oldest first."""
    places = ", ".join("?" * len(states))
    condition = f"state IN ({places}) AND member = ifnull(?, member) ORDER BY id"
    return _where(journal, condition, *states, member.id if member else None)


def with_further_lines(journal: Journal, item: Item) -> list[Item]:
    """Returns the items that share an item's transactions, the one with their lines first."""
    first = with_id(journal, item.part_of or item.id)
    return [first, *(with_id(journal, each) for each in first.further_lines)]


def latest_settled(journal: Journal, count: int) -> list[Item]:
    """Returns the last items that are settled, newest first."""
    places = ", ".join("?" * len(UNSETTLED))
    condition = f"state NOT IN ({places}) ORDER BY id DESC LIMIT ?"
    return _where(journal, condition, *UNSETTLED, count)


def with_id(journal: Journal, item_id: int) -> Item:
    """Returns one item, or raises `AdminError`."""
    for item in _where(journal, "id = ?", item_id):
        return item
    raise AdminError(f"The list of what is set aside has no item {item_id}.")


def _where(journal: Journal, condition: str, *arguments: object) -> list[Item]:
    if not is_in_use(journal):
        return []
    found = []
    query = f"SELECT id, item FROM set_aside WHERE {condition}"
    for item_id, stored in journal.execute(query, *arguments):
        item = _decode(stored)
        item.id = item_id
        found.append(item)
    return found


def file_names(journal: Journal) -> set[str]:
    """Returns the names of the files of all items."""
    if not is_in_use(journal):
        return set()
    return {name for (name,) in journal.execute("SELECT file_name FROM set_aside")}


def mended_text(journal: Journal, item: Item) -> bytes | None:
    """Returns what the operator has made of an unreadable line, if anything."""
    text: bytes | None = journal.value("SELECT mended FROM set_aside WHERE id = ?", item.id)
    return text


def set_mended_text(journal: Journal, item: Item, text: bytes | None) -> None:
    """Stores what is to stand in the place of an unreadable line."""
    journal.execute("UPDATE set_aside SET mended = ? WHERE id = ?", text, item.id)
