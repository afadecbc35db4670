"""What a target is handed: events and commands."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from admin_gui.sdk.field import Field
from admin_gui.sdk.record import AdabasObject, as_record

if TYPE_CHECKING:
    from admin_gui.sdk.mapped_field import MappedField
    from admin_gui.sdk.schema import Schema

#: The command by which a source says that changes are missing, of one file or of any.
LOSS_COMMAND = "lost"
#: The commands after which a file has no records. A source may write them in any letter case.
CLEARING_COMMANDS = ("refresh", "drop")
#: The field that identifies a record, unless a `create` or the source's settings name others.
USUAL_KEY = "ISN"


class Event:
    """A change to a record, a record of the initial state, or a file's description.

    `data` and `before` are decoded when they are first read, so a target that passes events on
    never pays for that.
    """

    __slots__ = (
        "_before",
        "_data",
        "_schema",
        "database_number",
        "fields",
        "file_name",
        "file_number",
        "key",
        "operation",
        "origin",
        "source",
        "subscription",
        "time",
        "transaction_id",
        "unchanged",
    )

    def __init__(
        self,
        operation: str,
        file_name: str,
        data: Any = None,
        before: Any = None,
        transaction_id: str | None = None,
        subscription: str | None = None,
        database_number: int | None = None,
        file_number: int | None = None,
        time: datetime | None = None,
        key: Sequence[str] = (),
        fields: Sequence[Field] | None = None,
        unchanged: Sequence[str] = (),
        source: str = "",
        origin: str | None = None,
        _schema: Schema | None = None,
    ) -> None:
        #: create, populate, insert, update or delete.
        self.operation = operation
        self.file_name = file_name
        self.transaction_id = transaction_id
        self.subscription = subscription
        self.database_number = database_number
        self.file_number = file_number
        self.time = time
        #: The names of the fields that identify a record.
        self.key = key
        #: What the file's latest `create` declared, if there was one.
        self.fields = fields
        #: Fields that the source left out of `data` because they did not change. Their stored
        #: values must stay.
        self.unchanged = unchanged
        #: The name of the source that read it.
        self.source = source
        #: Where its file really is, such as `12/11` (database and file number) or `shop.north`.
        self.origin = origin
        # With a schema, these two are JSON until they are read.
        self._data = data
        self._before = before
        self._schema = _schema

    @property
    def data(self) -> AdabasObject:
        """Returns the record. For a delete it holds at least the key."""
        if type(self._data) is not AdabasObject:
            self._data = self._record(self._data)
        return self._data

    @data.setter
    def data(self, record: AdabasObject) -> None:
        self._data = record

    @property
    def before(self) -> AdabasObject | None:
        """Returns the record as it was before an update, or None if the source lacks it."""
        if self._before and type(self._before) is not AdabasObject:
            self._before = self._record(self._before)
        return self._before or None

    @before.setter
    def before(self, record: AdabasObject | None) -> None:
        self._before = record

    @property
    def mapped_fields(self) -> Mapping[str, MappedField]:
        """Returns the fields that the mapping has changed, by their paths in folded letter case."""
        return self._schema.mapped_fields if self._schema else {}

    def plain_data(self) -> dict[str, Any]:
        """Returns the values of `data` in plain dicts, which cost less. Each call decodes anew."""
        return self._plain(self._data)

    def plain_before(self) -> dict[str, Any] | None:
        """Returns the values of `before` in plain dicts. Each call decodes anew."""
        return self._plain(self._before) or None

    def _record(self, record: Any) -> AdabasObject:
        if not record or isinstance(record, dict) or self._schema is None:
            return as_record(record or {})
        return self._schema.record(record)

    def _plain(self, record: Any) -> dict[str, Any]:
        if not record:
            return {}
        if isinstance(record, dict) or self._schema is None:
            plain: dict[str, Any] = record
            return plain
        return self._schema.decode(record)

    def __repr__(self) -> str:
        content = self.fields if self.operation == "create" else self.data
        return (
            f"Event({self.operation!r}, {self.file_name!r}, {content!r}, "
            f"transaction_id={self.transaction_id!r})"
        )


class Command(NamedTuple):
    """An action of the replicator, such as `refresh` or `drop`."""

    name: str
    file_name: str | None = None
    state: str | None = None
    value: str | None = None
    transaction_id: str | None = None
    subscription: str | None = None
    database_number: int | None = None
    file_number: int | None = None
    time: datetime | None = None
    source: str = ""
    origin: str | None = None


class Commit(NamedTuple):
    """The end of a transaction, as a source returns it."""

    transaction_id: str | None = None
