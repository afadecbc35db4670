"""The built-in target that prints what it is given."""

from __future__ import annotations

from admin_gui.sdk import AbstractTarget, Command, Event
from admin_gui.sdk.origins import numbered_origin

_FILE = {
    "file_name": "file",
    "subscription": "subscription",
    "database_number": "database",
    "file_number": "number",
}
_EVENT = {
    **_FILE,
    "transaction_id": "transaction",
    "time": "time",
    "key": "key",
    "unchanged": "unchanged",
}
_COMMAND = {"state": "state", "value": "value", **_FILE}


class ConsoleDump(AbstractTarget):
    """Prints each operation with its record, and each commit and command."""

    def create(self, event: Event) -> None:
        print("\n".join([_heading(event.operation, event, _EVENT), *map(str, event.fields or ())]))

    def _dump(self, event: Event) -> None:
        before = f"\nbefore:\n{event.before}" if event.before else ""
        print(f"{_heading(event.operation, event, _EVENT)}\n{event.data}{before}")

    populate = insert = update = delete = _dump

    def commit(self, transaction_id: str | None) -> bool:
        print("commit" if transaction_id is None else f"commit: transaction {transaction_id}")
        return True

    def command(self, command: Command) -> None:
        print(_heading(f"command {command.name}", command, _COMMAND))


def _heading(what: str, subject: Event | Command, labels: dict[str, str]) -> str:
    values = {label: getattr(subject, name) for name, label in labels.items()}
    if subject.origin != numbered_origin(subject.database_number, subject.file_number):
        values["origin"] = subject.origin
    known = [
        f"{label} {_text(value)}"
        for label, value in values.items()
        if value not in (None, "", (), [])
    ]
    return f"{what}: {', '.join(known)}" if known else what


def _text(value: object) -> str:
    return "+".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
