"""Prepares text for widgets. A user's text is shown as typed, not as markup or a mnemonic."""

from __future__ import annotations

from datetime import date, datetime


def no_mnemonic(text: str) -> str:
    """Keeps each `&` visible in a tab, menu, button or check box."""
    return text.replace("&", "&&")


def tooltip(text: str) -> str:
    """Returns a tooltip that shows the text as typed, and wraps it."""
    if not text:
        return ""
    # By hand, since importing `html` would slow the window's start.
    escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return f'<p style="white-space:pre-wrap">{escaped}</p>'


def shortened(text: str, length: int) -> str:
    """Cuts a text that is longer, and marks the cut."""
    if len(text) <= length:
        return text
    return f"{text[:length]}…"


def when(time: str) -> str:
    """Words an ISO time in the user's zone, such as "today at 09:30:00"."""
    moment = datetime.fromisoformat(time).astimezone()
    day = "today" if moment.date() == date.today() else moment.date()
    return f"{day} at {moment:%H:%M:%S}"


def moment(seconds: float) -> str:
    """Words a time since 1970 to the minute, such as "today at 09:30" or "on 2027-01-02 at …"."""
    time = datetime.fromtimestamp(seconds)
    day = "today" if time.date() == date.today() else f"on {time.date()}"
    return f"{day} at {time:%H:%M}"


def size(count: int) -> str:
    """Words a number of bytes, such as "1.5 GB"."""
    for unit, unit_size in (("GB", 2**30), ("MB", 2**20)):
        if count >= unit_size:
            return f"{count / unit_size:,.1f} {unit}"
    return f"{count / 2**10:,.1f} KB"
