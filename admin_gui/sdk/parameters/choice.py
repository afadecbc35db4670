"""The parameter type for one of several options."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Unpack

from admin_gui.sdk.errors import FaultyMetadata, InvalidValue
from admin_gui.sdk.parameters.base import Options, Parameter, as_text, is_literal, parameter_type


@parameter_type
class Choice(Parameter):
    """Takes one of `options`: texts, `(value, label)` pairs, or a dict from value to label."""

    kind = "choice"
    own_arguments = ("options",)

    def __init__(
        self,
        key: str,
        label: str | None,
        options: Iterable[Any] | Mapping[Any, str],
        **more: Unpack[Options],
    ) -> None:
        if isinstance(options, str):
            raise TypeError(f'the options of "{key}" must be a list, not one text')
        if isinstance(options, Mapping):
            options = options.items()
        #: From each stored value to its label.
        self.options: dict[str, str] = {}
        for option in options:
            if not isinstance(option, tuple | list):
                option = (option, option)
            value, option_label = option
            self.options[as_text(value)] = as_text(option_label)
        super().__init__(key, label, **more)

    def check_arguments(self) -> None:
        """Refuses a choice without options."""
        if not self.options:
            raise FaultyMetadata("a choice needs an option.")

    def reference_words(self) -> str:
        """Lists the options."""
        return ", ".join(f"`{option}`" for option in self.options if option) or "a name"

    def from_command(self, text: str) -> str:
        """Stores an option in its own spelling, whatever the case in which it was given."""
        if not is_literal(text):
            return text
        return self._parse(text, None)

    def from_spreadsheet(self, text: str) -> str:
        """Takes an option's label for the option."""
        if text in self.options:
            return text
        wanted = text.strip().casefold()
        for option, label in self.options.items():
            if label.casefold() == wanted:
                return option
        return text

    def caption(self, text: str) -> str:
        """Gives the option's label."""
        return self.options.get(self.option(text), text)

    def option(self, text: str) -> str:
        """Returns the option that the text means, or else the text."""
        try:
            return str(self.value(text) or "")
        except InvalidValue:
            return text

    def _parse(self, text: str, folder: Path | None) -> str:
        if text in self.options:
            return text
        wanted = text.strip().casefold()
        alike = [option for option in self.options if option.casefold() == wanted]
        if len(alike) != 1:
            listed = ", ".join(filter(None, self.options)) or "none"
            raise InvalidValue(f'"{text}" is not one of the options: {listed}.')
        return alike[0]
