"""Preview: what a target would make of its sources' files. It writes nothing; no source moves."""

from __future__ import annotations

import threading
from collections.abc import Mapping

from admin_gui.actions.running import preview_child, trial_events, unknown_names
from admin_gui.adapter.journal import membership
from admin_gui.adapter.journal.enrolment import key_setting
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.supervisor.worker_config import launch_of
from admin_gui.adapter.workers import trial_input
from admin_gui.adapter.workers.choices import choices_of
from admin_gui.adapter.workers.trial_input import Replayed
from admin_gui.model.entries import Entry
from admin_gui.model.errors import Cancelled
from admin_gui.model.trials import Preview
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.parameters import Stored


def preview(
    loaded: LoadedEnvironment,
    entry: Entry,
    settings: Mapping[str, Stored] | None = None,
    cancel: threading.Event | None = None,
) -> Preview:
    """Previews a target with its saved settings, or with an editor's. Raises `AdminError`."""
    target = trial_events.as_edited(loaded, entry, settings)
    launch = launch_of(loaded, entry, settings)
    target_type = loaded.view.type_of(entry)
    if target_type and not target_type.has_preview:
        raise AdminError(
            f"{entry.name} has no preview: the type {target_type.name} does not define one."
        )

    lines: list[Replayed] = []
    gaps = []
    for source in trial_events.sources_of(loaded, target):
        own_lines, reason = beginnings(loaded, source, cancel)
        lines += own_lines
        if reason or not own_lines:
            gaps.append(f"{source.name}: {reason or 'It holds no events yet.'}")
    if not lines:
        cause = " ".join(gaps) or f"Add a source to {loaded.name} first."
        raise AdminError(f"There is nothing to preview. {cause}")

    unknown_names.learn_names(loaded, [target], cancel)
    name_faults = unknown_names.describe(loaded, target)
    choices = choices_of(target, loaded.environment.context.own)
    try:
        result = preview_child.target_preview(launch, choices, lines, cancel)
    except Cancelled:
        raise
    except AdminError as error:
        raise AdminError(" ".join([str(error), *name_faults])) from None
    source_names = list(dict.fromkeys(line.source for line in lines))
    return Preview(
        result.text,
        source_names,
        gaps,
        name_faults,
        result.is_unconnected,
        result.reason,
        result.libraries_to_install,
    )


def beginnings(
    loaded: LoadedEnvironment, source: Entry, cancel: threading.Event | None
) -> tuple[list[Replayed], str]:
    """Returns the first lines of each of a source's files, and why reading failed, if it did."""
    try:
        lines = _beginnings_in_journal(loaded, source)
        if lines:
            return lines, ""
        peek = preview_child.peek(loaded, source, cancel, wants_names=False)
    except Cancelled:
        raise
    except AdminError as error:
        return [], str(error)
    key = key_setting(loaded, source)
    return [Replayed(source.name, key, text) for text in peek.texts], peek.reason


def _beginnings_in_journal(loaded: LoadedEnvironment, source: Entry) -> list[Replayed]:
    with membership.existing(loaded.folder) as journal:
        if journal is None:
            return []
        member = journal.member_for(source)
        if member is None:
            return []
        return trial_input.beginnings(journal, member)
