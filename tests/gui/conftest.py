import gc
import sys

import pytest

from admin_gui import process_tuning
from admin_gui.actions.environments import lifecycle
from admin_gui.gui.app import server_client, unsettled_calls
from tests.cli.both_services import AdminService
from tests.gui.far_sites import list_on
from tests.gui.operator import Operator


def pytest_generate_tests(metafunc):
    """Runs each test of the window twice, unless it is marked or sets up servers of its own."""
    fixtures = set(metafunc.fixturenames)
    if "operator" not in fixtures or fixtures & {"remote", "sshd"}:
        return
    if not metafunc.definition.get_closest_marker("local_service"):
        metafunc.parametrize("window_service", list(AdminService))


@pytest.fixture
def window_service():
    """Where the environments lie that are listed when the window starts."""
    return AdminService.LOCAL


@pytest.fixture
def operator(qtbot, window_service, request, monkeypatch):
    """An `Operator`, in a process that is tuned as the window's is."""
    remote = None
    if window_service == AdminService.REMOTE:
        remote = request.getfixturevalue("remote")
    elif "remote" in request.fixturenames:
        request.getfixturevalue("remote")  # first, so that it outlasts the window
    monkeypatch.setattr(unsettled_calls, "CANCELLING_SECONDS", 500)
    monkeypatch.setattr(server_client, "FIRST_PAUSE_SECONDS", 0.2)
    monkeypatch.setattr(server_client, "LONGEST_PAUSE_SECONDS", 0.4)
    switch_interval = sys.getswitchinterval()
    process_tuning.tune_window_process()
    operator = Operator(qtbot, remote)
    yield operator
    try:
        operator.finish()
    finally:
        gc.enable()
        sys.setswitchinterval(switch_interval)


@pytest.fixture
def opened(operator, tmp_path):
    """The folder of a Demo that the window shows."""
    folder = lifecycle.create(tmp_path / "Demo", demo=True)
    operator.start(folder)
    return folder


@pytest.fixture
def far(remote, site):
    """The folder of the environment Test, which is listed as the server's."""
    return list_on(remote, site.folder, "Test")


@pytest.fixture
def far_editor(operator, far):
    """The editor of its target Audit."""
    operator.start(far)
    return operator.open("Audit")
