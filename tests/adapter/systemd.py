"""A stand-in for `systemctl`, which runs the unit that `service-unit` prints.

Run as a program, its first argument is the folder with the unit's file.
"""

import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import psutil

UNIT = "target-adapter.service"
NO_RIGHT = "Failed to {} {}: Interactive authentication required.\nSee system logs for details."


class Systemd:
    """Holds one unit. Its process gets the variables of the unit's file."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.unit_file = self.folder / UNIT
        self._pid_file = self.folder / "pid"
        self._orders_file = self.folder / "orders"
        self._refusal_file = self.folder / "refuses"

    def install_command(self):
        """Writes `systemctl` into the folder."""
        program = self.folder / "systemctl"
        words = shlex.join([sys.executable, "-P", __file__, str(self.folder)])
        program.write_text(f'#!/bin/sh\nexec {words} "$@"\n')
        program.chmod(0o755)

    def install_unit(self, text, **variables):
        settings = "".join(f'Environment="{name}={value}"\n' for name, value in variables.items())
        self.unit_file.write_text(text.replace("ExecStart=", f"{settings}ExecStart="))

    def refuse(self):
        """From now on the account lacks the right to start and stop."""
        self._refusal_file.touch()

    @property
    def orders(self):
        """Each start and stop that `systemctl` has carried out."""
        return self._orders_file.read_text().split() if self._orders_file.exists() else []

    @property
    def pid(self):
        try:
            process = psutil.Process(int(self._pid_file.read_text()))
            return 0 if process.status() == psutil.STATUS_ZOMBIE else process.pid
        except (FileNotFoundError, psutil.NoSuchProcess):
            return 0

    def boot(self):
        """Starts the unit as the machine's start would, with no order."""
        subprocess.run([self.folder / "systemctl", "start", UNIT], check=True)
        self._orders_file.unlink()

    def _start(self):
        if self.pid:
            return
        variables = dict(os.environ)
        for setting in self._values("Environment"):
            variables.update(word.split("=", 1) for word in setting)
        [command] = self._values("ExecStart")
        # As systemd does, this names the process to itself.
        script = 'SYSTEMD_EXEC_PID=$$ exec "$@"'
        with open(self.folder / "journal", "ab") as journal:
            process = subprocess.Popen(
                ["sh", "-c", script, "sh", *command],
                cwd="/",
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=journal,
                stderr=journal,
                start_new_session=True,
            )
        self.adopt(process.pid)

    def adopt(self, pid):
        """Has a process count as the unit's."""
        self._pid_file.write_text(str(pid))

    def _stop(self):
        if self.pid:
            os.kill(self.pid, signal.SIGTERM)

    def _values(self, key):
        values = re.findall(rf"(?m)^{key}=(.*)", self.unit_file.read_text())
        return [shlex.split(value.replace("%n", UNIT).replace("%%", "%")) for value in values]

    def systemctl(self, words):
        verb, name = [word for word in words if not word.startswith("-")]
        is_installed = name == UNIT and self.unit_file.exists()
        if "--property=LoadState" in words:
            print("loaded" if is_installed else "not-found")
        elif "--property=MainPID" in words:
            print(self.pid)
        elif "--property=Job" in words:
            print()
        elif self._refusal_file.exists():
            assert "--no-ask-password" in words
            sys.exit(NO_RIGHT.format(verb, name))
        elif not is_installed:
            sys.exit(f"Failed to {verb} {name}: Unit {name} not found.")
        else:
            with open(self._orders_file, "a") as orders:
                print(verb, file=orders)
            {"start": self._start, "stop": self._stop}[verb]()


if __name__ == "__main__":
    Systemd(sys.argv[1]).systemctl(sys.argv[2:])
