"""Turns a part of a batch into the writes that store it. All DDL happens here, and no row is touched."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

from admin_gui.sdk import Field, Permanent
from admin_gui.targets.database.parts import Part, Record, records_in
from admin_gui.targets.database.placing import Placing
from admin_gui.targets.database.settings import Settings
from admin_gui.targets.database.sheets import INDEX, Path, Sheet, names_in, spread
from admin_gui.targets.database.tailoring import Tailor, Wanted
from admin_gui.targets.database.vendor import Rows


class Write(NamedTuple):
    action: Literal["insert", "upsert", "delete", "move"]
    rows: Rows
    #: Names the file and key of a row.
    label: Callable[[int], str]
    #: Whether the table may have rules that we do not know of.
    is_foreign: bool


class Planner:
    def __init__(self, placing: Placing, settings: Settings, part: Part) -> None:
        self._placing, self._settings, self._part = placing, settings, part
        self._claim = placing.claim(part.source, part.file)
        self._key: list[Path] = [(name,) for name in part.key]
        plain = (each for each in part.fields or () if each.type and not each.multiple)
        self._declared: dict[Path, Field] = {(each.name,): each for each in plain}

    def writes(self) -> list[Write]:
        while True:
            widenings = self._placing.catalog.widenings
            writes = list(self._writes())
            # Values that were fitted before their column widened are of its former type.
            if widenings == self._placing.catalog.widenings:
                return writes

    def _writes(self) -> Iterator[Write]:
        part = self._part
        gone = [key for key, line in part.lines.items() if line is None]
        groups = {frozenset[str](): list(filter(None, part.lines.values()))}
        if part.kept:
            groups = {}
            for key, line in part.lines.items():
                if line is not None:
                    groups.setdefault(part.kept.get(key, frozenset()), []).append(line)
        # The records come first, since they tell most about a table that is yet to be made.
        stores = [list(self._store(records_in(group), kept)) for kept, group in groups.items() if group or part.fields]
        if part.moved_from is not None:
            yield from self._move(part.moved_from, next(iter(part.lines)))
        if gone:
            yield from self._remove(part.key_columns(gone), frozenset(), with_parent=True)
        for writes in stores:
            yield from writes

    def _rank(self, path: Path) -> int | None:
        """Its place among the chosen columns. A group's name chooses its members."""
        chosen, names = self._settings.columns, [name.casefold() for name in names_in(path)]
        return (
            next((chosen[name] for name in (".".join(names), *reversed(names)) if name in chosen), None)
            if chosen
            else 0
        )

    def _chosen(self, sheets: list[Sheet]) -> list[Sheet]:
        if not self._settings.columns:
            return sheets
        paths = [path for sheet in sheets for path in (sheet.path, *sheet.columns)]
        names = {name.casefold() for path in paths for name in (*names_in(path), ".".join(names_in(path)))}
        unknown = [name for name in self._settings.columns if name not in names]
        if unknown and self._part.fields:
            raise Permanent(
                f"Columns names {', '.join(unknown)}, which the file {self._part.file} does not have. "
                "Correct the name, or give this target only the files that have it."
            )
        if unknown and not self._claim.tables:
            self._placing.log.warning("Columns names %s, not in %s so far.", ", ".join(unknown), self._part.file)
        for sheet in sheets:
            ranks = {path: rank for path in sheet.columns if (rank := self._rank(path)) is not None}
            sheet.columns = {path: sheet.columns[path] for path in sorted(ranks, key=ranks.__getitem__)}
        return [each for each in sheets if each.columns or not each.path or self._rank(each.path) is not None]

    def _store(self, records: list[Record], kept: frozenset[str]) -> Iterator[Write]:
        part, is_replica = self._part, self._settings.is_replica
        sheets = spread(records, part.fields)
        keys = [sheets[0].columns.get(path) or [None] * len(records) for path in self._key]
        parent, *children = self._chosen(sheets)
        if not records and (is_replica or children) and not self._declared.keys() >= set(self._key):
            return  # the key's type is not known before a record comes
        linked = dict(zip(self._key, keys, strict=True))
        own = {path: each for path, each in linked.items() if is_replica and path not in parent.columns}
        write = self._write(parent, own | parent.columns, keys, kept)
        inserts = []
        for sheet in children:
            if not is_replica and (not keys or any(each[row] is None for each in keys for row in set(sheet.records))):
                raise Permanent(
                    f"{part.file}: a record has no value for the key {', '.join(part.key)}, which ties the rows of "
                    f"{names_in(sheet.path)[-1]} to it. Name the fields that identify a record in the source's key."
                )
            values = {path: list(map(each.__getitem__, sheet.records)) for path, each in linked.items()}
            inserts.append(self._write(sheet, values | sheet.indexes | sheet.columns, keys, frozenset()))
        deletes = list(self._remove(keys, kept, with_parent=False)) if is_replica and records else []
        yield from (each for each in (write, *deletes, *inserts) if each.rows.size)

    def _write(self, sheet: Sheet, values: dict[Path, list[Any]], keys: list[list[Any]], kept: frozenset[str]) -> Write:
        def label(row: int) -> str:
            return self._part.label(each[sheet.records[row]] for each in keys)

        is_replica = self._settings.is_replica
        key = [*self._key, *sheet.indexes] if is_replica else []
        tailor = Tailor(
            self._placing, self._claim, Wanted(sheet.path, values, self._declared | sheet.declared, key, label)
        )
        # A field that a whole record lacks is null in it.
        rest = [
            path
            for path in tailor.paths()
            if path not in key and path[0] not in kept and (path in values or self._rank(path) is not None)
        ]
        nulls = [None] * len(sheet.records)
        paths = [*key, *rest] if nulls else []
        fitted = [tailor.values(path, values.get(path, nulls)) for path in paths]
        rows = Rows(tailor.shape, list(map(tailor.column, paths)), fitted, len(key))
        return Write("upsert" if is_replica and not sheet.path else "insert", rows, label, not tailor.placed.is_made)

    def _keyed(self, path: Path, keys: list[list[Any]]) -> Write | None:
        """The delete of these keys from a table, if that exists."""

        def label(row: int) -> str:
            return self._part.label(each[row] for each in keys)

        placed, shape = self._placing.table(self._claim, path)
        if shape is None:
            return None
        indexes = [each for each, _ in placed.columns if each[-1] == INDEX]
        wanted = Wanted(path, dict(zip(self._key, keys, strict=True)), self._declared, [*self._key, *indexes], label)
        tailor = Tailor(self._placing, self._claim, wanted)
        values = list(map(tailor.values, self._key, keys))
        rows = Rows(tailor.shape, list(map(tailor.column, self._key)), values, len(keys))
        return Write("delete", rows, label, not placed.is_made)

    def _children(self, kept: frozenset[str]) -> list[Path]:
        """The innermost first, as foreign keys would have it."""
        paths = (each.path for each in self._claim.tables if each.path and each.path[0] not in kept)
        return sorted(paths, key=len, reverse=True)

    def _remove(self, keys: list[list[Any]], kept: frozenset[str], *, with_parent: bool) -> Iterator[Write]:
        for path in [*self._children(kept), *([()] if with_parent else [])]:
            if write := self._keyed(path, keys):
                yield write

    def _move(self, old: Any, new: Any) -> Iterator[Write]:
        keys = self._part.key_columns([old, new])
        deletes = list(self._remove(keys, frozenset(), with_parent=True))
        for write in deletes:
            yield write._replace(rows=write.rows.part(1, 2))
        for write in reversed(deletes):
            before, after = write.rows.part(0, 1), write.rows.part(1, 2)
            rows = before._replace(columns=before.columns * 2, values=before.values + after.values)
            yield write._replace(action="move", rows=rows)
