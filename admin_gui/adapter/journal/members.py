"""A source or target as the journal knows it, and what is remembered about one."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple

from admin_gui.environment.folder import Environment
from admin_gui.model.entries import Entry, Kind

#: The `source` of a target whose setting names a source that does not exist.
NO_SUCH_SOURCE = 0


def includes_source(chosen_id: int | None, source_id: int) -> bool:
    """Tells whether a choice of one source, or with None of all, includes a source."""
    return chosen_id in (None, source_id)


class Member(NamedTuple):
    """A source or target. Its `id` stays through a rename, and is never used again."""

    id: int
    kind: Kind
    #: Empty once it has been removed.
    name: str
    #: False while context.xml lacks it. It keeps its position, but no events are kept for it.
    is_present: bool
    #: The id of a target's one source. None if it reads them all.
    source: int | None
    #: The name of a source's class, without its module.
    class_name: str | None
    #: A source's parameter `key`.
    key: str
    #: A source's events before this position may be gone.
    trimmed_to: int
    #: So many of them are gone.
    trimmed: int

    def reads(self, source_id: int) -> bool:
        """Tells whether this target gets a source's events."""
        return includes_source(self.source, source_id)

    def entry_in(self, environment: Environment) -> Entry | None:
        """Returns its entry in context.xml, if that still has one of its name and kind."""
        entry = environment.find(self.name) if self.name else None
        if entry and entry.kind == self.kind:
            return entry
        return None


class Fact(StrEnum):
    """What the adapter remembers about a source or target."""

    #: Digests of its type and settings at its last start, by which it is known again.
    IDENTITY = "identity"
    #: The name that it had when it was removed.
    FORMER_NAME = "former name"
    #: The fingerprint of the settings with which it last came up under version 1.
    VERSION_1_SETTINGS = "version 1 settings"
    #: A source may have taken Debezium's values as they were written, under version 1.
    READ_UNTYPED_TABLES = "read untyped tables"
    #: The `Doubt` over which a source has stopped.
    DOUBT = "doubt"
    #: That `Doubt`, and the operator's `Resume` in answer to it.
    ANSWER = "answer"
    #: The class that a source is to have, once the operator has dropped its open transactions.
    NEW_CLASS = "new class"
    #: The journal's size in bytes, as a source has last been told it.
    LIMIT = "limit"
    #: The position before which a source's events go, as soon as the kept records have them.
    HORIZON = "horizon"
    #: A source acknowledges what it reads, as on a queue, and cannot go back to a backup's place.
    CANNOT_READ_AGAIN = "cannot read again"
    #: How a target passed each span of events. See `search.delivery_log`.
    DELIVERY_LOG = "delivery log"
    #: A target's `LoadState`.
    LOADS = "loads"
    #: Of the whole journal: the targets that context.xml had when state/ was found lost, and that
    #: have not been enabled since.
    LOST_TARGETS = "lost targets"


class Doubt(StrEnum):
    """Why a source waits for the operator's choice."""

    #: It cannot tell whether it has read something.
    PLACE = "place"
    #: It has ended before a commit.
    OPEN_TRANSACTIONS = "open transactions"
