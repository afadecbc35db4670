"""Preview: what a target would make of its sources' files. Nothing is written, and no source moves."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec

from admin_gui.actions.running import trial_events
from admin_gui.adapter.journal import known_names, membership, upgrade
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.supervisor.worker_config import launch_of
from admin_gui.adapter.workers import trial_input
from admin_gui.adapter.workers.trial_input import Replayed
from admin_gui.model import standard_settings as standard
from admin_gui.model.entries import Entry
from admin_gui.model.errors import Cancelled
from admin_gui.model.known_names import KnownNames
from admin_gui.packages.launch import Launch
from admin_gui.packages.process.child import Child
from admin_gui.packages.process.masking import masker
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.parameters import Stored


class Preview(NamedTuple):
    text: str
    #: The names of the sources that it stands on.
    sources: list[str]
    #: For each source that gave nothing, or less than it has: its name and why.
    gaps: list[str]


def preview(
    setup: LoadedEnvironment,
    entry: Entry,
    settings: Mapping[str, Stored] | None = None,
    cancel: threading.Event | None = None,
) -> Preview:
    """With the saved settings, or an editor's. Raises `AdminError`."""
    edited = trial_events.as_edited(entry, settings)
    launch = launch_of(setup, entry, settings)
    if (found := setup.view.type_of(entry)) and not found.has_preview:
        raise AdminError(f"{entry.name} has no preview: the type {found.name} does not define one.")
    lines: list[Replayed] = []
    gaps = []
    for source in trial_events.sources_of(setup, edited):
        try:
            more, reason = _beginnings(setup, source, cancel)
        except Cancelled:
            raise
        except AdminError as error:
            more, reason = [], str(error)
        lines += more
        if reason or not more:
            gaps.append(f"{source.name}: {reason or 'It holds no events yet.'}")
    if not lines:
        raise AdminError(
            f"There is nothing to preview. {' '.join(gaps) or f'Add a source to {setup.name} first.'}"
        )
    text, reason, _ = _ask(launch, cancel, lines=lines, selection=standard.selection(edited))
    if reason:
        raise AdminError(reason)
    return Preview(text, [*dict.fromkeys(line.source for line in lines)], gaps)


def _beginnings(
    setup: LoadedEnvironment, source: Entry, cancel: threading.Event | None
) -> tuple[list[Replayed], str]:
    with membership.existing(setup.folder) as journal:
        member = journal.member("source", source.name) if journal else None
        if journal and member and (lines := trial_input.beginnings(journal, member)):
            return lines, ""
    texts, reason, _ = _peek(setup, source, cancel, wants_names=False)
    return [
        Replayed(source.name, trial_events.key_of(setup, source), text) for text in texts or ()
    ], reason


def learn_names(
    setup: LoadedEnvironment, source: Entry, cancel: threading.Event | None = None
) -> None:
    """Notes the names in a source that has never run, if all that it holds can be read without moving it."""
    with membership.existing(setup.folder) as journal:
        member = journal.member("source", source.name) if journal else None
        if journal and member and journal.offset(member) is not None:
            return
    if names := _peek(setup, source, cancel, wants_names=True).names:
        known_names.write(setup.folder, source.name, msgspec.convert(names, KnownNames))


class _Answer(NamedTuple):
    result: Any
    #: Why it failed.
    reason: str
    names: Any


def _peek(
    setup: LoadedEnvironment, source: Entry, cancel: threading.Event | None, *, wants_names: bool
) -> _Answer:
    as_written = upgrade.takes_values_as_written(setup, source)
    return _ask(
        launch_of(setup, source),
        cancel,
        takes_values_as_written=as_written,
        wants_names=wants_names,
    )


def _ask(launch: Launch, cancel: threading.Event | None, **job: object) -> _Answer:
    step, answer = "Loading", {"result": None, "reason": "", "secrets": launch.secrets}
    job["launch"] = launch.to_json()
    with Child(
        "admin_gui.adapter.workers.preview_worker", job, launch.time_limit, cancel=cancel
    ) as child:
        for message in child:
            step, answer = message.get("step", step), {**answer, **message}
            child.restart_clock(launch.time_limit)
    assert child.ending
    mask, result = masker(answer["secrets"] or ()), answer["result"]
    reason = str(answer["reason"]) if child.ending.how == "finished" else child.ending.reason(step)
    return _Answer(
        mask(result) if isinstance(result, str) else result, mask(reason), answer.get("names")
    )
