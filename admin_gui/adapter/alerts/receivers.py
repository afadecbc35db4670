"""The receivers of an environment's alerts, and the sending of one message through Apprise."""

from __future__ import annotations

import hashlib
import logging
import socket
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from admin_gui.adapter.settings.expansion import Expansion
from admin_gui.environment.folder import Environment
from admin_gui.model.alert_settings import ALERTS, RECEIVER_NAME, RECEIVER_URL
from admin_gui.sdk.errors import AdminError

if TYPE_CHECKING:
    import apprise

#: A receiver that is given up too soon would get the same alert at each new attempt. So only one
#: that is silent for longer than a server or a proxy lets a request last counts as dead.
ALERT_ANSWER_SECONDS = 900
#: Someone waits for the outcome of a test.
TEST_ANSWER_SECONDS = 30
_SENDER = "Target Adapter"
_UNKNOWN_URL = "has a URL that Apprise does not understand. Enter it again."
_NOT_TAKEN = "cannot be reached, or has refused the message."


class Tone(StrEnum):
    """How a receiver is to show a message. The values are those of Apprise's `NotifyType`."""

    TROUBLE = "failure"
    RECOVERY = "success"
    TEST = "info"


class Notification(NamedTuple):
    """What a receiver gets."""

    title: str
    body: str
    tone: Tone


def notification(
    environment_name: str, subject: str, detail: str, moment: float, tone: Tone
) -> Notification:
    """Returns a message that says where and when, since it may arrive late."""
    when = datetime.fromtimestamp(moment).astimezone().strftime("%Y-%m-%d %H:%M:%S %Z")
    place = f"{environment_name} on {socket.gethostname()}, {when}"
    # Some receivers show no title, so the body says it all.
    return Notification(f"{environment_name}: {subject}", f"{subject}. {detail}\n{place}", tone)


@dataclass(frozen=True)
class Receiver:
    """One row of the setting `alerts`."""

    title: str
    url: str = field(repr=False)
    #: Why its URL cannot be had, to follow the title.
    url_fault: str = ""

    @property
    def key(self) -> str:
        """Stands for the URL in what is stored."""
        return hashlib.sha256(self.url.encode(errors="replace")).hexdigest()[:16]

    def fault(self) -> str:
        """Returns why nothing can be sent to it, without trying. Empty if something can."""
        if self.url_fault:
            return self.url_fault
        return _attempt(lambda: "" if self._apprise() else _UNKNOWN_URL)

    def send(self, message: Notification, answer_seconds: float) -> str:
        """Sends a message, and waits. Returns a fault that follows the title, or nothing.

        The fault is in our own words, since a server's answer may quote the URL.
        """
        if self.url_fault:
            return self.url_fault
        return _attempt(lambda: self._notify(message, answer_seconds))

    def _notify(self, message: Notification, answer_seconds: float) -> str:
        sender = self._apprise()
        if not sender:
            return _UNKNOWN_URL
        for service in sender:
            # Limits that the URL sets (`rto`, `cto`) stay. Mail uses `cto` for every answer too.
            usual = type(service)
            if service.socket_read_timeout == usual.socket_read_timeout:
                service.socket_read_timeout = answer_seconds
            if service.socket_connect_timeout == usual.socket_connect_timeout:
                service.socket_connect_timeout = answer_seconds
        is_taken = sender.notify(
            message.body, message.title, message.tone.value, body_format="text"
        )
        return "" if is_taken else _NOT_TAKEN

    def _apprise(self) -> apprise.Apprise:
        """Returns a sender, which is empty if the URL is not understood."""
        import apprise  # slow to import, and most environments send nothing

        logging.getLogger("apprise").propagate = False
        asset = apprise.AppriseAsset(
            app_id=_SENDER,
            app_desc=_SENDER,
            image_url_mask="",
            image_url_logo="",
            # Either would send on Apprise's own threads, which keep the process from ending while
            # a receiver hangs. Its time limits for connecting and reading still hold.
            async_mode=False,
            service_timeout=0,
        )
        sender = apprise.Apprise(asset=asset)
        # In a list, a URL is not split at its commas and spaces.
        sender.add([self.url])
        return sender


def _attempt(work: Callable[[], str]) -> str:
    """Returns the fault of a call of Apprise, whatever it raises. Its words may hold the URL."""
    try:
        return work()
    except Exception as error:
        return f"cannot be used, as Apprise has raised {type(error).__name__}."


def receivers_of(environment: Environment) -> list[Receiver]:
    """Returns the saved receivers, each URL once. Raises `AdminError` if they are no table."""
    rows = ALERTS.rows(environment.context.own.settings.get(ALERTS.key))
    receivers: dict[str, Receiver] = {}
    for number, row in enumerate(rows, start=1):
        stored = row.get(RECEIVER_URL.key, "").strip()
        if not stored:
            continue
        title = f"Receiver {number}"
        if row.get(RECEIVER_NAME.key):
            title += f" ({row[RECEIVER_NAME.key]})"
        try:
            url = Expansion(environment.secrets).text(stored, RECEIVER_URL)
            receiver = Receiver(title, url.strip())
        except AdminError as error:
            receiver = Receiver(title, stored, f"has no URL. {error}")
        receivers.setdefault(receiver.key, receiver)
    return list(receivers.values())
