"""The calls of `EnvironmentService.transfers`."""

from __future__ import annotations

from admin_gui.actions.environments import accepting, backing_up, bundling, exporting, promoting
from admin_gui.actions.packages import registering
from admin_gui.model.differences import Difference
from admin_gui.model.hosts import HostPath, local_path
from admin_gui.model.packages import Package
from admin_gui.model.records import Backup
from admin_gui.model.transfers import Bundle, CopyPreview, Promoted, PromotionPreview
from admin_gui.service.marks import reads, while_connected
from admin_gui.service.request import EnvironmentCalls


class TransferCalls(EnvironmentCalls):
    """Carries settings and packages into and out of an environment.

    A front end makes these calls through `Promotions` and `CallerFiles`, since every path here is
    the host's. A `packages_file` is a staged one that holds a bundle's packages in its place.
    """

    @while_connected
    def pack(self, names: list[str], packages_file: HostPath | None = None) -> Bundle:
        """Packs sources and targets with their packages, for another environment's `promote`."""
        bundle = bundling.pack(self._load(), names)
        if packages_file is None:
            return bundle
        return bundling.put_packages_apart(bundle, local_path(packages_file))

    @reads
    def preview_promotion(
        self, bundle: Bundle, packages_file: HostPath | None = None
    ) -> PromotionPreview:
        """Returns what another environment's bundle would change here."""
        return promoting.preview(self._load(), _whole(bundle, packages_file))

    def promote(
        self,
        bundle: Bundle,
        left_out: list[Difference],
        token: str | None = None,
        reason: str = "",
        packages_file: HostPath | None = None,
    ) -> Promoted:
        """Applies a bundle. Asks first, unless it has the `token` of a preview that still holds.

        `reason` is what the user has typed beside that preview.
        """
        consent = self._request.consent
        if reason:
            consent = consent.with_reason(reason)
        if token:
            consent = consent.adding(token)
        return promoting.promote(self._load(), _whole(bundle, packages_file), left_out, consent)

    @reads
    def preview_export(self) -> CopyPreview:
        """Lists the files that an export takes and leaves."""
        return exporting.preview(self._load())

    def export(self, archive: HostPath, seen: CopyPreview, may_replace: bool = False) -> None:
        """Writes an archive with no file that was not `seen`. Asks before it replaces one."""
        consent = self._request.consent
        exporting.export(self._load(), local_path(archive), seen, consent, may_replace=may_replace)

    def back_up(
        self, archive: HostPath, may_replace: bool = False, with_secrets: bool = True
    ) -> Backup:
        """Writes an archive with the state. Asks before it replaces one."""
        return backing_up.back_up(
            self._load(),
            local_path(archive),
            self._request.consent,
            self._request.cancel,
            may_replace=may_replace,
            with_secrets=with_secrets,
        )

    def accept(self, location: str | None = None) -> list[Package]:
        """Lets all withheld packages run, or the one at a location. Asks first."""
        loaded = self._load()
        only = registering.registered(loaded, location) if location else None
        return accepting.accept(loaded, only, self._request.consent)


def _whole(bundle: Bundle, packages_file: HostPath | None) -> Bundle:
    if packages_file is None:
        return bundle
    return bundling.with_packages_from(bundle, local_path(packages_file))
