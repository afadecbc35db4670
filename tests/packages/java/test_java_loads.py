"""A Java target is loaded through the calls that it has."""

from tests.fixtures import ending, start_admin
from tests.packages.java.test_java_delivery import INSERT, WHERE, run

__all__ = ["run"]


def test_a_jar_that_is_treated_as_a_mirror_gets_a_refresh_and_its_records(run, admin):
    refresh = {"op": "command", "command": "refresh", **WHERE}
    run([refresh, INSERT], Audit={"@mirrors": "true"})
    admin("reload", run.folder, "Audit", "--yes")
    assert ending(start_admin("run", run.folder, "--until-idle"))[0] == 0
    command, populate, commit = [call for call in run.calls() if not call.startswith("close")][-3:]
    assert command.startswith("command [REFR, 1, 11,")
    assert populate.startswith("populate")
    assert commit.startswith("commit")


def test_a_jar_gets_its_events_and_its_reload_filtered_and_mapped(run, admin):
    settings = {
        "@mirrors": "true",
        "@omit": "PIN",
        "@filter": [{"file": "F", "where": "ISN = 1"}],
        "@mapping": [
            {"file": "F", "name": "PEOPLE"},
            {"file": "F", "field": "PAY", "name": "SALARY", "as": "scale:2"},
        ],
    }
    records = [{"ISN": number, "PAY": 12345, "PIN": "secret"} for number in (1, 2)]
    run([INSERT | {"data": record} for record in records], Audit=settings)
    admin("reload", run.folder, "Audit", "--yes")
    assert ending(start_admin("run", run.folder, "--until-idle"))[0] == 0
    given = [call for call in run.calls() if call.startswith(("insert", "populate"))]
    assert given[-1].startswith("populate")
    for call in given:
        assert "PEOPLE" in call
        assert "SALARY" in call
        assert "BigDecimal:123.45" in call
    assert "secret" not in str(run.calls())
