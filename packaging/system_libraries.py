"""Installs the system libraries that Qt needs and this machine lacks. `--headless` is for the
tests.
"""

import os
import sys
from pathlib import Path

from apt_packages import install

from admin_gui.gui.app import display

if sys.platform.startswith("linux") and (
    "--headless" in sys.argv or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)
):
    missing = display.missing_packages(display.LIBRARIES | display.X11_LIBRARIES)
    if not any(Path("/usr/share/fonts").rglob("*.[ot]tf")):
        missing.append("fonts-dejavu-core")
    if missing:
        install(missing, "The window")
