"""The Help menu."""

from __future__ import annotations

import platform

from PySide6.QtCore import qVersion

from admin_gui import __version__
from admin_gui.gui import dialogs
from admin_gui.gui.bench import Bench


def about(bench: Bench) -> None:
    message = (
        f"Target Adapter Administration {__version__}\n\n"
        "Sets up, starts and watches the targets of replicated Adabas data.\n\n"
        f"Python {platform.python_version()}, Qt {qVersion()}"
    )
    dialogs.tell(bench.parent, "About", message, "application")
