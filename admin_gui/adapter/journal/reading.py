"""Events out of the journal as text: the one that a target failed on, a transaction, the latest ones."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from admin_gui.adapter.journal.store import Block, Journal, Member
from admin_gui.sdk.event_format import Line, decode_line

#: What is taken of an event that is at fault. Half of it is shown, so that the cut leaves no part of a secret unmasked.
EXCERPT_BYTES = 128 * 1024


class Excerpt(NamedTuple):
    #: Of a commit, that of the event after it.
    number: int
    source: int
    head: Line
    text: bytes


def _of(block: Block) -> Iterator[Excerpt]:
    number = block.first
    for text in block.data.split(b"\n"):
        head = decode_line(text)
        yield Excerpt(number, block.source, head, text)
        number += head.op != "commit"


def onwards(journal: Journal, target: Member, position: int) -> Iterator[Excerpt]:
    block_id = journal.block_before(position)
    while block := journal.block_after(block_id, target.source):
        block_id = block.id
        yield from (
            each for each in _of(block) if each.number - (each.head.op == "commit") >= position
        )


def transaction(journal: Journal, target: Member, position: int) -> Iterator[Excerpt]:
    """The one that starts at a position, with its commit."""
    for excerpt in onwards(journal, target, position):
        yield excerpt
        if excerpt.head.op == "commit" or excerpt.head.tx is None:
            return


def latest(journal: Journal, source: int | None, count: int, before: int = 2**62) -> list[Excerpt]:
    """The last lines before a position, oldest first."""
    found: list[Excerpt] = []
    for block in journal.latest_blocks(source, before):
        found[:0] = [
            each for each in _of(block) if each.number - (each.head.op == "commit") < before
        ]
        if len(found) >= count:
            break
    return found[-count:]
