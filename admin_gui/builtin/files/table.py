"""One file's records on their way into CSV or Parquet: gathered as rows, and turned into chunks of columns."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping, Sequence
from itertools import chain, repeat
from operator import itemgetter
from typing import IO, Any, Protocol, cast

from admin_gui.builtin.files.column_kinds import count_columns
from admin_gui.builtin.files.names import EVENT_COLUMNS, ORIGIN_COLUMN, column_namer
from admin_gui.sdk import Event, Field, Permanent, encode_event, read_events

#: The members of groups count too, where they are columns of their own.
MAX_COLUMNS = 10_000
#: Records become a chunk while they are still in the processor's cache. Lines take less room.
CHUNK_RECORDS, CHUNK_LINES = 500, 4_000

_TYPES = {"_sequence": "integer", "_time": "timestamp"}
Parse = Callable[[list[bytes]], Mapping[str, Any] | None]


class Sheet(Protocol):
    """An open file, which takes chunks of one schema."""

    def write(self, chunks: list[Any]) -> None: ...
    def close(self) -> None: ...


class Format(Protocol):
    """`kinds` has an entry for each column that the table has ever had, as JSON. What it holds is up to the format."""

    extension: str

    def declare(self, kinds: dict[str, Any], name: str, field: Field) -> None: ...
    def chunk(self, kinds: dict[str, Any], columns: Mapping[str, Sequence[Any]]) -> tuple[Any, Any]:
        """The schema and the chunk."""

    def parser(self, fields: Sequence[Field], kinds: Sequence[Any]) -> Parse | None:
        """A quicker way from events' lines to the fields' columns, if there is one. It may give up, with None."""

    def open(self, file: IO[bytes], schema: Any) -> Sheet: ...


class TableBuffer:
    """`kinds`, and `names`, the fields in the order in which they were first seen, are kept up to date in place."""

    def __init__(
        self,
        title: str,
        format: Format,
        folder: str,
        kinds: dict[str, Any],
        names: list[str],
        has_origin: bool = False,
    ) -> None:
        self._title = title
        self._format = format
        self.folder = folder
        self._kinds = kinds
        self._names = names
        self.has_origin = has_origin
        self._event_columns = (*EVENT_COLUMNS, ORIGIN_COLUMN) if has_origin else EVENT_COLUMNS
        self._column_name = column_namer(self._event_columns)
        for name in self._event_columns:
            format.declare(kinds, name, Field(name=name, type=_TYPES.get(name, "string")))
        self.declared: Sequence[Field] | None = None
        self._parse: Parse | None = None
        self._heads: list[tuple[Any, ...]] = []
        #: Lines if there is a parser, and otherwise records.
        self._rows: list[Any] = []
        self._chunks: list[tuple[Any, Any]] = []

    def declare(self, fields: Sequence[Field] | None) -> None:
        if self._parse:
            self._convert()
        self.declared, self._parse = fields, None
        for each in fields or ():
            if self._column_name(each.name) not in self._kinds:
                self._names.append(each.name)
            self._format.declare(self._kinds, self._column_name(each.name), each)

    def add(self, head: tuple[Any, ...], event: Event, line: bytes) -> None:
        """`head` holds the values of the event's own columns."""
        self._heads.append(head)
        self._rows.append(line if self._parse else event.plain_data())
        if len(self._rows) >= (CHUNK_LINES if self._parse else CHUNK_RECORDS):
            self._convert()

    def take(self) -> list[tuple[Any, Any]]:
        """The chunks so far, each after its schema."""
        self._convert()
        chunks, self._chunks = self._chunks, []
        return chunks

    def _convert(self) -> None:
        heads, rows, self._heads, self._rows = self._heads, self._rows, [], []
        if not rows:
            return
        parsed = self._parse(rows) if self._parse else None
        if parsed:
            values = [parsed[name] for name in self._names]
        else:
            values = self._columns(self._records(rows) if self._parse else rows)
        names = [*self._event_columns, *map(self._column_name, self._names)]
        columns = dict(zip(names, [*zip(*heads, strict=True), *values], strict=True))
        self._chunks.append(self._format.chunk(self._kinds, columns))
        if not parsed:
            self._refuse_too_many(count_columns(self._kinds) - len(self._event_columns))
            # After a chunk that the parser has given up on, one goes the slow way at once.
            self._parse = None if self._parse else self._parser()

    def _parser(self) -> Parse | None:
        # The table of commands has no title, and no lines that could be read again.
        if not self._title or not self.declared or len(self.declared) != len(self._names):
            return None
        return self._format.parser(
            self.declared, [self._kinds[self._column_name(each.name)] for each in self.declared]
        )

    def _records(self, lines: list[bytes]) -> list[dict[str, Any]]:
        _, *events = read_events(
            [encode_event(Event("create", self._title, fields=self.declared)), *lines]
        )
        return [cast(Event, event).plain_data() for event in events]

    def _columns(self, records: list[dict[str, Any]]) -> list[Sequence[Any]]:
        names = self._names
        if len(names) > 1 and set(map(len, records)) == {len(names)}:
            with contextlib.suppress(KeyError):  # unless each record has just the known fields
                return list(zip(*map(itemgetter(*names), records), strict=True))
        present = dict.fromkeys(chain(*records))
        names[:] = dict.fromkeys(chain(names, present))
        self._refuse_too_many(len(names))
        nulls = (None,) * len(records)
        return [
            tuple(map(dict.get, records, repeat(name))) if name in present else nulls
            for name in names
        ]

    def _refuse_too_many(self, column_count: int) -> None:
        if column_count > MAX_COLUMNS:
            raise Permanent(
                f"{self._title} has more fields than the limit of {MAX_COLUMNS:,}. Write it as JSON Lines."
            )
