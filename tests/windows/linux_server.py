"""Runs on Linux, and is the server that the tests under Wine log in to.

`python -m tests.windows.linux_server FOLDER` prints the port for `ssh_stand_in.py`, and serves
until SIGTERM. Then it ends each adapter within the folder.
"""

import os
import signal
import sys
import tempfile
from pathlib import Path

from admin_gui.actions.running import steering
from admin_gui.environment import user_folders
from tests.fixtures import agreeing
from tests.service.remote_fixture import Network


def main():
    folder = Path(sys.argv[1])
    os.environ[user_folders.HOME_VARIABLE] = str(folder / "user")
    # Unlike a blocked signal, a handler does not pass on to the server's processes.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    network = Network(lambda: Path(tempfile.mkdtemp(dir=folder)))
    try:
        port = network.ssh_command.split()[-1]
        print(port, flush=True)
        signal.pause()
    finally:
        # `timeout` sends the signal twice.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        network.close()
        for context in folder.glob("*/*/context.xml"):
            agreeing(lambda consent, at=context.parent: steering.force_stop(at, consent=consent))


if __name__ == "__main__":
    main()
