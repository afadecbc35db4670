"""How sources and targets came up, at a start or in a Check."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple

import msgspec

from admin_gui.model.entries import Kind


class StartupState(StrEnum):
    """Tells how far a source or target came."""

    ACTIVE = "Active"
    #: It was made and took its parameters, but says that it cannot work.
    NOT_ACTIVE = "Not active"
    FAILED = "Failed"
    DISABLED = "Disabled"
    #: The window still waits for the result. This is never stored.
    CHECKING = "Checking"


class VerifyStep(NamedTuple):
    """Holds one of the results that a type's `verify` gave. It is stored as a list."""

    name: str
    is_okay: bool
    explanation: str


class Startup(msgspec.Struct):
    """Tells how one source or target came up, for the Startup view and for sqlrep.log.

    The fields are keys in start.json and check.json.
    """

    kind: Kind
    name: str
    type: str
    description: str = ""
    version: str = ""
    build_date: str = ""
    state: StartupState = StartupState.FAILED
    reason: str = ""
    traceback: str = ""
    #: What it printed or logged.
    output: str = ""
    #: The fields of `LicenseDetails` as text, with `expiration_date` in ISO form.
    license: dict[str, str] = {}
    steps: list[VerifyStep] = []
    #: The libraries for want of which it has failed, and the command that installs them.
    libraries_to_install: list[str] = []
    install_command: str = ""
