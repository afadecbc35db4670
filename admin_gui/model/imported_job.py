"""What the import of a go-etl job gives."""

from __future__ import annotations

from typing import NamedTuple


class ImportNote(NamedTuple):
    """Tells of something in the job that was left out or changed."""

    where: str
    what: str


class ImportedJob(NamedTuple):
    """Lists the targets that a job has become, and what did not come along."""

    names: list[str]
    notes: list[ImportNote]
