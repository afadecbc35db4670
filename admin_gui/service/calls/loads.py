"""The calls of `EnvironmentService.loads`."""

from __future__ import annotations

from collections.abc import Sequence

from admin_gui.actions.records import reloading
from admin_gui.actions.versions import auditing
from admin_gui.model.loads import LoadChoice, TargetContents
from admin_gui.model.operations import OperationKind
from admin_gui.service.marks import reads
from admin_gui.service.request import EnvironmentCalls


class LoadCalls(EnvironmentCalls):
    """Loads a target from the kept records. Without `files`, a call concerns all of its files."""

    @reads
    def contents(self, name: str) -> TargetContents:
        """Returns the files that a target is given, with what is kept of each."""
        return reloading.contents(self._folder, name)

    def reload(self, name: str, files: Sequence[str] = (), with_refresh: bool = False) -> bool:
        """Orders a reload, and returns whether the target runs, and so begins at once.

        `with_refresh` has a target that appends get a `refresh` before each whole file.
        """
        consent = self._request.consent
        with auditing.recorded(self._folder, OperationKind.RELOAD, name, consent, ", ".join(files)):
            return reloading.reload(
                self._folder, name, files, with_refresh=with_refresh, consent=consent
            )

    def settle(
        self, name: str, choice: LoadChoice | None = None, files: Sequence[str] = ()
    ) -> LoadChoice | None:
        """Settles a target's need for a load. Without `choice`, it offers each that there is.

        It returns what was chosen, or None if no load is needed.
        """
        consent = self._request.consent
        with auditing.recorded(self._folder, OperationKind.RELOAD, name, consent) as outcome:
            chosen = reloading.settle(self._folder, name, choice, files, consent=consent)
            outcome.detail = ", ".join(files)
            if chosen is None:
                outcome.has_happened = False
            elif chosen != LoadChoice.RELOAD:
                outcome.kind = OperationKind.SKIP_LOAD
                outcome.detail = ", ".join([chosen.lower(), *files])
        return chosen
