"""The cost of a target whose own source is quiet, beside a busy one."""

from types import SimpleNamespace

import pytest

from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.workers import target_worker


def test_a_wake_up_looks_only_at_the_blocks_that_are_new(tmp_path):
    with Journal(tmp_path, create=True) as journal:
        journal.sql.executescript("""
            PRAGMA synchronous = OFF;
            INSERT INTO members (kind, name, source) VALUES ('source', 'Quiet', NULL), ('source', 'Busy', NULL),
                ('target', 'Out', 1)""")
        steps = [0]
        journal.sql.set_progress_handler(lambda: steps.append(steps.pop() + 1), 10)

        def let_the_busy_source_write(head):
            if len(steps) == 10:
                raise TimeoutError
            journal.sql.executemany(
                "INSERT INTO blocks (source, first, next) VALUES (2, 0, 0)", [()] * 1000
            )
            steps.append(0)

        delivery = SimpleNamespace(
            _journal=journal, _member=journal.members()[2], _position=0, _waiting=0
        )
        delivery.__dict__.update(_have_sources_ended=False, _is_finishing=False, _batch_size=1)
        delivery.__dict__.update(_flush=lambda: None, _rest=let_the_busy_source_write)
        with pytest.raises(TimeoutError):
            target_worker._Delivery._follow(delivery)
    assert steps[-2] < 1.1 * steps[1]
