"""Installs a package's requirements with pip, for that package alone: all of them, or none."""

from __future__ import annotations

import importlib.util
import shutil
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path

from admin_gui.environment.files import locked
from admin_gui.model.packages import Package
from admin_gui.model.references import masked_credentials
from admin_gui.packages.process.child import Child
from admin_gui.packages.requirements import libraries
from admin_gui.packages.requirements.install_worker import PROTOCOL, InstallJob
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.shell import PYTHON

_KEPT_LINES = 200
_MAX_ERRORS_SHOWN = 3


def install(
    package: Package,
    lines: Sequence[str],
    on_progress: Callable[[str], object],
    cancel: threading.Event | None,
) -> None:
    """Installs the lines of a requirements file. Raises `AdminError` or `Cancelled`.

    `on_progress` gets each line that pip prints, on another thread.
    """
    if not importlib.util.find_spec("pip"):
        raise AdminError(f"pip is missing. Install it with: {PYTHON} -m ensurepip")
    home = libraries.record_path(package).parent
    home.mkdir(parents=True, exist_ok=True)
    with locked(home / ".lock"):
        previous = libraries.installation(package).folder
        folder = Path(tempfile.mkdtemp(prefix="", dir=home))
        try:
            _run_pip(package, InstallJob(folder, list(lines)), on_progress, cancel)
            libraries.record_installation(package, folder, lines)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        # The previous one stays, for a target that is running on it.
        for path in home.iterdir():
            if path.is_dir() and path not in (folder, previous):
                shutil.rmtree(path, ignore_errors=True)


def _run_pip(
    package: Package,
    job: InstallJob,
    on_progress: Callable[[str], object],
    cancel: threading.Event | None,
) -> None:
    printed: deque[str] = deque(maxlen=_KEPT_LINES)

    def on_output(line: str) -> None:
        masked = masked_credentials(line.strip())
        if masked:
            printed.append(masked)
            on_progress(masked)

    with Child(PROTOCOL, job, cancel=cancel, on_output=on_output) as child:
        reports = list(child)
    assert child.ending
    if not reports:
        cause = child.ending.reason("pip")
    elif reports[0].status != 0:
        cause = f"pip says: {_complaint(list(printed))}"
    else:
        return
    whose = "" if package == libraries.SHARED else f" for {package.title}"
    raise AdminError(f"Nothing was installed{whose}. {cause}")


def _complaint(printed: list[str]) -> str:
    """Returns the first errors that pip printed, or else its last line, as sentences."""
    errors = [
        line.partition(":")[2].strip() for line in printed if line.lower().startswith("error:")
    ]
    shown = errors[:_MAX_ERRORS_SHOWN] or printed[-1:]
    return " ".join(line.rstrip(".") + "." for line in shown)
