"""The differences between two states of the settings."""

from __future__ import annotations

from typing import NamedTuple

ABSENT, UNSET = "(absent)", "(not set)"
_SUBJECTS = {"environment": "Environment", "package": "Packages", "adapter": "Running now"}


class Difference(NamedTuple):
    #: environment, package, source or target; or adapter, for what a stop changes.
    kind: str
    name: str
    key: str
    label: str
    left: str
    right: str
    #: A table's rows, or the settings of an entry that only one side has, each as label, left and right.
    parts: tuple[tuple[str, str, str], ...] = ()

    @property
    def subject(self) -> str:
        return _SUBJECTS.get(self.kind) or f"{self.kind.title()} {self.name}"
