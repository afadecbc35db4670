"""Asks before a source or target is removed whose events have not all been delivered."""

from __future__ import annotations

from collections.abc import Iterable

from admin_gui.actions.records import kept_files
from admin_gui.adapter.journal import membership
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.model.consent import Consent, Question
from admin_gui.model.entries import Entry, Kind


def loss_on_removal(loaded: LoadedEnvironment, entry: Entry) -> str:
    """Returns a sentence on each thing that would be lost with an entry, or nothing."""
    losses = [_lost_events(loaded, entry), kept_files.loss_on_removal(loaded.folder, entry)]
    return " ".join(filter(None, losses))


def _lost_events(loaded: LoadedEnvironment, entry: Entry) -> str:
    waiting = membership.undelivered(loaded.folder, entry)
    if not waiting:
        return ""
    if entry.kind == Kind.SOURCE:
        return (
            f"{entry.name} has {waiting:,} events in open transactions, "
            "which will never be delivered."
        )
    return f"{waiting:,} events have not been delivered to {entry.name}, and never will be."


def require_consent(loaded: LoadedEnvironment, removed: Iterable[Entry], consent: Consent) -> None:
    """Asks once about all the events that would be lost with these entries, if there are any."""
    losses = {}
    for entry in removed:
        loss = loss_on_removal(loaded, entry)
        if loss:
            losses[entry.name] = loss
    if losses:
        question = Question(" ".join(losses.values()), ["Remove"])
        # The counts grow while the user reads them, and are no reason to ask again.
        consent.require(question, ("lose events", loaded.folder, sorted(losses)))
