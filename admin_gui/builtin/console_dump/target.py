"""The built-in target that prints what it is given."""

from __future__ import annotations

from admin_gui.sdk import AbstractTarget, Command, Event
from admin_gui.sdk.origins import numbered_origin

#: From each attribute that a heading shows to its label.
_FILE_LABELS = {
    "file_name": "file",
    "subscription": "subscription",
    "database_number": "database",
    "file_number": "number",
}
_EVENT_LABELS = {
    **_FILE_LABELS,
    "transaction_id": "transaction",
    "time": "time",
    "key": "key",
    "unchanged": "unchanged",
}
_COMMAND_LABELS = {"state": "state", "value": "value", **_FILE_LABELS}


class ConsoleDump(AbstractTarget):
    """Prints each operation with its record, and each commit and command."""

    def create(self, event: Event) -> None:
        """Prints a heading, and a line for each field."""
        lines = [_heading(event.operation, event, _EVENT_LABELS)]
        lines.extend(str(field) for field in event.fields or ())
        print("\n".join(lines))

    def _dump(self, event: Event) -> None:
        lines = [_heading(event.operation, event, _EVENT_LABELS), str(event.data)]
        if event.before:
            lines += ["before:", str(event.before)]
        print("\n".join(lines))

    populate = insert = update = delete = _dump

    def commit(self, transaction_id: str | None) -> bool:
        """Prints the end of a transaction."""
        if transaction_id is None:
            print("commit")
        else:
            print(f"commit: transaction {transaction_id}")
        return True

    def command(self, command: Command) -> None:
        """Prints a command with its state and its value."""
        print(_heading(f"command {command.name}", command, _COMMAND_LABELS))


def _heading(what: str, subject: Event | Command, labels: dict[str, str]) -> str:
    values = {label: getattr(subject, name) for name, label in labels.items()}
    if subject.origin != numbered_origin(subject.database_number, subject.file_number):
        values["origin"] = subject.origin
    known = [
        f"{label} {_text(value)}"
        for label, value in values.items()
        if value not in (None, "", (), [])
    ]
    if not known:
        return what
    return f"{what}: {', '.join(known)}"


def _text(value: object) -> str:
    if isinstance(value, list | tuple):
        return "+".join(map(str, value))
    return str(value)
