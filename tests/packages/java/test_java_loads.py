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
