"""All that the author of a target or a source imports."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from admin_gui.sdk.component import LicenseDetails
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.parameters import Boolean, Choice, Directory, File, Group, Layout, Number, Parameter, String, Table
from admin_gui.sdk.reader import AbstractReader, ReadContext
from admin_gui.sdk.record import AdabasObject
from admin_gui.sdk.target import AbstractTarget, IUserTarget

if TYPE_CHECKING:
    from admin_gui.sdk.events import Command, Event
    from admin_gui.sdk.hooks import hookimpl

__all__ = [
    "AbstractReader",
    "AbstractTarget",
    "AdabasObject",
    "AdminError",
    "Boolean",
    "Choice",
    "Command",
    "Directory",
    "Event",
    "File",
    "Group",
    "IUserTarget",
    "Layout",
    "LicenseDetails",
    "Number",
    "Parameter",
    "ReadContext",
    "String",
    "Table",
    "hookimpl",
]

# These stand on other libraries, so they load on first use.
_LATER = {"Command": "events", "Event": "events", "hookimpl": "hooks"}


def __getattr__(name: str) -> Any:
    if name not in _LATER:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LATER[name]}"), name)
