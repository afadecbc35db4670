"""Brings records.db into line with the journal and the settings, before anything is folded."""

from __future__ import annotations

from admin_gui.adapter.journal import known_names
from admin_gui.adapter.journal.members import Fact, Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.journal.tables import VERSION
from admin_gui.adapter.records import repeats, room, rules
from admin_gui.adapter.records.open_files import OpenFiles
from admin_gui.adapter.records.states import Break, FoldingState, SourceRules, StoreState
from admin_gui.adapter.records.store import RecordStore
from admin_gui.model.entries import Kind
from admin_gui.model.records import WARNING_SHARE, BreakReason
from admin_gui.model.standard_settings import SAME_ORIGINS, records_limit, setting
from admin_gui.sdk.event_format import Line, decode_line


def token_at(journal: Journal, position: int) -> str:
    """Returns what tells the events before a position from those of any other journal."""
    return journal.token_before(position) or journal.id


def _trimming_to(journal: Journal, source: Member) -> int:
    """Returns the position before which a source's events are gone, or are about to go."""
    return max(source.trimmed_to, journal.fact(source, Fact.HORIZON) or 0)


def align(journal: Journal, store: RecordStore) -> StoreState:
    """Drops what does not fit or is no longer wanted. Returns the state, which the caller saves."""
    state = store.state()
    if state.position > journal.head or state.token != token_at(journal, state.position):
        for file in store.files():
            store.delete_file(file)
        state = StoreState(token=token_at(journal, 0), limit=state.limit)
    environment = rules.saved_environment(journal.folder)
    if environment:
        state.same_origins = setting(environment.context.own, SAME_ORIGINS) or ""
    if environment or state.limit is None:
        state.limit = records_limit(environment.context if environment else None)
    for source in journal.members(Kind.SOURCE):
        earlier = state.sources.get(source.id)
        earlier_rules = earlier.rules if earlier else SourceRules()
        wanted = rules.rules_of(journal, source, state.limit, earlier_rules)
        _align_source(journal, store, state, source, wanted)
        source_state = state.sources[source.id]
        source_state.horizon = max(source_state.horizon, _trimming_to(journal, source))
    _keep_again_with_more_room(journal, store, state)
    room.drop_before_horizons(store, state)
    repeats.erase_old_copies(store)
    return state


def _align_source(
    journal: Journal, store: RecordStore, state: StoreState, source: Member, wanted: SourceRules
) -> None:
    earlier = state.sources.get(source.id)
    if wanted.is_removed:
        if earlier is None or not earlier.rules.is_removed:
            _delete_files_of(store, source)
        state.sources[source.id] = FoldingState(wanted, folded=journal.head)
    elif earlier and earlier.rules.is_removed:
        _begin_again(journal, store, state, source, wanted, BreakReason.SOURCE_REMOVED)
    elif earlier is None or earlier.folded < source.trimmed_to:
        _begin_again(journal, store, state, source, wanted, _why_missing(journal, source))
    elif earlier.rules != wanted and not source.trimmed:
        _begin_again(journal, store, state, source, wanted, BreakReason.WAS_NOT_KEPT)
    elif earlier.rules != wanted:
        earlier.rules = wanted
        _follow_files_not_kept(store, source, earlier)


def _why_missing(journal: Journal, source: Member) -> BreakReason:
    if journal.version < VERSION or journal.fact(source, Fact.HORIZON) is None:
        return BreakReason.TRIMMED_BY_VERSION_1
    return BreakReason.RECORDS_LOST


def _delete_files_of(store: RecordStore, source: Member) -> None:
    for file in store.files():
        if file.source == source.id:
            store.delete_file(file)


def _begin_again(
    journal: Journal,
    store: RecordStore,
    state: StoreState,
    source: Member,
    wanted: SourceRules,
    reason: BreakReason,
) -> None:
    """Has a source folded from its oldest event. Unless that is its first, its files are broken."""
    _delete_files_of(store, source)
    oldest = journal.value("SELECT min(first) FROM blocks WHERE source = ?", source.id)
    state.sources[source.id] = FoldingState(wanted, journal.head if oldest is None else oldest)
    if not source.trimmed:
        return
    state.sources[source.id].gap = Break(source.trimmed_to, reason)
    # A file none of whose events is left must be listed too, or its lack would go unnoticed.
    creates = [decode_line(text) for text in journal.creates(source, 0)]
    known = known_names.of_one(journal.folder, source.name)
    declared = {create.file for create in creates}
    creates += [Line("create", file=name) for name in known.files if name not in declared]
    files = OpenFiles(store, state)
    for create in creates:
        files.declare(source.id, create, source.trimmed_to - 1)
    files.save()


def _follow_files_not_kept(store: RecordStore, source: Member, source_state: FoldingState) -> None:
    for file in store.files():
        if file.source != source.id:
            continue
        if not rules.keeps(source_state.rules, file):
            room.stop_keeping(store, file, source_state.folded, BreakReason.NOT_KEPT)
        elif file.fault and file.fault.reason == BreakReason.NOT_KEPT and file.until is None:
            file.is_kept = True
            file.fault = Break(source_state.folded, BreakReason.WAS_NOT_KEPT)
            store.save_file(file)


def _keep_again_with_more_room(journal: Journal, store: RecordStore, state: StoreState) -> None:
    """Takes the events of the files that were given up again, once the room has clearly grown."""
    if not state.room_at_giving_up:
        return
    allowed = room.allowed_bytes(journal.folder, state.limit or 0)
    if allowed * WARNING_SHARE <= state.room_at_giving_up:
        return
    state.room_at_giving_up = 0
    for source in journal.members(Kind.SOURCE):
        source_state = state.sources[source.id]
        given_up = [
            file
            for file in store.files()
            if file.source == source.id
            and not file.is_kept
            and rules.keeps(source_state.rules, file)
        ]
        if given_up and not source.trimmed:
            _begin_again(journal, store, state, source, source_state.rules, BreakReason.GIVEN_UP)
            continue
        for file in given_up:
            file.is_kept = True
            file.fault = Break(source_state.folded, BreakReason.GIVEN_UP)
            store.save_file(file)
