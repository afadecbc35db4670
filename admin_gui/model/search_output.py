"""Writes what a search has found as JSON and as CSV."""

from __future__ import annotations

import csv
from collections.abc import Iterable
from datetime import UTC, datetime
from decimal import Decimal
from typing import IO, Any

from msgspec import Raw

from admin_gui.model.search import Delivery, FoundEvent, FoundRecord, Outcome, key_text
from admin_gui.sdk.event_format import encode_json
from admin_gui.sdk.schema import decode_exactly
from admin_gui.sdk.spreadsheet_text import guarded

#: The command's JSON has four words. A load delivers an event's effect, as a mirror's resend does.
_JSON_OUTCOMES = {
    Outcome.DELIVERED: Outcome.DELIVERED,
    Outcome.WAITING: Outcome.WAITING,
    Outcome.LEFT_OUT: Outcome.LEFT_OUT,
    Outcome.SET_ASIDE: Outcome.SET_ASIDE,
    Outcome.LOADED: Outcome.DELIVERED,
}
_NULL = Raw(b"null")
#: What stands in the place of an operation for a record as it is now.
PRESENT = "present"


def event_json(event: FoundEvent) -> bytes:
    """Returns an event as the command `find` prints it."""
    line = event.line
    targets = {
        delivery.target: _JSON_OUTCOMES[delivery.outcome]
        for delivery in event.deliveries
        if delivery.outcome in _JSON_OUTCOMES
    }
    shown = {
        "op": line.op,
        "time": _time_of(event),
        "tx": line.tx,
        "data": line.data or _NULL,
        "before": line.before or _NULL,
        "targets": targets,
    }
    return encode_json(shown)


def _time_of(event: FoundEvent) -> datetime:
    return event.line.time or datetime.fromtimestamp(event.time, UTC)


def delivery_text(delivery: Delivery) -> str:
    """Returns what a target did, when and why, in one line."""
    text = f"{delivery.outcome} {delivery.when}".rstrip()
    if delivery.reason:
        return f"{text} ({delivery.reason[0].lower()}{delivery.reason[1:]})"
    return text


def json_line(found: FoundRecord) -> bytes:
    """Returns a hit as one line of our event format, with what the search knows besides."""
    members = decode_exactly(found.text)
    members.pop("read_under", None)
    members["source"] = found.source
    if not isinstance(found, FoundEvent):
        return encode_json(members | {"op": PRESENT})
    members["time"] = _time_of(found)
    members["targets"] = {each.target: _delivery_members(each) for each in found.deliveries}
    return encode_json(members)


def _delivery_members(delivery: Delivery) -> dict[str, object]:
    members: dict[str, object] = {"outcome": delivery.outcome}
    if delivery.reason:
        members["reason"] = delivery.reason
    if delivery.earliest is not None and delivery.latest is not None:
        members["earliest"] = datetime.fromtimestamp(delivery.earliest, UTC)
        members["latest"] = datetime.fromtimestamp(delivery.latest, UTC)
    return members


def csv_cells(found: FoundRecord) -> dict[str, Any]:
    """Returns a hit's cells by their headings. Each field and each target has a column."""
    line = found.line
    cells: dict[str, Any] = {
        "time": None,
        "op": PRESENT,
        "file": found.file,
        "key": key_text(found.key),
        "tx": line.tx,
        "source": found.source,
    }
    if isinstance(found, FoundEvent):
        cells["time"] = _time_of(found).isoformat()
        cells["op"] = line.command or line.op
        for delivery in found.deliveries:
            cells[f"target.{delivery.target}"] = delivery_text(delivery)
    for side, record in (("data", line.data), ("before", line.before)):
        fields = decode_exactly(record) if record else None
        for name, value in (fields or {}).items():
            cells[f"{side}.{name}"] = value
    return cells


def write_csv(file: IO[str], headings: list[str], rows: Iterable[dict[str, Any]]) -> None:
    """Writes rows of `csv_cells`. Text is quoted, and is never a formula."""
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(headings)
    for row in rows:
        writer.writerow([_csv_value(row.get(heading)) for heading in headings])


def _csv_value(value: Any) -> object:
    if value is None or type(value) in (int, Decimal):
        return value
    if isinstance(value, str):
        return guarded(value)
    return encode_json(value).decode()
