"""Reloads a target from the kept records, or settles its need for that in another way."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from admin_gui.actions.records import load_questions
from admin_gui.actions.records.load_questions import ReloadPlan
from admin_gui.actions.records.saved_target import SavedTarget
from admin_gui.actions.records.upgrading import upgrade_journal
from admin_gui.adapter.journal import membership
from admin_gui.adapter.journal.tables import VERSION
from admin_gui.adapter.loads import holdings, needs
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.status_file import read_status
from admin_gui.environment import registry
from admin_gui.model.consent import NO_CONSENT, Consent
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.loads import (
    LoadChoice,
    LoadNeed,
    NeedCause,
    TargetContents,
    needs_text,
)
from admin_gui.sdk.errors import AdminError


def contents(folder: Path, name: str) -> TargetContents:
    """Returns the files that a target's saved settings give it, with what is kept of each."""
    loaded, entry = _load(folder, name)
    mirrors = loaded.view.mirrors(entry, loaded.settings(entry))
    with membership.existing(folder) as journal:
        member = journal.member_for(entry) if journal else None
        if journal is None or member is None or journal.version < VERSION:
            return TargetContents(mirrors)
        return TargetContents(mirrors, SavedTarget(loaded, entry, journal, member).files)


def reload(
    folder: Path,
    name: str,
    files: Sequence[str] = (),
    *,
    with_refresh: bool = False,
    consent: Consent = NO_CONSENT,
) -> bool:
    """Orders a reload of some files, or of all. Returns whether the target runs."""
    with _opened(*_load(folder, name)) as target:
        plan = target.plan(target.named_files(files), with_refresh=with_refresh)
        target.refuse_unless_loadable(plan)
        paragraphs = [load_questions.reload_text(target.loaded, target.entry, plan)]
        target.ask(paragraphs, ["Reload"], plan.outline, consent)
        target.reload(plan)
    return read_status(folder).is_live(name)


def settle(
    folder: Path,
    name: str,
    choice: LoadChoice | None = None,
    files: Sequence[str] = (),
    *,
    consent: Consent = NO_CONSENT,
) -> LoadChoice | None:
    """Settles the need for a load of some files, or of all. Returns None if there is none.

    Without a `choice` it offers each that there is. Changes only, if it is chosen outright, also
    gives up a load that is ordered or under way.
    """
    loaded, entry = _load(folder, name)
    if not _may_need_a_load(loaded, entry, choice):
        return None
    with _opened(loaded, entry) as target:
        named = target.named_files(files)
        unmet = target.needs(named, with_ordered=choice == LoadChoice.CHANGES_ONLY)
        if not unmet:
            return None
        plan = target.plan(named or _files_to_reload(unmet))
        offered = _offered(target, unmet, plan, choice)
        paragraphs = [_heading(target, unmet)]
        if choice is None and LoadChoice.RELOAD not in offered:
            paragraphs.append(target.why_reload_is_no_help(unmet, plan))
        for each in offered:
            if each == LoadChoice.RELOAD:
                paragraphs.append(f"{each}: {load_questions.reload_text(loaded, entry, plan)}")
            else:
                paragraphs.append(load_questions.choice_text(each, entry.name))
        chosen = LoadChoice(target.ask(paragraphs, offered, (unmet, plan.outline), consent))
        if chosen == LoadChoice.RELOAD:
            target.reload(plan)
        elif chosen == LoadChoice.CHANGES_ONLY:
            target.go_on_with_changes_only(named, plan)
        else:
            target.go_on_at_new_address(named)
    return chosen


def may_have_to_settle(folder: Path, name: str) -> bool:
    """Returns False if `settle` would find no need for a load."""
    try:
        loaded, entry = _load(folder, name)
        return _may_need_a_load(loaded, entry, None)
    except AdminError:
        return True  # `settle` then says what is wrong


def _load(folder: Path, name: str) -> tuple[LoadedEnvironment, Entry]:
    loaded = LoadedEnvironment.load(folder)
    entry = loaded.environment.source_or_target(name)
    if entry.kind != Kind.TARGET:
        raise AdminError(f"{entry.name} is a source, and only a target can be loaded.")
    return loaded, entry


def _may_need_a_load(loaded: LoadedEnvironment, entry: Entry, choice: LoadChoice | None) -> bool:
    """Tells cheaply whether `settle` can have anything to do.

    The window asks after each save, and must then meet neither the work nor the errors of a choice.
    """
    with membership.existing(loaded.folder) as journal:
        member = journal.member_for(entry) if journal else None
        if journal is None or member is None:
            return False
        if choice is not None:
            return True
        state = holdings.state_as_saved(loaded, entry, journal, member)
        return bool(needs.unmet(state, journal, member))


@contextlib.contextmanager
def _opened(loaded: LoadedEnvironment, entry: Entry) -> Iterator[SavedTarget]:
    folder = loaded.folder
    registry.refuse_copy(loaded.environment)
    if loaded.view.type_of(entry) is None:
        raise AdminError(loaded.view.why_missing(entry))
    upgrade_journal(loaded)
    consequence = "its setting First start decides what it gets"
    with membership.started(folder, entry, consequence) as (journal, member):
        yield SavedTarget(loaded, entry, journal, member)


def _files_to_reload(unmet: Sequence[LoadNeed]) -> list[str] | None:
    if any(need.cause == NeedCause.DESTINATION or not need.files for need in unmet):
        return None
    return sorted({file for need in unmet for file in need.files})


def _offered(
    target: SavedTarget, unmet: Sequence[LoadNeed], plan: ReloadPlan, choice: LoadChoice | None
) -> list[LoadChoice]:
    has_moved = any(need.cause == NeedCause.DESTINATION for need in unmet)
    if choice == LoadChoice.RELOAD:
        target.refuse_unless_loadable(plan)
    if choice == LoadChoice.SAME_DATA and not has_moved:
        raise AdminError(
            f"{target.entry.name} has no new address to which its data may have been moved. "
            f"{needs_text(unmet)}"
        )
    if choice:
        return [choice]
    offered = [LoadChoice.CHANGES_ONLY]
    if not target.why_reload_is_no_help(unmet, plan):
        offered.insert(0, LoadChoice.RELOAD)
    if has_moved:
        offered.append(LoadChoice.SAME_DATA)
    return offered


def _heading(target: SavedTarget, unmet: Sequence[LoadNeed]) -> str:
    if target.given.mirrors:
        return f"{target.entry.name} needs a load. {needs_text(unmet)}"
    return f"{target.entry.name} can be given the present records. {needs_text(unmet)}"
