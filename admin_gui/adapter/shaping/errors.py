"""The failure of a conversion, which a worker tells from those of its target."""

from admin_gui.sdk.errors import RecordRejected


class ValueDoesNotFit(RecordRejected):
    """A value that its conversion cannot take. The record that is being handed over holds it."""
