"""The window on a server's environment, with 100 ms added to each round trip."""

import contextlib
import json
import tempfile
import threading
import time
from pathlib import Path

import pytest

from admin_gui import process_tuning
from admin_gui.actions.environments import lifecycle
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.status_file import status_path
from admin_gui.environment import server_list
from admin_gui.sdk.plurals import counted
from tests.benchmarks import estate, window_start
from tests.benchmarks.timing import PROGRAM, report, scratch_user, seconds
from tests.benchmarks.window_scale import wait
from tests.gui.far_sites import list_on
from tests.service.remote_fixture import remote_host

ROUND_TRIP = 0.1
MOST_BYTES_A_SECOND = 2000
WATCHED_SECONDS = 30
TARGETS = 100
STARTED = 5


def measure():
    with (
        scratch_user() as root,
        pytest.MonkeyPatch.context() as patch,
        remote_host(lambda: Path(tempfile.mkdtemp(dir=root)), patch) as remote,
    ):
        rows = [_start_with_unreachable_hosts(root, remote)]
        [folder] = estate.make(root, 1, targets_each=TARGETS)
        seconds(*PROGRAM, "add", folder, "source", "In", "Event File", "source=events.jsonl")
        (folder / "events.jsonl").touch()
        remote.delay(ROUND_TRIP)
        try:
            for name in ("In", *(f"Target {number}" for number in range(STARTED))):
                seconds(*PROGRAM, "start", folder, name)
            return rows + _in_the_window(remote, folder)
        finally:
            seconds(*PROGRAM, "stop", folder)


def _start_with_unreachable_hosts(root, remote):
    LoadedEnvironment.load(lifecycle.create(root / "Demo", demo=True))
    hosts = [remote.other(f"down{number}.invalid") for number in range(3)]
    for host in hosts:
        host.refuse()
        server_list.remember(host.path("/srv/Production"), f"Production {host.server.host[4]}")
    row = window_start.compare("Warm start with 3 unreachable servers", "within 2.5x")
    server_list.path().unlink()
    return row


def _in_the_window(remote, folder):
    from PySide6.QtWidgets import QApplication

    from admin_gui.gui.app.start import open_window

    process_tuning.tune_window_process()
    application = QApplication([])
    far = list_on(remote, folder, folder.name)
    window = open_window(far)
    while far not in window.workspace.problems or not window.tabs.count():
        wait(50)
    rows = [_traffic(remote, "Idle on the Overview")]
    with _events_flowing(folder):
        rows.append(_traffic(remote, "Idle on the Overview while events flow"))
    rows += _editing(remote, window, far)
    rows.append(_change_of_state(window, folder, far))
    window.close()
    application.quit()
    return rows


def _traffic(remote, work):
    """Shows bytes as the time that they would take at the limit."""
    wait(3000)
    before = remote.bytes_to_laptop + remote.bytes_to_server
    wait(WATCHED_SECONDS * 1000)
    rate = (remote.bytes_to_laptop + remote.bytes_to_server - before) / WATCHED_SECONDS
    work = f"{work}, {TARGETS} targets: {rate:,.0f} B/s, as a share of each second at 2 kB/s"
    return work, rate / MOST_BYTES_A_SECOND, 1, "limit", "under 2 kB/s"


@contextlib.contextmanager
def _events_flowing(folder):
    ended = threading.Event()

    def feed():
        number = 0
        while not ended.wait(0.02):
            number += 1
            with (folder / "events.jsonl").open("a") as file:
                print(json.dumps({"op": "insert", "file": "F", "data": {"ISN": number}}), file=file)

    thread = threading.Thread(target=feed)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def _editing(remote, window, far):
    """Each step is set against itself with no delay, plus one round trip more than it may take."""
    quick = []
    slow = []
    for number in range(STARTED, STARTED + 7):
        for times, delay in ((quick, 0), (slow, ROUND_TRIP)):
            remote.delay(delay)
            times.append(_edit(remote, window, far, f"Target {number}"))
    rows = []
    steps = [("Open an editor", 1), ("Type a key", 0), ("Save, until it is shown", 1)]
    for place, (work, trips) in enumerate(steps):
        ours = min(times[place] for times in slow)
        too_slow = min(times[place] for times in quick) + (trips + 1) * ROUND_TRIP
        peer = f"with no delay, plus {trips + 1} x 100 ms"
        rows.append((work, ours, too_slow, peer, counted(trips, "round trip")))
    return rows


def _edit(remote, window, far, name):
    """Returns the seconds for opening, typing and saving."""
    from PySide6.QtTest import QTest

    times = []
    editor = _timed(times, window.tabs.edit, far, name)
    wait(500)
    remote.calls.clear()
    _timed(times, QTest.keyClicks, editor.focusWidget(), "x")
    wait(700)
    assert editor.is_dirty
    assert set(remote.calls) <= {"watching.attend"}, remote.calls
    assert _timed(times, editor.save)
    window.tabs.discard(editor)
    return times


def _timed(times, work, *arguments):
    began = time.perf_counter()
    result = work(*arguments)
    times.append(time.perf_counter() - began)
    return result


def _change_of_state(window, folder, far):
    """From the adapter's writing of its status to the window's having it, at the worst."""
    delays = []
    for number in range(STARTED):
        name = f"Target {number}"
        stopping = threading.Thread(target=seconds, args=[*PROGRAM, "stop", folder, name])
        stopping.start()
        while window.activity.state(far, name) != "Stopped":
            wait(5)
        delays.append(time.time() - status_path(folder).stat().st_mtime)
        stopping.join()
    return "A change of state is shown, worst of 5", max(delays), 1, "limit", "within 1 s"


if __name__ == "__main__":
    report(measure())
