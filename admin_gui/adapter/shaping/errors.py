"""The errors of a filter and a mapping, which a worker tells from those of its target."""

from admin_gui.model.naming import about_setting
from admin_gui.sdk.errors import RecordRejected, SettingNeeded
from admin_gui.sdk.parameters import Parameter


class ValueDoesNotFit(RecordRejected):
    """A value that its conversion cannot take. The record that is being handed over holds it."""


def setting_needed(setting: Parameter, text: str) -> SettingNeeded:
    """Returns the error that stops a target until a setting is mended, and names that setting."""
    return SettingNeeded(about_setting(setting.label, setting.key, text), setting.key)
