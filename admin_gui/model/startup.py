"""How sources and targets came up, at a start or in a Check."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal


@dataclass
class Startup:
    """How one target or source came up: a row of the Startup view, and a block of sqlrep.log."""

    kind: str
    name: str
    type: str
    description: str = ""
    version: str = ""
    build_date: str = ""
    state: Literal["Active", "Not active", "Failed", "Disabled"] = "Failed"
    reason: str = ""
    traceback: str = ""
    #: What it printed or logged.
    output: str = ""
    #: The fields of `LicenseDetails` as text; `expiration_date` in ISO form.
    license: dict[str, str] = field(default_factory=dict)
    #: What `verify` gave: each step's name, whether it went well, and the explanation.
    steps: list[tuple[str, bool, str]] = field(default_factory=list)
