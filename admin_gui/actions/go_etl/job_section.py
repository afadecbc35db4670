"""Reads an object of a go-etl job, and keeps track of what has not been read."""

from __future__ import annotations

from typing import Any

_EMPTY_VALUES: tuple[object, ...] = (None, "", [], {})


class JobSection:
    """Holds an object of the job. Its keys are taken in any letter case, as go-etl takes them."""

    def __init__(self, value: object) -> None:
        """What is no object counts as an empty one."""
        members = value if isinstance(value, dict) else {}
        #: Both are by the key in lower case.
        self._keys = {key.casefold(): key for key in members}
        self._values = {key.casefold(): member for key, member in members.items()}

    def take(self, key: str) -> Any:
        """Returns a key's value, or None, and counts the key as read."""
        return self._values.pop(key.casefold(), None)

    def section(self, key: str) -> JobSection:
        """Takes the object under a key. A value that is no object stays unread."""
        if isinstance(self._values.get(key.casefold()), dict):
            return JobSection(self.take(key))
        return JobSection(None)

    def unread_keys(self) -> list[str]:
        """Returns the keys that hold something and have not been taken."""
        unread = self._values.items()
        return [self._keys[key] for key, value in unread if value not in _EMPTY_VALUES]
