"""Try for a source: shows its first events. No offset is stored, and nothing is acknowledged."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping

from admin_gui.actions.running import preview_child
from admin_gui.adapter.journal.enrolment import key_setting
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.workers.try_worker import described
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.trials import FIRST_EVENTS, FirstEvents, ShownEvent
from admin_gui.packages.process.masking import masker
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.event_format import FileSchemas, decode_line
from admin_gui.sdk.events import Command, Commit, Event
from admin_gui.sdk.feeding import MethodCall
from admin_gui.sdk.parameters import Stored


def first_events(
    loaded: LoadedEnvironment,
    source: Entry,
    settings: Mapping[str, Stored] | None = None,
    cancel: threading.Event | None = None,
) -> FirstEvents:
    """Reads a source from its beginning, with its saved settings or with an editor's."""
    if source.kind != Kind.SOURCE:
        raise AdminError(
            f'{source.name} is a target. Name the events to send it: "sample", "latest" or a file.'
        )
    if settings is not None:
        source = source.with_settings(dict(settings))
    result = preview_child.first_lines(loaded, source, settings, FIRST_EVENTS, cancel)
    mask = masker(result.secrets)
    schemas = FileSchemas(source.name, key_setting(loaded, source))
    events = [_shown(schemas.item(decode_line(text)), mask) for text in result.lines]
    return FirstEvents(
        source.name,
        events,
        result.reason,
        result.traceback,
        result.printed,
        result.libraries_to_install,
    )


def _shown(item: Event | Command | Commit, mask: Callable[[str], str]) -> ShownEvent:
    """Describes an event as Try does the call in which a target gets it."""
    if isinstance(item, Commit):
        call = MethodCall("commit", item.transaction_id)
    elif isinstance(item, Command):
        call = MethodCall("command", item)
    else:
        call = MethodCall(item.operation, item)
    description = described(call)
    return ShownEvent(description.name, mask(description.subject), mask(description.given))
