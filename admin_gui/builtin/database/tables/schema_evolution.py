"""Makes a table fit its rows: names, creates, adds and widens columns, and converts the values."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any

from admin_gui.builtin.database.changes.change_types import DescribedFile, RecordLabel
from admin_gui.builtin.database.dialects.sql_table import SqlColumn, SqlTable
from admin_gui.builtin.database.tables.claims import Claim
from admin_gui.builtin.database.tables.mapping_changes import MappingChanges
from admin_gui.builtin.database.tables.table_ownership import TableOwnership
from admin_gui.builtin.database.tables.text_columns import TextColumns
from admin_gui.builtin.database.values import column_capacity
from admin_gui.builtin.database.values.column_capacity import Capacity, ValueKind
from admin_gui.builtin.database.values.flatten import INDEX, FieldPath, names_in
from admin_gui.builtin.database.values.number_spelling import NUMBER_TYPES
from admin_gui.builtin.database.values.value_conversion import (
    ColumnRefusesValue,
    as_text,
    fits,
    fitted,
    fitted_field,
)
from admin_gui.sdk import AdminError, Field, Permanent
from admin_gui.sdk.errors import InvalidValue

#: Declared lengths are taken over up to so many characters a table. Databases limit a row's width.
ROW_CHARACTERS = 8_000


@dataclass
class WantedRows:
    """Describes the rows that a table is to hold."""

    file: DescribedFile
    path: FieldPath
    #: In the order of a new table's columns.
    values: dict[FieldPath, list[Any]]
    declared: dict[FieldPath, Field]
    #: The columns of a new table's primary key.
    key: list[FieldPath]
    #: Names the file and key of a row.
    label: Callable[[int], RecordLabel]


class TableFitter:
    """Fits one table to one set of rows. Once it is made, the table and its columns exist."""

    def __init__(self, ownership: TableOwnership, claim: Claim, wanted: WantedRows) -> None:
        self._claims = ownership.claims
        self._catalog = ownership.catalog
        self._database = ownership.catalog.database
        self._dialect = ownership.catalog.dialect
        self._claim = claim
        self._wanted = wanted
        self.claimed, table = ownership.table(claim, wanted.path)
        self._column_names = dict(self.claimed.columns)
        key = {path: wanted.values[path] for path in wanted.key if path in wanted.values}
        self._text_columns = TextColumns(ownership, claim, self.claimed, wanted.declared, key)
        self._mapping_changes = MappingChanges(ownership, claim, self.claimed, wanted.file)
        self.table = table or self._create_table()
        self._follow_renamed_key()
        self._require_same_key()
        self._find_or_add_columns()
        if wanted.key and self._mapping_changes.note_source_names(self._column_names):
            self._save_claim()

    def paths(self) -> list[FieldPath]:
        """Returns all fields that have a column, whether these rows hold them or not."""
        return [path for path, name in self._column_names.items() if name in self.table.columns]

    def column(self, path: FieldPath) -> SqlColumn:
        """Returns a field's column."""
        column = self.table.columns[self._column_names[path]]
        if column.name in self.claimed.made_columns:
            return self._dialect.as_made(column)
        return column

    def fit(self, path: FieldPath, values: list[Any]) -> list[Any]:
        """Returns a field's values as its column takes them, and widens that if need be."""
        column = self.column(path)
        is_ours = column.name in self.claimed.made_columns
        if path[-1] == INDEX and is_ours:
            return values
        if not column.is_nullable and path not in self._wanted.key and None in values:
            raise self._misfit_error(path, column, values, values.index(None))
        if is_ours and column.capacity.kind is ValueKind.TIMESTAMP and not column.capacity.is_zoned:
            self._take_zone(path, values)
        try:
            return self._converted(path, values)
        except ColumnRefusesValue as misfit:
            if not is_ours:
                raise self._misfit_error(path, column, values, misfit.row) from None
        self._widen(path, values)
        try:
            return self._converted(path, values)
        except ColumnRefusesValue as misfit:
            raise self._misfit_error(path, self.column(path), values, misfit.row) from None

    def _converted(self, path: FieldPath, values: list[Any]) -> list[Any]:
        column = self.column(path)
        if column.capacity.kind is ValueKind.STRING:
            values = self._text_columns.spelt(path, column, values)
        parse = column.name not in self.claimed.made_columns
        return fitted_field(values, column.capacity, self._wanted.declared.get(path), parse=parse)

    # New tables and columns

    def _choose_names(self, paths: list[FieldPath], existing: list[str]) -> dict[FieldPath, str]:
        """Gives each field an existing column that no other has, or else the name for a new one."""
        names = dict(self._column_names)
        taken = {name.lower() for name in names.values()} | self._dialect.reserved_columns
        unused = [name for name in existing if name not in names.values()]
        # Where fields share a name, the key and then the outermost keeps it.
        for path in sorted(paths, key=lambda path: (path not in self._wanted.key, len(path))):
            if path in names:
                continue
            for name in self._possible_names(path):
                found = self._catalog.match(name, unused)
                if found or name.lower() not in taken:
                    break
            if found:
                unused.remove(found)
            names[path] = found or name
            taken.add(name.lower())
        return {path: names[path] for path in paths}

    def _possible_names(self, path: FieldPath) -> Iterator[str]:
        ending = "_INDEX" if path[-1] == INDEX else ""
        long = "_".join(names_in(path)) + ending
        yield self._catalog.legal_name(names_in(path)[-1] + ending)
        yield self._catalog.legal_name(long)
        yield self._catalog.legal_name(long, salt=path)

    def _new_column(self, path: FieldPath, name: str, others: list[SqlColumn]) -> SqlColumn | None:
        """Returns a column for a field, or None while nothing tells its type."""
        values = self._wanted.values[path]
        is_key = path in self._wanted.key
        if path[-1] == INDEX:
            return self._dialect.index_column(name, is_key=is_key)
        declared = self._declared_capacity(path)
        if declared and declared.size is not None:
            is_within_row = _text_width(others) + declared.size <= ROW_CHARACTERS
            if is_key or is_within_row:
                column = self._dialect.column(name, declared, is_exact=True, is_key=is_key)
                if fits(values, column.capacity):
                    return column
        known = list(filter(None, (declared, column_capacity.needed(values))))
        if not known:
            return None
        capacity = reduce(column_capacity.union, known)
        return self._column_holding(name, capacity, values, is_key=is_key)

    def _declared_capacity(self, path: FieldPath) -> Capacity | None:
        field = self._wanted.declared.get(path)
        declared = column_capacity.declared(field) if field else None
        if declared and declared.kind is ValueKind.STRING:
            return declared
        if path in self._wanted.key and self._text_columns.is_text_in_parent(path):
            return Capacity(ValueKind.STRING)
        return declared

    def _column_holding(
        self, name: str, capacity: Capacity, values: list[Any], *, is_key: bool
    ) -> SqlColumn:
        """Returns a column of that capacity, or of text if the database's type fails the values."""
        column = self._dialect.column(name, capacity, is_exact=False, is_key=is_key)
        if column.capacity.kind is ValueKind.STRING or fits(values, column.capacity):
            return column
        text = Capacity(ValueKind.STRING, column_capacity.text_length(capacity))
        return self._dialect.column(name, text, is_exact=False, is_key=is_key)

    def _create_table(self) -> SqlTable:
        wanted = self._wanted
        columns: dict[FieldPath, SqlColumn] = {}
        for path, name in self._choose_names(list(wanted.values), []).items():
            column = self._new_column(path, name, list(columns.values()))
            if column:
                columns[path] = column
        if not columns:
            raise Permanent(
                f"{self._claim.file}: its first records hold no value, "
                "so no table can be made for them."
            )
        key_values = {columns[path].name: wanted.values[path] for path in wanted.key}
        key_columns = self._dialect.fit_key([columns[path] for path in wanted.key], key_values)
        for path, column in zip(wanted.key, key_columns, strict=True):
            columns[path] = column
            self._text_columns.note_new_key(path, column)
        values = {column.name: wanted.values[path] for path, column in columns.items()}
        row_columns = self._dialect.fit_row(list(columns.values()), values)
        columns = dict(zip(columns, row_columns, strict=True))
        self.claimed.is_made = True
        with self._claiming(columns):
            key = [column.name for column in key_columns]
            return self._catalog.create(self.claimed.name, list(columns.values()), key)

    @contextlib.contextmanager
    def _claiming(self, new_columns: dict[FieldPath, SqlColumn]) -> Iterator[None]:
        """Saves the claim with some new columns, around the DDL that makes them.

        Where DDL commits the claim must come first, or a crash would leave our table a stranger's.
        """
        claim = self._claim
        claimed = self.claimed
        former_tables = list(claim.tables)
        former_columns = claimed.columns
        former_made_columns = claimed.made_columns
        new_names = {path: column.name for path, column in new_columns.items()}
        self._column_names |= new_names
        for path, name in new_names.items():
            self._mapping_changes.note_conversion(path, name)
        claimed.made_columns = sorted({*claimed.made_columns, *new_names.values()})
        try:
            self._save_claim()
            yield
        except self._database.errors:
            if self._dialect.commits_on_ddl:
                claim.tables = former_tables
                claimed.columns = former_columns
                claimed.made_columns = former_made_columns
                with contextlib.suppress(*self._database.errors):
                    self._claims.save(claim)
                    self._database.commit()
            raise

    def _save_claim(self) -> None:
        self.claimed.columns = list(self._column_names.items())
        if self.claimed not in self._claim.tables:
            self._claim.tables.append(self.claimed)
        self._claims.save(self._claim)

    def _require_same_key(self) -> None:
        key = {self._column_names.get(path) for path in self._wanted.key}
        if self.claimed.is_made and key and self.table.key and key != set(self.table.key):
            raise Permanent(
                f"{self._claim.file}: the key is no longer that of the table {self.table.name} "
                f"({', '.join(self.table.key)}). Drop the file's tables, and load it again."
            )

    def _find_or_add_columns(self) -> None:
        """Finds or adds a column for each field that has none."""
        columns = self.table.columns
        paths = self._wanted.values
        lacking = [path for path in paths if self._column_names.get(path) not in columns]
        names = self._choose_names(lacking, list(columns)) if lacking else {}
        found = {path: name for path, name in names.items() if name in columns}
        if found or self.claimed not in self._claim.tables:
            self._column_names |= found
            self._save_claim()
        for path, name in names.items():
            if path not in found:
                self._add_column(path, name)

    def _add_column(self, path: FieldPath, name: str) -> None:
        if not self.claimed.is_made and not self.claimed.made_columns:
            self._require_only_nulls(path, name)
            return
        column = self._new_column(path, name, list(self.table.columns.values()))
        if column:
            with self._claiming({path: column}):
                self._catalog.add_column(self.table, column._replace(is_nullable=True))

    def _require_only_nulls(self, path: FieldPath, name: str) -> None:
        for row, value in enumerate(self._wanted.values[path]):
            if value is not None:
                raise AdminError(
                    f"{self._where(path, row)}: the table {self.table.name} has no column {name}, "
                    "and this target did not create the table. "
                    "Add the column, or name the fields to write in Columns."
                )

    # Other names and types

    def _follow_renamed_key(self) -> None:
        changes = self._mapping_changes
        for path in self._wanted.key:
            former = changes.former_key_path(path, self._column_names)
            if former is None:
                continue
            name = self._column_names[former]
            if changes.may_rename:
                if path in self._column_names:  # of another field, which no longer has that name
                    self._move_column(path, self._spare_path(path))
            elif name in self.table.columns and not self._would_choose(name, path):
                changes.refuse_rows_under(self.table, name, path)
                continue
            self._move_column(former, path)

    def _would_choose(self, name: str, path: FieldPath) -> bool:
        """Tells whether a column also fits a field's new name, as in another letter case."""
        if path in self._column_names:
            return False
        return bool(self._catalog.match(next(self._possible_names(path)), [name]))

    def _spare_path(self, path: FieldPath) -> FieldPath:
        while path in self._column_names:
            path = (f"{path[0]}_FORMER",)
        return path

    def _move_column(self, former_path: FieldPath, path: FieldPath) -> None:
        name = self._column_names.pop(former_path)
        existing = [name]
        if name not in self.table.columns:  # renamed by hand, or just before a crash
            existing = list(self.table.columns)
        new_name = self._choose_names([path], existing)[path]
        self._mapping_changes.keep_source_name(name, former_path)
        self._mapping_changes.rename(self.table, name, new_name)
        self._column_names[path] = new_name
        self._save_claim()

    def follow_conversions(self, is_each_row_reloaded: Callable[[], bool]) -> None:
        """Keeps a column from becoming or staying text because its field's conversion has changed.

        The column's values may go only if a reload is about to write each row of the file again.
        """
        if not (self._wanted.file.mapped_fields or self.claimed.conversions):
            return
        changes = self._mapping_changes
        for path in self._wanted.values:
            name = self._column_names.get(path, "")
            if not changes.is_converted_anew(path, name) or not self._has_made(name):
                continue
            new = self._column_as_of_today(path)
            if new:
                old = self.column(path)
                # Someone may have dropped the table's primary key.
                is_of_key = name in self.table.key or path in self._wanted.key
                changes.retype(self.table, old, new, path, is_each_row_reloaded, is_of_key)
                changes.note_conversion(path, name)
                self._save_claim()

    def retype_if_empty(self) -> None:
        """Gives the columns of a table that it has made their declared types, while it is empty."""
        if not self.claimed.is_made or self._dialect.commits_on_ddl:
            return
        columns = list(filter(None, map(self._column_of_other_kind, self._wanted.values)))
        if not columns or self._dialect.has_rows(self._database.connection, self.table):
            return
        for column in columns:
            self._catalog.retype(self.table, self.table.columns[column.name], column)
            self.claimed.forget_values_of(column.name)
        self._save_claim()

    def _has_made(self, name: str) -> bool:
        return name in self.table.columns and name in self.claimed.made_columns

    def _column_of_other_kind(self, path: FieldPath) -> SqlColumn | None:
        """Returns the column that a field would get today, if it has one of another kind."""
        name = self._column_names.get(path, "")
        declared = self._declared_capacity(path)
        if declared is None or not self._has_made(name) or name in self.table.key:
            return None
        old_kind = self.column(path).capacity.kind
        if old_kind is declared.kind or (self.table.name, name) in self._catalog.retyped:
            return None
        new = self._column_as_of_today(path)
        if new is None or new.capacity.kind is old_kind:
            return None
        return new

    def _column_as_of_today(self, path: FieldPath) -> SqlColumn | None:
        """Returns the column that a field would get if it had none."""
        old = self.column(path)
        others = [column for column in self.table.columns.values() if column.name != old.name]
        new = self._new_column(path, old.name, others)
        if new is None:
            return None
        return self._fitting_key(
            new._replace(is_nullable=old.is_nullable), self._wanted.values[path]
        )

    # Widening

    def _take_zone(self, path: FieldPath, values: list[Any]) -> None:
        """Gives the column a zone when a value has one, or notes it where no column can."""
        if self._column_names[path] in self.claimed.zoned_columns:
            return
        if not any(getattr(value, "tzinfo", None) for value in values):
            return
        if self._dialect.has_zones:
            self._widen(path, values)
        else:
            self._text_columns.note_zone(self.column(path))

    def _widen(self, path: FieldPath, values: list[Any]) -> None:
        column = self.column(path)
        wider = self._wider_column(column, values)
        try:
            fitted(values, wider.capacity, parse=False)
        except ColumnRefusesValue as misfit:
            raise self._misfit_error(path, column, values, misfit.row) from None
        if wider.capacity.kind is ValueKind.STRING:
            column = self._text_columns.note_widening(path, column)
        try:
            self._catalog.widen(self.table, column, wider)
        except self._database.errors as error:
            raise AdminError(
                f"{self._claim.file}, field {'.'.join(names_in(path))}: the column {column.name} "
                f"of {self.table.name} must become {self._dialect.type_name(wider)}, "
                f"which failed: {self._database.driver_message(error)}"
            ) from None

    def _wider_column(self, column: SqlColumn, values: list[Any]) -> SqlColumn:
        present = column_capacity.in_characters(column.capacity)
        needed = column_capacity.needed(values) or column.capacity
        capacity = column_capacity.union(present, needed)
        is_key = column.name in self.table.key
        wider = self._column_holding(column.name, capacity, values, is_key=is_key)
        return self._fitting_key(wider._replace(is_nullable=column.is_nullable), values)

    def _fitting_key(self, column: SqlColumn, values: list[Any]) -> SqlColumn:
        """Gives a column that replaces one of the key a size that the database can index."""
        if column.name not in self.table.key:
            return column
        key = [self.table.columns[name] for name in self.table.key]
        place = self.table.key.index(column.name)
        key[place] = column
        return self._dialect.fit_key(key, {column.name: values})[place]

    # Messages

    def _where(self, path: FieldPath, row: int) -> str:
        return f"{self._wanted.label(row)}, field {'.'.join(names_in(path))}"

    def _misfit_error(
        self, path: FieldPath, column: SqlColumn, values: list[Any], row: int
    ) -> AdminError:
        error = InvalidValue(self._misfit_text(path, column, values, row))
        return error.about(*self._wanted.label(row))

    def _misfit_text(self, path: FieldPath, column: SqlColumn, values: list[Any], row: int) -> str:
        value = values[row]
        where = self._where(path, row)
        if isinstance(value, str) and "\0" in value and not column.capacity.takes_nul:
            return (
                f"{where}: the text holds a NUL character, which {self._dialect.title} cannot "
                'store. Turn on "Strip NUL characters from text" (stripNul).'
            )
        field = self._wanted.declared.get(path)
        is_bare_number = type(value) in NUMBER_TYPES and not (field and field.get("unit"))
        if column.capacity.kind is ValueKind.INTERVAL and is_bare_number:
            return (
                f"{where}: {value} does not tell its unit, which the column {column.name} "
                f'(INTERVAL) of {self.table.name} needs. Give the field a "unit" in its create, '
                "or make the column a number."
            )
        if value is None:
            shown = "null"
            column_type = "NOT NULL"
        else:
            shown = f"{as_text(value)!r:.80}"
            column_type = self._dialect.type_name(column)
        if type(value) in (str, bytes):
            shown += f" ({len(value):,} long)"
        return (
            f"{where}: {shown} does not fit the column {column.name} ({column_type}) "
            f"of {self.table.name}. Change the column."
        )


def _text_width(columns: list[SqlColumn]) -> int:
    capacities = [column.capacity for column in columns]
    return sum(capacity.size or 0 for capacity in capacities if capacity.kind is ValueKind.STRING)
