"""One environment of the user's list, as a front end knows it."""

from __future__ import annotations

import msgspec

from admin_gui.model.environment_view import EnvironmentView
from admin_gui.model.hosts import HostPath, server_of
from admin_gui.model.packages import Package
from admin_gui.model.standard_settings import COLOURS


class ListedEnvironment(msgspec.Struct, eq=False):
    """Holds an environment's `view`, or the `error` that keeps it from opening."""

    folder: HostPath
    name: str
    #: Its entries have their standard settings only, so that no secret is in it.
    view: EnvironmentView | None = None
    error: str = ""
    #: Packages that are new or have changed. Until their scan is in, the view holds their last one.
    unscanned: list[Package] = []
    #: By the name of each source and target, the text in which the tree's filter looks.
    search_texts: dict[str, str] = {}

    @property
    def is_unread(self) -> bool:
        """Whether its server has yet to tell of it."""
        return self.view is None and not self.error

    @property
    def host_name(self) -> str:
        """The server that it is on, unless its name says so. Empty on this machine."""
        server = server_of(self.folder)
        if server is None or self.name.endswith(f" on {server.host}"):
            return ""
        return server.host

    @property
    def title(self) -> str:
        """Its name with its server, such as `Production on db1`."""
        if self.host_name:
            return f"{self.name} on {self.host_name}"
        return self.name

    @property
    def is_protected(self) -> bool:
        """Whether it asks before it is changed or stopped."""
        return self.view is not None and self.view.is_protected

    @property
    def colour(self) -> str:
        """The colour that marks it, such as `#7b8494`."""
        if self.view is None:
            return COLOURS["grey"]
        return self.view.colour
