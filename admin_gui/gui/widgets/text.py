"""Shows a user's text as typed, where Qt would read markup or a mnemonic into it."""

from __future__ import annotations

from datetime import date, datetime

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QWidget


def label(
    text: str = "", role: str = "", *, wrap: bool = False, parent: QWidget | None = None
) -> QLabel:
    """A label of plain text. The style sheet knows the roles title, heading, muted, error and warning."""
    made = QLabel(parent)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setWordWrap(wrap)
    if role:
        made.setProperty("role", role)
    return made


def no_mnemonic(text: str) -> str:
    """For tabs, menus, buttons and check boxes."""
    return text.replace("&", "&&")


def tooltip(text: str) -> str:
    if not text:
        return ""
    escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return f'<p style="white-space:pre-wrap">{escaped}</p>'


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def when(time: str) -> str:
    moment = datetime.fromisoformat(time).astimezone()
    return f"{'today' if moment.date() == date.today() else moment.date()} at {moment:%H:%M:%S}"


def sentence(text: str) -> str:
    """An error's words with a full stop, so that more can follow."""
    return text if text.endswith((".", "?", "!", "…")) else f"{text}."
