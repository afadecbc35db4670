"""Offers to install libraries that are missing, on an environment's host."""

from __future__ import annotations

import threading
from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from admin_gui.gui.app.workspace import Workspace
from admin_gui.gui.dialogs import prompts
from admin_gui.model.hosts import HostPath

#: The button that offers what is missing.
INSTALL = "Install…"


def install_libraries(
    workspace: Workspace, parent: QWidget, folder: HostPath, names: Sequence[str]
) -> bool:
    """Asks first, and returns whether they are installed."""
    with prompts.reporting(parent, "Cannot install"):
        workspace.call(
            parent,
            folder,
            f"Installing {', '.join(names)}",
            lambda host: host.environment(folder).packages.install_libraries(list(names)),
            threading.Event(),
        )
        return True
    return False
