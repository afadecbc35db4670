"""A target's settings under "What it is given", as they pass to a worker."""

from __future__ import annotations

import msgspec

from admin_gui.adapter.journal.members import NO_SUCH_SOURCE
from admin_gui.adapter.journal.store import Journal
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.naming import written_key
from admin_gui.model.shaping.rules import FilterRow, MappingRow, filter_rows, mapping_rows
from admin_gui.model.standard_settings import OPERATIONS, setting


class Choices(msgspec.Struct, frozen=True):
    """The settings as they were typed."""

    files: str = ""
    subscriptions: str = ""
    omit: str = ""
    #: The operations that it is not given.
    refused: tuple[str, ...] = ()
    confirmed: str = ""
    share: str = ""
    same_origins: str = ""
    filters: tuple[FilterRow, ...] = ()
    mappings: tuple[MappingRow, ...] = ()

    @property
    def takes_all_removals(self) -> bool:
        """Whether the target gets both deletes and commands, and so holds no removed record."""
        return "delete" not in self.refused and "command" not in self.refused


def choices_of(target: Entry, environment: Entry) -> Choices:
    """Returns a target's choices. `environment` is the entry with the environment's settings."""
    refused = [operation for operation in OPERATIONS if not setting(target, operation)]
    return Choices(
        files=target.attribute("files"),
        subscriptions=target.attribute("subscriptions"),
        omit=target.attribute("omit"),
        refused=tuple(written_key(operation.key) for operation in refused),
        confirmed=target.attribute("confirmedNames"),
        share=target.attribute("share"),
        same_origins=environment.attribute("sameOrigins"),
        filters=filter_rows(target.settings),
        mappings=mapping_rows(target.settings),
    )


def chosen_source_id(journal: Journal, target: Entry) -> int | None:
    """Returns the id of the one source that a target's setting names, or None for all."""
    name = target.attribute("source").strip()
    if not name:
        return None
    source = journal.member(Kind.SOURCE, name)
    return source.id if source else NO_SUCH_SOURCE
