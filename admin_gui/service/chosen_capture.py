"""A capture whose files may lie partly on this computer and partly on a server."""

from __future__ import annotations

import contextlib
import threading
from typing import NamedTuple

import msgspec

from admin_gui.model.hosts import HostPath, Server, pure_path, server_of
from admin_gui.sdk.inspection import Capture, Definitions, ElementRange, InspectionTotals
from admin_gui.service import Host, Request
from admin_gui.service.carrying import uploaded

#: The window reads a capture twice at once. The second reading then finds its files uploaded.
_ONE_UPLOAD_AT_A_TIME = threading.Lock()


class ChosenCapture(NamedTuple):
    """Is read on the server if any of its files lies there. The others are then uploaded."""

    file: HostPath | None
    fdt: HostPath | None
    ddm: HostPath | None
    #: Without their files.
    definitions: Definitions
    code_page: int | None

    def inspect(self, wanted: ElementRange, request: Request) -> InspectionTotals:
        """Reads it. The progress is that of `Host.captures.inspect`, after that of any upload."""
        with contextlib.ExitStack() as uploads:

            def on_host(path: HostPath | None) -> str | None:
                if path is None:
                    return None
                with _ONE_UPLOAD_AT_A_TIME:
                    there = uploads.enter_context(uploaded(request, self._server, path, keep=True))
                return str(pure_path(there))

            definitions = msgspec.structs.replace(
                self.definitions, fdt=on_host(self.fdt), ddm=on_host(self.ddm)
            )
            capture = Capture(on_host(self.file), definitions, self.code_page)
            return Host(request).at(self._server).captures.inspect(capture, wanted)

    @property
    def _server(self) -> Server | None:
        return server_of(self.file) or server_of(self.fdt) or server_of(self.ddm)
