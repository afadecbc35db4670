"""The lines that a target is given before its first event, when it begins amid the journal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.loads.target_loads import TargetLoads, gap_command
from admin_gui.sdk.event_format import Line, decode_line, origin_of
from admin_gui.sdk.origins import may_be_same


def opening_lines(
    journal: Journal, source: Member, position: int, loads: TargetLoads
) -> Iterator[Line]:
    """Yields a source's `create`s from before a position, and a `gap` if events are gone."""
    texts = journal.creates(source, position)
    yield from _in_force(map(decode_line, texts))
    has_gap = source.trimmed and position <= journal.oldest
    if has_gap and not loads.awaits_load_of_all():
        yield gap_command(source)


def _in_force(creates: Iterable[Line]) -> list[Line]:
    """Returns the `create`s that no later one of the same file and origin has replaced."""
    by_file: dict[str | None, list[Line]] = {}
    for create in creates:
        origin = origin_of(create)
        earlier = by_file.pop(create.file, [])
        of_other_origins = [line for line in earlier if not may_be_same(origin_of(line), origin)]
        by_file[create.file] = [*of_other_origins, create]
    return [create for of_file in by_file.values() for create in of_file]
