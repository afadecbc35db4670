"""The three things that an order can have a worker do: load files, rewrite keys, deliver events."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from msgspec.structs import replace

from admin_gui.adapter.loads.given_files import GivenFile
from admin_gui.adapter.loads.handover import Handover
from admin_gui.adapter.loads.orders import OrderItem
from admin_gui.adapter.records.keys import key_reader
from admin_gui.adapter.records.snapshot import KeptFile, Snapshot
from admin_gui.sdk.errors import Permanent
from admin_gui.sdk.event_format import RECORD_OPERATIONS, Line, origin_of, raw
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


def refresh_file(handover: Handover, file: GivenFile) -> bool:
    """Opens a transaction with a `refresh`. Returns False if the target takes no commands."""
    first, *others = file.kept_files
    line = replace(_line_of(first), op="command", command="refresh", tx=handover.tx)
    if others:
        line.subscription = None
    return handover.hand(line, first.source)


def hand_records(
    handover: Handover,
    snapshot: Snapshot,
    file: GivenFile,
    still_working: Callable[[], object],
    *,
    in_parts: bool,
) -> None:
    """Hands over those of a file's records that are not yet durable."""
    records = file.records(snapshot)
    for _ in islice(records, handover.steps - handover.attempt.first_record_steps[file.name]):
        still_working()
    steps = (((record.line, record.file.source),) for record in records)
    handover.hand_steps(steps, in_parts=in_parts)


def rewrite_keys(
    handover: Handover,
    snapshot: Snapshot,
    files: dict[str, GivenFile],
    items: Iterable[OrderItem],
    *,
    takes_populates: bool,
) -> None:
    """Hands over the present state of each record that an item names, or its delete."""

    def present_state(item: OrderItem) -> Iterator[tuple[Line, int]]:
        file = files.get(item.line.file or "")
        if file is None or item.line.op not in RECORD_OPERATIONS:
            return
        for line, source_id in _present_records(snapshot, file, item.line):
            if line.op == "populate" and not takes_populates:
                line.op = "update"
            yield line, source_id

    handover.hand_steps(map(present_state, items), in_parts=True)


def _present_records(
    snapshot: Snapshot, file: GivenFile, named: Line
) -> Iterator[tuple[Line, int]]:
    """Yields the state under a line's earlier key, if that is another, and under its own."""
    origin = origin_of(named)
    fitting = [files for files in file.origins if may_be_same(files[0].origin, origin)]
    fitting = fitting or file.origins
    kept = _with_key(fitting[0], file.name)
    schema = snapshot.schemas(kept.source).schema_of(kept.sample_line)
    read_key = key_reader(kept.key, schema.fields)
    by_key = {read_key(record): record for record in (named.before, named.data) if record}
    for key, record in by_key.items():
        if key is None:
            continue
        found = next(filter(None, (snapshot.record(files, key) for files in fitting)), None)
        if found:
            yield found.line, found.file.source
            continue
        values = decode_exactly(record)
        data = raw({name: values.get(name) for name in kept.key})
        yield replace(_line_of(kept), op="delete", data=data), kept.source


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
