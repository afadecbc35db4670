"""Stands in for an ssh.exe that needs a password: `python asking_ssh.py PORT ARGUMENT...`."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

PASSWORD = "s3cret word"
STAND_IN = Path(__file__).parents[1] / "service" / "ssh_stand_in.py"


def ask_for_password():
    command = [os.environ["SSH_ASKPASS"], "etl@linux's password: "]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).stdout


def main():
    # With -G, ssh only prints its config.
    if "-G" not in sys.argv and ask_for_password() != f"{PASSWORD}\n".encode():
        print("etl@linux: Permission denied (password).", file=sys.stderr)
        sys.exit(255)
    runpy.run_path(str(STAND_IN), run_name="__main__")


if __name__ == "__main__":
    main()
