"""An adapter that systemd has run is started and stopped through its unit."""

import shutil

import pytest

from admin_gui.actions.running import steering
from admin_gui.actions.running.systemd import Unit, noted_unit, unit_in
from admin_gui.environment import accounts
from admin_gui.environment.operations import OperationLog
from admin_gui.model.consent import ConsentNeeded
from tests.adapter.systemd import UNIT


@pytest.fixture
def service(plant, systemd, admin):
    """The plant, which systemd has started. Its target needs a variable of the unit's."""
    plant.target()
    plant.source("Other", source="${env:EVENTS}")
    systemd.install_unit(admin("service-unit", plant.folder).output, EVENTS="events.jsonl")
    systemd.boot()
    plant.until(lambda: plant.status.is_running)
    steering.settled(plant.folder)
    return plant


def test_stop_and_start_go_through_the_unit_and_name_the_person_once(
    service, systemd, admin, monkeypatch
):
    person = f"anna@LAPTOP as {accounts.own_account()}"
    monkeypatch.setattr(accounts, "_acting", person)
    admin("stop", service.folder)
    assert service.status.state == "Stopped"
    admin("start", service.folder)
    assert systemd.orders == ["stop", "start"]
    assert service.status.pid == systemd.pid
    assert service.worker("Other").state == "Active"

    operations = [(each.kind, each.account) for each in OperationLog(service.folder).read()]
    assert operations == [("start", accounts.own_account()), ("stop", person), ("start", person)]
    assert service.status.account == person
    assert f"{person} has asked it to stop." in service.log


@pytest.mark.both_services
def test_one_source_alone_is_started_through_the_unit(service, systemd, admin):
    admin("stop", service.folder)
    admin("start", service.folder, "Other")
    assert service.status.pid == systemd.pid
    assert [name for name in service.status.workers if service.status.is_live(name)] == ["Other"]


def test_a_start_that_the_adapter_refuses_says_why_and_is_not_tried_again(service, systemd, admin):
    admin("stop", service.folder)
    service.save({"@enabled": "false"}, "Out")
    assert "Out is disabled" in admin("start", service.folder, "Out", status=1).stderr
    assert systemd.orders == ["stop", "start", "stop"]


@pytest.mark.both_services
def test_without_the_right_nothing_is_started_and_the_message_names_it(service, systemd, admin):
    systemd.refuse()
    with pytest.raises(ConsentNeeded, match=r"(?s)manage-units.*can start it again"):
        steering.stop(service.folder)
    assert service.status.is_running
    admin("stop", service.folder)

    refusal = admin("start", service.folder, status=1).stderr
    assert f"{UNIT}, and the account {accounts.own_account()} may not start it" in refusal
    assert "org.freedesktop.systemd1.manage-units" in refusal
    assert f"systemctl start {UNIT}" in refusal
    assert not service.status.is_running


def test_a_forced_stop_and_a_stop_after_a_crash_keep_the_unit_down(service, systemd, admin):
    admin("stop", service.folder, "--force", "--yes")
    admin("start", service.folder)
    service.kill()
    admin("stop", service.folder)
    assert systemd.orders == ["stop", "start", "stop"]


def test_a_copy_has_no_unit_and_a_removed_unit_is_passed_over(service, systemd, admin, tmp_path):
    admin("stop", service.folder)
    assert noted_unit(service.folder).name == UNIT
    assert noted_unit(shutil.copytree(service.folder, tmp_path / "Copy")) is None
    systemd.unit_file.unlink()
    admin("start", service.folder, "In")
    assert service.status.is_running
    assert systemd.orders == ["stop"]


@pytest.mark.parametrize(
    ("control_groups", "unit"),
    [
        ("0::/system.slice/adapter.service\n", Unit("adapter.service")),
        ("4:cpu:/x.service\n1:name=systemd:/a.slice/a@b\\x2d1.service", Unit("a@b\\x2d1.service")),
        ("0::/user.slice/user@1000.service/app.slice/a.service", Unit("a.service", True)),
        ("0::/user.slice/user@1000.service/app.slice/terminal.scope", None),
        ("0::/user.slice/user-1000.slice/session-3.scope", None),
        ("", None),
    ],
)
def test_a_unit_of_the_first_release_is_known_by_its_control_group(control_groups, unit):
    assert unit_in(control_groups) == unit
