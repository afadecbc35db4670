"""What becomes of an adapter on a server when its connection ends."""

import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from admin_gui.model.connection import Unreachable
from admin_gui.service import Host, Request
from tests.builtin.messaging.adapters import until
from tests.fixtures import ending, start_admin


def is_running(site):
    return Host().environment(site.folder).observing.overview().status.is_running


@pytest.fixture
def foreground(site, remote):
    """A `run` that is under way on the server, and its request."""
    overviews = []
    request = Request(on_progress=overviews.append)
    running = Host(request).environment(remote.path(site.folder)).running
    with ThreadPoolExecutor() as pool:
        run = pool.submit(running.run, with_progress=True)
        until(lambda: overviews or run.done())
        yield run, request
        request.cancel.set()


def test_a_run_in_the_foreground_stops_when_it_is_cancelled(foreground):
    run, request = foreground
    request.cancel.set()
    assert not run.result().status.is_running


def test_a_run_in_the_foreground_stops_cleanly_with_its_connection(foreground, site, remote):
    remote.cut()
    assert isinstance(foreground[0].exception(), Unreachable)
    assert remote.processes[0].wait(60) == 0
    assert not is_running(site)


@pytest.mark.skipif(sys.platform == "win32", reason="there SIGTERM is a kill")
def test_a_server_that_is_told_to_end_lets_its_calls_clean_up(foreground, site, remote):
    remote.processes[0].send_signal(signal.SIGTERM)
    assert remote.processes[0].wait(60) == 0
    assert not is_running(site)


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a process group")
def test_ctrl_c_spares_ssh_so_that_a_run_ends_as_a_local_one_does(site, remote):
    command = start_admin("run", remote.url(site.folder), before="import os; os.setsid()")
    until(lambda: is_running(site))
    os.killpg(command.pid, signal.SIGINT)
    assert ending(command) == (0, "")
