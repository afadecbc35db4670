"""Settles what has been set aside: resends or discards it, or accepts that a target lacks it."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Iterator, Sequence

from admin_gui.actions.protection import is_protected
from admin_gui.actions.records.upgrading import upgrade_journal
from admin_gui.actions.running import set_aside_list
from admin_gui.adapter.journal import membership
from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.log import log_file
from admin_gui.adapter.records.snapshot import Snapshot
from admin_gui.adapter.set_aside import items, listing, resending, settling
from admin_gui.adapter.set_aside.items import Item
from admin_gui.adapter.set_aside.mending import SourceList
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.status_file import read_status, sole_charge
from admin_gui.adapter.supervisor import control_client
from admin_gui.adapter.supervisor.control_requests import ResendMendedRequest
from admin_gui.model.consent import Consent, Question
from admin_gui.model.entries import Kind
from admin_gui.model.log import LogLevel
from admin_gui.model.set_aside import (
    ItemState,
)
from admin_gui.model.status import FAILING
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.plurals import counted

#: A wait for a resend ends once its target has been failing for so long.
_PATIENCE_SECONDS = 15
_POLL_SECONDS = 0.05


def resend(loaded: LoadedEnvironment, name: str, ids: Sequence[int], consent: Consent) -> int:
    """Resends the waiting items of a source or target, or some. Returns how many events that is."""
    with _opened_list(loaded, name) as (journal, member):
        chosen = _chosen_items(journal, member, ItemState.WAITING, ids)
        if not chosen:
            return 0
        if member.kind == Kind.SOURCE:
            _resend_mended(loaded, journal, member, chosen, consent)
        else:
            _order_resends(loaded, journal, member, chosen, consent)
    return _event_count(chosen)


def _resend_mended(
    loaded: LoadedEnvironment,
    journal: Journal,
    source: Member,
    chosen: list[Item],
    consent: Consent,
) -> None:
    source_list = SourceList(journal, loaded, source)
    for item in chosen:
        source_list.lines_of(item)  # refuses before the question is asked
    events = counted(_event_count(chosen), "event")
    text = (
        f"The targets of {source.name} will get {events} as mended, "
        "but for those whose records have changed since."
    )
    _ask_to_resend(loaded, text, chosen, consent)
    ids = [item.id for item in chosen]
    try:
        control_client.ask(loaded.folder, ResendMendedRequest(source.name, ids))
    except control_client.NotRunning:
        with sole_charge(loaded.folder, loaded.name):
            for item in chosen:
                source_list.resend(item)
    _log(loaded, source, "resent", chosen)


def _order_resends(
    loaded: LoadedEnvironment,
    journal: Journal,
    target: Member,
    chosen: list[Item],
    consent: Consent,
) -> None:
    entry = loaded.environment.source_or_target(target.name)
    if loaded.view.type_of(entry) is None:
        raise AdminError(loaded.view.why_missing(entry))
    is_mirror = loaded.view.mirrors(entry, loaded.settings(entry))
    events = counted(_event_count(chosen), "event")
    text = f"{target.name} will get {events} unchanged, after any newer ones."
    if is_mirror:
        text = f"{target.name} will get the present state of the records of {events}."
    _ask_to_resend(loaded, text, chosen, consent)
    kept_files = []
    if is_mirror:
        with Snapshot(loaded.folder, source_id=target.source) as snapshot:
            kept_files = snapshot.files
    faults = []
    for item in chosen:
        try:
            if is_mirror:
                resending.order_present_state(journal, target, item, kept_files)
            else:
                resending.order_originals(journal, target, item)
        except AdminError as error:
            faults.append(f"Item {item.id} stays on the list. {error}")
    _log(loaded, target, "ordered a resend of", chosen)
    if faults:
        raise AdminError(_first_of(faults))


def wait_for_resend(
    loaded: LoadedEnvironment, name: str, ids: Sequence[int], cancel: threading.Event
) -> bool:
    """Tells whether a target has had its resends, once it has or cannot have them now.

    Raises `AdminError` if one has failed, and is back on the list.
    """
    with _opened_list(loaded, name) as (journal, member):
        seen_well = time.monotonic()
        while not cancel.is_set():
            listing.bring_up_to_date(journal)
            if not items.select(journal, [ItemState.RESENDING], member):
                waiting = items.select(journal, [ItemState.WAITING], member)
                failed = [
                    item for item in waiting if item.has_resend_failed and _is_among(item.id, ids)
                ]
                faults = [f"Item {item.id}: {item.note}" for item in failed]
                if faults:
                    raise AdminError(_first_of(faults))
                return True
            status = read_status(loaded.folder)
            worker = status.find(member.name)
            if worker is None or not status.is_running or not status.is_live(member.name):
                break
            if worker.state not in FAILING:
                seen_well = time.monotonic()
            elif time.monotonic() > seen_well + _PATIENCE_SECONDS:
                break
            cancel.wait(_POLL_SECONDS)
    return False


def discard(loaded: LoadedEnvironment, name: str, ids: Sequence[int], consent: Consent) -> int:
    """Drops the waiting items of a source or target, or some. Returns how many events that is."""
    if loaded.environment.find(name) is None:
        return _discard_of_removed(loaded, name, ids, consent)
    with _opened_list(loaded, name) as (journal, member):
        chosen = _chosen_items(journal, member, ItemState.WAITING, ids)
        if not chosen:
            return 0
        who = member.name
        if member.kind == Kind.SOURCE:
            who = f"Each target of {member.name} that would have got them"
        text = (
            f"This deletes {counted(_event_count(chosen), 'event')} for good. {who} stays marked "
            "until its data is verified, or you accept the difference."
        )
        _ask(loaded, Question(text, ["Discard"]), chosen, consent)
        if member.kind == Kind.SOURCE:
            for item in chosen:
                SourceList(journal, loaded, member).discard(item, log_file.account())
        else:
            settling.discard_transactions(journal, member, {item.id for item in chosen})
        _log(loaded, member, "discarded", chosen)
    return _event_count(chosen)


def _discard_of_removed(
    loaded: LoadedEnvironment, name: str, ids: Sequence[int], consent: Consent
) -> int:
    """Does what `discard` does for a source or target that is no longer in context.xml."""
    shown = set_aside_list.listed(loaded.folder, name).items
    wanted = [each.id for each in shown if not each.state.is_settled and _is_among(each.id, ids)]
    if not wanted:
        loaded.environment.source_or_target(name)  # raises for the unknown name
    with Journal(loaded.folder) as journal:
        chosen = [items.with_id(journal, item_id) for item_id in wanted]
        text = f"This deletes {counted(_event_count(chosen), 'event')} for good."
        _ask(loaded, Question(text, ["Discard"]), chosen, consent)
        members = {member.id: member for member in journal.members()}
        for item in chosen:
            member = members.get(item.member)
            if member and member.kind == Kind.SOURCE:
                SourceList(journal, loaded, member).discard(item, log_file.account())
                continue
            with settling.changing(journal) as changed:
                # A removed target may be restored, and must then show that it lacks these events.
                item.state = ItemState.DISCARDED if member else ItemState.DROPPED
                changed.append(item)
    return _event_count(chosen)


def accept(loaded: LoadedEnvironment, name: str, ids: Sequence[int], consent: Consent) -> int:
    """Accepts that a target lacks its discarded items, or some. Returns their number of events."""
    with _opened_list(loaded, name) as (journal, member):
        chosen = _chosen_items(journal, member, ItemState.DISCARDED, ids)
        if not chosen:
            return 0
        events = counted(_event_count(chosen), "discarded event")
        text = f"{member.name} will count as well, although it has never had {events}."
        _ask(loaded, Question(text, ["Accept the Difference"]), chosen, consent)
        settling.accept(journal, member, {item.id for item in chosen})
        _log(loaded, member, "accepted that it lacks", chosen)
    return _event_count(chosen)


@contextlib.contextmanager
def _opened_list(loaded: LoadedEnvironment, name: str) -> Iterator[tuple[Journal, Member]]:
    """Opens the journal to change a list, with the source or target whose list that is."""
    folder = loaded.folder
    entry = loaded.environment.source_or_target(name)
    upgrade_journal(loaded)
    with membership.started(folder, entry, "nothing is set aside") as (journal, member):
        listing.bring_up_to_date(journal)
        yield journal, member


def _chosen_items(
    journal: Journal, member: Member, state: ItemState, ids: Sequence[int]
) -> list[Item]:
    """Returns the named items with all that share their transactions, or without ids all."""
    in_state = items.select(journal, [state], member)
    if not ids:
        return in_state
    wanted = set()
    for item_id in ids:
        item = items.with_id(journal, item_id)
        if item.member != member.id:
            raise AdminError(f"Item {item_id} is not on the list of {member.name}.")
        if item.state != state:
            raise AdminError(f"Item {item_id} is {item.state.lower()}, not {state.lower()}.")
        wanted |= {each.id for each in items.with_further_lines(journal, item)}
    return [item for item in in_state if item.id in wanted]


def _is_among(item_id: int, ids: Sequence[int]) -> bool:
    return not ids or item_id in ids


def _event_count(chosen: list[Item]) -> int:
    return sum(item.events for item in chosen)


def _ask_to_resend(
    loaded: LoadedEnvironment, text: str, chosen: list[Item], consent: Consent
) -> None:
    question = Question(text, ["Resend"], is_window_only=not is_protected(loaded.folder))
    _ask(loaded, question, chosen, consent)


def _ask(
    loaded: LoadedEnvironment, question: Question, chosen: list[Item], consent: Consent
) -> None:
    consent.require(question, ["set aside", loaded.folder, [item.id for item in chosen]])


def _first_of(faults: list[str]) -> str:
    if len(faults) == 1:
        return faults[0]
    return f"{faults[0]} The list has {len(faults) - 1:,} more of the kind."


def _log(loaded: LoadedEnvironment, member: Member, deed: str, chosen: list[Item]) -> None:
    events = counted(_event_count(chosen), "event")
    text = f"{log_file.account()} has {deed} {events} from its list of what is set aside."
    log_file.add_message(loaded.folder, LogLevel.WARNING, member.name, text)
