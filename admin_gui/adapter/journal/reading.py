"""Takes single events out of the journal: the one that a target failed on, or the latest ones."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import BEYOND_END, Block, Journal
from admin_gui.sdk.event_format import Line, decode_line

#: What is taken of an event that is at fault. Half of it is shown, so that the cut leaves no part
#: of a secret unmasked.
EXCERPT_BYTES = 128 * 1024


class Excerpt(NamedTuple):
    """One line of the journal."""

    #: The event's number. A commit has that of the event after it.
    number: int
    source: int
    line: Line
    text: bytes

    @property
    def is_commit(self) -> bool:
        """Whether it is a commit, and so no event of its own."""
        return self.line.op == "commit"

    @property
    def end(self) -> int:
        """The position after it."""
        return self.number if self.is_commit else self.number + 1


def _excerpts_of(block: Block) -> Iterator[Excerpt]:
    number = block.first
    for text in block.data.split(b"\n"):
        excerpt = Excerpt(number, block.source, decode_line(text), text)
        yield excerpt
        number = excerpt.end


def onwards(journal: Journal, target: Member, position: int) -> Iterator[Excerpt]:
    """Yields the lines of a target's sources from a position on."""
    for block in journal.blocks(target.source, journal.block_id_before(position)):
        for excerpt in _excerpts_of(block):
            if excerpt.end > position:
                yield excerpt


def transaction(journal: Journal, target: Member, position: int) -> Iterator[Excerpt]:
    """Yields the transaction that starts at a position, with its commit."""
    for excerpt in onwards(journal, target, position):
        yield excerpt
        if excerpt.is_commit or excerpt.line.tx is None:
            return


def latest(
    journal: Journal, source_id: int | None, count: int, before: int = BEYOND_END
) -> list[Excerpt]:
    """Returns the last lines of one source or of all before a position, oldest first."""
    found: list[Excerpt] = []
    for block in journal.latest_blocks(source_id, before):
        earlier = [excerpt for excerpt in _excerpts_of(block) if excerpt.end <= before]
        found = earlier + found
        if len(found) >= count:
            break
    return found[-count:]
