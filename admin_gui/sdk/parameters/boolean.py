"""The parameter type for what is on or off."""

from __future__ import annotations

from pathlib import Path
from typing import Unpack

from admin_gui.sdk.errors import InvalidValue, WrongKind
from admin_gui.sdk.parameters.base import Options, Parameter, as_text, is_literal, parameter_type

_TRUE_WORDS = ("true", "yes", "on", "1")
_FALSE_WORDS = ("false", "no", "off", "0")


@parameter_type
class Boolean(Parameter):
    """Takes true or false, in a check box. With no default it is off."""

    kind = "boolean"
    cleared = "false"

    def __init__(self, key: str, label: str | None = None, **options: Unpack[Options]) -> None:
        super().__init__(key, label, **options)
        if self.default is None:
            self.default = "false"

    def from_command(self, text: str) -> str:
        """Stores `yes`, `On` and the like as `true` or `false`."""
        if not is_literal(text):
            return text
        return as_text(self.value(text))

    def from_spreadsheet(self, text: str) -> str:
        """Stores `TRUE` as `true`, and an empty cell as `false`."""
        if not text.strip():
            return self.cleared
        try:
            return as_text(self.value(text))
        except InvalidValue:
            return text

    def caption(self, text: str) -> str:
        """Says Yes or No."""
        try:
            return "Yes" if self.value(text) else "No"
        except InvalidValue:
            return text

    def _blank(self, text: str | None) -> bool:
        return False

    def _parse(self, text: str, folder: Path | None) -> bool:
        word = text.strip().lower()
        if word in _TRUE_WORDS:
            return True
        if word in _FALSE_WORDS:
            return False
        raise WrongKind("Must be true or false.")
