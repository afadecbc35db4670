"""The cost of a target whose own source is quiet, beside a busy one."""

from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.workers.block_cursor import BlockCursor

QUIET_SOURCE = 1
BUSY_SOURCE = 2


def add_blocks(journal, source_id, count):
    query = "INSERT INTO blocks (source, first, next) VALUES (?, 0, 0)"
    with journal.transaction():
        journal.sql.executemany(query, [(source_id,)] * count)


def cost_of_a_look(journal, cursor):
    """Counts SQLite's steps, which unlike the time do not vary."""
    steps = []
    journal.sql.set_progress_handler(lambda: steps.append(1), 10)
    assert cursor.next_block() is None
    journal.sql.set_progress_handler(None, 0)
    return len(steps)


def test_a_wake_up_looks_only_at_the_blocks_that_are_new(tmp_path):
    with Journal(tmp_path, create=True) as journal:
        cursor = BlockCursor(journal, QUIET_SOURCE, position=0)
        costs = []
        for _ in range(10):
            add_blocks(journal, BUSY_SOURCE, 1000)
            costs.append(cost_of_a_look(journal, cursor))
    assert costs[-1] < 1.1 * costs[0]
