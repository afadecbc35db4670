"""Says why no window can open, where Qt would abort the process."""

from __future__ import annotations

import ctypes
import os
import sys

#: From each library that Qt needs to its Debian package.
LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libxkbcommon.so.0": "libxkbcommon0",
}
#: Those that its X11 plug-in needs besides.
X11_LIBRARIES = {
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
}
_COMMANDS = "Everything also works from the command line: see target-admin --help."


def missing_packages(libraries: dict[str, str]) -> list[str]:
    """Returns the packages of those libraries that cannot be loaded."""
    missing = []
    for library, package in libraries.items():
        try:
            ctypes.CDLL(library)
        except OSError:
            missing.append(package)
    return missing


def obstacle() -> str | None:
    """Says what keeps a window from opening, and what to do. Returns None if nothing does."""
    if not sys.platform.startswith("linux"):
        return None
    libraries = LIBRARIES
    if _qt_platform() == "xcb":
        if not os.environ.get("DISPLAY"):
            return f"There is no display to open the window on.\n{_COMMANDS}"
        libraries = LIBRARIES | X11_LIBRARIES
    missing = missing_packages(libraries)
    if not missing:
        return None
    return (
        "The window needs system libraries. On Debian and Ubuntu:\n"
        f"sudo apt-get install {' '.join(missing)}"
    )


def unreachable() -> str:
    """Says that the display does not answer, and what to do."""
    return f"Cannot open the display {os.environ.get('DISPLAY', '')}.\n{_COMMANDS}"


def _qt_platform() -> str:
    chosen = os.environ.get("QT_QPA_PLATFORM")
    if chosen:
        return chosen
    return "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
