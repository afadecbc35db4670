"""Looks for troubles in the running adapter, and remembers through restarts what it has told."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import msgspec

from admin_gui.adapter.alerts import mutes
from admin_gui.adapter.alerts.deciding import Alert, Trouble, decide
from admin_gui.adapter.alerts.facts import FactFinder
from admin_gui.adapter.alerts.outbox import AlertOutbox, WaitingAlert
from admin_gui.adapter.alerts.receivers import Notification, Tone, notification, receivers_of
from admin_gui.adapter.alerts.troubles import AdapterFailure, Facts, TroubleKind
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment.files import write_file
from admin_gui.environment.folder import STATE, Environment
from admin_gui.model.startup import Startup
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError

#: How long an adapter that ends by itself waits for its last alerts to go out.
_LAST_ALERTS_SECONDS = 60


class _Memory(msgspec.Struct):
    """What outlasts a run."""

    troubles: list[Trouble] = []
    waiting: list[WaitingAlert] = []
    version: int = 1


def memory_path(folder: Path) -> Path:
    """Returns where the troubles that were told are kept, with the alerts that wait."""
    return folder / STATE / "alerts.json"


class Alerter:
    """Sends one environment's alerts. One thread calls it, and its outbox has others."""

    def __init__(
        self,
        environment: Environment,
        on_sent: Callable[[Alert], None],
        on_faults: Callable[[list[str]], None],
    ) -> None:
        self._environment = environment
        self._on_sent = on_sent
        self._on_faults = on_faults
        self._path = memory_path(environment.folder)
        try:
            memory = msgspec.json.decode(shared_files.read_bytes(self._path), type=_Memory)
        except (OSError, msgspec.DecodeError):
            memory = _Memory()
        self._troubles = memory.troubles
        self._stored = msgspec.json.encode(memory)
        self._storing = threading.Lock()
        self._finder = FactFinder()
        self._has_receivers = False
        self._outbox = AlertOutbox(self, memory.waiting)

    def follow(self, environment: Environment) -> None:
        """Takes newly saved settings."""
        self._environment = environment
        try:
            receivers = receivers_of(environment)
        except AdminError:
            return  # the former receivers stay, and Problems names the slip
        self._has_receivers = bool(receivers)
        if not receivers:
            self._troubles = []  # whoever is added later has been told nothing
        self._outbox.follow(receivers)
        self._store()

    def look(
        self,
        loaded: LoadedEnvironment,
        startups: Mapping[str, Startup],
        *,
        follows_unclean_stop: bool,
    ) -> None:
        """Sends the alerts that are due. Raises `AdminError` if the facts cannot be had."""
        self._look(loaded, startups, follows_unclean_stop, has_finished=False)

    def look_at_finished_run(
        self,
        loaded: LoadedEnvironment,
        startups: Mapping[str, Startup],
        *,
        follows_unclean_stop: bool,
    ) -> None:
        """Tells how a run has ended that had no more to do, and waits a little for that."""
        self._look(loaded, startups, follows_unclean_stop, has_finished=True)
        self._outbox.wait(_LAST_ALERTS_SECONDS)

    def tell_of_failure(self, failure: AdapterFailure) -> None:
        """Tells that the adapter cannot run. That needs no journal, which may be what failed."""
        if not self._has_receivers:
            return
        now = time.time()
        others = [each for each in self._troubles if each.kind != TroubleKind.GAVE_UP]
        earlier = [each for each in self._troubles if each.kind == TroubleKind.GAVE_UP]
        decision = decide(earlier, Facts(failure=failure), self._muted_names(now), now)
        self._troubles = others + decision.troubles
        self._outbox.add(decision.alerts)
        self._store()
        self._outbox.wait(_LAST_ALERTS_SECONDS)

    def _look(
        self,
        loaded: LoadedEnvironment,
        startups: Mapping[str, Startup],
        follows_unclean_stop: bool,
        *,
        has_finished: bool,
    ) -> None:
        if not self._has_receivers:
            return
        now = time.time()
        facts = self._finder.look(loaded, startups, now, has_finished=has_finished)
        facts = replace(facts, follows_unclean_stop=follows_unclean_stop)
        muted_names = self._muted_names(now)
        decision = decide(self._troubles, facts, muted_names, now, is_last_look=has_finished)
        self._troubles = decision.troubles
        if decision.alerts:
            self._outbox.add(decision.alerts)
        self._store()

    def _muted_names(self, now: float) -> list[str]:
        return [mute.name for mute in mutes.read(self._environment.folder, now)]

    def _store(self) -> None:
        """Saves what was told. On a full disk alerts still go out, and may be repeated later."""
        waiting = self._outbox.waiting
        told = [each for each in self._troubles if each.is_told]
        with self._storing, contextlib.suppress(AdminError):
            still_waiting = [each for each in waiting if each.receiver_keys]
            content = msgspec.json.encode(_Memory(told, still_waiting))
            if content != self._stored and self._path.parent.is_dir():
                write_file(self._path, content, private=True)
                self._stored = content

    # What the outbox needs

    def notification(self, alert: Alert) -> Notification:
        """Returns what a receiver gets for an alert."""
        tone = Tone.RECOVERY if alert.is_recovery else Tone.TROUBLE
        return notification(self._environment.name, alert.subject, alert.detail, alert.time, tone)

    def delivered(self, alert: Alert, *, is_first: bool) -> None:
        """Notes that one more receiver has an alert."""
        self._store()
        if is_first:
            self._on_sent(alert)

    def show_receiver_faults(self, faults: list[str]) -> None:
        """Passes on which receivers are not well."""
        self._on_faults(faults)
