"""The child's side of an installation: it runs pip, and reports how that ended."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

import msgspec

from admin_gui.packages.process.channel import Channel, scratch_folder
from admin_gui.packages.process.protocol import ChildProtocol

_PIP_OPTIONS = (
    "--no-user",
    "--no-input",
    "--no-color",
    "--disable-pip-version-check",
    "--no-warn-conflicts",
    "--progress-bar=off",
)


class InstallJob(msgspec.Struct):
    """Tells the child what to install, and where."""

    folder: Path
    #: The lines of a requirements file.
    lines: list[str]


class PipEnded(msgspec.Struct):
    """Gives pip's exit status."""

    status: int


PROTOCOL: ChildProtocol[InstallJob, None, PipEnded] = ChildProtocol(
    __name__, version=1, job_type=InstallJob, report_type=PipEnded
)


def work(job: InstallJob, channel: Channel[None, PipEnded]) -> None:
    """Has pip install the requirements in the job's folder."""
    scratch = scratch_folder()
    requirements = scratch / "requirements.txt"
    requirements.write_text("\n".join(job.lines), "utf-8-sig")
    variables = dict(os.environ, PIP_ROOT_USER_ACTION="ignore", PYTHONIOENCODING="utf-8")
    # What a cancelled pip leaves behind goes with the scratch folder.
    for name in ("TMPDIR", "TEMP", "TMP"):
        variables[name] = str(scratch)
    command = [sys.executable, "-P", "-u", "-m", "pip", "install", *_PIP_OPTIONS]
    command += ["--target", str(job.folder), "--requirement", str(requirements)]
    pip = subprocess.run(command, env=variables, cwd=scratch, check=False)
    channel.send(PipEnded(pip.returncode))
