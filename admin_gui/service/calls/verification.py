"""The calls of `EnvironmentService.verification`."""

from __future__ import annotations

from collections.abc import Sequence

from admin_gui.actions.records import verifying
from admin_gui.actions.versions import auditing
from admin_gui.adapter.verification.obstacles import obstacle
from admin_gui.model.operations import OperationKind
from admin_gui.model.verification import Verification, VerifyProgress
from admin_gui.service.marks import reads, reports
from admin_gui.service.request import EnvironmentCalls


class VerificationCalls(EnvironmentCalls):
    """Compares a mirror with the kept records, and repairs it. No `files` means all."""

    @reads
    @reports(VerifyProgress)
    def verify(self, name: str, files: Sequence[str] = ()) -> Verification:
        """Compares a target, whether the adapter runs or not. Its progress is `VerifyProgress`."""
        request = self._request
        return verifying.verify(self._load(), name, files, request.on_progress, request.cancel)

    @reports(VerifyProgress)
    def repair(self, name: str, files: Sequence[str] = ()) -> Verification:
        """Asks first, writes what the last Verify found damaged, and goes on as `verify`."""
        request = self._request
        consent = request.consent
        with auditing.recorded(self._folder, OperationKind.REPAIR, name, consent, ", ".join(files)):
            return verifying.repair(
                self._load(), name, files, request.on_progress, request.cancel, consent=consent
            )

    @reads
    def latest(self, name: str) -> Verification | None:
        """Returns each file's last comparison, or None if the target has none."""
        return verifying.latest(self._load(), name)

    @reads
    def obstacle(self, name: str) -> str:
        """Tells why a target's type or settings rule a Verify out. Empty if they do not."""
        loaded = self._load()
        return obstacle(loaded, loaded.environment.source_or_target(name))
