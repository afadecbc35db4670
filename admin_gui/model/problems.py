"""What is amiss in an environment, and when a licence counts as that."""

from __future__ import annotations

from datetime import date
from enum import StrEnum

import msgspec

from admin_gui.model.hosts import HostPath
from admin_gui.model.packages import Package
from admin_gui.model.startup import Startup

#: So many days before its end, a licence is pointed out.
LICENCE_NOTICE_DAYS = 90


class Severity(StrEnum):
    """How much a problem matters."""

    ERROR = "error"
    WARNING = "warning"
    INFO = "info"


class Problem(msgspec.Struct, frozen=True):
    """Says what is amiss, and where it can be mended."""

    severity: Severity
    folder: HostPath
    message: str
    #: The source or target. The empty name is the environment's own settings.
    name: str | None = None
    #: The setting.
    key: str | None = None
    #: The row and the column's key, in a table.
    cell: tuple[int, str] | None = None
    package: Package | None = None
    #: Whether it is about how the adapter runs, and not about what is saved.
    is_of_adapter: bool = False
    #: A command line that mends it. The commands print it; the window does not.
    command: str = ""
    #: The libraries that would mend it, which the window offers to install.
    libraries_to_install: tuple[str, ...] = ()
    #: Whether it is about the server that the environment is on. Only the window has such.
    is_of_server: bool = False


def licence_days_left(startup: Startup) -> int | None:
    """Returns the days until a target's licence ends, below 0 if it has, or None."""
    try:
        last_day = date.fromisoformat(startup.license.get("expiration_date", ""))
    except ValueError:
        return None
    return (last_day - date.today()).days


def licence_ends_soon(startup: Startup) -> bool:
    """Tells whether a target's licence still holds, but is near its end."""
    days = licence_days_left(startup)
    return days is not None and 0 <= days <= LICENCE_NOTICE_DAYS
