"""Fits a launch to the code that the child has loaded, which may be newer.

A source or target that is tried again keeps its launch, but loads the package as it is on disk.
"""

from __future__ import annotations

from collections.abc import Sequence

from admin_gui.model import gone_settings
from admin_gui.model.standard_settings import PROPERTIES
from admin_gui.packages.launch import Launch
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.former_keys import under_current_keys
from admin_gui.sdk.parameters import Parameter


def carry_over(
    launch: Launch, parameters: Sequence[Parameter], columns: Sequence[Parameter]
) -> None:
    """Puts the launch's values under the keys of today, by `formerly`.

    Raises `InvalidValue` if a value is left over that may belong in a new parameter or column.
    """
    values = launch.parameters
    for parameter in parameters:
        for former in parameter.formerly:
            if former in values and parameter.key not in values:
                values[parameter.key] = values.pop(former)
        stored = values.get(parameter.key)
        if isinstance(stored, list):
            values[parameter.key] = under_current_keys(stored, parameter.columns)
    launch.property_rows = under_current_keys(launch.property_rows, columns)

    settings = {**values, PROPERTIES: launch.property_rows}
    gone = gone_settings.find_among(parameters, columns, [launch.declared_keys], settings)
    if gone:
        explanations = " ".join(each.explanation for each in gone)
        raise InvalidValue(f"Its package has changed. {explanations} Then restart it.")
