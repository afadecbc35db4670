"""The calls of `Host.environments`."""

from __future__ import annotations

from pathlib import Path

from admin_gui.environment import registry
from admin_gui.model.environment_list import ListedEnvironment
from admin_gui.service.request import HostCalls


class EnvironmentListCalls(HostCalls):
    """Lists, creates, imports and forgets environments."""

    def listed(self) -> list[ListedEnvironment]:
        """Returns the user's list of environments."""
        return [ListedEnvironment(folder, name) for folder, name in registry.listed().items()]

    def locate(self, folder_or_name: str) -> Path:
        """Finds an environment by its folder, its context.xml, or its name in the list."""
        return registry.locate(folder_or_name)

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
