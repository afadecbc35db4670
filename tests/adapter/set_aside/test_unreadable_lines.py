"""An unreadable line takes its transaction with it, and can be mended and resent."""

import json
import os
import random

import pytest

from admin_gui.actions.running import positions
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.journal.transaction_buffer import TransactionBuffer
from admin_gui.adapter.set_aside import later_changes, mending, withholding
from admin_gui.adapter.set_aside.clues import clues_in
from admin_gui.adapter.set_aside.items import with_id
from admin_gui.model.consent import ConsentNeeded
from admin_gui.model.entries import Kind
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.event_format import decode_line
from tests.adapter import older
from tests.adapter.lines import commit, create, insert, inserts
from tests.adapter.set_aside import steps

older_admin = older.older_admin
older_plant = older.older_plant


def cut(event):
    """Returns an event's line without its end."""
    return json.dumps(event).encode()[:-1].rstrip(b"}") + b"\n"


def pass_bad_lines(plant, count=1):
    for _ in range(count):
        plant.run(status=1)
        steps.set_aside(plant, "In")
    plant.run()


def completeness(plant):
    [file] = steps.call(plant, lambda service: service.records.kept_files()).files
    return file.completeness


def test_a_line_takes_its_transaction_and_marks_the_targets_that_it_would_have_reached(plant):
    plant.target()
    plant.target("Other", _files="CARS", _confirmedNames="CARS")
    bad = insert(3, "a")
    plant.feed(insert(1, "a"), insert(2, "b"), cut(bad), commit("b"), insert(4, "a"))
    pass_bad_lines(plant)
    [item] = steps.items(plant)
    assert "commit of tx a has not come" in steps.mend(plant, item, bad)
    plant.feed(insert(5, "a"), commit("a"), insert(6, "a"), commit("a"))
    plant.run()
    assert plant.numbers() == [2, 6]
    assert plant.reading().set_aside.at_sources == {"In": 4}
    assert not plant.reading("Other").set_aside
    assert completeness(plant) == "broken"

    steps.resend(plant, "In")
    plant.run()
    assert plant.numbers() == [2, 6, 1, 3, 4, 5]
    assert not plant.reading().set_aside
    assert completeness(plant) == "unbroken"


def test_a_line_that_tells_no_transaction_has_the_open_ones_listed(plant):
    plant.target()
    plant.feed(insert(1, "a"), *inserts(2, 4, tx="b"), b"???\n", commit("a"), commit("b"))
    plant.run(status=1)
    with pytest.raises(ConsentNeeded, match="tx a: 1 event\ntx b: 2 events") as needed:
        positions.set_aside(plant.folder, "In")
    answers = ["With All (3 events)", "With tx a", "With tx b", "Alone"]
    assert needed.value.question.answers == answers
    steps.set_aside(plant, "In", ["b"])
    plant.run()
    assert plant.numbers() == [1]


def test_two_bad_lines_of_one_transaction_are_resent_only_together(plant):
    plant.target()
    events = inserts(1, 6, tx="a")
    plant.feed(events[0], cut(events[1]), events[2], cut(events[3]), events[4], commit("a"))
    pass_bad_lines(plant, 2)
    first, second = steps.items(plant)
    steps.mend(plant, first, events[1])
    with pytest.raises(AdminError, match=f"item {second.id} is not mended"):
        steps.resend(plant, "In", [first.id])
    steps.mend(plant, second, events[3])
    plant.start()
    steps.resend(plant, "In", [second.id])
    plant.until(lambda: "commit a" in plant.story())
    assert plant.numbers() == [1, 2, 3, 4, 5]


def test_a_commit_that_cannot_be_read_is_mended_too(plant):
    plant.target()
    plant.feed(create() | {"tx": "a"}, insert(1, "a"), {"op": "comit", "tx": "a"}, insert(2))
    pass_bad_lines(plant)
    assert steps.mend(plant, steps.items(plant)[0], commit("a")) == ""
    steps.resend(plant, "In")
    plant.feed(insert(3, "a"), commit("a"))
    plant.run()
    assert plant.numbers() == [2, 1, 3]
    assert plant.story().index("create EMP") < plant.story().index("insert 2")


@pytest.mark.both_services
def test_a_discarded_line_leaves_its_targets_marked_and_its_file_broken(plant, admin):
    plant.target()
    plant.feed(insert(0), insert(1, "a"), cut(insert(2, "a")), commit("a"))
    pass_bad_lines(plant)
    assert "2 events" in admin("discard", plant.folder, "In", status=1).stderr
    admin("discard", plant.folder, "In", "--yes")
    assert plant.reading().set_aside.discarded == 2
    assert not plant.reading("In").set_aside
    assert completeness(plant) == "broken"


@pytest.mark.both_services
def test_the_command_mends_a_line_from_a_file_or_its_input(plant, admin, write):
    plant.target()
    plant.feed(insert(1), cut(insert(2)), insert(3))
    pass_bad_lines(plant)
    [item] = steps.items(plant)
    refusal = admin("mend", plant.folder, item.id, "-", input=cut(insert(2)), status=1).stderr
    assert "JSON" in refusal
    admin("mend", plant.folder, item.id, write("mended.jsonl", json.dumps(insert(2))))
    admin("resend", plant.folder, "In", "--yes")
    plant.run()
    assert plant.numbers() == [1, 3, 2]


def test_a_value_that_newer_changes_left_unchanged_comes_from_the_mended_line(plant):
    steps.add_database(plant)
    bad = insert(1, op="update", NAME="mended", CITY="older")
    newer = insert(1, op="update", CITY="newer") | {"unchanged": ["NAME"]}
    plant.feed(create(NAME="string", CITY="string"), insert(1, NAME="old"), cut(bad), newer)
    pass_bad_lines(plant)
    steps.mend(plant, steps.items(plant)[0], bad)
    steps.resend(plant, "In")
    plant.run()
    steps.run_sql(plant, "UPDATE EMP SET NAME = NAME || ' ' || CITY")
    assert steps.rows(plant) == {1: "mended newer"}


def test_a_mended_value_whose_record_has_moved_on_without_it_is_not_dropped_in_silence(plant):
    steps.add_database(plant)
    bad = insert(1, op="update", NAME="mended")
    moved = insert(9, op="update") | {"before": {"ISN": 1}, "unchanged": ["NAME"]}
    plant.feed(create(NAME="string"), insert(1, NAME="old"), cut(bad), moved)
    pass_bad_lines(plant)
    steps.mend(plant, steps.items(plant)[0], bad)
    with pytest.raises(AdminError, match="has got another key since"):
        steps.resend(plant, "In")
    assert plant.reading("Db").set_aside


def random_transaction(chance, tx, records):
    """Returns events that fit the records, and applies them to those."""
    events = []
    for step in range(chance.randint(1, 4)):
        key = chance.randrange(8)
        free_key = chance.randrange(8)
        name = f"{tx}.{step}"
        if key in records and chance.random() < 0.3:
            events.append(insert(key, tx, "delete"))
            del records[key]
        elif key in records and free_key not in records:
            events.append(insert(free_key, tx, "update", NAME=name) | {"before": {"ISN": key}})
            del records[key]
            records[free_key] = name
        else:
            events.append(insert(key, tx, "update" if key in records else "insert", NAME=name))
            records[key] = name
    return events


@pytest.mark.parametrize("seed", range(int(os.environ.get("MODEL_SEEDS", "2"))))
@pytest.mark.both_services
def test_mended_lines_overwrite_nothing_newer_in_any_order_also_after_trimming(plant, admin, seed):
    chance = random.Random(seed)
    plant.limit_journal(0.01)
    steps.add_database(plant)
    plant.target()
    plant.feed(create(NAME="string"), insert(99, op="populate", NAME="first"))
    records = {99: "first"}
    originals = []
    for number in range(7):
        events = random_transaction(chance, f"t{number}", records)
        if number in (2, 4):
            index = chance.randrange(len(events))
            originals.append(events[index])
            events[index] = cut(events[index])
        plant.feed(*events, commit(f"t{number}"))
    plant.feed(*[insert(99, op="update", NAME="first")] * 400)
    pass_bad_lines(plant, 2)
    plant.feed(insert(99, op="update", NAME="first"))
    plant.run()
    for item, original in chance.sample(list(zip(steps.items(plant), originals, strict=True)), 2):
        assert steps.mend(plant, item, original) == ""
        steps.resend(plant, "In", [item.id])
    plant.run()
    assert steps.rows(plant) == records
    admin("verify", plant.folder, "Db")
    assert not plant.reading("Db").set_aside


@pytest.mark.parametrize(
    ("message", "transactions", "is_certain"),
    [
        (b'{"op": "insert", "TX": 7, "file": "EMP"}', ["7"], True),
        (b'{"op": "insert", "file": "EMP"}', [], True),
        (b'{"op": "insert", "tx": "a\\"b", "data": {"ISN', ['a"b'], True),
        (b'{"op": "insert", "tx": 12', [], False),
        (b'{"op": "insert", "data": {"tx": "7", ', [], False),
        (b'{"op": "insert", "tx": "7", "da{"op": "commit", "tx": "8"}', ["7", "8"], True),
        (b'{"op": "insert", "data": {"ISN": NaN}, "tx": 7}', ["7"], True),
        (b"\xff\xfe", [], False),
        (b"[1]", [], False),
    ],
)
def test_what_a_broken_message_tells(message, transactions, is_certain):
    clues = clues_in(message)
    assert clues.transactions == transactions
    assert clues.is_certain == is_certain


def test_a_line_that_version_1_has_set_aside_is_mended_and_overwrites_nothing(
    older_plant, older_admin
):
    plant = older_plant
    plant.feed(insert(0), insert(1, op="insrt"), insert(2))
    plant.until(lambda: plant.worker("In").can_set_aside)
    older_admin("set-aside", plant.folder, "In")
    plant.until(lambda: plant.numbers() == [0, 2])
    older_admin("stop", plant.folder)
    assert plant.reading().set_aside.at_sources == {"In": 1}
    steps.mend(plant, steps.items(plant)[0], insert(1), insert(2))
    steps.resend(plant, "In")
    plant.run()
    assert plant.numbers() == [0, 2, 1]
    assert plant.reading().set_aside.waiting == 1


@pytest.mark.parametrize("is_rest_read_later", [False, True])
def test_a_line_that_tells_nothing_takes_the_transaction_that_it_may_have_begun(
    plant, admin, is_rest_read_later
):
    plant.target()
    plant.feed(insert(0), b"???\n")
    if is_rest_read_later:
        pass_bad_lines(plant)
    plant.feed(insert(2, "a"), commit("a"), insert(3, "b"), commit("b"))
    if not is_rest_read_later:
        plant.run(status=1)
        admin("set-aside", plant.folder, "In")
    plant.run()
    assert plant.numbers() == [0, 3]
    assert steps.mend(plant, steps.items(plant)[0], insert(1, "a")) == ""
    steps.resend(plant, "In")
    plant.run()
    assert plant.numbers() == [0, 3, 1, 2]


@pytest.mark.parametrize(
    ("before", "between", "after", "delivered"),
    [
        ([], [insert(7)], [], [7]),
        ([], [insert(7, "b")], [commit("b")], []),
        ([insert(7, "b")], [commit("b")], [], []),
        ([], [insert(7, "b"), insert(8, "c"), commit("b")], [commit("c")], []),
    ],
)
def test_lines_of_others_do_not_part_a_line_that_tells_nothing_from_its_transaction(
    plant, before, between, after, delivered
):
    plant.target()
    plant.feed(*before, b"???\n", *between)
    pass_bad_lines(plant)
    plant.feed(insert(2, "a"), *after, commit("a"), insert(3, "z"), commit("z"))
    plant.run()
    assert plant.numbers() == [*delivered, 3]
    assert steps.mend(plant, steps.items(plant)[0], insert(1, "a")) == ""
    steps.resend(plant, "In")
    plant.run()
    others = [event["data"]["ISN"] for event in [*before, *between] if "data" in event]
    assert sorted(plant.numbers()) == [1, 2, 3, *others]


AFTER_ANOTHER = [insert(7, "b"), commit("b"), insert(2, "a"), commit("a")]


@pytest.mark.parametrize(
    ("line", "options"),
    [(cut(insert(1, "a")), []), (b"???\n", ["--tx", "a"])],
    ids=["told by the line", "named by the operator"],
)
def test_a_line_takes_its_transaction_although_another_comes_first(plant, admin, line, options):
    plant.target()
    plant.feed(line, *AFTER_ANOTHER)
    plant.run(status=1)
    admin("set-aside", plant.folder, "In", *options)
    plant.run()
    assert plant.numbers() == [7]
    assert steps.mend(plant, steps.items(plant)[0], insert(1, "a")) == ""
    steps.resend(plant, "In")
    plant.run()
    assert plant.numbers() == [7, 1, 2]


def test_a_target_is_marked_until_a_line_whose_transaction_nothing_tells_is_resent(plant):
    plant.target()
    plant.feed(b"???\n", *AFTER_ANOTHER)
    pass_bad_lines(plant)
    assert plant.reading().set_aside
    assert steps.mend(plant, steps.items(plant)[0], insert(1, "a")) == ""
    steps.resend(plant, "In")
    plant.run()
    assert sorted(plant.numbers()) == [1, 2, 7]
    assert not plant.reading().set_aside


def test_transactions_that_overlap_without_end_do_not_all_wait_with_a_line(plant):
    plant.target()
    most = withholding.MOST_LATER_TRANSACTIONS
    plant.feed(b"???\n", insert(0, "t0"))
    for number in range(1, most + 2):
        plant.feed(insert(number, f"t{number}"), commit(f"t{number - 1}"))
    pass_bad_lines(plant)
    assert plant.numbers() == [most]


def test_two_lines_that_tell_nothing_wait_together_with_the_next_transaction(plant):
    plant.target()
    plant.feed(b"???\n", b"!!!\n", insert(3, "a"), commit("a"), insert(4))
    pass_bad_lines(plant, 2)
    first, second = steps.items(plant)
    steps.mend(plant, first, insert(1, "a"))
    steps.mend(plant, second)
    steps.resend(plant, "In", [first.id])
    plant.run()
    assert plant.numbers() == [4, 1, 3]


def test_a_line_that_is_discarded_takes_no_later_transaction(plant, admin):
    plant.target()
    plant.feed(b"???\n")
    pass_bad_lines(plant)
    plant.start()
    plant.until(lambda: plant.worker("In").state == "Active")
    admin("discard", plant.folder, "In", "--yes")
    plant.feed(insert(1, "a"), commit("a"))
    plant.until(lambda: plant.numbers() == [1])


def write_as_source(plant, item_id, *events):
    """Does in this process what the source's writer does, with a chosen line in the middle."""
    with Journal(plant.folder) as journal:
        [source] = journal.members(Kind.SOURCE)
        buffer = TransactionBuffer(journal.open_transactions(source))
        withholder = withholding.Withholder(journal, source, buffer)
        texts = [json.dumps(event).encode() for event in events]
        passed = []
        if item_id:
            passed = [withholding.PassedMessage(0, with_id(journal, item_id), b"???")]
        withholder.add(texts, list(map(decode_line, texts)), passed)
        buffer.move_to(journal.offset(source))
        withholding.append(journal, source, buffer.take())


@pytest.mark.parametrize("step", ["writing.append", "later_changes.note"])
def test_a_crash_of_the_source_while_it_sets_aside_loses_and_repeats_nothing(
    plant, monkeypatch, step
):
    def crash(*arguments):
        raise KeyboardInterrupt

    plant.target()
    plant.feed(insert(1, "a"), b"???\n", insert(3, "a"), commit("a"), insert(4))
    plant.run(status=1)
    steps.set_aside(plant, "In")
    [item] = steps.items(plant)
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(f"{withholding.__name__}.{step}", crash)
        write_as_source(plant, item.id, insert(3, "a"))
    plant.run()
    steps.mend(plant, item, insert(2, "a"))
    steps.resend(plant, "In")
    plant.run()
    assert plant.numbers() == [4, 1, 2, 3]


@pytest.mark.parametrize("is_trimmed", [False, True])
def test_noted_keys_that_outgrow_their_room_go_and_nothing_newer_is_overwritten(
    plant, monkeypatch, is_trimmed
):
    steps.add_database(plant)
    plant.feed(create(NAME="string"), cut(insert(1, NAME="older")), insert(1, NAME="newer"))
    pass_bad_lines(plant)
    monkeypatch.setattr(later_changes, "ROOM_BYTES", 1000)
    write_as_source(plant, None, *inserts(2, 400))
    with Journal(plant.folder) as journal:
        assert not journal.value("SELECT 1 FROM sqlite_master WHERE name = 'later_changes'")
    steps.mend(plant, steps.items(plant)[0], insert(1, NAME="older"))
    if is_trimmed:
        plant.run()
        plant.limit_journal(0.01)
        plant.feed(insert(500))
        plant.run()
        with pytest.raises(AdminError, match="no longer tells what has changed"):
            steps.resend(plant, "In")
    else:
        steps.resend(plant, "In")
    plant.run()
    assert steps.rows(plant)[1] == "newer"


def test_a_transaction_that_is_too_large_for_memory_is_refused(plant, monkeypatch):
    plant.target()
    plant.feed(insert(1, "a"), cut(insert(2, "a")), commit("a"))
    pass_bad_lines(plant)
    monkeypatch.setattr(mending, "LARGEST_RESEND_BYTES", 10)
    assert "is larger than" in steps.mend(plant, steps.items(plant)[0], insert(2, "a"))
