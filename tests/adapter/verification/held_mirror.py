"""The manual's Mirror, whose reading back a test can hold up or break."""

import time

from mirror import Mirror

from admin_gui.sdk import String


class HeldMirror(Mirror):
    """Says in `reading` that it has been asked, and waits while `hold` is there."""

    def getMetadata(self):
        return [*super().getMetadata(), String("password", "Password", secret=True)]

    def command(self, command):
        # The Database target, too, takes a command's name in any letter case.
        super().command(command._replace(name=command.name.lower()))

    def read_back(self, description):
        folder = self.environment_folder
        (folder / "reading").touch()
        while (folder / "hold").exists():
            time.sleep(0.01)
        if (folder / "break").exists():
            raise OSError(f"Refused with {self.parameters['password']}")
        yield from super().read_back(description)
