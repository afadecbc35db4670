"""The three things that an order can have a worker do: load files, rewrite keys, deliver events."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain, islice, starmap

from msgspec.structs import astuple, replace

from admin_gui.adapter.loads.given_files import GivenFile
from admin_gui.adapter.loads.given_keys import GivenKeys
from admin_gui.adapter.loads.handover import Handover, Step
from admin_gui.adapter.loads.load_state import RejectedRecord
from admin_gui.adapter.loads.orders import OrderItem
from admin_gui.adapter.loads.shaped_records import with_shaped_events
from admin_gui.adapter.records.keys import Key, key_reader
from admin_gui.adapter.records.snapshot import KeptFile, KeptRecord, Snapshot
from admin_gui.adapter.workers.admission import NOT_SHAPED, Admission, GivenKeyLine, ShapedAhead
from admin_gui.model.records import Completeness
from admin_gui.sdk.errors import Permanent
from admin_gui.sdk.event_format import RECORD_OPERATIONS, Line, origin_of, raw
from admin_gui.sdk.load import LoadKind
from admin_gui.sdk.origins import may_be_same, numbers_of
from admin_gui.sdk.schema import decode_exactly


def describe_file(handover: Handover, file: GivenFile) -> None:
    """Hands over the `create` of each of a file's origins, each as a transaction of its own."""
    for kept_files in file.origins:
        described = [kept for kept in kept_files if kept.create]
        for kept in described[-1:]:
            assert kept.create
            handover.hand(replace(kept.create, tx=None), kept.source)
            handover.commit(None)


def refresh_file(handover: Handover, file: GivenFile, former_names: Iterable[str]) -> None:
    """Opens a transaction with a `refresh`, also for each name that the file has had."""
    first, *others = file.kept_files
    line = replace(_line_of(first), op="command", command="refresh", tx=handover.tx)
    if others:
        line.subscription = None
    for name in former_names:
        handover.hand_command_as(line, first.source, name)
    handover.hand(line, first.source)


def hand_records(
    handover: Handover,
    snapshot: Snapshot,
    file: GivenFile,
    still_working: Callable[[], object],
    set_aside: Iterable[RejectedRecord],
    *,
    in_parts: bool,
) -> None:
    """Hands over those of a file's records that are not yet durable, nor set aside."""
    records = file.records(snapshot)
    for _ in islice(records, handover.steps - handover.attempt.first_record_steps[file.name]):
        still_working()
    pairs = with_shaped_events(records, handover.admission, handover.attempt.position)
    steps: Iterable[Step] = starmap(_step_of, pairs)
    places = {(each.kept_file, each.key) for each in set_aside}
    if places:
        steps = _steps_without(records, places)
    handover.hand_steps(steps, in_parts=in_parts)


def _step_of(record: KeptRecord, shaped: ShapedAhead) -> Step:
    if shaped is NOT_SHAPED:
        return ((record.line, record.file.source),)
    if shaped is None:
        return ()
    return ((shaped, record.file.source),)


def _steps_without(
    records: Iterable[KeptRecord], places: Collection[tuple[int, Key]]
) -> Iterator[Step]:
    for record in records:
        if (record.file.id, record.key) in places:
            yield ()
        else:
            yield ((record.line, record.file.source),)


class Rewriting:
    """Finds the present state of single records. `refused` are the operations that are off."""

    def __init__(
        self,
        snapshot: Snapshot,
        files: dict[str, GivenFile],
        kind: LoadKind,
        refused: Collection[str],
        admission: Admission,
        still_working: Callable[[], object],
    ) -> None:
        self._admission = admission
        self._still_working = still_working
        self._given_keys: dict[str, list[GivenKeys]] = {}
        self._snapshot = snapshot
        self._files = files
        self._kind = kind
        self._takes_populates = "populate" not in refused
        #: The broken files with a record of which nobody can tell whether it still exists.
        self.files_with_unknown_keys: set[str] = set()

    def present_state(self, item: OrderItem) -> Iterator[tuple[Line, int]]:
        """Yields the record or the delete under an item's earlier key, and under its own."""
        named = item.line
        if self._kind == LoadKind.REPAIR:
            yield from self._repaired(named)
            return
        listed_name = self._admission.selection.listed_name(named.file or "", origin_of(named))
        file = self._files.get(listed_name)
        if file is None or named.op not in RECORD_OPERATIONS:
            return
        fitting = [each for each in file.origins if may_be_same(each[0].origin, origin_of(named))]
        fitting = fitting or file.origins
        kept = _with_key(fitting[0], file.name)
        schema = self._snapshot.schemas(kept.source).schema_of(kept.sample_line)
        read_key = key_reader(kept.key, schema.fields)
        by_key = {read_key(record): record for record in (named.before, named.data) if record}
        for key, record in by_key.items():
            if key is None:
                continue
            is_deleted = named.op == "delete" or record is named.before
            found = next(filter(None, (self._snapshot.record(each, key) for each in fitting)), None)
            if found:
                yield self._written_again(found)
            elif is_deleted or file.completeness != Completeness.BROKEN:
                values = decode_exactly(record)
                data = raw({name: values.get(name) for name in kept.key})
                yield replace(_line_of(kept), op="delete", data=data), kept.source
            else:
                self.files_with_unknown_keys.add(file.name)

    def close(self) -> None:
        """Removes the lists of converted keys."""
        for keys in chain.from_iterable(self._given_keys.values()):
            keys.close()

    def _repaired(self, named: Line) -> Iterator[tuple[Line, int]]:
        """Yields the record or the delete under a key that Verify Data has from the target."""
        file = self._files.get(named.file or "")
        if file is None:
            return
        kept = _with_key(file.origins[0], file.name)
        if file.name not in self._given_keys:
            self._given_keys[file.name] = [
                GivenKeys(self._snapshot, each, self._admission, self._still_working)
                for each in file.origins
            ]
        of_origins = self._given_keys[file.name]
        description = of_origins[0].description
        key = key_reader(description.key, description.fields)(named.data)
        if key is None:
            return
        found = next(filter(None, (keys.record(key) for keys in of_origins)), None)
        if found:
            yield self._written_again(found)
        elif file.completeness == Completeness.WHOLE:
            delete = replace(_line_of(kept), op="delete", data=named.data)
            yield GivenKeyLine(*astuple(delete)), kept.source
        elif file.completeness == Completeness.BROKEN:
            self.files_with_unknown_keys.add(file.name)

    def _written_again(self, record: KeptRecord) -> tuple[Line, int]:
        record.line.op = "populate" if self._takes_populates else "update"
        return record.line, record.file.source


def _line_of(kept: KeptFile) -> Line:
    """Returns a line that names a file as its source does, since a Java target goes by numbers."""
    dbid, fnr = numbers_of(kept.origin)
    return replace(kept.sample_line, dbid=dbid, fnr=fnr)


def _with_key(kept_files: list[KeptFile], name: str) -> KeptFile:
    for kept in reversed(kept_files):
        if kept.key:
            return kept
    raise Permanent(f"{name} has no key, so none of its records can be written again.")


def deliver_events(handover: Handover, items: Iterable[OrderItem]) -> None:
    """Hands over transactions as they were."""
    for line, source_id in items:
        assert source_id is not None
        if line.op != "commit":
            handover.hand(line, source_id)
        handover.step()
        if line.op == "commit" or line.tx is None:
            handover.commit(line.tx)
