"""Installs a package's requirements with pip, in a child, for that package alone: all of them, or none."""

from __future__ import annotations

import collections
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from admin_gui.environment.files import locked, write_file
from admin_gui.model.packages import Package
from admin_gui.packages.process.channel import Channel, scratch_folder
from admin_gui.packages.process.child import Child
from admin_gui.packages.process.masking import masker
from admin_gui.packages.process.protocol import Message, untyped
from admin_gui.packages.requirements.libraries import installation, record_path
from admin_gui.sdk.errors import AdminError

_OPTIONS = "--no-user --no-input --no-color --disable-pip-version-check --no-warn-conflicts --progress-bar=off"


def install(
    package: Package,
    lines: Sequence[str],
    on_progress: Callable[[str], object],
    cancel: threading.Event | None,
) -> None:
    """`on_progress` gets each line that pip prints, on another thread. Raises `AdminError` or `Cancelled`."""
    if not importlib.util.find_spec("pip"):
        raise AdminError(f"pip is missing. Install it with: {sys.executable} -m ensurepip")
    record = record_path(package)
    record.parent.mkdir(parents=True, exist_ok=True)
    with locked(record.with_name(".lock")):
        kept = [installation(package).folder]
        folder = Path(tempfile.mkdtemp(prefix="", dir=record.parent))
        try:
            _run_pip(package, folder, lines, on_progress, cancel)
            plain = {"package": package.location, "folder": folder.name, "lines": lines}
            write_file(record, json.dumps(plain, indent=1).encode(), private=True)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        # The one before stays, for a target that is running on it.
        for each in record.parent.iterdir():
            if each.is_dir() and each not in (folder, *kept):
                shutil.rmtree(each, ignore_errors=True)


def _run_pip(
    package: Package,
    folder: Path,
    lines: Sequence[str],
    on_progress: Callable[[str], object],
    cancel: threading.Event | None,
) -> None:
    mask, printed = masker([]), collections.deque[str](maxlen=200)

    def on_output(line: str) -> None:
        if line := mask(line.strip()):
            printed.append(line)
            on_progress(line)

    with Child(
        untyped(__name__),
        {"folder": str(folder), "lines": lines},
        cancel=cancel,
        on_output=on_output,
    ) as child:
        statuses = [message["status"] for message in child]
    assert child.ending
    if statuses != [0]:
        errors = [
            line.partition(":")[2].strip() for line in printed if line.lower().startswith("error:")
        ]
        cause = " ".join(each.rstrip(".") + "." for each in errors[:3] or list(printed)[-1:])
        cause = f"pip says: {cause}" if statuses else child.ending.reason("pip")
        raise AdminError(f"Nothing was installed for {package.title}. {cause}")


def work(job: Message, channel: Channel[Message, Message]) -> None:
    scratch = scratch_folder()
    (listing := scratch / "requirements.txt").write_text("\n".join(job["lines"]), "utf-8-sig")
    # What a cancelled pip leaves behind goes with the scratch folder.
    variables = dict.fromkeys(["TMPDIR", "TEMP", "TMP"], str(scratch))
    variables |= {"PIP_ROOT_USER_ACTION": "ignore", "PYTHONIOENCODING": "utf-8"}
    command = [sys.executable, "-P", "-u", "-m", "pip", "install", *_OPTIONS.split()]
    command += ["--target", job["folder"], "--requirement", str(listing)]
    channel.send(
        {
            "status": subprocess.run(
                command, env=os.environ | variables, cwd=scratch, check=False
            ).returncode
        }
    )
