"""What is amiss in an environment."""

from __future__ import annotations

from pathlib import Path
from typing import Literal, NamedTuple

from admin_gui.model.packages import Package


class Problem(NamedTuple):
    severity: Literal["error", "warning", "info"]
    folder: Path
    message: str
    #: The source or target; the empty name is the environment's own settings.
    name: str | None = None
    key: str | None = None
    cell: tuple[int, str] | None = None
    package: Package | None = None
    #: Whether it is about how the adapter runs, and not about what is saved.
    is_of_adapter: bool = False
