"""Carries a bundle from the environment that packs it to the one that takes it, on any hosts."""

from __future__ import annotations

import contextlib
import io
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from admin_gui.model.differences import Difference
from admin_gui.model.hosts import HostPath, server_of
from admin_gui.model.transfers import (
    Bundle,
    BundledPackage,
    Promoted,
    PromotionPreview,
    Provenance,
)
from admin_gui.sdk.errors import AdminError
from admin_gui.service import carrying
from admin_gui.service.interface import EnvironmentService

#: What the progress calls a bundle's packages.
_PACKAGES = "packages"
#: They are held in memory.
_MOST_BYTES = 2**30


class Promotions:
    """One environment's side of a promotion. Packages cross as a file, with `CarryProgress`.

    It is the caller who tells a destination where a bundle comes from, and never a server.
    """

    def __init__(self, service: EnvironmentService) -> None:
        self._service = service
        self._request = service.request
        self._server = server_of(service.folder)

    def pack(self, names: list[str]) -> Bundle:
        """Packs sources and targets with their packages, for another environment."""
        transfers = self._service.transfers
        if self._server is None:
            return transfers.pack(names)
        content = bytearray()
        with carrying.downloaded_content(
            self._request, self._server, _PACKAGES, content.extend, _MOST_BYTES
        ) as there:
            bundle = transfers.pack(names, there)
        try:
            packages = msgspec.msgpack.decode(content, type=list[BundledPackage])
        except (msgspec.DecodeError, ValueError) as error:
            raise AdminError(f"{self._server} has sent faulty packages: {error}.") from None
        return replace(bundle, folder=self._service.folder, packages=packages)

    def preview(self, bundle: Bundle) -> PromotionPreview:
        """Returns what another environment's bundle would change here."""
        with self._arrived(bundle, keep=True) as (arrived, packages_file):
            return self._service.transfers.preview_promotion(arrived, packages_file)

    def promote(
        self, bundle: Bundle, left_out: list[Difference], token: str | None = None, reason: str = ""
    ) -> Promoted:
        """Applies a bundle. Asks first, unless it has the `token` of a preview that still holds."""
        with self._arrived(bundle, keep=False) as (arrived, packages_file):
            return self._service.transfers.promote(arrived, left_out, token, reason, packages_file)

    @contextlib.contextmanager
    def _arrived(self, bundle: Bundle, *, keep: bool) -> Iterator[tuple[Bundle, HostPath | None]]:
        """Yields the bundle as this host is to get it, and the file of its packages if any."""
        origin = server_of(bundle.folder)
        if origin == self._server:
            bundle = replace(bundle, provenance=Provenance.SAME_HOST)
        elif origin is None:
            bundle = replace(bundle, provenance=Provenance.CALLER, folder=None)
        else:
            bundle = replace(bundle, provenance=Provenance.SERVER, folder=None)
        if self._server is None or not bundle.packages:
            yield bundle, None
            return
        content = io.BytesIO(carrying.encoded(bundle.packages, "The packages"))
        with carrying.uploaded_content(
            self._request, self._server, _PACKAGES, content, "a package", keep=keep
        ) as there:
            yield replace(bundle, packages=[]), there
