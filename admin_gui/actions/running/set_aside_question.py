"""Words the question before something is set aside, with the number of events that it takes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.set_aside import items, stuck, transactions
from admin_gui.adapter.set_aside.clues import clues_in
from admin_gui.model.entries import Kind
from admin_gui.model.set_aside import LATER_TRANSACTIONS, ItemState
from admin_gui.model.status import WorkerStatus
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.plurals import counted

_SET_ASIDE = "Set Aside"
_ALONE = "Alone"
_LISTED_TRANSACTIONS = 20
#: With more open transactions than this, there is no answer for each.
_OFFERED_TRANSACTIONS = 4
_LONGEST_ID = 40


class SetAsideChoices(NamedTuple):
    """The question's text, and for each answer the transactions that an unreadable line takes."""

    text: str
    by_answer: dict[str, list[str]]
    #: Whether a command must ask too, rather than take the first answer.
    needs_choice: bool = False


def choices_for(
    journal: Journal, worker: WorkerStatus, named: Sequence[str] | None
) -> SetAsideChoices:
    """Returns what the operator is asked. `named` are the transactions that they have named."""
    member = stuck.member_of(journal, worker)
    if member.kind == Kind.SOURCE:
        return _for_line(journal, member, worker, named)
    if named is not None:
        raise AdminError(f"{member.name} is a target, which knows its transaction.")
    if worker.is_stuck_in_load:
        text = (
            f"The load of {member.name} will go on without the one record that it fails on. "
            "That is kept on its list, to be resent."
        )
        return SetAsideChoices(text, {_SET_ASIDE: []})
    count = transactions.count_events(journal, member, worker.stuck_at)
    what = f"all {count:,} events of the transaction that it fails on. They are"
    if count == 1:
        what = "the one event that it fails on. That is"
    text = f"{member.name} will go on without {what} kept on its list, to be resent."
    return SetAsideChoices(text, {_SET_ASIDE: []})


def _for_line(
    journal: Journal, source: Member, worker: WorkerStatus, named: Sequence[str] | None
) -> SetAsideChoices:
    open_counts = _open_transactions(journal, source)
    clues = clues_in(worker.event.encode(errors="replace"))
    if named is None and not clues.is_certain:
        if open_counts:
            return _among_open(source, open_counts)
        return _with_none_open(source)
    taken = list(dict.fromkeys([*(named or ()), *clues.transactions]))
    text = f"{source.name} will go on without the one message that it cannot read"
    if taken:
        earlier = counted(sum(open_counts.get(tx, 0) for tx in taken), "event")
        ids = ", ".join(tx[:_LONGEST_ID] for tx in taken[:_LISTED_TRANSACTIONS])
        text += f", and without the rest of tx {ids}: {earlier} so far, and any up to its commit"
    text += ". That is kept on its list, to be mended and resent."
    return SetAsideChoices(text, {_SET_ASIDE: taken})


def _open_transactions(journal: Journal, source: Member) -> dict[str, int]:
    """Counts the events of each. One that is set aside already has none that targets would get."""
    open_counts = journal.open_transactions(source)
    for item in items.select(journal, [ItemState.WAITING], source):
        open_counts |= dict.fromkeys(item.collecting, 0)
    return open_counts


def _with_none_open(source: Member) -> SetAsideChoices:
    text = (
        f"{source.name} will go on without the one message that it cannot read. That is kept on "
        "its list, to be mended and resent.\n\n"
        "It may be the first of a transaction. So the next one to begin waits with it, and any "
        "that overlap with that, unless you set it aside alone. Later ones are delivered."
    )
    return SetAsideChoices(text, {_SET_ASIDE: [LATER_TRANSACTIONS], _ALONE: []})


def _among_open(source: Member, open_counts: dict[str, int]) -> SetAsideChoices:
    rows = [
        f"tx {tx[:_LONGEST_ID]}: {counted(count, 'event')}" for tx, count in open_counts.items()
    ]
    if len(rows) > _LISTED_TRANSACTIONS:
        rows[_LISTED_TRANSACTIONS:] = [f"and {len(rows) - _LISTED_TRANSACTIONS:,} more"]
    listing = "\n".join(rows)
    text = (
        f"The message that {source.name} cannot read does not tell its transaction. "
        f"These are open:\n\n{listing}\n\n"
        "One that is set aside with it waits whole, up to its commit, to be resent. "
        "Any other is delivered without the message. "
        "With All also takes the next one to begin, and any that overlap with those."
    )
    events = counted(sum(open_counts.values()), "event")
    by_answer = {f"With All ({events})": [*open_counts, LATER_TRANSACTIONS]}
    if len(open_counts) <= _OFFERED_TRANSACTIONS:
        for tx in open_counts:
            by_answer[f"With tx {tx[:_LONGEST_ID]}"] = [tx]
    by_answer[_ALONE] = []
    return SetAsideChoices(text, by_answer, needs_choice=True)
