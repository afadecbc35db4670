"""What CSV and Parquet each supply, so that one writer serves both."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import IO, Any, NamedTuple, Protocol

from admin_gui.sdk import Field

#: Turns events' lines into each field's column. It may give up, and then returns None.
ParseLines = Callable[[list[bytes]], Mapping[str, Any] | None]


class Chunk(NamedTuple):
    """Some rows, ready to be written. Both members are in a form of the format's own."""

    #: Only chunks with equal schemas can share a file.
    schema: Any
    rows: Any


class TableFile(Protocol):
    """An open file, which takes chunks of one schema."""

    def write(self, chunks: Sequence[Chunk]) -> None:
        """Appends the rows of the chunks."""

    def close(self) -> None:
        """Writes what must end the file."""


class TableFormat(Protocol):
    """A format of files that hold rows.

    `kinds` has an entry for each column that the table has ever had, and is changed in place.
    What an entry holds is up to the format, but it is stored as JSON.
    """

    extension: str

    def declare(self, kinds: dict[str, Any], column: str, field: Field) -> None:
        """Notes in `kinds` what a `create` says about a column."""

    def chunk(self, kinds: dict[str, Any], columns: Mapping[str, Sequence[Any]]) -> Chunk:
        """Converts each column's values, and notes in `kinds` what they have needed."""

    def parser(self, fields: Sequence[Field], kinds: Sequence[Any]) -> ParseLines | None:
        """Returns a quicker way from events' lines to these fields' columns, if there is one."""

    def open(self, file: IO[bytes], schema: Any) -> TableFile:
        """Begins a file for chunks of this schema."""
