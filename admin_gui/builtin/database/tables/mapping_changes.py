"""Has a table of the target's making follow a change of the mapping.

The claim remembers under which conversion each column was written, and what the source calls the
fields of the key. So a changed mapping is told from a source that sends other fields or types.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping

from admin_gui.builtin.database.changes.change_types import DescribedFile
from admin_gui.builtin.database.dialects.sql_table import SqlColumn, SqlTable
from admin_gui.builtin.database.tables.claims import Claim, ClaimedTable
from admin_gui.builtin.database.tables.table_ownership import TableOwnership
from admin_gui.builtin.database.values import column_capacity
from admin_gui.builtin.database.values.column_capacity import ValueKind
from admin_gui.builtin.database.values.flatten import INDEX, FieldPath, names_in
from admin_gui.sdk import AdminError, SettingNeeded


class MappingChanges:
    """Renames the key's columns of one table, and gives converted fields' columns their types."""

    def __init__(
        self, ownership: TableOwnership, claim: Claim, claimed: ClaimedTable, file: DescribedFile
    ) -> None:
        self._ownership = ownership
        self._catalog = ownership.catalog
        self._database = ownership.catalog.database
        self._claim = claim
        self._claimed = claimed
        self._file = file

    def note_conversion(self, path: FieldPath, name: str) -> None:
        """Remembers that a column fits its field's conversion. The caller saves the claim."""
        if self.is_converted_anew(path, name):
            self._claimed.conversions[name] = self._conversion(path)

    def note_source_names(self, column_names: Mapping[FieldPath, str]) -> bool:
        """Remembers what the source calls the fields of the key. Returns whether that is new."""
        source_names = {}
        for path in ((name,) for name in self._file.key):
            if path in column_names and self._file.mapped_field(path):
                source_names[column_names[path]] = self._source_name(path)
        is_new = source_names != self._claimed.source_names
        self._claimed.source_names = source_names
        return is_new

    def _conversion(self, path: FieldPath) -> str:
        mapped = self._file.mapped_field(path)
        if mapped is None or path[-1] == INDEX:
            return ""
        return mapped.conversion

    def _source_name(self, path: FieldPath) -> str:
        mapped = self._file.mapped_field(path)
        return mapped.source_path if mapped else str(path[0]).casefold()

    # A renamed key

    def former_key_path(
        self, path: FieldPath, column_names: Mapping[FieldPath, str]
    ) -> FieldPath | None:
        """Returns the path under which a field of the key has had its column, if it was another."""
        if len(path) > 1:
            return None
        source_name = self._source_name(path)
        mapped = []
        unmapped = []
        for each, name in column_names.items():
            if name in self._claimed.source_names:
                if self._claimed.source_names[name] == source_name:
                    mapped.append(each)
            elif len(each) == 1 and str(each[0]).casefold() == source_name:
                unmapped.append(each)
        candidates = mapped or unmapped
        if not candidates or path in candidates:
            return None
        return candidates[0]

    @property
    def may_rename(self) -> bool:
        """Whether the table is of the target's making, and no one else writes to it."""
        return self._claimed.is_made and not self._ownership.is_shared(self._claim)

    def refuse_rows_under(self, table: SqlTable, name: str, path: FieldPath) -> None:
        """Raises `SettingNeeded` if rows have a field of the key in its former column."""
        dialect = self._catalog.dialect
        has_value = f"{dialect.quote(name)} IS NOT NULL"
        if dialect.has_rows(self._database.connection, table, has_value):
            raise SettingNeeded(
                f"{self._claim.file}: the key's field {path[0]} has had the column {name} of "
                f"{table.name}. That table is shared, or this target did not create it, so its "
                "rows would stay under the former key. Take the new name back, rename the "
                "column, or delete the rows and reload the file."
            )

    def keep_source_name(self, name: str, path: FieldPath) -> None:
        """Remembers a column's field, which the column's next name will no longer tell."""
        self._claimed.source_names.setdefault(name, str(path[0]).casefold())

    def rename(self, table: SqlTable, name: str, new_name: str) -> None:
        """Renames a column. The caller saves the claim."""
        if name in table.columns and name != new_name:
            self._catalog.rename_column(table, name, new_name)
        self._claimed.rename_column(name, new_name)

    # A changed conversion

    def is_converted_anew(self, path: FieldPath, name: str) -> bool:
        """Tells whether a column was written under another conversion than its field now has."""
        return self._conversion(path) != self._claimed.conversions.get(name, "")

    def retype(
        self,
        table: SqlTable,
        old: SqlColumn,
        new: SqlColumn,
        path: FieldPath,
        is_each_row_reloaded: Callable[[], bool],
        is_of_key: bool,
    ) -> None:
        """Gives a column the type for its field's new values, or raises `SettingNeeded`."""
        both = column_capacity.union(old.capacity, new.capacity)
        if both.kind is not ValueKind.STRING or new.capacity.kind is ValueKind.STRING:
            return  # widening gives it the right type
        type_name = self._catalog.dialect.type_name(new)
        if self._catalog.script is not None:
            # A line break in a name would end the comment.
            place = " ".join(f"{old.name} of {table.name}".split())
            self._catalog.script.append(f"-- A reload makes the column {place} {type_name}")
            table.columns[old.name] = new
            return
        try:
            if not self._make_way(table, old, is_each_row_reloaded, is_of_key):
                raise self._refusal(table, old, type_name, path, is_of_key)
            self._catalog.retype(table, old, new)
        except self._database.errors as error:
            raise AdminError(
                f"{self._need(table, old, type_name, path)}, which failed: "
                f"{self._database.driver_message(error)}"
            ) from None
        self._claimed.forget_values_of(old.name)

    def _make_way(
        self,
        table: SqlTable,
        column: SqlColumn,
        is_each_row_reloaded: Callable[[], bool],
        is_of_key: bool,
    ) -> bool:
        """Tells whether a column's values may go. It empties a table whose key must change."""
        dialect = self._catalog.dialect
        has_value = f"{dialect.quote(column.name)} IS NOT NULL"
        if not dialect.has_rows(self._database.connection, table, has_value):
            return True
        if self._claim.id not in self._ownership.claims_to_empty:
            return not is_of_key and is_each_row_reloaded()
        if is_of_key:
            self._database.run(f"DELETE FROM {table.sql}")
        return True

    def _need(self, table: SqlTable, column: SqlColumn, type_name: str, path: FieldPath) -> str:
        return (
            f"{self._claim.file}, field {'.'.join(names_in(path))}: its conversion has changed, "
            f"so the column {column.name} of {table.name} must become {type_name}"
        )

    def _refusal(
        self, table: SqlTable, column: SqlColumn, type_name: str, path: FieldPath, is_of_key: bool
    ) -> SettingNeeded:
        if is_of_key:
            advice = "Reload the file. If that may not empty its tables, delete their rows first."
        else:
            advice = (
                "Reload the file. To keep the earlier values, or if a reload may not replace them, "
                "give the field a new name too, so that it gets a new column. A reload may replace "
                "them only if it writes each row again, so first remove any that are left over."
            )
        need = self._need(table, column, type_name, path)
        return SettingNeeded(f"{need}, and it still holds the earlier values. {advice}")
