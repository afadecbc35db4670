"""Makes a table fit its rows: names, creates, adds and widens columns, and brings the values to their types."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any

from admin_gui.builtin.database.dialects.base import SqlColumn, SqlTable
from admin_gui.builtin.database.tables.bookkeeping import Claim
from admin_gui.builtin.database.tables.table_ownership import TableOwnership
from admin_gui.builtin.database.tables.text_columns import TextColumns
from admin_gui.builtin.database.values import column_capacity, number_spelling
from admin_gui.builtin.database.values.column_capacity import Capacity, ValueKind
from admin_gui.builtin.database.values.flatten import INDEX, FieldPath, names_in
from admin_gui.builtin.database.values.value_conversion import (
    ValueDoesNotFit,
    as_text,
    fits,
    fitted,
    with_counts_as_times,
)
from admin_gui.sdk import AdminError, Field, Permanent

#: Declared lengths are taken over up to this many characters in a table. Databases limit the width of a row.
ROW_CHARACTERS = 8_000


@dataclass
class WantedRows:
    """The rows that a table is to hold."""

    path: FieldPath
    #: In the order of a new table's columns.
    values: dict[FieldPath, list[Any]]
    declared: dict[FieldPath, Field]
    #: The columns of a new table's primary key.
    key: list[FieldPath]
    #: Names the file and key of a row.
    label: Callable[[int], str]


class TableFitter:
    """Works on one table, for one set of rows."""

    def __init__(self, ownership: TableOwnership, claim: Claim, wanted: WantedRows) -> None:
        self._ownership, self._catalog, self._claim, self._wanted = (
            ownership,
            ownership.catalog,
            claim,
            wanted,
        )
        self._dialect = self._catalog.dialect
        self.claimed, shape = ownership.table(claim, wanted.path)
        self._names = dict(self.claimed.columns)
        key_values = {path: wanted.values[path] for path in wanted.key if path in wanted.values}
        self._text_columns = TextColumns(
            ownership, claim, self.claimed, wanted.declared, key_values
        )
        self.shape = shape or self._create()
        self._check_key()
        self._complete()

    def _name(self, paths: list[FieldPath], existing: list[str]) -> dict[FieldPath, str]:
        """Where fields share a name, the key and then the outermost keeps it."""
        catalog, names = self._catalog, dict(self._names)
        taken = {name.lower() for name in names.values()} | self._dialect.reserved_columns
        free = [name for name in existing if name not in names.values()]
        for path in sorted(paths, key=lambda each: (each not in self._wanted.key, len(each))):
            if path not in names:
                ending = "_INDEX" if path[-1] == INDEX else ""
                short, long = names_in(path)[-1] + ending, "_".join(names_in(path)) + ending
                for name in (catalog.legal(short), catalog.legal(long), catalog.legal(long, path)):
                    if (found := catalog.match(name, free)) or name.lower() not in taken:
                        break
                free = [each for each in free if each != found]
                names[path] = found or name
                taken.add(name.lower())
        return {path: names[path] for path in paths}

    def _new_column(self, path: FieldPath, name: str, others: list[SqlColumn]) -> SqlColumn | None:
        """None while nothing tells its type."""
        values, field, is_key = (
            self._wanted.values[path],
            self._wanted.declared.get(path),
            path in self._wanted.key,
        )
        if path[-1] == INDEX:
            return self._dialect.index_column(name, is_key=is_key)
        stated = column_capacity.declared(field) if field else None
        if (
            is_key
            and (stated is None or stated.kind != "string")
            and self._text_columns.is_text_in_parent(path)
        ):
            stated = Capacity(ValueKind.STRING)
        width = sum(each.capacity.size or 0 for each in others if each.capacity.kind == "string")
        if stated and stated.size is not None and (is_key or width + stated.size <= ROW_CHARACTERS):
            column = self._dialect.column(name, stated, is_exact=True, is_key=is_key)
            if fits(values, column.capacity):
                return column
        if known := [each for each in (stated, column_capacity.needed(values)) if each]:
            return self._holding(name, reduce(column_capacity.union, known), values, is_key=is_key)
        return None

    def _create(self) -> SqlTable:
        columns: dict[FieldPath, SqlColumn] = {}
        for path, name in self._name(list(self._wanted.values), []).items():
            if column := self._new_column(path, name, list(columns.values())):
                columns[path] = column
        if not columns:
            raise Permanent(
                f"{self._claim.file}: its first records hold no value, so no table can be made for them."
            )
        key_values = {columns[path].name: self._wanted.values[path] for path in self._wanted.key}
        key_columns = self._dialect.fit_key(
            [columns[path] for path in self._wanted.key], key_values
        )
        columns.update(zip(self._wanted.key, key_columns, strict=True))
        for path in self._wanted.key:
            self._text_columns.note_new_key(path, columns[path])
        with self._recorded(columns):
            self.claimed.is_made = True
            self._ownership.bookkeeping.save(self._claim)
            key = [columns[path].name for path in self._wanted.key]
            return self._catalog.create(self.claimed.name, list(columns.values()), key)

    @contextlib.contextmanager
    def _recorded(self, made: dict[FieldPath, SqlColumn]) -> Iterator[None]:
        """Where DDL commits, the claim must be saved first, or a crash would leave what we made a stranger's."""
        claimed, claim = self.claimed, self._claim
        former = list(claim.tables), claimed.columns, claimed.made_columns
        self._names |= {path: column.name for path, column in made.items()}
        claimed.columns = list(self._names.items())
        claimed.made_columns = sorted(
            {*claimed.made_columns, *(each.name for each in made.values())}
        )
        if claimed not in claim.tables:
            claim.tables.append(claimed)
        try:
            yield
        except self._catalog.database.errors:
            if self._dialect.commits_on_ddl:
                claim.tables, claimed.columns, claimed.made_columns = former
                with contextlib.suppress(*self._catalog.database.errors):
                    self._ownership.bookkeeping.save(claim)
                    self._catalog.database.commit()
            raise

    def _check_key(self) -> None:
        key = {self._names.get(path) for path in self._wanted.key}
        if self.claimed.is_made and key and self.shape.key and key != set(self.shape.key):
            raise Permanent(
                f"{self._claim.file}: the key is no longer that of the table {self.shape.name} "
                f"({', '.join(self.shape.key)}). Drop the file's tables, and load it again."
            )

    def _complete(self) -> None:
        """Finds or adds a column for each field that has none."""
        shape, wanted = self.shape, self._wanted
        lacking = [path for path in wanted.values if self._names.get(path) not in shape.columns]
        names = self._name(lacking, list(shape.columns)) if lacking else {}
        found = {path: name for path, name in names.items() if name in shape.columns}
        if found or self.claimed not in self._claim.tables:
            self._names |= found
            with self._recorded({}):
                self._ownership.bookkeeping.save(self._claim)
        for path in (each for each in names if each not in found):
            if not self.claimed.is_made and not self.claimed.made_columns:
                self._refuse_values(path, names[path])
            elif column := self._new_column(path, names[path], list(shape.columns.values())):
                with self._recorded({path: column}):
                    self._ownership.bookkeeping.save(self._claim)
                    self._catalog.add(shape, column._replace(is_nullable=True))

    def _refuse_values(self, path: FieldPath, name: str) -> None:
        row = next(
            (row for row, value in enumerate(self._wanted.values[path]) if value is not None), None
        )
        if row is not None:
            raise AdminError(
                f"{self._where(path, row)}: the table {self.shape.name} has no column {name}, and this target did not "
                "create the table. Add the column, or name the fields to write in Columns."
            )

    def _where(self, path: FieldPath, row: int) -> str:
        return f"{self._wanted.label(row)}, field {'.'.join(names_in(path))}"

    def paths(self) -> list[FieldPath]:
        """All that have a column, whether these rows hold them or not."""
        return [path for path, name in self._names.items() if name in self.shape.columns]

    def column(self, path: FieldPath) -> SqlColumn:
        column = self.shape.columns[self._names[path]]
        if column.name in self.claimed.made_columns:
            return self._dialect.as_made(column)
        return column

    def values(self, path: FieldPath, values: list[Any]) -> list[Any]:
        """As the column takes them, once it is wide enough."""
        column = self.column(path)
        is_ours = column.name in self.claimed.made_columns
        if path[-1] == INDEX and is_ours:
            return values
        if not column.is_nullable and path not in self._wanted.key and None in values:
            raise self._misfit(path, column, values, values.index(None))
        if is_ours and column.capacity.kind == "timestamp" and not column.capacity.is_zoned:
            self._take_zone(path, values)
        try:
            return self._fitted(path, values)
        except ValueDoesNotFit as misfit:
            if not is_ours:
                raise self._misfit(path, column, values, misfit.row) from None
        self._widen(path, values)
        try:
            return self._fitted(path, values)
        except ValueDoesNotFit as misfit:
            raise self._misfit(path, self.column(path), values, misfit.row) from None

    def _fitted(self, path: FieldPath, values: list[Any]) -> list[Any]:
        column = self.column(path)
        field = self._wanted.declared.get(path)
        if column.capacity.kind == "string":
            values = self._text_columns.spelt(path, column, values)
        elif (
            field
            and field.get("unit")
            and (column.capacity.item or column.capacity).kind in ("interval", "time")
        ):
            values = with_counts_as_times(values, field)
        return fitted(values, column.capacity, parse=column.name not in self.claimed.made_columns)

    def _take_zone(self, path: FieldPath, values: list[Any]) -> None:
        """Gives the column a zone when a value has one, or where the database has no such column, notes that."""
        name = self._names[path]
        if name in self.claimed.zoned_columns or not any(
            getattr(each, "tzinfo", None) for each in values
        ):
            return
        if self._dialect.has_zones:
            self._widen(path, values)
        else:
            self._text_columns.note_zone(self.column(path))

    def _widen(self, path: FieldPath, values: list[Any]) -> None:
        column = self.column(path)
        wider = self._wider(column, values)
        try:
            fitted(values, wider.capacity, parse=False)
        except ValueDoesNotFit as misfit:
            raise self._misfit(path, column, values, misfit.row) from None
        if wider.capacity.kind == "string":
            column = self._text_columns.note_widening(path, column)
        try:
            self._catalog.widen(self.shape, column, wider)
        except self._catalog.database.errors as error:
            raise AdminError(
                f"{self._claim.file}, field {'.'.join(names_in(path))}: the column {column.name} of {self.shape.name} "
                f"must become {self._dialect.type_name(wider)}, which failed: {self._catalog.database.words(error)}"
            ) from None

    def _wider(self, column: SqlColumn, values: list[Any]) -> SqlColumn:
        capacity = column_capacity.union(
            column_capacity.in_characters(column.capacity),
            column_capacity.needed(values) or column.capacity,
        )
        wider = self._holding(column.name, capacity, values, is_key=column.name in self.shape.key)
        wider = wider._replace(is_nullable=column.is_nullable)
        if column.name not in self.shape.key:
            return wider
        key = [wider if name == wider.name else self.shape.columns[name] for name in self.shape.key]
        return self._dialect.fit_key(key, {wider.name: values})[self.shape.key.index(wider.name)]

    def _holding(
        self, name: str, capacity: Capacity, values: list[Any], *, is_key: bool
    ) -> SqlColumn:
        """Returns a column with that room, or one of text where the database's type does not hold these values."""
        column = self._dialect.column(name, capacity, is_exact=False, is_key=is_key)
        if column.capacity.kind == "string" or fits(values, column.capacity):
            return column
        return self._dialect.column(
            name,
            Capacity(ValueKind.STRING, column_capacity.text_length(capacity)),
            is_exact=False,
            is_key=is_key,
        )

    def _misfit(
        self, path: FieldPath, column: SqlColumn, values: list[Any], row: int
    ) -> AdminError:
        value, where = values[row], self._where(path, row)
        if isinstance(value, str) and "\0" in value and not column.capacity.takes_nul:
            return AdminError(
                f"{where}: the text holds a NUL character, which {self._dialect.title} cannot store. "
                'Turn on "Strip NUL characters from text" (stripNul).'
            )
        if column.capacity.kind == "interval" and type(value) in number_spelling.NUMBER_TYPES:
            field = self._wanted.declared.get(path)
            if not field or not field.get("unit"):
                return AdminError(
                    f"{where}: {value} does not tell its unit, which the column {column.name} (INTERVAL) of "
                    f'{self.shape.name} needs. Give the field a "unit" in its create, or make the column a number.'
                )
        shown = "null" if value is None else f"{as_text(value)!r:.80}"
        shown += f" ({len(value):,} long)" if type(value) in (str, bytes) else ""
        kind = "NOT NULL" if value is None else self._dialect.type_name(column)
        return AdminError(
            f"{where}: {shown} does not fit the column {column.name} ({kind}) of {self.shape.name}. Change the column."
        )
