"""Groups, which arrange parameters under headings and hold no value of their own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from admin_gui.sdk.parameters.base import Parameter


class Group:
    """Puts parameters under a heading. Groups may nest; the target gets their values flattened."""

    kind = "group"

    def __init__(self, label: str, parameters: Sequence[Parameter | Group]) -> None:
        self.label = label
        self.parameters = parameters

    def describe(self) -> dict[str, Any]:
        """Returns the group and all in it as data that JSON can hold."""
        parameters = [item.describe() for item in self.parameters]
        return {"kind": self.kind, "label": self.label, "parameters": parameters}


Layout: TypeAlias = Sequence[Parameter | Group]
