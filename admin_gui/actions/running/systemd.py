"""Finds the systemd unit that runs an environment's adapter, and starts and stops it."""

from __future__ import annotations

import contextlib
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import msgspec
import psutil

from admin_gui.environment import accounts
from admin_gui.environment.files import write_file
from admin_gui.environment.folder import STATE, state_folder
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.shell import command_line

#: The unit that `service-unit` prints has its own name in this.
UNIT_VARIABLE = "TARGET_ADMIN_UNIT"

_UNIT_NAME = re.compile(r"[\w:.@\\-]+\.service", re.ASCII)
_USER_MANAGER = re.compile(r"user@\d+\.service")
#: systemctl has no exit status of its own for what polkit refuses.
_REFUSAL = re.compile(r"authentication|access denied|permission denied", re.IGNORECASE)
_SYSTEMCTL_SECONDS = 60


class RightMissing(AdminError):
    """This account may not start or stop a unit."""


class Unit(msgspec.Struct, frozen=True):
    """A service of systemd's."""

    name: str
    #: Whether it is one of the account's own, as `systemctl --user` has them.
    is_of_user: bool = False

    def start(self) -> None:
        """Has systemd start it, and does not wait. Raises `RightMissing`."""
        self._order("start")

    def stop(self) -> None:
        """Has systemd stop it, and does not wait. Raises `RightMissing`."""
        self._order("stop")

    def is_installed(self) -> bool:
        """Tells whether this machine has the unit."""
        return bool(shutil.which("systemctl")) and self._shown("LoadState") != "not-found"

    def has_ended(self) -> bool:
        """Tells whether it is down, with no start or stop still to come."""
        return self._shown("Job") in ("", "0") and self._shown("MainPID") == "0"

    def command(self, program: str, *words: str) -> str:
        """Returns a command line of systemd's that ends in this unit's name."""
        if self.is_of_user:
            return command_line(program, "--user", *words, self.name)
        return command_line("sudo", program, *words, self.name)

    def _order(self, verb: str) -> None:
        result = self._systemctl(verb, "--no-block")
        if not result.returncode:
            return
        if _REFUSAL.search(result.stderr):
            raise RightMissing(
                f"The adapter is the systemd unit {self.name}, and the account "
                f"{accounts.own_account()} may not {verb} it. An administrator can grant it the "
                "polkit right org.freedesktop.systemd1.manage-units for that unit."
            ).with_command(self.command("systemctl", verb))
        raise AdminError(f"systemd cannot {verb} {self.name}: {_first_line(result.stderr)}")

    def _shown(self, name: str) -> str:
        result = self._systemctl("show", f"--property={name}", "--value")
        if result.returncode:
            raise AdminError(f"Cannot ask systemd about {self.name}: {_first_line(result.stderr)}")
        return result.stdout.strip()

    def _systemctl(self, *words: str) -> subprocess.CompletedProcess[str]:
        manager = "--user" if self.is_of_user else "--system"
        try:
            return subprocess.run(
                ["systemctl", manager, "--no-ask-password", *words, "--", self.name],
                env={**os.environ, "LC_ALL": "C"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_SYSTEMCTL_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise AdminError(f"Cannot run systemctl for {self.name}: {error}") from None


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0]


def unit_of_process(pid: int) -> Unit | None:
    """Returns the unit whose main process this is, if it is any's."""
    try:
        variables = psutil.Process(pid).environ()
    except psutil.Error:
        return None
    name = variables.get(UNIT_VARIABLE, "")
    if not name and variables.get("SYSTEMD_EXEC_PID") != str(pid):
        return None
    try:
        control_groups = Path(f"/proc/{pid}/cgroup").read_text("utf-8", "replace")
    except OSError:
        control_groups = ""
    return unit_in(control_groups, name)


def unit_in(control_groups: str, name: str = "") -> Unit | None:
    """Returns the unit that the text of /proc/PID/cgroup tells of, under its name if known."""
    groups = []
    for line in control_groups.splitlines():
        if line.startswith("0::") or ":name=systemd:" in line:
            groups += line.split("/")
    services = list(filter(_UNIT_NAME.fullmatch, groups))
    user_managers = list(filter(_USER_MANAGER.fullmatch, services))
    if not name and services != user_managers:
        name = services[-1]
    if not _UNIT_NAME.fullmatch(name):
        return None
    return Unit(name, is_of_user=bool(user_managers))


class _UnitNote(msgspec.Struct):
    unit: Unit
    #: A copy of the environment has the note, and not the unit.
    folder: str


def note_path(folder: Path) -> Path:
    """Returns the file in which an environment notes its unit."""
    return folder / STATE / "unit.json"


def note_unit(folder: Path, unit: Unit) -> None:
    """Notes the unit that runs an environment, for starting it while it is down."""
    note = msgspec.to_builtins(_UnitNote(unit, str(folder)))
    # A full disk must keep no adapter from stopping.
    with contextlib.suppress(AdminError):
        state_folder(folder)
        write_file(note_path(folder), json.dumps(note).encode())


def noted_unit(folder: Path) -> Unit | None:
    """Returns the unit that has last run an environment, unless it has been removed since."""
    try:
        note = msgspec.convert(json.loads(note_path(folder).read_bytes()), _UnitNote)
    except (OSError, ValueError, msgspec.ValidationError):
        return None
    if note.folder == str(folder) and note.unit.is_installed():
        return note.unit
    return None
