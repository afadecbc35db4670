from types import SimpleNamespace

import pytest

from admin_gui.sdk import AdabasObject
from admin_gui.targets.console_dump import ConsoleDump


@pytest.mark.parametrize("operation", ["populate", "insert", "update", "delete"])
def test_an_operation_is_printed_with_its_metadata_and_record(capsys, operation):
    known = {"file_name": "EMPLOYEES", "database_number": 0, "transaction_id": "7", "subscription": None}
    getattr(ConsoleDump(), operation)(SimpleNamespace(operation=operation, data=AdabasObject(ISN=1), **known))
    assert (
        capsys.readouterr().out == f"{operation}: file EMPLOYEES, database 0, transaction 7\n1 ISN {{class int}}: 1\n"
    )


def test_commits_and_commands_are_printed(capsys):
    assert ConsoleDump().commit("7")
    ConsoleDump().command(SimpleNamespace(name="refresh", file_name="EMPLOYEES"))
    assert capsys.readouterr().out == "commit: transaction 7\ncommand refresh: file EMPLOYEES\n"
