"""Tells what each target did with an event."""

from __future__ import annotations

import contextlib
from functools import cached_property

from msgspec.structs import replace

from admin_gui.adapter.journal.members import Fact, Member
from admin_gui.adapter.journal.schemas import last_create_before, schemas_at
from admin_gui.adapter.journal.shared_counters import Slot
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.journal.tables import VERSION
from admin_gui.adapter.records.unchanged_values import UnchangedValues
from admin_gui.adapter.search import delivery_log, version_1_moves
from admin_gui.adapter.search.delivery_log import Span, SpanKind, TargetSettings
from admin_gui.adapter.search.delivery_times import DeliveryTimes
from admin_gui.adapter.set_aside import items
from admin_gui.adapter.workers.admission import Admission, SourceState
from admin_gui.adapter.workers.choices import choices_of, chosen_source_id
from admin_gui.environment.folder import Environment
from admin_gui.model.entries import Entry, Kind, folded
from admin_gui.model.search import Delivery, Outcome
from admin_gui.model.set_aside import ItemState
from admin_gui.model.standard_settings import START_FROM, setting
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.event_format import RECORD_OPERATIONS, FileSchemas, Line, origin_of
from admin_gui.sdk.origins import names_file
from admin_gui.sdk.reader import Resume

_NOT_SELECTED = "It is not selected"
_NOT_SELECTED_THEN = "It was not selected then"
#: What each kind of span but `GIVEN` and `LOADED` means for an event that was selected.
_MEANINGS = {
    SpanKind.BEGAN_LATER: (Outcome.LEFT_OUT, "The target began later"),
    SpanKind.MOVED_PAST: (Outcome.LEFT_OUT, "The target was moved past it"),
    SpanKind.SET_ASIDE: (Outcome.SET_ASIDE, ""),
    SpanKind.DISCARDED: (Outcome.LEFT_OUT, "Set aside, then discarded"),
    SpanKind.RESENT: (Outcome.DELIVERED, "Set aside, then resent"),
}


class Deliveries:
    """Knows the targets of an environment, as they stand when it is made."""

    def __init__(self, journal: Journal) -> None:
        environment = Environment.load(journal.folder)
        members = {folded(each.name): each for each in journal.members(Kind.TARGET)}
        self._selections = _Selections(journal)
        self._targets = []
        for entry in environment.entries(Kind.TARGET):
            choices = choices_of(entry, environment.context.own)
            saved = TargetSettings(choices, chosen_source_id(journal, entry))
            member = members.get(folded(entry.name))
            self._targets.append(_TargetPast(journal, entry, member, saved))

    def of(self, line: Line, number: int, source_id: int) -> tuple[Delivery, ...]:
        """Returns what has become of an event at each target."""
        event = _JudgedEvent(self._selections, line, number, source_id)
        return tuple(target.delivery_of(event) for target in self._targets)


class _Selections:
    """Applies any target's settings, past or present, as its worker would."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._admissions: dict[TargetSettings, Admission] = {}
        self._verdicts: dict[tuple[object, ...], bool] = {}
        self._states: dict[tuple[object, ...], SourceState] = {}

    def wants(self, settings: TargetSettings, line: Line, source_id: int, number: int) -> bool:
        """Tells whether a target with these settings is given the line that has a number."""
        case = (settings, source_id, line.op, line.file, line.subscription, origin_of(line))
        if case not in self._verdicts:
            self._verdicts[case] = self._judge(settings, line, source_id)
        if not self._verdicts[case]:
            return False
        if settings.choices.filters and line.op in RECORD_OPERATIONS:
            return self._passes_filter(settings, line, source_id, number)
        return True

    def _passes_filter(
        self, settings: TargetSettings, line: Line, source_id: int, number: int
    ) -> bool:
        admission = self._admissions[settings]
        if line.unchanged:
            with contextlib.closing(UnchangedValues(self._journal.folder)) as values:
                line = values.completed(source_id, number, line)
        try:
            return admission.given(line, self._state_at(settings, source_id, number)) is not None
        except AdminError:
            return True  # the target stops at it, and has not left it out

    def _state_at(self, settings: TargetSettings, source_id: int, number: int) -> SourceState:
        latest = last_create_before(self._journal, number)
        case = (settings, source_id, latest)
        if case not in self._states:
            source = self._journal.source_with_id(source_id)
            self._states[case] = SourceState(source_id, schemas_at(self._journal, source, number))
        return self._states[case]

    def _judge(self, settings: TargetSettings, line: Line, source_id: int) -> bool:
        target = Member(0, Kind.TARGET, "", True, settings.source, None, "", 0, 0)
        if not target.reads(source_id):
            return False
        if settings not in self._admissions:
            # What becomes of its fields has no bearing on whether an event is given.
            choices = replace(settings.choices, omit="", mappings=())
            admission = Admission(self._journal, target, choices, only_looks=True)
            self._admissions[settings] = admission
        source = self._journal.source_with_id(source_id)
        state = SourceState(source_id, FileSchemas(source.name))
        return self._admissions[settings].judge(line, state).is_wanted


class _JudgedEvent:
    """An event, of which one can ask whether some settings select it or a load has brought it."""

    def __init__(self, selections: _Selections, line: Line, number: int, source_id: int) -> None:
        self._selections = selections
        self._line = line
        self._source_id = source_id
        self.number = number

    def is_wanted(self, settings: TargetSettings | None) -> bool:
        """Tells whether it is selected. Unknown settings hold nothing back."""
        if settings is None:
            return True
        return self._selections.wants(settings, self._line, self._source_id, self.number)

    def is_covered_by(self, load: Span) -> bool:
        """Tells whether a load has brought its record, which no load does for a delete."""
        line = self._line
        if line.op not in ("populate", "insert", "update") or load.settings is None:
            return False
        if load.files:
            origin = origin_of(line)
            if not any(names_file(each, line.file or "", origin) for each in load.files):
                return False
        populate = replace(line, op="populate")
        return self._selections.wants(load.settings, populate, self._source_id, self.number)


class _TargetPast:
    """What is remembered of one target. It has no `member` before its first start."""

    def __init__(
        self, journal: Journal, entry: Entry, member: Member | None, saved: TargetSettings
    ) -> None:
        self._journal = journal
        self._entry = entry
        self._member = member
        self._saved = saved
        self._position = 0
        self._spans: list[Span] = []
        self._running: TargetSettings | None = None
        if member is None:
            return
        # In this order, since a jump is noted before the position moves.
        self._position = journal.position(member)
        self._spans = delivery_log.spans_of(journal, member)
        current = delivery_log.open_span(self._spans)
        if current:
            self._running = current.settings
        if journal.counter(member, Slot.JOURNAL_STAMP) != journal.stamp:
            # Its position does not hold here, so it proves nothing.
            self._position = current.first if current else 0

    @cached_property
    def _times(self) -> DeliveryTimes:
        assert self._member
        return DeliveryTimes(self._journal.folder, self._member)

    def delivery_of(self, event: _JudgedEvent) -> Delivery:
        """Returns what has become of an event."""
        if event.number >= self._position:
            return self._ahead(event)
        missed = None
        load = None
        for span in reversed(self._spans):
            if not span.holds(event.number):
                continue
            if span.kind == SpanKind.LOADED:
                if event.is_covered_by(span):
                    load = span
                continue
            delivery = self._within(span, event)
            if delivery.outcome == Outcome.DELIVERED:
                return delivery
            if delivery.outcome == Outcome.SET_ASIDE and load is None:
                return delivery
            missed = missed or delivery
        if load:
            return self._at(load.time, Outcome.LOADED, missed.reason if missed else "")
        return missed or self._unrecorded(event)

    def _unrecorded(self, event: _JudgedEvent) -> Delivery:
        """Judges an event that it has passed without a trace, by the settings that it has now."""
        name = self._entry.name
        if not self._ran_under_version_1 or len(self._spans) >= delivery_log.MAX_SPANS:
            return Delivery(name, Outcome.NOT_RECORDED)
        if not event.is_wanted(self._saved):
            return Delivery(name, Outcome.LEFT_OUT, _NOT_SELECTED)
        if self._may_have_passed_over or event.number < self._unrecorded_until:
            return Delivery(name, Outcome.NOT_RECORDED)
        return Delivery(name, Outcome.DELIVERED, "Going by its position under version 1")

    @cached_property
    def _ran_under_version_1(self) -> bool:
        assert self._member
        if self._journal.version < VERSION:
            return True
        return bool(self._journal.fact(self._member, Fact.VERSION_1_SETTINGS))

    @cached_property
    def _may_have_passed_over(self) -> bool:
        """Whether there is a sign that version 1 has moved it past some events."""
        if setting(self._entry, START_FROM) == Resume.NOW:
            return True
        listed = items.select(self._journal, list(ItemState), self._member)
        return any(item.is_from_version_1 for item in listed)

    @cached_property
    def _unrecorded_until(self) -> int:
        """The position before which version 1 may have moved it with `position`."""
        journal = self._journal
        names = [member.name for member in journal.members()]
        until = version_1_moves.doubtful_until(journal.folder, self._entry.name, names)
        return int(journal.value("SELECT max(next) FROM blocks WHERE time <= ?", until) or 0)

    def _ahead(self, event: _JudgedEvent) -> Delivery:
        name = self._entry.name
        settings = (self._saved, self._running or self._saved)
        if not any(map(event.is_wanted, settings)):
            return Delivery(name, Outcome.LEFT_OUT, _NOT_SELECTED)
        if self._member:
            return Delivery(name, Outcome.WAITING)
        if setting(self._entry, START_FROM) == Resume.NOW:
            return Delivery(name, Outcome.LEFT_OUT, "The target will begin later")
        return Delivery(name, Outcome.WAITING, "The target has never been started")

    def _within(self, span: Span, event: _JudgedEvent) -> Delivery:
        name = self._entry.name
        if not event.is_wanted(span.settings):
            return Delivery(name, Outcome.LEFT_OUT, _NOT_SELECTED_THEN)
        if span.kind != SpanKind.GIVEN:
            return self._at(span.time, *_MEANINGS[span.kind])
        step = self._times.step_over(event.number, since=span.time)
        if step is None:
            return Delivery(name, Outcome.DELIVERED)
        return Delivery(name, Outcome.DELIVERED, "", step.earliest, step.latest)

    def _at(self, time: float, outcome: Outcome, reason: str) -> Delivery:
        return Delivery(self._entry.name, outcome, reason, time, time)
