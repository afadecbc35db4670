"""What a target is told of a load: records that come from the adapter, and not from a source."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from enum import StrEnum
from typing import NamedTuple

from admin_gui.sdk.events import Event


class LoadKind(StrEnum):
    """Why a target gets records outside the order of its sources' events."""

    #: A new target gets the kept records, since the journal no longer reaches back.
    FIRST = "first load"
    RELOAD = "reload"
    #: Single records are written again, or deleted, because they differed.
    REPAIR = "repair"
    #: What was set aside is settled.
    RESEND = "resend"


class Load(NamedTuple):
    """The load that a target's events belong to. No batch holds any other events."""

    kind: LoadKind
    #: Whether it is a first load, or a reload for which the operator has named no files.
    is_of_all_files: bool = False
    #: Whether an earlier start has made a part of it durable.
    is_resumed: bool = False
    #: How many records each file has, before any filter. A broken file is not named.
    record_counts: Mapping[str, int] = {}
    #: Looks ahead at the events for all records of a file that `record_counts` names.
    events_of: Callable[[str], Iterable[Event]] = lambda file_name: ()
