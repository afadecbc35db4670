"""A parameter type that the product does not have, written as CONTRIBUTING.md describes."""

from datetime import date

from admin_gui.sdk.errors import InvalidValue, WrongKind
from admin_gui.sdk.parameters.base import Parameter, is_literal, parameter_type


@parameter_type
class Date(Parameter):
    """Takes a day, not before `earliest`. The target gets a `date`."""

    kind = "date"
    own_arguments = ("earliest",)

    def __init__(self, key, label=None, *, earliest="0001-01-01", **options):
        self.earliest = earliest
        super().__init__(key, label, **options)

    def from_command(self, text):
        """Stores `20270131` as `2027-01-31`."""
        if not is_literal(text):
            return text
        return self.store(self.value(text))

    def _parse(self, text, folder):
        try:
            day = date.fromisoformat(text.strip())
        except ValueError:
            raise WrongKind("Must be a date, such as 2027-01-31.") from None
        if day < date.fromisoformat(self.earliest):
            raise InvalidValue(f"Must not be before {self.earliest}.")
        return day
