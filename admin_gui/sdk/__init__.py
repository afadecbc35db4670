"""All that the author of a target or a source imports."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from admin_gui.sdk.component import LicenseDetails, Step
from admin_gui.sdk.errors import (
    AdminError,
    LoginRefused,
    Permanent,
    PositionNeeded,
    RecordRejected,
    SettingNeeded,
)
from admin_gui.sdk.events import Command, Commit, Event
from admin_gui.sdk.field import Field
from admin_gui.sdk.load import Load, LoadKind
from admin_gui.sdk.parameters import (
    Address,
    Boolean,
    Choice,
    Directory,
    File,
    Group,
    Layout,
    Number,
    Parameter,
    String,
    Table,
)
from admin_gui.sdk.reader import AbstractReader, Messages, ReadContext, Resume, key_parameter
from admin_gui.sdk.record import AdabasObject
from admin_gui.sdk.target import AbstractTarget, IUserTarget, UnconnectedPreview
from admin_gui.sdk.temporal import OutOfRange

if TYPE_CHECKING:
    from admin_gui.sdk.event_format import encode_event, encode_json
    from admin_gui.sdk.hooks import hookimpl
    from admin_gui.sdk.intake import read_events

__all__ = [
    "AbstractReader",
    "AbstractTarget",
    "AdabasObject",
    "Address",
    "AdminError",
    "Boolean",
    "Choice",
    "Command",
    "Commit",
    "Directory",
    "Event",
    "Field",
    "File",
    "Group",
    "IUserTarget",
    "Layout",
    "LicenseDetails",
    "Load",
    "LoadKind",
    "LoginRefused",
    "Messages",
    "Number",
    "OutOfRange",
    "Parameter",
    "Permanent",
    "PositionNeeded",
    "ReadContext",
    "RecordRejected",
    "Resume",
    "SettingNeeded",
    "Step",
    "String",
    "Table",
    "UnconnectedPreview",
    "encode_event",
    "encode_json",
    "hookimpl",
    "key_parameter",
    "read_events",
]

# From a name to its module. These need other libraries, so they are loaded at their first use.
_LAZY_NAMES = {
    "encode_event": "event_format",
    "encode_json": "event_format",
    "hookimpl": "hooks",
    "read_events": "intake",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY_NAMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = import_module(f"{__name__}.{_LAZY_NAMES[name]}")
    return getattr(module, name)
