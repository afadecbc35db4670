"""The user's list of environments: those of this machine, and those on servers."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from admin_gui.environment import registry, server_list
from admin_gui.environment.folder import CONTEXT
from admin_gui.model import naming
from admin_gui.model.connection import CallCutOff
from admin_gui.model.entries import MAX_NAME, folded, valid_name
from admin_gui.model.environment_list import ListedFolder, ask_before_forgetting
from admin_gui.model.hosts import HostPath, Server, ServerPath, is_url, server_of
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.shell import command_line
from admin_gui.service.interface import Host

if TYPE_CHECKING:
    from admin_gui.model.transfers import CopyPreview, Imported

Made = TypeVar("Made")
T = TypeVar("T")

#: What a name leaves free for the number that may have to follow it.
_ROOM_FOR_NUMBER = 4


class UserList:
    """Has the host of an environment do the work, and keeps the list on this machine right.

    A server's environment is listed under a name of the user's own, which by default is its name.
    """

    def __init__(self, host: Host) -> None:
        self._host = host

    def listed(self) -> list[ListedFolder]:
        """Returns the list, with the servers' environments last. It connects to nothing."""
        on_servers = [ListedFolder(folder, name) for folder, name in server_list.listed().items()]
        return self._host.environments.listed() + on_servers

    def locate(self, text: str, *, asks_server: bool = False) -> HostPath:
        """Finds an environment by its folder, its context.xml, its URL, or its name in the list.

        A server is asked about a URL that is not listed. With `asks_server` it is asked about a
        listed folder too, since one that has gone would pass for one in which nothing runs.
        """
        folder = self._find(text)
        for listed_folder, name in _readable_server_list().items():
            if listed_folder == folder and asks_server:
                self._refuse_if_gone(listed_folder, name)
            if listed_folder != folder and folded(name) == folded(text):
                raise AdminError(
                    f'"{text}" may mean {folder} on this machine, or {listed_folder} in your list. '
                    "Give the one that you mean in full."
                )
        return folder

    def connect(
        self, folder: HostPath, name: str | None = None, in_place_of: HostPath | None = None
    ) -> ListedFolder:
        """Lists an environment. Raises `CopiedFolder` for one that must be renamed first."""
        if not isinstance(folder, ServerPath):
            return self._host.environments.add(folder)
        if folder.server.program:
            from admin_gui.service.remote import connections  # no local command needs it

            # A call alone would use the program that the list has so far.
            connections.reconnect(folder.server, self._host.request.cancel)
        real_folder = self._real_folder(folder)
        name = _unused_name(name, folder, real_folder, in_place_of)
        present_name = server_list.listed().get(real_folder)
        if isinstance(in_place_of, ServerPath):
            present_name = server_list.listed().get(in_place_of, present_name)

        def remember(added: ListedFolder) -> ListedFolder:
            return _remember(folder, added.folder, name or present_name or added.name, in_place_of)

        return _call_and_remember(
            partial(self._host.at(folder).environments.add, real_folder), remember
        )

    def suggest(self, wanted_name: str, server: Server | None = None) -> ListedFolder:
        """Returns a free name for a new environment, and the folder that it gets by default."""
        name = naming.free_name(wanted_name, registry.folder_named_anywhere)
        return self._host.at(server).environments.suggest(name)

    def create(self, folder: HostPath, name: str | None = None, demo: bool = False) -> ListedFolder:
        """Makes an empty environment or the Demo, named after its folder unless a name is given."""
        if not isinstance(folder, ServerPath):
            return self._host.environments.create(folder, name, demo)
        environments = self._host.at(folder).environments
        create = partial(environments.create, folder, _unused_name(name, folder), demo)
        return _call_and_remember(create, lambda made: _remember(folder, made.folder, made.name))

    def clone(
        self, original: HostPath, folder: HostPath, name: str | None, seen: CopyPreview
    ) -> HostPath:
        """Makes a disabled copy on the same host, with no file that was not `seen`."""
        refuse_other_host(original, folder)
        if not isinstance(folder, ServerPath):
            return self._host.environments.clone(original, folder, name, seen)
        environments = self._host.at(folder).environments
        clone = partial(environments.clone, original, folder, _unused_name(name, folder), seen)
        return _call_and_remember(
            clone, lambda made: _remember(folder, made, name or made.name).folder
        )

    def import_archive(
        self,
        archive: HostPath,
        folder: HostPath,
        name: str | None = None,
        hold_packages: bool = False,
    ) -> Imported:
        """Makes a disabled environment from an archive. Asks whether its packages may run."""
        from admin_gui.service import carrying  # only now, since every command imports this module

        if isinstance(folder, ServerPath):
            name = _unused_name(name, folder)
        environments = self._host.at(folder).environments

        def remember(imported: Imported) -> Imported:
            if isinstance(folder, ServerPath):
                _remember(folder, imported.folder, imported.name)
            return imported

        with carrying.uploaded(self._host.request, server_of(folder), archive) as there:
            unpack = partial(environments.import_archive, there, folder, name, hold_packages)
            return _call_and_remember(unpack, remember)

    def rename(self, folder: HostPath, name: str) -> list[str]:
        """Renames an environment, or names a copied folder. Returns the entries it disabled."""
        if not isinstance(folder, ServerPath):
            return self._host.environments.rename(folder, name)
        real_folder = self._real_folder(folder)
        _unused_name(name, real_folder)

        def remember(disabled: list[str]) -> list[str]:
            _remember(folder, real_folder, name)
            return disabled

        rename = partial(self._host.at(folder).environments.rename, real_folder, name)
        return _call_and_remember(rename, remember)

    def forget(self, text: str) -> None:
        """Takes an environment off the list, without connecting. Its files stay."""
        folder = ServerPath.from_url(text) if is_url(text) else server_list.folder_named(text)
        if folder is None:
            self._host.environments.forget(text)
            return
        name = server_list.listed().get(folder)
        if name is None:
            raise AdminError(f"{folder} is not in your list.").with_command("target-admin list")
        ask_before_forgetting(ListedFolder(folder, name), self._host.request.consent)
        server_list.forget(folder)

    def _find(self, text: str) -> HostPath:
        if is_url(text):
            folder = ServerPath.from_url(text)
            if folder in server_list.listed():
                return folder
            return self._real_folder(folder)
        try:
            return self._host.environments.locate(text)
        except AdminError:
            on_server = server_list.folder_named(text)
            if on_server is None:
                raise
            return on_server

    def _refuse_if_gone(self, folder: ServerPath, name: str) -> None:
        if self._host.at(folder).system.environment_at(folder) is None:
            raise AdminError(
                f'"{name}" is listed at {folder}, where there is no environment now. '
                "If it has moved, forget it and connect to its new place."
            ).with_command(command_line("target-admin", "forget", name))

    def _real_folder(self, folder: ServerPath) -> ServerPath:
        """Returns a folder's path without links, which only its server can tell.

        Raises `AdminError` if it is no environment.
        """
        if folder.name == CONTEXT:
            folder = folder.parent
        found = self._host.at(folder).system.environment_at(folder)
        if not isinstance(found, ServerPath):
            raise AdminError(f"{folder} is not a folder with a {CONTEXT}.")
        return ServerPath(folder.server, found.text)


def refuse_other_host(original: HostPath, folder: HostPath) -> None:
    """Raises `AdminError` unless a clone would lie on its original's host."""
    if server_of(original) != server_of(folder):
        raise AdminError(
            f"A clone lies on its original's machine, and {folder} does not. "
            "To go to another, export the environment and import it there."
        )


def _readable_server_list() -> dict[ServerPath, str]:
    try:
        return server_list.listed()
    except AdminError:
        return {}  # a damaged list must keep no adapter from being stopped by its path


def _call_and_remember(call: Callable[[], Made], remember: Callable[[Made], T]) -> T:
    """Makes a call on a server, and has `remember` put its result into the list.

    If the call is cut off, that happens once the caller has asked what came of it.
    """
    try:
        made = call()
    except CallCutOff as cut_off:
        find_out: Callable[[], Any] = cut_off.find_out
        cut_off.find_out = lambda: _call_and_remember(find_out, remember)
        raise
    return remember(made)


def _unused_name(name: str | None, *besides: HostPath | None) -> str | None:
    """Returns a name that the user has given, unless another environment is listed under it."""
    if name is None:
        return None
    name = valid_name(name)
    other = registry.folder_named_anywhere(name)
    if other and other not in besides:
        raise registry.name_taken(name, other)
    return name


def _remember(
    given: ServerPath, found: HostPath, name: str, in_place_of: HostPath | None = None
) -> ListedFolder:
    """Lists the folder that a server has `found` for the `given` one, under a free name."""
    assert isinstance(found, ServerPath)
    folder = ServerPath(given.server, found.text)

    def is_taken(candidate: str) -> bool:
        return registry.folder_named_anywhere(candidate) not in (None, folder, in_place_of)

    name = valid_name(name)
    if is_taken(name):
        with_host = f"{name} on {folder.server.host}"[: MAX_NAME - _ROOM_FOR_NUMBER]
        name = naming.free_name(with_host, is_taken)
    server_list.remember(folder, name, in_place_of)
    return ListedFolder(folder, name)
