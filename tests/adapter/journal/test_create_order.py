"""A record is typed by the `create` under which it was read, whatever is committed before it."""

from hypothesis import example, given, settings
from hypothesis import strategies as st

from admin_gui.adapter.journal import reading, writing
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.journal.transaction_buffer import TransactionBuffer
from admin_gui.sdk.event_format import FileSchemas
from admin_gui.sdk.intake import Intake, as_message
from tests.adapter.lines import commit, create, insert

ACTIONS = st.sampled_from(["string", "integer", "record", "record", "commit", "write"])
STEPS = st.tuples(ACTIONS, st.sampled_from([None, "a", "b"]))


@settings(max_examples=150)
@given(st.lists(STEPS, max_size=25))
@example([("string", None), ("record", "a"), ("write", None), ("integer", None)])
def test_each_record_keeps_its_type(tmp_path_factory, steps):
    with Journal(tmp_path_factory.mktemp("journal"), create=True) as journal:
        journal.sql.executescript(
            "PRAGMA synchronous = OFF; "
            "INSERT INTO members (kind, name) VALUES ('source', 'In'), ('target', 'Out')"
        )
        source, target = journal.members()
        buffer = TransactionBuffer([])
        intake = Intake(FileSchemas())
        kind = None
        expected = {}
        for number, (action, tx) in enumerate(
            [*steps, ("commit", "a"), ("commit", "b"), ("write", None)]
        ):
            if action == "write":
                buffer.add(intake.lines, intake.decoded, number)
                intake.lines, intake.decoded = [], []
                writing.append(journal, source, buffer.take())
            elif action == "commit":
                intake.take([as_message(commit(tx))])
            elif action == "record":
                intake.take([as_message(insert(number, tx, CODE="007"))])
                expected[number] = kind, 7 if kind == "integer" else "007"
            else:
                kind = action
                intake.take([as_message({**create(CODE=kind), "tx": tx})])
        files = FileSchemas()
        items = [files.item(each.line) for each in reading.onwards(journal, target, 0)]
    records = [item for item in items if getattr(item, "operation", "") == "insert"]
    assert {
        each.data["ISN"]: (each.fields and each.fields[1].type, each.data["CODE"])
        for each in records
    } == expected
