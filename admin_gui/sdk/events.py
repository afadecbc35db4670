"""What a target is handed: events and commands."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from admin_gui.sdk.record import AdabasObject


@dataclass
class Event:
    operation: str
    file_name: str
    data: AdabasObject
    transaction_id: str | None = None


@dataclass
class Command:
    name: str
    file_name: str | None = None
    state: str | None = None
    value: str | None = None
    time: datetime | None = None
