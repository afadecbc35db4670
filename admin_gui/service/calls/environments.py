"""The calls of `Host.environments`.

Every command and every start of the window calls here to find its folder. The actions take long to
import, so each call imports those that it needs.
"""

from __future__ import annotations

from pathlib import Path

from admin_gui.environment import registry, user_folders
from admin_gui.model.entries import folded
from admin_gui.model.environment_list import ListedFolder
from admin_gui.model.hosts import HostPath, local_path
from admin_gui.model.transfers import CopyPreview, Imported, ImportPreview
from admin_gui.service.marks import local_only, reads
from admin_gui.service.request import HostCalls


class EnvironmentListCalls(HostCalls):
    """Lists, creates, imports and forgets environments."""

    @reads
    def listed(self) -> list[ListedFolder]:
        """Returns the user's list of environments."""
        return [ListedFolder(folder, name) for folder, name in registry.listed().items()]

    @reads
    def locate(self, folder_or_name: str) -> HostPath:
        """Finds an environment by its folder, its context.xml, or its name in the list."""
        return registry.locate(folder_or_name)

    @local_only
    def window_log_file(self) -> Path:
        """Returns the file of the window's own log."""
        return user_folders.log_folder() / "window.log"

    @local_only
    def prepare_window(self, folder: HostPath | None) -> None:
        """Lists the folder that the window opens. With none, the first start makes the Demo."""
        if folder and folder not in registry.listed():
            self.add(folder)
        elif not folder and not registry.path().exists():
            from admin_gui.actions.environments import lifecycle

            lifecycle.first_start()

    @reads
    def suggest(self, wanted_name: str) -> ListedFolder:
        """Returns a free name for a new environment, and the folder that it gets by default."""
        from admin_gui.actions.environments import lifecycle

        name = lifecycle.free_name(wanted_name)
        return ListedFolder(lifecycle.default_folder(name), name)

    def create(self, folder: HostPath, name: str | None = None, demo: bool = False) -> ListedFolder:
        """Makes an empty environment or the Demo, named after its folder unless a name is given."""
        from admin_gui.actions.environments import lifecycle

        return _listed(lifecycle.create(local_path(folder), name, demo=demo))

    def add(self, folder: HostPath) -> ListedFolder:
        """Lists an environment. Raises `CopiedFolder` for one that must be renamed first."""
        from admin_gui.actions.environments import lifecycle

        return _listed(lifecycle.add_existing(local_path(folder)))

    def rename(self, folder: HostPath, name: str) -> list[str]:
        """Renames an environment, or names a copied folder. Returns the entries it disabled."""
        from admin_gui.actions.environments import lifecycle

        return lifecycle.rename(local_path(folder), name, self._request.consent)

    def forget(self, folder_or_name: str) -> None:
        """Takes an environment off the list, also one whose folder is gone. Its files stay."""
        from admin_gui.actions.environments import lifecycle

        lifecycle.forget(self._listed_folder(folder_or_name), self._request.consent)

    def _listed_folder(self, folder_or_name: str) -> Path:
        for folder, name in registry.listed().items():
            if folded(folder_or_name) == folded(name) or registry.real(folder_or_name) == folder:
                return folder
        return registry.locate(folder_or_name)

    @reads
    def preview_clone(self, original: HostPath) -> CopyPreview:
        """Lists the files that a clone takes and leaves."""
        from admin_gui.actions.environments import lifecycle

        return lifecycle.preview_clone(local_path(original))

    def clone(
        self, original: HostPath, folder: HostPath, name: str | None, seen: CopyPreview
    ) -> HostPath:
        """Makes a disabled copy without state or secrets, and with no file that was not `seen`."""
        from admin_gui.actions.environments import lifecycle

        return lifecycle.clone(local_path(original), local_path(folder), name, seen)

    def enable_all(self, folder: HostPath) -> list[str]:
        """Enables every source and target. Returns those that were disabled."""
        from admin_gui.actions.environments import lifecycle

        return lifecycle.enable_all(local_path(folder), self._request.consent)

    @local_only
    def preview_import(self, archive: Path) -> ImportPreview:
        """Tells what an archive on this machine is, and refuses one that holds no environment."""
        from admin_gui.actions.environments import importing

        return importing.preview(archive)

    def import_archive(
        self,
        archive: HostPath,
        folder: HostPath,
        name: str | None = None,
        hold_packages: bool = False,
    ) -> Imported:
        """Makes a disabled environment from an archive. Asks whether its packages may run."""
        from admin_gui.actions.environments import importing

        consent = self._request.consent
        return importing.import_archive(
            local_path(archive), local_path(folder), name, consent, hold_packages=hold_packages
        )


def _listed(folder: Path) -> ListedFolder:
    return ListedFolder(folder, registry.listed()[folder])
