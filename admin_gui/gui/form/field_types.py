"""Which field shows which type of parameter."""

from __future__ import annotations

from admin_gui.gui.form.address_field import AddressField
from admin_gui.gui.form.choice_fields import BooleanField, ChoiceField
from admin_gui.gui.form.field import FormField
from admin_gui.gui.form.path_fields import DirectoryField, FileField
from admin_gui.gui.form.secret_field import SecretField
from admin_gui.gui.form.table_field import TableField
from admin_gui.gui.form.text_fields import LineField, MultilineField, NumberField
from admin_gui.sdk.parameters import Parameter

#: By a parameter's `field_kind`.
FIELD_TYPES: dict[str, type[FormField]] = {
    "string": LineField,
    "multiline": MultilineField,
    "secret": SecretField,
    "number": NumberField,
    "boolean": BooleanField,
    "file": FileField,
    "directory": DirectoryField,
    "choice": ChoiceField,
    "address": AddressField,
    "table": TableField,
}


def field_type(parameter: Parameter) -> type[FormField]:
    """Returns the field for a parameter. A type that has none is typed as a line of text."""
    if parameter.secret:
        return SecretField
    return FIELD_TYPES.get(parameter.field_kind, LineField)
