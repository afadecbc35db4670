"""The calls of `EnvironmentService.alerts`."""

from __future__ import annotations

from admin_gui.actions.running import alerting
from admin_gui.environment.folder import Environment
from admin_gui.model.alerts import Mute, ReceiverResult
from admin_gui.service.request import EnvironmentCalls
from admin_gui.service.under_adapter.mark import under_adapter


class AlertCalls(EnvironmentCalls):
    """Mutes alerts, and sends a test. The empty name stands for all of the environment."""

    def mute(self, name: str, seconds: float) -> Mute:
        """Holds back alerts for a time, whether the adapter runs or not."""
        return alerting.mute(Environment.load(self._folder), name, seconds)

    def unmute(self, name: str) -> bool:
        """Ends a mute, and tells whether there was one."""
        return alerting.unmute(Environment.load(self._folder), name)

    @under_adapter
    def send_test(self) -> list[ReceiverResult]:
        """Sends a message to each saved receiver."""
        return alerting.send_test(Environment.load(self._folder))
