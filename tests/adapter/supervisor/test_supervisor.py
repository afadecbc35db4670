"""What can befall the supervisor itself: lost files, a low limit, a fault of its own, a freeze."""

import json
import shutil
import stat
import sys

import psutil
import pytest

from admin_gui.actions.environments import problems
from admin_gui.actions.running import steering
from admin_gui.adapter.log import log_file
from admin_gui.adapter.status.status_file import read_status, sole_charge, status_path
from admin_gui.adapter.supervisor import control_client, open_files
from admin_gui.adapter.supervisor.control_requests import CheckRequest
from admin_gui.environment.folder import log_path
from admin_gui.model.status import Status, UnreadableStatus
from admin_gui.sdk.errors import AdminError
from tests.adapter.lines import insert

posix_only = pytest.mark.skipif(
    sys.platform == "win32", reason="Windows deletes no open file, and has no modes"
)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def file_limit(soft, hard):
    return f"import resource; resource.setrlimit(resource.RLIMIT_NOFILE, ({soft}, {hard}))"


@posix_only
@pytest.mark.parametrize("is_replaced", [False, True])
def test_the_adapter_stops_when_its_state_is_deleted_and_no_second_starts_before(
    plant, admin, tmp_path, is_replaced
):
    plant.target()
    plant.start()
    supervisor = psutil.Process(plant.status.pid)
    state = plant.folder / "state"
    supervisor.suspend()
    try:
        shutil.copytree(state, tmp_path / "backup")
        shutil.rmtree(state)
        if is_replaced:
            shutil.copytree(tmp_path / "backup", state)
        assert "already running" in plant.run(status=1)
    finally:
        supervisor.resume()
    plant.until(lambda: plant.status.state == "Stopped" and plant.status.message)
    assert (
        "state was deleted or replaced while the adapter ran"
        in admin("status", plant.folder, status=1).stderr
    )
    assert plant.story() == ["close"]
    plant.until(lambda: "was deleted or replaced" in plant.log)
    assert mode(state) == 0o700


def test_a_status_with_unknown_keys_is_read_and_a_damaged_one_is_an_error_and_is_written_anew(
    plant, admin
):
    plant.target()
    plant.start()
    supervisor = psutil.Process(plant.status.pid)
    path = status_path(plant.folder)
    supervisor.suspend()
    try:
        plain = json.loads(path.read_bytes())
        plain["mood"] = plain["workers"]["Out"]["mood"] = "calm"
        plain["workers"]["Out"]["error"] = "half of a character: \udc80"
        path.write_text(json.dumps(plain))
        assert plant.status.state == "Running"
        assert plant.worker().state == "Active"
        path.write_text("{")
        assert (
            "Cannot tell whether the adapter runs" in admin("status", plant.folder, status=1).stderr
        )
        assert "Cannot tell whether the adapter runs" in problems.problems(plant.loaded)[0].message
        path.unlink()
    finally:
        supervisor.resume()
    plant.until(lambda: plant.status.state == "Running")


def test_a_status_that_the_system_cannot_read_is_an_error(tmp_path):
    status_path(tmp_path).mkdir(parents=True)
    with pytest.raises(UnreadableStatus):
        read_status(tmp_path)


@pytest.mark.parametrize("content", ["", "[]", '{"workers": 3}', '{"state": "Napping"}'])
def test_a_damaged_status_is_stopped_only_while_nobody_is_in_charge(tmp_path, content):
    with sole_charge(tmp_path, "Test"):
        status_path(tmp_path).write_text(content)
        with pytest.raises(UnreadableStatus):
            read_status(tmp_path)
    assert read_status(tmp_path) == Status()


@posix_only
@pytest.mark.parametrize("exists", [False, True])
def test_the_logs_are_their_owners_alone(tmp_path, exists):
    if exists:
        (tmp_path / "logs").mkdir()
        (tmp_path / "logs").chmod(0o755)
    log_file.append(tmp_path, "A record.\n")
    assert mode(tmp_path / "logs") == 0o700


@posix_only
def test_a_log_in_a_shared_folder_is_private_and_leaves_that_folder_as_it_is(tmp_path, write):
    older = write("shared/sqlrep.log.1", "A record.\n")
    older.chmod(0o644)
    older.parent.chmod(0o755)
    (tmp_path / "logs").symlink_to(older.parent)
    log_file.append(tmp_path, "A record.\n")
    assert [mode(each) for each in (older.parent, older, log_path(tmp_path))] == [
        0o755,
        0o600,
        0o600,
    ]


def test_as_many_targets_run_as_the_limit_of_open_files_is_said_to_allow(plant):
    pytest.importorskip("resource")
    assert open_files.OWN_FILES + 201 * open_files.FILES_PER_WORKER <= 1024
    names = [f"Out{number}" for number in range(20)]
    plant.target(names[0])
    first = next(line for line in plant.context.read_text().splitlines() if names[0] in line)
    plant.type_in(first, "\n".join(first.replace(names[0], name) for name in names))
    plant.feed(insert(0))
    needed = open_files.OWN_FILES + 21 * open_files.FILES_PER_WORKER
    refusal = plant.run(status=1, before=file_limit(needed - 1, needed - 1))
    assert f"21 sources and targets need {needed} open files" in refusal
    plant.run(before=file_limit(64, needed))
    assert [plant.numbers(name) for name in names] == [[0]] * len(names)
    assert "ERROR" not in plant.log


def test_a_fault_of_the_supervisor_is_in_the_log_and_the_status(plant):
    plant.target()
    fault = (
        "from admin_gui.adapter.supervisor.rate_sampler import RateSampler; "
        "RateSampler.watch = lambda *_: 1 / 0"
    )
    assert "ZeroDivisionError" in plant.run(status=1, before=fault)
    assert "[adapter] Traceback (most recent call last):" in plant.log
    assert "[adapter] Stopped. The adapter has met a fault: ZeroDivisionError" in plant.log
    assert "ZeroDivisionError" in plant.status.message


def test_a_frozen_supervisor_is_given_up_on_and_can_be_ended_by_force(plant, admin, monkeypatch):
    plant.target()
    plant.feed(insert(0))
    plant.start()
    plant.until(lambda: plant.numbers() == [0] and plant.reading().lag_events == 0)
    psutil.Process(plant.status.pid).suspend()
    with monkeypatch.context() as patched:
        patched.setattr(control_client, "ANSWER_SECONDS", 0.1)
        for words in (["stop"], ["restart"]):
            assert "stop DIR --force" in admin(*words, plant.folder, status=1).stderr
    admin("stop", plant.folder, "--force")
    assert admin("status", plant.folder).stdout.startswith("Test: stopped")
    assert "has ended it by force" in plant.log
    plant.feed(insert(1))
    plant.run()
    assert plant.numbers() == [0, 1]


def test_a_supervisor_that_waits_for_a_slow_target_still_answers(plant):
    plant.target()
    plant.trouble(at="insert 0", do="hang")
    plant.feed(insert(0))
    plant.start()
    plant.until(lambda: "held" in plant.story())
    stop = plant.in_background("stop")
    plant.until(lambda: plant.status.state == "Stopping")
    with pytest.raises(AdminError, match="The adapter is stopping"):
        control_client.ask(plant.folder, CheckRequest("Out"))
    plant.trouble()
    assert stop() == (0, "")
    assert not steering.stop(plant.folder)
