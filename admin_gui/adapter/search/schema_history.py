"""Finds the schema of any event in the journal, in whichever order they are read."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache

from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.search.scanning import Candidate
from admin_gui.sdk.event_format import FileSchemas, decode_line
from admin_gui.sdk.schema import Schema

#: The `create`s of the source ?1 for the file ?2, of any origin.
_CREATES_OF_FILE = "creates WHERE source = ?1 AND instr(file || char(9), ?2 || char(9)) = 1"


class SchemaHistory:
    """Knows the schema under which each event was read."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._create_numbers = lru_cache(maxsize=10_000)(self._read_create_numbers)
        self._schemas = lru_cache(maxsize=1_000)(self._read_schemas)

    def schema_of(self, candidate: Candidate) -> Schema:
        """Returns the schema of a line's file, by the `create`s that came before the line."""
        line = candidate.line
        numbers = self._create_numbers(candidate.source_id, line.file)
        count = bisect_left(numbers, candidate.number) if numbers else 0
        last_create = numbers[count - 1] if count else -1
        return self._schemas(candidate.source_id, line.file, last_create).schema_of(line)

    def _read_create_numbers(self, source_id: int, file: str | None) -> Sequence[int]:
        query = f"SELECT number FROM {_CREATES_OF_FILE} ORDER BY number"
        return [number for (number,) in self._journal.execute(query, source_id, file)]

    def _read_schemas(self, source_id: int, file: str | None, last_create: int) -> FileSchemas:
        source = self._journal.source_with_id(source_id)
        schemas = FileSchemas(source.name, source.key)
        query = f"""
            SELECT line, max(number) FROM {_CREATES_OF_FILE} AND number <= ?3
            GROUP BY file ORDER BY 2"""
        for text, _ in self._journal.execute(query, source_id, file, last_create):
            schemas.declare(decode_line(text))
        return schemas
