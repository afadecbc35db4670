"""Asks, once settings are saved, what is to become of the targets that now need a load."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace
from PySide6.QtWidgets import QWidget

from admin_gui.gui.app.workspace import Workspace
from admin_gui.gui.dialogs import prompts
from admin_gui.model.consent import ConsentNeeded
from admin_gui.model.entries import Kind
from admin_gui.model.hosts import HostPath
from admin_gui.service import Host


def ask_about_loads(
    workspace: Workspace, parent: QWidget, folder: HostPath, names: Sequence[str] = ()
) -> None:
    """Puts the question of each of these targets that has one. No names stand for all targets."""
    with prompts.reporting(parent, "Cannot arrange a load"):
        targets = names or [entry.name for entry in workspace.view(folder).entries(Kind.TARGET)]
        settle = partial(_settle, folder, targets)
        workspace.call(parent, folder, "Looking for what needs a load", settle)


def _settle(folder: HostPath, names: Sequence[str], host: Host) -> None:
    try:
        for name in names:
            host.environment(folder).loads.settle(name)
    except ConsentNeeded as needed:
        # Cancel would read as if it took the saved settings back.
        needed.question = replace(needed.question, refusal="Decide Later")
        raise
