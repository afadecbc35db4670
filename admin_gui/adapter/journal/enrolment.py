"""Brings the journal's sources and targets into line with context.xml, and places new targets."""

from __future__ import annotations

from pathlib import Path

from admin_gui.adapter.journal import recognition, shared_counters, writing
from admin_gui.adapter.journal.members import Fact, Member
from admin_gui.adapter.journal.shared_counters import FOREIGN_JOURNAL, FlushMark, Slot
from admin_gui.adapter.journal.store import Journal, counters_folder
from admin_gui.adapter.loads import placing
from admin_gui.adapter.records import breaks
from admin_gui.adapter.search import delivery_log
from admin_gui.adapter.search.delivery_log import SpanKind
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.workers.choices import chosen_source_id
from admin_gui.environment.files import write_file
from admin_gui.environment.folder import LOGS, logs_folder
from admin_gui.model.entries import Entry, Kind, folded
from admin_gui.model.records import BreakReason
from admin_gui.model.standard_settings import START_FROM, records_limit, setting
from admin_gui.sdk.reader import Resume

_HAS_RUN_TEXT = "The adapter has run here, and state/ holds its positions.\n"


def enrol(journal: Journal, loaded: LoadedEnvironment, starting: list[Entry]) -> list[str]:
    """Takes in the saved settings of those that start, and gives each enabled newcomer its place.

    Returns the names of the targets that have gone from context.xml since the last time.
    """
    starting_names = {entry.name for entry in starting}
    with journal.transaction():
        recognition.recognise(journal, loaded)
        gone = _note_who_is_present(journal, loaded)
        known = {(member.kind, folded(member.name)): member for member in journal.members()}
        lost_targets = set(journal.fact(None, Fact.LOST_TARGETS) or ())
        if not known and _has_run_with_another_journal(journal):
            lost_targets = {folded(each.name) for each in loaded.environment.entries(Kind.TARGET)}
        lost_targets |= recognition.possible_successors(journal, loaded, gone)
        for entry in loaded.environment.entries(Kind.SOURCE):
            source = known.get((Kind.SOURCE, folded(entry.name)))
            if source is None or entry.name in starting_names:
                source = source or _add_member(journal, entry)
                _update_source(journal, loaded, entry, source)
            if entry.name in starting_names:
                with shared_counters.mapped(journal.counters_path(source), sync=False) as counters:
                    counters[Slot.IS_READING] = True
        for entry in loaded.environment.entries(Kind.TARGET):
            target = known.get((Kind.TARGET, folded(entry.name)))
            if target is None and not loaded.view.is_switched_off(entry):
                is_lost = folded(entry.name) in lost_targets
                _add_target(journal, loaded, entry, has_lost_position=is_lost)
                lost_targets.discard(folded(entry.name))
            elif target is not None and entry.name in starting_names:
                _update_target(journal, loaded, entry, target)
        journal.set_fact(None, Fact.LOST_TARGETS, sorted(lost_targets) or None)
        for target in journal.members(Kind.TARGET):
            if journal.position(target) > journal.head:
                _distrust_position(journal, target)
    if journal.members(Kind.TARGET) and not has_run(journal.folder):
        logs_folder(journal.folder)
        write_file(_has_run_path(journal.folder), _HAS_RUN_TEXT.encode())
    return gone


def place(journal: Journal, target: Member, where: Resume) -> None:
    """Starts a target where the operator has chosen, whatever position it has stored."""
    position = journal.head if where == Resume.NOW else journal.oldest
    placing.note_chosen_place(journal, target, where, position)
    _move(journal, target, position, is_chosen=True)


def _move(journal: Journal, target: Member, position: int, *, is_chosen: bool) -> None:
    if is_chosen:
        old = journal.position(target)
        delivery_log.note_jump(journal, target, SpanKind.MOVED_PAST, old, position)
    else:
        delivery_log.note_jump(journal, target, SpanKind.BEGAN_LATER, 0, position)
    with shared_counters.mapped(journal.counters_path(target)) as counters:
        counters[Slot.HAS_CREATES] = False
        counters[Slot.ACCEPTED_GAP_END] = journal.trimmed_to(target)
        counters[Slot.FLUSHED] = FlushMark.CHOSEN if is_chosen else FlushMark.NEVER
        counters[Slot.POSITION] = position
        counters[Slot.JOURNAL_STAMP] = journal.stamp


def key_setting(loaded: LoadedEnvironment, source: Entry) -> str:
    """Returns a source's parameter `key`, which names the key fields of files that declare none."""
    parameter = loaded.view.parameters(source).get("key")
    key = loaded.settings(source, with_properties=False).get("key")
    if parameter is not None:
        if parameter.secret:
            return ""
        key = key or parameter.default
    return key if isinstance(key, str) else ""


def _note_who_is_present(journal: Journal, loaded: LoadedEnvironment) -> list[str]:
    """Returns the names of the targets that have just gone."""
    gone = []
    for member in journal.members():
        is_present = member.entry_in(loaded.environment) is not None
        if member.kind == Kind.TARGET and member.is_present and not is_present:
            gone.append(member.name)
        journal.execute("UPDATE members SET is_present = ? WHERE id = ?", is_present, member.id)
    return gone


def has_run(folder: Path) -> bool:
    """Tells whether targets have had positions here, also after state/ is lost."""
    return _has_run_path(folder).exists()


def _has_run_path(folder: Path) -> Path:
    """Returns a file that outlasts state/, so that no target passes for new when that is lost."""
    return folder / LOGS / "has-run"


def _has_run_with_another_journal(journal: Journal) -> bool:
    if has_run(journal.folder):
        return True
    for path in counters_folder(journal.folder).glob("[0-9]*"):
        if shared_counters.read(path)[Slot.JOURNAL_STAMP] not in (0, journal.stamp):
            return True
    return False


def _distrust_position(journal: Journal, target: Member) -> None:
    shared_counters.write(journal.counters_path(target), Slot.JOURNAL_STAMP, FOREIGN_JOURNAL)


def _add_member(journal: Journal, entry: Entry) -> Member:
    journal.execute("INSERT INTO members (kind, name) VALUES (?, ?)", entry.kind, entry.name)
    return journal.members(entry.kind)[-1]


def _update_source(
    journal: Journal, loaded: LoadedEnvironment, entry: Entry, source: Member
) -> None:
    recognition.remember(journal, loaded, entry, source)
    found = loaded.view.type_of(entry)
    if found is None:
        return
    class_name = found.class_name.rpartition(".")[2]
    query = "UPDATE members SET name = ?, key = ? WHERE id = ?"
    journal.execute(query, entry.name, key_setting(loaded, entry), source.id)
    if class_name == source.class_name:
        journal.set_fact(source, Fact.NEW_CLASS, None)
    elif journal.open_transactions(source):
        journal.set_fact(source, Fact.NEW_CLASS, class_name)  # its worker stops and asks
    else:
        change_class(journal, source, class_name)


def change_class(journal: Journal, source: Member, class_name: str) -> None:
    """Has a source begin anew, since one type cannot go on from where another was."""
    query = "UPDATE members SET class = ?, offset = NULL WHERE id = ?"
    journal.execute(query, class_name, source.id)
    journal.execute("DELETE FROM notes WHERE source = ?", source.id)
    journal.set_fact(source, Fact.NEW_CLASS, None)
    if journal.open_transactions(source):
        breaks.mark_broken(journal, source, BreakReason.DISCARDED)
    for tx in journal.open_transactions(source):
        writing.discard(journal, source, tx)


def _add_target(
    journal: Journal, loaded: LoadedEnvironment, entry: Entry, *, has_lost_position: bool
) -> None:
    target = _update_target(journal, loaded, entry, _add_member(journal, entry))
    where = Resume(setting(entry, START_FROM))
    position = journal.head if where == Resume.NOW else journal.oldest
    if records_limit(loaded.environment.context):
        # Its sources may be trimmed to different positions, and its first load reaches them all.
        position = max(position, journal.trimmed_to(target))
    _move(journal, target, position, is_chosen=False)
    placing.note_first_place(journal, target, where)
    if has_lost_position:
        _distrust_position(journal, target)


def _update_target(
    journal: Journal, loaded: LoadedEnvironment, entry: Entry, target: Member
) -> Member:
    """Returns the target as it is now."""
    recognition.remember(journal, loaded, entry, target)
    source_id = chosen_source_id(journal, entry)
    query = "UPDATE members SET name = ?, source = ? WHERE id = ?"
    journal.execute(query, entry.name, source_id, target.id)
    if source_id != target.source:  # it is owed the `create`s of its new source
        shared_counters.write(journal.counters_path(target), Slot.HAS_CREATES, False)
    return target._replace(name=entry.name, source=source_id)
