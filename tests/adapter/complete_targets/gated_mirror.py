"""The manual's Mirror, whose loads and Verifies wait while the environment has a file `gate`."""

import os
import time

import mirror


class GatedMirror(mirror.Mirror):
    def populate(self, event):
        if self.load:
            self.wait_at_gate()
        self.insert(event)

    def read_back(self, description):
        self.wait_at_gate()
        yield from super().read_back(description)

    def wait_at_gate(self):
        while (self.environment_folder / "gate").exists():
            (self.environment_folder / "at-gate").write_text(str(os.getpid()))
            self.still_working()
            time.sleep(0.02)
