"""The parameter type for numbers."""

from __future__ import annotations

import re
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Unpack

from admin_gui.sdk.errors import FaultyMetadata, InvalidValue, WrongKind
from admin_gui.sdk.parameters.base import Options, Parameter, as_text, parameter_type

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,4})?", re.ASCII)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}", re.ASCII)


@parameter_type
class Number(Parameter):
    """Takes an exact number of any size: an `int`, or a `Decimal` when there is a fraction."""

    kind = "number"
    own_arguments = ("minimum", "maximum", "whole")
    is_amount = True

    def __init__(
        self,
        key: str,
        label: str | None = None,
        *,
        minimum: int | float | Decimal | str | None = None,
        maximum: int | float | Decimal | str | None = None,
        whole: bool = False,
        **options: Unpack[Options],
    ) -> None:
        self.minimum = None if minimum is None else as_text(minimum)
        self.maximum = None if maximum is None else as_text(maximum)
        self.whole = whole
        super().__init__(key, label, **options)

    def check_arguments(self) -> None:
        """Refuses limits that are no numbers, or that leave none."""
        try:
            is_empty = Decimal(self.minimum or "-inf") > Decimal(self.maximum or "inf")
        except InvalidOperation:
            raise FaultyMetadata("the minimum and the maximum must be numbers.") from None
        if is_empty:
            raise FaultyMetadata("the minimum is above the maximum.")

    def reference_words(self) -> str:
        """Names the limits, as in `whole number from 1 to 9`."""
        words = "whole number" if self.whole else "number"
        if self.minimum:
            words += f" from {self.minimum}"
        if self.maximum:
            words += f" to {self.maximum}"
        return words

    def from_command(self, text: str) -> str:
        """Drops the spaces around the number."""
        return text.strip()

    def refuse_thousands_point(self, text: str) -> None:
        """Refuses `1.000`, which is a thousand where fractions are written with a comma."""
        text = text.strip()
        if _THOUSANDS.fullmatch(text):
            digits = text.replace(".", "")
            raise WrongKind(f"{text} is ambiguous. Write {digits}, or {text}0 for a fraction.")

    def _parse(self, text: str, folder: Path | None) -> int | Decimal:
        text = text.strip()
        if not _NUMBER.fullmatch(text):
            raise WrongKind(self._how_to_write(text))
        if self.whole:
            self.refuse_thousands_point(text)
        number = Decimal(text)
        is_whole = number == number.to_integral_value()
        if self.whole and not is_whole:
            raise InvalidValue("Must be a whole number.")
        if self.minimum is not None and number < Decimal(self.minimum):
            raise InvalidValue(f"Must be at least {self.minimum}.")
        if self.maximum is not None and number > Decimal(self.maximum):
            raise InvalidValue(f"Must be at most {self.maximum}.")
        return int(number) if is_whole else number

    def _how_to_write(self, text: str) -> str:
        is_digits_with_separators = re.fullmatch(r"[+-]?[\d.,' ]*\d", text)
        if not is_digits_with_separators:
            return "Must be a number."
        if self.whole:
            return "Must be a whole number, with no separator between thousands."
        return "Write a fraction with a point, and no separator between thousands."
