"""Lists an environment's kept files, and makes a broken one whole on the operator's word."""

from __future__ import annotations

import threading
from pathlib import Path

from admin_gui.adapter.journal.store import journal_path
from admin_gui.adapter.log import log_file
from admin_gui.adapter.records import folding, listing, room
from admin_gui.adapter.records.listing import InitialState, PresentFiles
from admin_gui.adapter.records.rules import keeps, names_not_kept
from admin_gui.adapter.records.states import SourceRules
from admin_gui.adapter.records.store import records_path
from admin_gui.environment.folder import Environment
from admin_gui.model.consent import NO_CONSENT, Consent, Question
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.errors import raise_if_cancelled
from admin_gui.model.loads import file_list
from admin_gui.model.log import LogLevel
from admin_gui.model.records import KeptRecordsSummary
from admin_gui.model.standard_settings import records_limit
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.origins import names_file
from admin_gui.sdk.plurals import counted


def summary(folder: Path, cancel: threading.Event | None = None) -> KeptRecordsSummary:
    """Returns what is kept, with the effect of all that the journal holds."""
    limit = records_limit(Environment.load(folder).context)
    files = []
    used_bytes = 0
    if journal_path(folder).exists():
        with listing.present_files(folder, lambda: raise_if_cancelled(cancel)) as present:
            files = present.summaries()
            used_bytes = present.used_bytes
    return KeptRecordsSummary(files, used_bytes, room.allowed_bytes(folder, limit))


def loss_on_removal(folder: Path, entry: Entry) -> str:
    """Returns a sentence on the kept records that only a new initial state would bring back."""
    if entry.kind != Kind.SOURCE or not records_path(folder).exists():
        return ""
    records = sum(file.records for file in listing.files_beyond_journal(folder, entry))
    if not records:
        return ""
    return (
        f"{entry.name} has {counted(records, 'kept record')} to load and verify targets from. "
        "They are deleted, and restoring it does not bring them back."
    )


def ask_before_erasing(before: Environment, after: Environment, consent: Consent) -> None:
    """Asks before new settings erase records that only a new initial state would bring back."""
    folder = before.folder
    if not records_path(folder).exists():
        return
    limit = records_limit(after.context)
    erased = []
    staying = []
    for source in before.entries(Kind.SOURCE):
        rules = SourceRules(not_kept=names_not_kept(after.find(source.name) or source))
        for file in listing.files_beyond_journal(folder, source):
            if limit and keeps(rules, file):
                staying.append(file)
            else:
                erased.append(file)
    if limit < records_limit(before.context):
        staying.sort(key=lambda file: file.size)
        while sum(file.size for file in staying) > limit:
            erased.append(staying.pop())
    if not erased:
        return
    names = sorted({file.name for file in erased})
    records = counted(sum(file.records for file in erased), "kept record")
    text = (
        f"This erases {records} of {file_list(names)}, from which targets are loaded and verified. "
        "Only a new initial state brings them back."
    )
    consent.require(Question(text, ["Erase"]), ("erase records", folder, names))


def delete_those_of_removed_sources(folder: Path) -> None:
    """Deletes kept records at once that would else go when events are next folded."""
    if records_path(folder).exists() and journal_path(folder).exists():
        folding.fold(folder, 0)


def confirm_initial_state(
    folder: Path,
    source_name: str,
    file_name: str,
    consent: Consent = NO_CONSENT,
    cancel: threading.Event | None = None,
) -> None:
    """Takes what has come since a file broke as all of it. It asks first.

    The file is named as `FILE` or `ORIGIN:FILE`.
    """
    entry = Environment.load(folder).source_or_target(source_name)
    if entry.kind != Kind.SOURCE:
        raise AdminError(f"{entry.name} is a target. Name the source whose file it is.")
    if not journal_path(folder).exists():
        raise _no_such_file(entry.name, file_name)
    with listing.present_files(folder, lambda: raise_if_cancelled(cancel)) as present:
        initial_states = _initial_states(present, entry.name, file_name)
        # Changes may flow while the operator reads. An initial state that grows is another one.
        shown = [(each.file.id, each.gap, each.file.last_populate) for each in initial_states]
        consent.require(_question(entry.name, initial_states), ("confirm", folder, shown))
        for initial_state in initial_states:
            present.confirm(initial_state)
    text = f"{log_file.account()} has confirmed the initial state of {file_name} as complete."
    log_file.add_message(folder, LogLevel.WARNING, entry.name, text)


def _initial_states(present: PresentFiles, source_name: str, file_name: str) -> list[InitialState]:
    source = present.journal.member(Kind.SOURCE, source_name)
    files = present.of_source(source) if source else []
    files = [file for file in files if names_file(file_name, file.name, file.origin)]
    if not files:
        raise _no_such_file(source_name, file_name)
    if not any(map(present.is_broken, files)):
        raise AdminError(f"{file_name} of {source_name} is not broken, so it needs no confirming.")
    initial_states = list(filter(None, map(present.initial_state, files)))
    if not initial_states:
        raise AdminError(
            f"No initial state of {file_name} has been kept since it broke. "
            f"Have {source_name} send one, and confirm it when all of it has come."
        )
    return initial_states


def _no_such_file(source_name: str, file_name: str) -> AdminError:
    return AdminError(f'{source_name} has no kept file "{file_name}".')


def _question(source_name: str, initial_states: list[InitialState]) -> Question:
    first = initial_states[0]
    newer = sum(each.newer for each in initial_states)
    older = sum(each.older for each in initial_states)
    lines = [
        f"{first.file.name} of {source_name} is broken, because {first.gap.reason}. "
        f"Since then it has had an initial state, and now has {counted(newer, 'record')} "
        "from after the gap."
    ]
    if older:
        lines.append(f"Confirming drops {counted(older, 'kept record')} from before the gap.")
    lines.append(
        "Confirm only if all of the initial state has come, and began after the gap. "
        "Reload and Repair will then delete every other row from a target."
    )
    return Question("\n".join(lines), ["Confirm as Complete"])
