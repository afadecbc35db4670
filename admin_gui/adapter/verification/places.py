"""Where Verify Data keeps its files. The quick commands import this, and nothing else of it."""

from __future__ import annotations

from pathlib import Path

from admin_gui.environment.folder import STATE


def verification_folder(folder: Path) -> Path:
    """Returns the folder of an environment's results. Only a Verify or its schedule makes it."""
    return folder / STATE / "verification"
