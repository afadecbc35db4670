"""The calls of `Host.system`."""

from __future__ import annotations

from pathlib import Path

from admin_gui.actions import system_files
from admin_gui.actions.packages import scaffolding
from admin_gui.environment.folder import holds_environment
from admin_gui.model.entries import Kind
from admin_gui.model.hosts import HostPath, local_path
from admin_gui.model.packages import Package
from admin_gui.model.registration import NewPackage
from admin_gui.packages.scan import catalog
from admin_gui.service.marks import local_only, reads
from admin_gui.service.request import HostCalls


class SystemCalls(HostCalls):
    """Does what concerns the machine, and no one environment."""

    @reads
    def package_at(self, location: str) -> Package:
        """Finds the package at a path, or else the installed distribution of that name."""
        return catalog.package_at(location)

    @reads
    def installed_packages(self) -> list[Package]:
        """Returns the installed distributions that offer types of source or target."""
        return catalog.installed()

    @reads
    def environment_at(self, path: HostPath) -> HostPath | None:
        """Returns the real path of a folder that holds an environment, and None for any other."""
        folder = local_path(path)
        if not holds_environment(folder):
            return None
        return folder.resolve()

    @local_only
    def write_package(self, parent: Path, name: str, kind: Kind) -> NewPackage:
        """Writes a source or target that works into a new folder of its name under `parent`."""
        return scaffolding.write_package(parent, name, kind)

    @local_only
    def install_desktop_entry(self) -> Path:
        """Puts the program into the desktop's menu, and returns the entry's path."""
        return system_files.install_desktop_entry()

    @local_only
    def remove_desktop_entry(self) -> None:
        """Takes the program out of the desktop's menu."""
        system_files.remove_desktop_entry()

    @reads
    def service_unit(self, folder: HostPath) -> str:
        """Returns a systemd unit that runs an environment's adapter as this account."""
        return system_files.service_unit(local_path(folder))
