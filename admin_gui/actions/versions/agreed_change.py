"""Makes a change that the user has seen whole, and has agreed to."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from admin_gui.actions.settings.saving import editing
from admin_gui.actions.versions import snapshots
from admin_gui.actions.versions.snapshots import FilesSnapshot
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment.change import Change, ChangedMeanwhile
from admin_gui.model.consent import Consent


@contextlib.contextmanager
def editing_as_agreed(
    shown: FilesSnapshot, summary: str, consent: Consent
) -> Iterator[tuple[Change, LoadedEnvironment]]:
    """Edits an environment that is still as it was `shown`. A protected one does not ask again."""
    with editing(shown.loaded, summary, consent, is_agreed=True) as (change, loaded):
        if snapshots.current(loaded).state() != shown.state():
            raise ChangedMeanwhile(loaded.name)
        yield change, loaded
