"""Renews the screenshots in docs/images from the real window. With no screen: xvfb-run -a make screenshots"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def main() -> None:
    from PySide6.QtWidgets import QApplication

    from admin_gui.gui.start import open_window

    application = QApplication([])

    def wait(condition: Callable[[], object]) -> None:
        deadline, settled = time.monotonic() + 60, 0
        while settled < 30:
            application.processEvents()
            time.sleep(0.01)
            settled += bool(condition())
            if time.monotonic() > deadline:
                sys.exit("The window did not get to where it should be photographed.")

    window = open_window()
    window.resize(1280, 840)
    folder = window.bench.folder
    wait(lambda: not window.workspace.pictures[folder].unscanned)
    window.tabs.edit(folder, "Audit")
    window.activity.check(folder)
    wait(lambda: not window.activity.checks)
    IMAGES.mkdir(exist_ok=True)
    window.grab().save(str(IMAGES / "window.png"))
    window.close()


with tempfile.TemporaryDirectory() as scratch:
    os.environ.update(
        {f"XDG_{kind}_HOME": f"{scratch}/{kind}" for kind in ("CONFIG", "DATA", "CACHE")}, LOGNAME="adapter"
    )
    main()
