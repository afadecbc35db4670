"""What a target is handed, and in which order."""

import json

from admin_gui.actions.running import steering
from tests.adapter.lines import commit, create, insert, inserts


def test_every_operation_arrives_in_order_with_its_metadata_and_types(plant):
    plant.target()
    about = {"subscription": "EMPL", "dbid": 1, "fnr": 11, "time": "2026-06-17T12:03:18Z"}
    plant.feed(
        create(BORN="date", PAY="decimal"),
        insert(1, op="populate"),
        insert(2, "7"),
        insert(2, "7", "update", BORN="1965-02-27", PAY=5)
        | about
        | {"before": {"ISN": 2, "PAY": "4.50"}},
        insert(1, "7", "delete"),
        commit("7"),
        {
            "op": "command",
            "command": "unheard of",
            "file": "EMP",
            "state": "S",
            "value": "V",
            "fnr": 11,
        },
    )
    plant.run()
    assert ", ".join(plant.story()) == (
        "create EMP, commit, populate 1, commit, insert 2, update 2, delete 1, commit 7, "
        "command unheard of, commit, close"
    )
    update, command = plant.calls()[5][2], plant.calls()[8][2]
    assert update == {
        "operation": "update",
        "transaction_id": "7",
        "file_name": "EMP",
        "subscription": "EMPL",
        "database_number": 1,
        "file_number": 11,
        "origin": "1/11",
        "time": "datetime.datetime(2026, 6, 17, 12, 3, 18, tzinfo=datetime.timezone.utc)",
        "key": ["ISN"],
        "fields": create(BORN="date", PAY="decimal")["fields"],
        "data": "{'ISN': 2, 'BORN': datetime.date(1965, 2, 27), 'PAY': Decimal('5')}",
        "before": {"ISN": 2, "PAY": "Decimal('4.50')"},
        "unchanged": [],
        "source": "In",
    }
    assert [command[name] for name in ("state", "value", "file_name", "file_number")] == [
        "S",
        "V",
        "EMP",
        11,
    ]
    assert plant.reading().counts == dict.fromkeys(
        ["create", "populate", "insert", "update", "delete", "command"], 1
    )


def test_only_committed_transactions_arrive_and_an_open_one_is_kept_and_reported(plant):
    plant.target()
    plant.feed(
        insert(1, "a"), insert(2, "b"), insert(3), insert(4, "a"), commit("b"), commit("unknown")
    )
    plant.run()
    assert plant.numbers() == [3, 2]
    assert (
        "2 events are kept until their open transaction commits (tx a)"
        in plant.reading("In").remark
    )
    plant.feed(insert(5, "a"), commit("a"), insert(6, "a"))
    plant.run()
    assert plant.story()[5:] == ["insert 1", "insert 4", "insert 5", "commit a", "close"]
    assert plant.reading("In").open_transactions == {"a": 1}


def test_a_transaction_larger_than_the_journal_arrives_whole(plant):
    plant.limit_journal(0.01)
    plant.target(type_name="Ledger", size="10")
    plant.feed(*inserts(6000, tx="big", PAD="x" * 1000), commit("big"), insert(6000))
    plant.run()
    assert [call[1] for call in plant.calls() if call[0] == "stored"] == [list(range(6000)), [6000]]


def test_a_target_is_limited_to_files_subscriptions_operations_and_fields(plant):
    plant.target("Files", _files="emp")
    plant.target("Subscriptions", _subscriptions="A, B")
    plant.target("Operations", _delete="false", _omit="name, EMP.INCOME.PAY")
    income = {"name": "INCOME", "multiple": True, "fields": [{"name": "PAY", "type": "integer"}]}
    declared = create(NAME="string")
    declared["fields"].append(income)
    record = insert(1, NAME="X", INCOME=[{"PAY": 1, "CUR": "EUR"}]) | {
        "before": {"NAME": "Y", "ISN": 1}
    }
    plant.feed(
        declared,
        record,
        insert(2, file="CARS") | {"subscription": "b"},
        insert(3, "t", "delete"),
        commit("t"),
    )
    plant.run()
    assert [plant.numbers(name) for name in ("Files", "Subscriptions", "Operations")] == [
        [1, 3],
        [2],
        [1, 2],
    ]
    assert "commit t" not in plant.story("Operations")
    got = plant.calls("Operations")[2][2]
    assert (got["data"], got["before"]) == ("{'ISN': 1, 'INCOME': [{'CUR': 'EUR'}]}", {"ISN": 1})
    assert "NAME" not in json.dumps(plant.calls("Operations"))
    assert plant.reading("Subscriptions").lag_events == 0


def test_long_numbers_are_exact_and_a_changed_record_reaches_no_other_target_and_no_retry(plant):
    plant.target()
    plant.target("Other")
    plant.trouble(at="insert 1", do="raise", once=True)
    plant.feed(
        b'{"op":"insert","file":"EMP","data":{"ISN":1,"D":1234567890123456789.0123456789,"I":%d}}\n'
        % 2**70
    )
    plant.run()
    wanted = f"{{'ISN': 1, 'D': Decimal('1234567890123456789.0123456789'), 'I': {2**70}}}"
    for name in ("Out", "Other"):
        assert [call[2]["data"] for call in plant.calls(name) if call[0] == "insert"] == [wanted]


def test_the_adabas_samples_arrive_unchanged(plant, samples):
    records = [
        each
        for path in sorted((samples / "adabas").glob("*.json"))
        for each in json.loads(path.read_bytes())
    ]
    plant.target()
    plant.feed(*({"op": "populate", "file": "EMP", "data": record} for record in records))
    plant.run()
    assert [call[2]["data"] for call in plant.calls() if call[0] == "populate"] == list(
        map(repr, records)
    )


def test_each_source_keeps_its_own_create_for_a_file_of_one_name(plant):
    other = plant.folder / "other.jsonl"
    plant.source("Second", source="other.jsonl")
    plant.target()
    plant.target("One", _source="Second")
    plant.feed(create(X="date"))
    plant.feed(create(X="decimal"), path=other)
    plant.run()
    plant.feed(insert(1, X="2026-01-02"), create(X="string"), insert(2, X="2026-01-02"))
    plant.feed(insert(3, X=7), path=other)
    plant.run()
    assert sorted(call[2]["data"] for call in plant.calls() if call[0] == "insert") == [
        "{'ISN': 1, 'X': datetime.date(2026, 1, 2)}",
        "{'ISN': 2, 'X': '2026-01-02'}",
        "{'ISN': 3, 'X': Decimal('7')}",
    ]
    assert plant.story("One") == ["create EMP", "commit", "close", "insert 3", "commit", "close"]
    plant.save({"@source": "In"}, "One")
    plant.run()
    assert plant.calls("One")[6][:3] == ["create", "EMP", create(X="string")["fields"]]


def test_a_stop_in_the_middle_of_a_transaction_lets_it_finish_and_repeats_nothing(plant):
    plant.target()
    plant.trouble(at="insert 1", do="hang")
    plant.feed(*inserts(3, tx="t"), commit("t"), insert(3))
    plant.start()
    plant.until(lambda: "held" in plant.story())
    stopping = plant.in_background("stop")
    plant.until(
        lambda: plant.worker().state == "Stopping" and plant.worker("In").state == "Stopped"
    )
    plant.trouble()
    assert stopping() == (0, "")
    assert plant.story() == ["insert 0", "held", "insert 1", "insert 2", "commit t", "close"]
    plant.run()
    assert plant.numbers() == [0, 1, 2, 3]


def test_three_events_and_silence_are_flushed_by_the_time_out(plant):
    plant.target(type_name="Ledger", timeout="0.2")
    plant.start()
    plant.feed(*inserts(3))
    plant.until(lambda: plant.stored() == [0, 1, 2] and plant.reading().lag_events == 0)


def test_batches_end_between_transactions_by_size_by_bytes_and_at_a_stop(plant):
    plant.target(type_name="Ledger", size="3")
    plant.target("Bytes", "Ledger", bytes="2000")
    plant.feed(
        *inserts(2, PAD="x" * 1000), *inserts(2, 5, tx="t", PAD="x" * 1000), commit("t"), insert(5)
    )
    plant.start()
    plant.until(
        lambda: plant.reading().counts["insert"] == plant.reading("Bytes").counts["insert"] == 6
    )
    assert plant.reading().lag_events == 1
    plant.stop()
    assert plant.story() == ["stored [0, 1, 2, 3, 4]", "stored [5]", "close"]
    assert plant.story("Bytes") == ["stored [0, 1, 2, 3, 4]", "stored [5]", "close"]


def test_all_delivered_comes_after_the_last_flush_once_every_source_has_ended(plant):
    plant.source("Numbers", "Counter")
    plant.target(type_name="Ledger", _source="Numbers")
    plant.target("Both")
    plant.start()
    plant.until(lambda: "all_delivered" in plant.story() and len(plant.numbers("Both")) == 3)
    steering.stop(plant.folder)
    assert plant.story() == ["stored [0, 1, 2]", "all_delivered", "close"]
    assert "all_delivered" not in plant.story("Both")
    plant.run()
    assert plant.story()[3:] == ["all_delivered", "close"]
