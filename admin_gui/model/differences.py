"""The differences between two states of the settings."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple

import msgspec

ABSENT = "(absent)"
UNSET = "(not set)"
EXPECTED_HEADING = "Expected to differ, since each environment has its own"

#: The key of a difference in an entry's type.
TYPE_KEY = "@type"
#: The key of a difference in whether an entry is there at all.
WHOLE_ENTRY_KEY = "@"


class DifferenceKind(StrEnum):
    """What a difference belongs to."""

    ENVIRONMENT = "environment"
    PACKAGE = "package"
    SOURCE = "source"
    TARGET = "target"
    #: What is running now, and what a stop or a restart makes of it.
    ADAPTER = "adapter"


class DifferencePart(NamedTuple):
    """A table's row, a package's file, or a setting of an entry that only one side has."""

    label: str
    left: str
    right: str


class Difference(msgspec.Struct, frozen=True):
    """One thing that differs, with the text to show for each side."""

    kind: DifferenceKind
    name: str
    key: str
    label: str
    left: str
    right: str
    parts: tuple[DifferencePart, ...] = ()
    #: Whether a side has no value of its own: it is absent, not set, or a default.
    is_left_unset: bool = False
    is_right_unset: bool = False
    #: Whether the sides are two environments, and each is meant to have its own value.
    is_expected: bool = False

    @property
    def identity(self) -> tuple[DifferenceKind, str, str]:
        """What tells it from the other differences, whatever its two sides are."""
        return self.kind, self.name, self.key

    @property
    def subject(self) -> str:
        """The heading under which it is shown."""
        match self.kind:
            case DifferenceKind.ENVIRONMENT:
                return "Environment"
            case DifferenceKind.PACKAGE:
                return "Packages"
            case DifferenceKind.ADAPTER:
                return "Running now"
        return f"{self.kind.title()} {self.name}"
