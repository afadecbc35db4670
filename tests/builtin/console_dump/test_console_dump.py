import pytest

from admin_gui.builtin.console_dump.target import ConsoleDump
from admin_gui.sdk import Command, Event, read_events


@pytest.mark.parametrize("operation", ["populate", "insert", "update", "delete"])
def test_an_operation_is_printed_with_its_metadata_and_record(operation, capsys):
    getattr(ConsoleDump(), operation)(Event(operation, "EMPLOYEES", {"ISN": 1}, transaction_id="7"))
    assert (
        capsys.readouterr().out
        == f"{operation}: file EMPLOYEES, transaction 7\n1 ISN {{class int}}: 1\n"
    )


def test_a_create_is_printed_with_its_fields(capsys):
    (event,) = read_events(
        [{"op": "create", "file": "F", "fields": [{"name": "ISN", "type": "integer"}]}]
    )
    ConsoleDump().create(event)
    assert (
        capsys.readouterr().out == "create: file F, key ISN\n{'name': 'ISN', 'type': 'integer'}\n"
    )


def test_an_origin_and_unchanged_fields_are_printed(capsys):
    ConsoleDump().update(
        Event("update", "F", {"ISN": 1}, unchanged=["A", "B"], origin="shop.north")
    )
    assert capsys.readouterr().out.startswith("update: file F, unchanged A+B, origin shop.north\n")


def test_commits_and_commands_are_printed(capsys):
    assert ConsoleDump().commit("7")
    ConsoleDump().command(Command("refresh", "EMPLOYEES"))
    assert capsys.readouterr().out == "commit: transaction 7\ncommand refresh: file EMPLOYEES\n"
