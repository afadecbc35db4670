"""The claims that a target stores in the database: which tables and columns hold which file."""

from __future__ import annotations

from typing import Any

import msgspec

from admin_gui.builtin.database.values.flatten import FieldPath

#: The format of a claim. Version 1 has no origin, and remembers nothing of keys.
CLAIM_VERSION = 2


class KeyLengths(msgspec.Struct):
    """Holds the lengths of the keys so far, in a column that drops their padding."""

    shortest: int
    #: Zero if none had any padding.
    longest_padded: int


class OverwrittenKey(msgspec.Struct, array_like=True):
    """Describes a paired insert that found its key taken."""

    #: The insert's time, in seconds since 1970.
    time: float
    #: False if all points to the same insert having come twice.
    may_be_other_record: bool


class FreeInsert(msgspec.Struct, array_like=True):
    """Describes a paired insert that found its key free."""

    #: The insert's time, in seconds since 1970.
    time: float
    #: Whether it has the values of its delete, which shows that deletes hold true values.
    changes_only_key: bool


class ClaimedTable(msgspec.Struct):
    """Names the table of a file, or of one of its lists, and the column of each field."""

    path: FieldPath
    name: str
    #: Whether this target created it.
    is_made: bool = False
    columns: list[tuple[FieldPath, str]] = []
    #: The columns that it created, and so may widen.
    made_columns: list[str] = []
    #: For text columns in which equal numbers have one spelling, the least digits after the point.
    number_scales: dict[str, int] = {}
    #: The timestamp columns that have no zone, and have been given values with one.
    zoned_columns: list[str] = []
    #: The text columns that began with numbers or timestamps, and have them as they then held them.
    widened_to_text: list[str] = []
    key_lengths: dict[str, KeyLengths] = {}
    #: The mapping's conversion under which each column was written, if it has ever had one.
    conversions: dict[str, str] = {}
    #: For the key's columns that the mapping has changed, the source's name of each field.
    source_names: dict[str, str] = {}

    def rename_column(self, name: str, new_name: str) -> None:
        """Moves what is known of a column to its new name. `columns` is left to the caller."""
        for names in (self.made_columns, self.zoned_columns, self.widened_to_text):
            if name in names:
                names[names.index(name)] = new_name
        all_facts: list[dict[str, Any]] = [
            self.number_scales,
            self.key_lengths,
            self.conversions,
            self.source_names,
        ]
        for facts in all_facts:
            if name in facts:
                facts[new_name] = facts.pop(name)

    def forget_values_of(self, column: str) -> None:
        """Forgets how an emptied column has held its values."""
        self.number_scales.pop(column, None)
        self.key_lengths.pop(column, None)
        self.zoned_columns = [name for name in self.zoned_columns if name != column]
        self.widened_to_text = [name for name in self.widened_to_text if name != column]

    def learn_from(self, other: ClaimedTable) -> None:
        """Takes over what another claim on the same table knows of its columns."""
        self.made_columns = sorted({*self.made_columns, *other.made_columns})
        self.zoned_columns = sorted({*self.zoned_columns, *other.zoned_columns})
        self.widened_to_text = sorted({*self.widened_to_text, *other.widened_to_text})
        self.number_scales = self.number_scales | other.number_scales
        self.conversions = other.conversions | self.conversions


class Claim(msgspec.Struct):
    """Lists the tables to which one target writes one file of one source and origin."""

    id: str
    owner: str
    #: Empty until a real source has written.
    source: str
    file: str
    #: What the names of the tables begin with.
    stem: str
    tables: list[ClaimedTable] = []
    #: Its tables are emptied, and wait for a DROP that could not be part of the transaction.
    is_dropped: bool = False
    #: None until an event has told it.
    origin: str | None = None
    #: The paired inserts that found their key taken, by key as JSON, the latest last.
    #: `key_changes.paired_inserts` explains them.
    overwritten: dict[str, OverwrittenKey] = {}
    #: Likewise the paired inserts of the latest statement that found their key free.
    free_inserts: dict[str, FreeInsert] = {}
    #: Whether the source has sent the file's records, so that a free key had none there either.
    has_initial_state: bool = False
    #: A digest of the last delete, for the insert that may be paired with it after a restart.
    last_delete: str = ""
    last_delete_time: float | None = None
    #: The tables that were found gone, until the owner has told its adapter.
    lost_tables: list[str] = []
    version: int = 1

    def is_written_with(self, table_setting: str | None) -> bool:
        """Tells whether a value of the setting `table` leads to its tables."""
        return self.stem.casefold() == (table_setting or self.file).casefold()

    def lose(self, table: ClaimedTable) -> None:
        """Gives up a table that someone has dropped."""
        self.tables.remove(table)
        self.lost_tables.append(table.name)

    def table_at(self, path: FieldPath) -> ClaimedTable | None:
        """Returns the table of a list, or with the path `()` the file's own, if it is claimed."""
        for table in self.tables:
            if table.path == path:
                return table
        return None
