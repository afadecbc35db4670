"""Says what an outage, or a server's clock, means for what the window shows."""

from __future__ import annotations

from datetime import datetime, timedelta, timezone

from admin_gui.gui.widgets import text
from admin_gui.model.contact import Contact, ContactState
from admin_gui.model.hosts import Server
from admin_gui.model.readings import duration

#: A clock that is off by less than this misleads nobody.
_HARMLESS_SECONDS = 120


def age(outage: Contact) -> str:
    """Returns a sentence on the time of what is shown, or nothing if nothing was ever read."""
    if outage.last_heard is None:
        return ""
    return f"Shown as it was {text.when(datetime.fromtimestamp(outage.last_heard).isoformat())}."


def outage_text(server: Server, outage: Contact) -> str:
    """Returns why a server is unreachable, and how old what is shown is."""
    if outage.state == ContactState.CONNECTING:
        return f"Connecting to {server}…"
    return f"{outage.reason} {age(outage)}".strip()


def clock_text(server: Server, contact: Contact) -> str:
    """Returns a remark on a clock that differs from this machine's, or else nothing."""
    if abs(contact.ahead_seconds) < _HARMLESS_SECONDS:
        return ""
    relation = "ahead of" if contact.ahead_seconds > 0 else "behind"
    return (
        f"The clock of {server.host} is {duration(abs(contact.ahead_seconds))} {relation} "
        "this machine's. The times of what happens there are by its clock."
    )


def zone_text(server: Server, contact: Contact) -> str:
    """Returns a remark on the times in a log that is written in another zone, or else nothing."""
    offset = timedelta(seconds=contact.utc_offset_seconds)
    if offset == datetime.now().astimezone().utcoffset() or abs(offset) >= timedelta(days=1):
        return ""
    return f"Times are those of {server.host}: {timezone(offset)}."
