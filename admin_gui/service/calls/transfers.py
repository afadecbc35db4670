"""The calls of `EnvironmentService.transfers`."""

from __future__ import annotations

from pathlib import Path

from admin_gui.actions.environments import accepting, backing_up, bundling, exporting, promoting
from admin_gui.actions.packages import registering
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.model.differences import Difference
from admin_gui.model.packages import Package
from admin_gui.model.records import Backup
from admin_gui.model.transfers import Bundle, CopyPreview, PromotionPreview
from admin_gui.service.request import EnvironmentCalls


class TransferCalls(EnvironmentCalls):
    """Carries settings and packages into and out of an environment."""

    def pack(self, names: list[str]) -> Bundle:
        """Packs sources and targets with their packages, for another environment's `promote`."""
        return bundling.pack(self._load(), names)

    def preview_promotion(self, bundle: Bundle) -> PromotionPreview:
        """Returns what another environment's bundle would change here."""
        return promoting.preview(self._load(), bundle)

    def promote(
        self, bundle: Bundle, left_out: list[Difference], token: str | None = None, reason: str = ""
    ) -> None:
        """Applies a bundle. Asks first, unless it has the `token` of a preview that still holds.

        `reason` is what the user has typed beside that preview.
        """
        consent = self._request.consent
        if reason:
            consent = consent.with_reason(reason)
        if token:
            consent = consent.adding(token)
        promoting.promote(self._load(), bundle, left_out, consent)

    def preview_export(self) -> CopyPreview:
        """Lists the files that an export takes and leaves."""
        return exporting.preview(self._load())

    def export(self, archive: Path, seen: CopyPreview, may_replace: bool = False) -> None:
        """Writes an archive with no file that was not `seen`. Asks before it replaces one."""
        consent = self._request.consent
        exporting.export(self._load(), archive, seen, consent, may_replace=may_replace)

    def back_up(self, archive: Path, may_replace: bool = False) -> Backup:
        """Writes an archive with the state and the secrets. Asks before it replaces one."""
        request = self._request
        return backing_up.back_up(
            self._load(), archive, request.consent, request.cancel, may_replace=may_replace
        )

    def accept(self, location: str | None = None) -> list[Package]:
        """Lets all withheld packages run, or the one at a location. Asks first."""
        loaded = self._load()
        only = registering.registered(loaded, location) if location else None
        return accepting.accept(loaded, only, self._request.consent)

    def _load(self) -> LoadedEnvironment:
        return LoadedEnvironment.load(self._folder, self._request.cancel)
