"""The calls of `Host.environments`."""

from __future__ import annotations

from pathlib import Path

from admin_gui.environment import registry, user_folders
from admin_gui.model.environment_list import ListedFolder
from admin_gui.service.request import HostCalls


class EnvironmentListCalls(HostCalls):
    """Lists, creates, imports and forgets environments."""

    def listed(self) -> list[ListedFolder]:
        """Returns the user's list of environments."""
        return [ListedFolder(folder, name) for folder, name in registry.listed().items()]

    def locate(self, folder_or_name: str) -> Path:
        """Finds an environment by its folder, its context.xml, or its name in the list."""
        return registry.locate(folder_or_name)

    def window_log_file(self) -> Path:
        """Returns the file of the window's own log."""
        return user_folders.log_folder() / "window.log"

    def prepare_window(self, folder: Path | None) -> None:
        """Lists the folder that the window opens. With none, the very first start makes the Demo."""
        if folder in registry.listed() if folder else registry.path().exists():
            return
        # Every command and every start of the window comes here, and few need the actions.
        from admin_gui.actions.environments import lifecycle

        if folder:
            lifecycle.add_existing(folder)
        else:
            lifecycle.first_start()
