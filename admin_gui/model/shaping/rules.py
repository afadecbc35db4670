"""The rows of the settings `filter` and `mapping`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import msgspec

from admin_gui.model.shaping.conversions import ConversionKind
from admin_gui.model.standard_settings import FILTER, MAPPING
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.parameters import Parameter, Rows, Stored

#: A row with this field and this conversion leaves out each field that no row of its file names.
OTHER_FIELDS = "*"
LEAVE_OUT = "omit"


class FilterRow(msgspec.Struct, frozen=True):
    """The condition that a file's records must meet."""

    file: str
    where: str


class MappingRow(msgspec.Struct, frozen=True):
    """A file's new name, or a field's new name and conversion. A field alone is just listed."""

    file: str
    field: str = ""
    name: str = ""
    #: The column `as`, in lower case.
    conversion: str = ""

    @property
    def names_origin(self) -> bool:
        """Whether its file is written as `ORIGIN:FILE`."""
        return ":" in self.file

    @property
    def only_lists(self) -> bool:
        """Whether it names a field of a file, and changes nothing about it."""
        if self.name or self.conversion:
            return False
        return bool(self.file) and self.field not in ("", OTHER_FIELDS)

    @property
    def is_mask(self) -> bool:
        """Whether it hides its field's values."""
        return self.conversion == ConversionKind.MASK

    @property
    def leaves_others_out(self) -> bool:
        """Whether the target gets only the key of its file, and the fields that rows name."""
        return self.field == OTHER_FIELDS and self.conversion == LEAVE_OUT

    @property
    def hides(self) -> bool:
        """Whether values would get out if it matched nothing."""
        return self.is_mask or self.leaves_others_out

    @property
    def changes_name(self) -> bool:
        """Whether a target gets its field under other names."""
        return bool(self.name) or self.conversion.startswith(ConversionKind.COLUMNS)


def filter_rows(settings: Mapping[str, Stored]) -> tuple[FilterRow, ...]:
    """Returns the rows of a target's filter, in their order."""
    return tuple(
        FilterRow(_cell(row, "file"), _cell(row, "where")) for row in rows_of(FILTER, settings)
    )


def mapping_rows(settings: Mapping[str, Stored]) -> tuple[MappingRow, ...]:
    """Returns the rows of a target's mapping, in their order."""
    return tuple(
        MappingRow(
            file=_cell(row, "file"),
            field=_cell(row, "field"),
            name=_cell(row, "name"),
            conversion=_cell(row, "as").lower(),
        )
        for row in rows_of(MAPPING, settings)
    )


def masks_fields(settings: Mapping[str, Stored]) -> bool:
    """Tells whether a target with these settings needs the environment's mask key."""
    return any(row.is_mask for row in mapping_rows(settings))


def rows_of(table: Parameter, settings: Mapping[str, Stored]) -> Rows:
    """Returns a table's rows. A text that is no table has none, and no target starts with it."""
    try:
        return table.rows(settings.get(table.key))
    except InvalidValue:
        return []


def renaming_row(rows_of_file: Iterable[MappingRow], field: str = "") -> MappingRow | None:
    """Returns the row that renames a file, or one of its fields. One with an origin wins."""
    field = field.casefold()
    fitting = [row for row in rows_of_file if row.name and row.field.casefold() == field]
    return max(fitting, key=lambda row: row.names_origin, default=None)


def _cell(row: Mapping[str, str], column: str) -> str:
    return row.get(column, "").strip()
