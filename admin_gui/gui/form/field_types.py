"""Which field shows which type of parameter."""

from __future__ import annotations

from admin_gui.gui.form.choice_fields import BooleanField, ChoiceField
from admin_gui.gui.form.field import Field
from admin_gui.gui.form.secret_field import SecretField
from admin_gui.gui.form.table_field import TableField
from admin_gui.gui.form.text_fields import BlockField, LineField, NumberField, PathField
from admin_gui.sdk.parameters import Parameter, String

_FIELDS: dict[str, type[Field]] = {
    "string": LineField,
    "multiline": BlockField,
    "secret": SecretField,
    "number": NumberField,
    "boolean": BooleanField,
    "file": PathField,
    "directory": PathField,
    "choice": ChoiceField,
    "table": TableField,
}


def field_type(parameter: Parameter) -> type[Field]:
    if parameter.secret:
        return _FIELDS["secret"]
    return _FIELDS[
        "multiline" if isinstance(parameter, String) and parameter.multiline else parameter.kind
    ]
