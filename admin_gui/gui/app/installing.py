"""Offers to install libraries that are missing, on an environment's host."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QWidget

from admin_gui.gui.app import calling
from admin_gui.gui.app.workspace import Workspace
from admin_gui.gui.dialogs import prompts
from admin_gui.model.hosts import HostPath, server_of
from admin_gui.service import Host

#: The button that offers what is missing.
INSTALL = "Install…"


def install_libraries(
    workspace: Workspace | None, parent: QWidget, folder: HostPath, names: Sequence[str]
) -> bool:
    """Asks first, and returns whether they are installed. A workspace shows the outcome at once."""
    doing = f"Installing {', '.join(names)}"

    def install(host: Host) -> None:
        host.environment(folder).packages.install_libraries(list(names))

    with prompts.reporting(parent, "Cannot install"):
        if workspace:
            workspace.call(parent, folder, doing, install, threading.Event())
        else:
            calling.call_on(parent, server_of(folder), doing, install, threading.Event())
        return True
    return False


def install_button(
    parent: QWidget, folder: HostPath, names: Sequence[str], then: Callable[[], object]
) -> dict[str, Callable[[], object]]:
    """Returns a notice bar's button that installs libraries and goes on, or none for no names."""

    def install() -> None:
        if install_libraries(None, parent, folder, names):
            then()

    return {INSTALL: install} if names else {}
