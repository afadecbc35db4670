"""A target's way through the journal's blocks."""

from __future__ import annotations

from admin_gui.adapter.journal.store import Block, Journal


class BlockCursor:
    """Finds the next block of one source, or of all, and looks at no block twice."""

    def __init__(self, journal: Journal, source_id: int | None, position: int) -> None:
        self._journal = journal
        self._source_id = source_id
        self._block_id = journal.block_id_before(position)

    def next_block(self) -> Block | None:
        """Returns the next block, or None while there is none."""
        last_block_id = self._journal.last_block_id
        block = self._journal.block_after(self._block_id, self._source_id)
        if block:
            self._block_id = block.id
        else:  # all blocks up to there are other sources'
            self._block_id = max(self._block_id, last_block_id)
        return block
