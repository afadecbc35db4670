"""Shows what has been set aside, and takes the mended text of an unreadable line."""

from __future__ import annotations

from pathlib import Path

from admin_gui.adapter.journal import membership
from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.set_aside import item_files, items, listing, settling, withholding
from admin_gui.adapter.set_aside.items import Item
from admin_gui.adapter.set_aside.mending import SourceList
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.model.entries import folded
from admin_gui.model.set_aside import (
    SHOWN_BYTES,
    ItemKind,
    ItemState,
    RecordAtFault,
    SetAsideItem,
    SetAsideList,
)
from admin_gui.sdk.errors import AdminError

_SHOWN_UNSETTLED = 10_000
_SHOWN_SETTLED = 100
_SHOWN_NAMES = 20


def listed(folder: Path, name: str | None) -> SetAsideList:
    """Returns the list of one source or target, or of all."""
    with membership.existing(folder) as journal:
        if journal is None:
            return SetAsideList([])
        listing.bring_up_to_date(journal)
        names = {member.id: member.name for member in journal.members()}
        unsettled = [item for item in items.select(journal) if not _is_moot(journal, item, names)]
        shown = []
        for item in unsettled + items.latest_settled(journal, _SHOWN_SETTLED):
            owner_name = names.get(item.member) or item.name
            if name is None or folded(owner_name) == folded(name):
                shown.append(_shown(journal, item, owner_name))
    limit = _SHOWN_UNSETTLED + _SHOWN_SETTLED
    return SetAsideList(shown[:limit], left_out=max(0, len(shown) - limit))


def _is_moot(journal: Journal, item: Item, names: dict[int, str]) -> bool:
    """Tells whether an item that is not settled no longer concerns anyone."""
    is_of_removed_target = item.state == ItemState.DISCARDED and not names.get(item.member)
    return is_of_removed_target or withholding.is_outdated(journal, item)


def _shown(journal: Journal, item: Item, name: str) -> SetAsideItem:
    note = item.note
    if item.collecting and item.state == ItemState.WAITING:
        note = f"The commit of tx {', '.join(item.collecting)} has not come yet."
    if item.part_of:
        note = f"It is of the same transaction as item {item.part_of}. {note}".strip()
    return SetAsideItem(
        id=item.id,
        name=name,
        kind=item.kind,
        state=item.state,
        time=item.time,
        account=item.account,
        reason=item.reason,
        events=item.events,
        files=item.files[:_SHOWN_NAMES],
        transactions=list(item.transactions)[:_SHOWN_NAMES],
        note=note,
        is_mended=item.kind == ItemKind.UNREADABLE and items.mended_text(journal, item) is not None,
    )


def record_at_fault(loaded: LoadedEnvironment, item_id: int) -> RecordAtFault:
    """Returns an item's record at fault. Its text is empty once the item's lines are gone."""
    with Journal(loaded.folder) as journal:
        item = items.with_id(journal, item_id)
        if item.state not in settling.WITH_LINES or not item.size:
            return RecordAtFault("")
        text = item_files.at_fault(journal, item, SHOWN_BYTES)
        mended = items.mended_text(journal, item)
        owner = _owner(journal, item)
        fault = ""
        if item.kind == ItemKind.UNREADABLE and owner:
            fault = SourceList(journal, loaded, owner).fault_of(item)
        return RecordAtFault(
            text=text.decode(errors="replace"),
            mended=None if mended is None else mended[:SHOWN_BYTES].decode(errors="replace"),
            fault=fault,
            is_cut=max(item.fault_size, len(mended or b"")) > SHOWN_BYTES,
            path=str(items.path_of(journal, item)),
        )


def mend(loaded: LoadedEnvironment, item_id: int, text: bytes) -> str:
    """Keeps a text for the place of an unreadable line. Returns what still hinders a resend."""
    with Journal(loaded.folder) as journal:
        with settling.changing(journal):
            item = items.with_id(journal, item_id)
            owner = _owner(journal, item)
            is_mendable = item.kind == ItemKind.UNREADABLE and item.state == ItemState.WAITING
            if owner is None or not is_mendable:
                raise AdminError(f"Item {item_id} is no unreadable line that waits to be mended.")
            items.set_mended_text(journal, item, text)
        return SourceList(journal, loaded, owner).fault_of(item)


def _owner(journal: Journal, item: Item) -> Member | None:
    for member in journal.members():
        if member.id == item.member and member.is_present:
            return member
    return None
