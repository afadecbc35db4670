"""The calls of `EnvironmentService.running`."""

from __future__ import annotations

from collections.abc import Sequence

from admin_gui.actions.running import foreground, positions, steering
from admin_gui.actions.versions import auditing
from admin_gui.model.hosts import HostPath
from admin_gui.model.operations import OperationKind
from admin_gui.model.readings import Overview
from admin_gui.model.steering import RetryChoice, RetrySettings
from admin_gui.sdk.reader import Resume
from admin_gui.service.marks import reads, reports, while_connected
from admin_gui.service.request import EnvironmentCalls


class RunningCalls(EnvironmentCalls):
    """Starts, stops and steers the adapter. A call raises `NotAnswering` if that has frozen."""

    @while_connected
    @reports(Overview)
    def run(
        self,
        only: str | None = None,
        kept_stopped: Sequence[str] = (),
        until_idle: bool = False,
        with_progress: bool = False,
    ) -> Overview:
        """Runs the adapter in this process until it is stopped or the call is cancelled.

        Its progress is an `Overview`, twice a second. It returns the last one, which has no
        readings if the adapter has stopped for a reason of its own.
        """
        return foreground.run(
            self._folder,
            self._request.cancel,
            only=only,
            kept_stopped=kept_stopped,
            until_idle=until_idle,
            on_progress=self._request.on_progress if with_progress else None,
            consent=self._request.consent,
        )

    def start(self, name: str | None = None) -> None:
        """Starts all that is enabled in the background, or one source or target."""
        consent = self._request.consent
        with auditing.recorded(self._folder, OperationKind.START, name, consent):
            auditing.ask_before_starting(self._folder, name, consent)
            steering.start(self._folder, name)

    @reads
    def wait_until_settled(self) -> Overview:
        """Returns how all stands, once each source and target has come up or has failed to."""
        return steering.settled_overview(self._folder)

    def stop(self, name: str | None = None) -> bool:
        """Stops all, or one source or target, and returns whether the adapter was running."""
        consent = self._request.consent
        with auditing.recorded(self._folder, OperationKind.STOP, name, consent) as outcome:
            was_running = steering.stop(self._folder, name, consent=consent)
            outcome.has_happened = was_running
        return was_running

    def start_several(self, names: list[str]) -> None:
        """Starts those of some sources and targets that do not run."""
        consent = self._request.consent
        with auditing.recorded(self._folder, OperationKind.START, None, consent) as outcome:
            outcome.names = names
            auditing.ask_before_starting(self._folder, ", ".join(names), consent)
            steering.start_several(self._folder, names)

    def stop_several(self, names: list[str]) -> bool:
        """Stops some sources and targets, and returns whether the adapter was running."""
        consent = self._request.consent
        with auditing.recorded(self._folder, OperationKind.STOP, None, consent) as outcome:
            outcome.names = names
            was_running = steering.stop_several(self._folder, names, consent=consent)
            outcome.has_happened = was_running
        return was_running

    def force_stop(self, reason: str = "") -> bool:
        """Kills the adapter, and returns whether it ran. Its question begins with `reason`."""
        consent = self._request.consent
        with auditing.recorded(self._folder, OperationKind.FORCE_STOP, None, consent) as outcome:
            was_running = steering.force_stop(self._folder, reason, consent=consent)
            outcome.has_happened = was_running
        return was_running

    def restart(self, names: list[str] | None = None) -> None:
        """Starts these again with the saved settings, or all but what the operator has stopped."""
        consent = self._request.consent
        with auditing.recorded(self._folder, OperationKind.RESTART, None, consent) as outcome:
            outcome.names = names or []
            steering.restart(self._folder, names, consent=consent)

    def retry(self, name: str, settings: RetrySettings | None = None) -> None:
        """Tries a failing source or target again now. Without `settings`, it may ask for them."""
        consent = self._request.consent
        with auditing.recorded(self._folder, OperationKind.RETRY, name, consent):
            steering.retry(self._folder, name, settings, consent=consent)

    @reads
    def retry_choice(self, name: str) -> RetryChoice | None:
        """Returns what `retry` would ask about, or None if there is nothing to choose."""
        return steering.retry_choice(self._folder, name)

    def set_aside(self, name: str, transactions: Sequence[str] | None = None) -> HostPath:
        """Moves a source or target past what it is stuck on, and returns where that is kept.

        `transactions` are the open ones that a source's unreadable line belongs to.
        """
        consent = self._request.consent
        with auditing.recorded(self._folder, OperationKind.SET_ASIDE, name, consent):
            return positions.set_aside(self._folder, name, transactions, consent=consent)

    def choose_position(self, name: str, where: Resume | None = None) -> None:
        """Has a source or target go on from another place. Without `where`, it offers each."""
        consent = self._request.consent
        with auditing.recorded(self._folder, OperationKind.POSITION, name, consent) as outcome:
            chosen = positions.choose_position(self._folder, name, where, consent=consent)
            outcome.detail = f"to {chosen}"
