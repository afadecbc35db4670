"""Starts, stops, restarts and retries the adapter in the background, or parts of it."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import psutil

from admin_gui.actions.running import interruptions, launching, systemd, unit_orders
from admin_gui.actions.running.systemd import RightMissing, Unit
from admin_gui.actions.running.unit_orders import Order
from admin_gui.adapter.log import log_file
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status import monitor
from admin_gui.adapter.status.status_file import (
    is_alive,
    read_last_status,
    read_status,
    sole_charge,
    write_status,
)
from admin_gui.adapter.supervisor import control_client
from admin_gui.adapter.supervisor.control_requests import (
    RestartRequest,
    RetryRequest,
    StartRequest,
    StopRequest,
)
from admin_gui.environment import registry
from admin_gui.environment.folder import Environment
from admin_gui.model.consent import NO_CONSENT, Consent, Question
from admin_gui.model.log import ADAPTER, LogLevel
from admin_gui.model.readings import Overview, Reading, RestartCause
from admin_gui.model.status import (
    FAILING,
    LIVE,
    AdapterState,
    NotAnswering,
    Status,
    UnreadableStatus,
    WorkerState,
)
from admin_gui.model.steering import RetryChoice, RetrySettings
from admin_gui.sdk.errors import AdminError

if sys.platform == "win32":
    from admin_gui.actions.running import windows_stop

#: How long the system may take to end a process that has been killed.
_KILL_SECONDS = 10


def start(folder: Path, name: str | None = None) -> None:
    """Starts all that is enabled, or one source or target. Returns before they have `settled`."""
    environment = Environment.load(folder)
    status = read_status(folder)
    registry.refuse_copy(environment)
    if name:
        name = environment.source_or_target(name).name
    if not status.is_running:
        launching.launch(folder, Order(only=name), status)
    elif name:
        control_client.ask(folder, StartRequest(name, log_file.account()))
    else:
        raise AdminError(
            f"The adapter of {environment.name} is already running (process {status.pid})."
        )


def start_several(folder: Path, names: Sequence[str]) -> None:
    """Starts some sources and targets. If one of the names is unknown, it starts none."""
    environment = Environment.load(folder)
    entries = [environment.source_or_target(name) for name in names]
    for entry in entries:
        if not read_status(folder).is_live(entry.name):
            start(folder, entry.name)


def settled(folder: Path) -> Status:
    """Returns the status once each source and target has come up, or has failed to."""

    def has_settled() -> bool:
        status = read_status(folder)
        states = [worker.state for worker in status.workers.values()]
        return not status.is_running or WorkerState.STARTING not in states

    control_client.wait_until(folder, has_settled)
    return read_status(folder)


def settled_overview(folder: Path) -> Overview:
    """Returns the `settled` status. It has readings only if something stays stopped."""
    status = settled(folder)
    workers = status.workers.values()
    is_any_stopped = any(each.state == WorkerState.STOPPED or each.stopped_by for each in workers)
    if not status.is_running or not is_any_stopped:
        return Overview(status, {})
    return Overview(status, monitor.overview(LoadedEnvironment.load(folder)).readings)


def stop(folder: Path, name: str | None = None, *, consent: Consent = NO_CONSENT) -> bool:
    """Stops all, or one source or target. Returns, once it is closed, whether the adapter ran.

    Raises `NotAnswering`, after which only `force_stop` helps.
    """
    if name:
        return stop_several(folder, [name], consent=consent)
    status = read_status(folder)
    interruptions.before_stopping(folder, None, consent)
    try:
        _stop_all(folder, status)
    except RightMissing as refusal:
        consent.require(_stop_without_right(refusal), ["stop without right", folder, status.pid])
        _stop_directly(folder, status)
    return status.is_running


def _stop_without_right(refusal: RightMissing) -> Question:
    text = (
        f"{refusal}\n\n"
        "The adapter can still be asked to stop. Only someone with that right can start it again."
    )
    return Question(text, ["Stop Anyway"], is_window_only=True)


def stop_several(folder: Path, names: Sequence[str], *, consent: Consent = NO_CONSENT) -> bool:
    """Does what `stop` does to some sources and targets, with one question for all."""
    status = read_status(folder)
    # What runs can be stopped even if context.xml cannot be read.
    named = [status.find(name) or Environment.load(folder).source_or_target(name) for name in names]
    interruptions.before_stopping(folder, [each.name for each in named], consent)
    if status.state == AdapterState.RUNNING:
        for each in named:
            _stop_one(folder, each.name)
    return status.is_running


def _stop_one(folder: Path, name: str) -> None:
    with contextlib.suppress(control_client.NotRunning):
        control_client.ask(folder, StopRequest(name, log_file.account()))


def _unit_of(folder: Path, status: Status) -> Unit | None:
    """Returns the unit that runs the adapter, or that is about to start it again."""
    if status.is_running:
        unit = systemd.unit_of_process(status.pid)
        if unit and status.awaits_upgrade:
            systemd.note_unit(folder, unit)
        return unit
    if status.message:
        return systemd.noted_unit(folder)
    return None


def _stop_all(folder: Path, status: Status) -> None:
    """Raises `RightMissing`, having done nothing, if the adapter's unit may not be stopped."""
    unit = _unit_of(folder, status)
    if unit is None:
        _stop_directly(folder, status)
    elif status.is_running:
        _stop_unit(folder, status, unit)
    else:
        with contextlib.suppress(RightMissing):
            unit.stop()


def _stop_unit(folder: Path, status: Status, unit: Unit) -> None:
    with contextlib.ExitStack() as held:
        with contextlib.suppress(AdminError):  # a full disk must keep no adapter from stopping
            held.enter_context(unit_orders.placed(folder, Order()))
        unit.stop()
        text = f"{log_file.account()} has asked it to stop."
        with contextlib.suppress(AdminError):
            log_file.add_message(folder, LogLevel.INFO, ADAPTER, text)
        control_client.wait_until(folder, lambda: not is_alive(status, folder))


def _stop_directly(folder: Path, status: Status) -> None:
    if status.state == AdapterState.RUNNING:
        try:
            control_client.ask(folder, StopRequest(None, log_file.account()))
        except control_client.NotRunning:
            pass
        except (NotAnswering, UnreadableStatus):
            raise
        except AdminError:
            _signal_to_stop(status.pid)  # a full disk has no room for the request
    if status.is_running:
        control_client.wait_until(folder, lambda: not is_alive(status, folder))


def _signal_to_stop(pid: int) -> None:
    if sys.platform == "win32":
        windows_stop.ask_to_stop(pid)
    else:
        os.kill(pid, signal.SIGTERM)


def stop_removed(folder: Path) -> None:
    """Stops what runs and is no longer in context.xml, a moment before the adapter would."""
    environment = Environment.load(folder)
    for name, worker in read_status(folder).workers.items():
        if worker.state in LIVE and not environment.find(name):
            _stop_one(folder, name)


def force_stop(folder: Path, reason: str = "", *, consent: Consent = NO_CONSENT) -> bool:
    """Kills the adapter, which goes on at its next start as after a crash. Returns whether it ran.

    The question begins with `reason`, such as the finding of `NotAnswering`.
    """
    status = read_status(folder)
    if not status.is_running:
        return False
    consent.require(_force_question(folder, reason), [folder, status.pid, status.started])
    unit = _unit_of(folder, status)
    if unit:
        with contextlib.suppress(AdminError):  # then systemd starts it again, as after a crash
            unit.stop()
    _kill(folder, status)
    with sole_charge(folder, folder.name):
        status = read_last_status(folder)
        status.state = AdapterState.STOPPED
        status.message = ""
        write_status(folder, status)
    text = f"Stopped. {log_file.account()} has ended it by force."
    log_file.add_message(folder, LogLevel.WARNING, ADAPTER, text)
    return True


def _force_question(folder: Path, reason: str) -> Question:
    protected = interruptions.load_if_protected(folder)
    paragraphs = []
    differences = []
    if reason:
        paragraphs.append(reason)
    if protected:
        paragraphs.append(f"{protected.name} is protected.")
        differences = interruptions.stopped_by_all(protected)
    paragraphs.append(
        "This will end the whole adapter by force. No event is lost, "
        "but a target may get its last transactions again at the next start."
    )
    text = "\n\n".join(paragraphs)
    return Question(text, ["End It by Force"], differences, is_window_only=protected is None)


def _kill(folder: Path, status: Status) -> None:
    with contextlib.suppress(psutil.NoSuchProcess):
        supervisor = psutil.Process(status.pid)
        for process in [supervisor, *supervisor.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
    deadline = time.monotonic() + _KILL_SECONDS
    while is_alive(status, folder):
        if time.monotonic() > deadline:
            raise AdminError(
                f"The system has not ended process {status.pid}. It may wait for a disk that hangs."
            )
        time.sleep(0.03)


def restart(folder: Path, names: list[str] | None = None, *, consent: Consent = NO_CONSENT) -> None:
    """Starts these again with the saved settings, or all but what the operator has stopped."""
    interruptions.before_restarting(folder, names, consent)
    status = read_status(folder)
    if status.awaits_upgrade and names is None:
        _finish_upgrade(folder, status)
        return
    if not status.is_running:
        if not names:
            start(folder)
            return
        first, *names = names
        start(folder, first)
        if not names:
            return
    control_client.ask(folder, RestartRequest(names, log_file.account()))


def _finish_upgrade(folder: Path, status: Status) -> None:
    """Replaces the supervisor of an older version by one of this version."""
    environment = Environment.load(folder)
    registry.refuse_copy(environment)
    kept_stopped = []
    for name, worker in status.workers.items():
        was_stopped_alone = worker.state == WorkerState.STOPPED and worker.started_with
        if was_stopped_alone and environment.find(name):
            kept_stopped.append(name)
    _stop_all(folder, status)
    launching.launch(folder, Order(kept_stopped=tuple(kept_stopped)), status)


def retry(
    folder: Path,
    name: str,
    settings: RetrySettings | None = None,
    *,
    consent: Consent = NO_CONSENT,
) -> None:
    """Tries a failing source or target again now, instead of after its pause.

    If `settings` is None and others have been saved since it was started, it asks which to use.
    """
    reading = _retriable(folder, name)
    name = reading.entry.name
    choice = _retry_choice(reading)
    if settings is None and choice:
        text = f"{choice.text}\n\nHow should it be tried again?"
        question = Question(text, list(RetrySettings), is_risky=False, title=f"Retry {name}")
        basis = ["retry", folder, name, reading.changed_since_start]
        settings = RetrySettings(consent.require(question, basis))
    if settings == RetrySettings.SAVED:
        restart(folder, [name], consent=consent)
    else:
        control_client.ask(folder, RetryRequest(name, log_file.account()))


def retry_choice(folder: Path, name: str) -> RetryChoice | None:
    """Returns what `retry` would ask about, or None if there is nothing to choose."""
    return _retry_choice(_retriable(folder, name))


def _retry_choice(reading: Reading) -> RetryChoice | None:
    if reading.worker.state not in FAILING or not reading.changed_since_start:
        return None
    changes = ", ".join(reading.changed_since_start)
    text = f"Since {reading.entry.name} was started, this has changed: {changes}."
    # One more login with the old password may lock the account.
    return RetryChoice(text, is_required=reading.worker.is_login_refused)


def _retriable(folder: Path, name: str) -> Reading:
    """Returns its reading, unless a retry would start what the operator wants to rest."""
    loaded = LoadedEnvironment.load(folder)
    name = loaded.environment.source_or_target(name).name
    overview = monitor.overview(loaded, with_figures=False)
    reading = overview.readings[name]
    worker = reading.worker
    if not overview.status.is_running:
        raise control_client.NotRunning("The adapter is not running.")
    if worker.state == WorkerState.DISABLED or reading.restart_cause == RestartCause.DISABLED:
        raise AdminError(f"{name} is disabled. Enable it first.")
    if worker.state in (WorkerState.STOPPED, WorkerState.ENDED):
        raise AdminError(f"{name} is not failing, but has {worker.state.lower()}. Start it.")
    return reading
