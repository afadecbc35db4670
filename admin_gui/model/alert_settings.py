"""The settings that say who is told of an environment's troubles, and who may watch it."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from admin_gui.model.entries import Entry
from admin_gui.sdk.errors import WrongKind
from admin_gui.sdk.parameters import Group, Number, Stored, String, Table

#: Like the alerts' settings, it is for the adapter alone.
MASK_KEY_NAME = "maskKey"
_HIGHEST_PORT = 65_535
_YEAR_SECONDS = 366 * 24 * 3600


class ListeningAddress(NamedTuple):
    """Where a server takes connections."""

    host: str
    port: int


def listening_address(text: str) -> ListeningAddress:
    """Returns what `host:port` says. Raises `WrongKind`."""
    found = re.fullmatch(r"([\w.-]+|\[[0-9A-Fa-f:.]+\]):([0-9]{1,5})", text.strip())
    if found is None or not 0 < int(found[2]) <= _HIGHEST_PORT:
        raise WrongKind("Must be a host and a port, such as 127.0.0.1:9464.")
    return ListeningAddress(found[1].strip("[]"), int(found[2]))


class _CheckedString(String):
    @property
    def takes_any_text(self) -> bool:
        """Says that it does not, although it has no pattern."""
        return False


class _ReceiverUrl(_CheckedString):
    def _parse(self, text: str, folder: Path | None) -> str:
        if not re.match(r"\s*\w+://\S", text):
            raise WrongKind("Must be a URL, such as jsons://host/path or mailtos://user@host.")
        return text.strip()


class _WebUrl(_CheckedString):
    def _parse(self, text: str, folder: Path | None) -> str:
        if not re.fullmatch(r"https?://\S+", text.strip(), re.IGNORECASE):
            raise WrongKind("Must be a URL that begins with https:// or http://.")
        return text.strip()


class _HostAndPort(_CheckedString):
    def _parse(self, text: str, folder: Path | None) -> str:
        listening_address(text)
        return text.strip()


RECEIVER_URL = _ReceiverUrl("url", "URL", secret=True, required=True)
RECEIVER_NAME = String("name", "Name", help="Only for you, such as On call.")
ALERTS = Table(
    "alerts",
    "Send alerts to",
    [RECEIVER_NAME, RECEIVER_URL],
    per_environment=True,
    help=(
        "Each URL is one of Apprise's, such as mailtos://user:password@example.com, "
        "jsons://host/path for a webhook, or the webhook address that Slack or Teams gives you. "
        "Environment > Send a Test Alert tries the saved ones."
    ),
)
ALERT_LAG = Number(
    "@alertLag",
    "Alert at a lag of (seconds)",
    default=300,
    minimum="0.1",
    maximum=_YEAR_SECONDS,
    per_environment=True,
    help="A target that is further behind is in trouble, unless it is being loaded.",
)
HEARTBEAT = _WebUrl(
    "heartbeat",
    "Heartbeat URL",
    secret=True,
    help="Called each minute while the adapter runs, so that a service can tell when it has died.",
)
METRICS_ADDRESS = _HostAndPort(
    "@metricsAddress",
    "Serve metrics at",
    per_environment=True,
    help="A host and a port for Prometheus, such as 127.0.0.1:9464. Unset: no port is open.",
)
EXPECT_EVERY = Number(
    "@expectEvery",
    "Expect an event every (seconds)",
    minimum="0.1",
    maximum=_YEAR_SECONDS,
    per_environment=True,
    help="A longer silence sends an alert. Unset: none does.",
)

#: The environment's own. They need no restart, and no package gets them.
OF_ENVIRONMENT = (ALERTS, ALERT_LAG, HEARTBEAT, METRICS_ADDRESS)
KEYS = frozenset(parameter.key for parameter in OF_ENVIRONMENT)
GROUP = Group("Alerts and metrics", OF_ENVIRONMENT)


def shared_with_packages(own: Entry) -> dict[str, Stored]:
    """Returns those of the environment's settings that its sources and targets start with."""
    return {
        key: stored
        for key, stored in own.settings.items()
        if not key.startswith("@") and key not in (*KEYS, MASK_KEY_NAME)
    }
