"""One field of a file, as a `create` describes it."""

from __future__ import annotations

from typing import Any


class Field(dict[str, Any]):
    """One field of a `create`. It reads as attributes, and as the dict in the event's JSON."""

    __slots__ = ()

    @property
    def name(self) -> str:
        """Returns the name under which a record holds its value."""
        return str(self["name"])

    @property
    def type(self) -> str | None:
        """Returns the type of its values, or None for a group.

        That is string, integer, decimal, float, boolean, date, time, timestamp or bytes.
        """
        return self.get("type")

    @property
    def multiple(self) -> bool:
        """Tells whether it holds a list, as a multiple field and a periodic group do."""
        return bool(self.get("multiple"))

    @property
    def fields(self) -> list[Field] | None:
        """Returns the members of a group, or None for any other field."""
        return self.get("fields")

    @property
    def length(self) -> int | None:
        """Returns the declared length. Values are not checked against it."""
        return self.get("length")

    @property
    def precision(self) -> int | None:
        """Returns the declared number of a decimal's digits."""
        return self.get("precision")

    @property
    def scale(self) -> int | None:
        """Returns the declared number of a decimal's digits after the point."""
        return self.get("scale")

    @property
    def unit(self) -> str | None:
        """Returns the unit of an integer that counts a span of time, such as microseconds."""
        return self.get("unit")
