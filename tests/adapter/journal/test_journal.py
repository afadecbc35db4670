"""The journal's blocks, in this process."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from admin_gui.adapter.journal import reading, shared_counters, trimming, writing
from admin_gui.adapter.journal.store import Journal, journal_path
from admin_gui.adapter.journal.transaction_buffer import TransactionBuffer
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.event_format import Line, encode_json

STEPS = st.tuples(
    st.sampled_from(["event", "event", "commit", "write", "restart"]),
    st.sampled_from([None, "a", "b"]),
)


@given(st.lists(STEPS, min_size=10, max_size=40), st.integers(0, 20))
def test_committed_transactions_lie_whole_and_in_order_and_only_delivered_ones_are_trimmed(
    tmp_path_factory, steps, delivered
):
    with Journal(tmp_path_factory.mktemp("journal"), create=True) as journal:
        journal.sql.executescript(
            "PRAGMA synchronous = OFF; "
            "INSERT INTO members (kind, name) VALUES ('source', 'In'), ('target', 'Out')"
        )
        (source, target), buffer = journal.members(), TransactionBuffer([])
        committed, opened = [], {}
        for number, (step, tx) in enumerate([*steps, ("write", None)]):
            if step in ("write", "restart"):
                writing.append(journal, source, buffer.take())
                buffer = (
                    TransactionBuffer(journal.open_transactions(source))
                    if step == "restart"
                    else buffer
                )
                continue
            head = Line("commit", tx) if step == "commit" else Line("insert", tx, f"F{number}")
            buffer.add([encode_json(head)], [head], number)
            if step == "commit":
                committed += [[*opened.pop(tx), head]] if tx in opened else []
            elif tx:
                opened.setdefault(tx, []).append(head)
            else:
                committed.append([head])
        assert journal.open_transactions(source) == {tx: len(heads) for tx, heads in opened.items()}
        position = 0
        for index, heads in enumerate(committed):
            if index == delivered:
                with shared_counters.mapped(journal.counters_path(target)) as slots:
                    slots[shared_counters.Slot.POSITION] = position
                assert trimming.make_room(journal, source, 1) == "Out"
            assert [each.line for each in reading.transaction(journal, target, position)] == heads
            assert journal.lag(target, position)[0] == journal.head - position
            position += sum(head.op != "commit" for head in heads)
        assert journal.head == position
        assert journal.value("SELECT kept_bytes FROM journal") == journal.value(
            "SELECT total(size) FROM blocks"
        )


def test_a_damaged_journal_and_a_newer_one_are_named_and_left_alone(tmp_path):
    with Journal(tmp_path, create=True) as journal:
        journal.sql.execute("PRAGMA user_version = 99")
    with pytest.raises(AdminError, match="written by a newer version"):
        Journal(tmp_path, create=True)
    journal_path(tmp_path).write_bytes(b"not a journal" * 100)
    with pytest.raises(AdminError, match=r"Cannot use .*journal\.db"):
        Journal(tmp_path, create=True)
    assert journal_path(tmp_path).read_bytes() == b"not a journal" * 100
