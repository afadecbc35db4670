"""The manual's Mirror, whose loads wait while the environment's folder has a file `gate`."""

import time

import mirror


class GatedMirror(mirror.Mirror):
    def populate(self, event):
        while self.load and (self.environment_folder / "gate").exists():
            (self.environment_folder / "at-gate").touch()
            self.still_working()
            time.sleep(0.02)
        self.insert(event)
