"""Asks before a source or target is removed whose events have not all been delivered."""

from __future__ import annotations

from collections.abc import Iterable

from admin_gui.actions.records import kept_files
from admin_gui.adapter.journal import membership
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment.folder import set_aside_folder
from admin_gui.model.consent import Consent, Question
from admin_gui.model.entries import Entry, Kind
from admin_gui.sdk.plurals import counted


def loss_on_removal(loaded: LoadedEnvironment, entry: Entry) -> str:
    """Returns a sentence on each thing that would be lost with an entry, or nothing."""
    losses = [
        _lost_events(loaded, entry),
        _events_set_aside(loaded, entry),
        kept_files.loss_on_removal(loaded.folder, entry),
    ]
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


def _events_set_aside(loaded: LoadedEnvironment, entry: Entry) -> str:
    if not set_aside_folder(loaded.folder).is_dir():
        return ""
    # Most environments have never had anything set aside, and need not load these modules.
    from admin_gui.adapter.set_aside.listing import count_waiting

    waiting = count_waiting(loaded.folder, entry)
    if not waiting:
        return ""
    return f"Its list has {counted(waiting, 'event')} set aside, which can then not be resent."


def before_changing_types(
    loaded: LoadedEnvironment, changed: Iterable[Entry], consent: Consent
) -> None:
    """Asks before sources get another type, which cannot complete their open transactions."""
    sources = [entry for entry in changed if entry.kind == Kind.SOURCE]
    losses = {entry.name: _lost_events(loaded, entry) for entry in sources}
    names = sorted(name for name, loss in losses.items() if loss)
    if names:
        sentences = ["A source of another type begins anew.", *(losses[name] for name in names)]
        question = Question(" ".join(sentences), ["Change the Type"])
        consent.require(question, ("change types", loaded.folder, names))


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
