"""The events that Try can send: the sample, the latest real ones, or those of a file."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from admin_gui.adapter.journal import membership, upgrade
from admin_gui.adapter.journal.enrolment import key_setting
from admin_gui.adapter.journal.source_times import finer_times_of
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.workers import trial_input
from admin_gui.adapter.workers.trial_input import Replayed
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.hosts import local_path
from admin_gui.model.trials import TryEvents, TryInput
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.event_format import FileSchemas
from admin_gui.sdk.intake import Intake, Unreadable, as_message
from admin_gui.sdk.parameters import Stored
from admin_gui.sdk.sample import sample_events

LATEST_LINES = 20
MAX_EVENTS = 10_000
MAX_BYTES = 16 * 2**20


def as_edited(
    loaded: LoadedEnvironment, target: Entry, settings: Mapping[str, Stored] | None
) -> Entry:
    """Returns a target with an editor's unsaved values, or else with its saved ones."""
    if target.kind != Kind.TARGET:
        raise AdminError(f"{target.name} is not a target. Choose one.")
    if settings is None:
        settings = loaded.settings(target)
    return target.with_settings(dict(settings))


def sources_of(loaded: LoadedEnvironment, target: Entry) -> list[Entry]:
    """Returns the source that a target names, or all if it names none."""
    source = _named_source(loaded, target)
    if source:
        return [source]
    return loaded.environment.entries(Kind.SOURCE)


def gather(loaded: LoadedEnvironment, target: Entry, events: TryEvents) -> list[Replayed]:
    """Returns the lines to send. The sample and a file count as read by the first source."""
    if events.input is TryInput.LATEST:
        return _latest(loaded, _named_source(loaded, target))
    sources = sources_of(loaded, target)
    if not sources:
        texts = _canonical_lines(events, Intake(FileSchemas()))
        return [Replayed("", "", text) for text in texts]
    source = sources[0]
    as_written = upgrade.takes_values_as_written(loaded, source)
    intake = Intake(FileSchemas(), as_written, finer_times_of(loaded, source))
    texts = _canonical_lines(events, intake)
    key = key_setting(loaded, source)
    return [Replayed(source.name, key, text) for text in texts]


def _named_source(loaded: LoadedEnvironment, target: Entry) -> Entry | None:
    name = target.attribute("source").strip()
    if not name:
        return None
    source = loaded.environment.find(name)
    if source is None or source.kind != Kind.SOURCE:
        raise AdminError(
            f'{target.name} reads from "{name}", which is no source of {loaded.name}. '
            "Choose another."
        )
    return source


def _canonical_lines(events: TryEvents, intake: Intake) -> list[str]:
    if events.file:
        messages = _read_lines(local_path(events.file))
    else:
        messages = [as_message(event) for event in sample_events()]
    try:
        intake.take(messages)
    except Unreadable as error:
        raise AdminError(f"{events}, line {error.index + 1}: {error}") from None

    count = sum(line.op != "commit" for line in intake.decoded)
    if not count:
        raise AdminError(f"{events} holds no events.")
    if count > MAX_EVENTS:
        raise AdminError(
            f"{events} holds more than the limit of {MAX_EVENTS:,} events. Try a part of it."
        )
    _refuse_open_transactions(events, intake)
    return [line.decode() for line in intake.lines]


def _refuse_open_transactions(events: TryEvents, intake: Intake) -> None:
    last_operations = {line.tx: line.op for line in intake.decoded}
    for transaction, operation in last_operations.items():
        if transaction is not None and operation != "commit":
            commit = as_message({"op": "commit", "tx": transaction}).decode()
            raise AdminError(
                f'{events}: the transaction "{transaction:.60}" has no commit. '
                f"Add the line {commit:.120}"
            )


def _read_lines(path: Path) -> list[bytes]:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        advice = f'Name a file of events, or "{TryInput.SAMPLE}" or "{TryInput.LATEST}".'
        raise AdminError(f"Cannot read {path}: {error.strerror}. {advice}") from None
    if len(data) > MAX_BYTES:
        raise AdminError(
            f"{path} is larger than the limit of {MAX_BYTES >> 20} MB. Try a part of it."
        )
    return data.splitlines()


def _latest(loaded: LoadedEnvironment, source: Entry | None) -> list[Replayed]:
    lines = _latest_in_journal(loaded, source)
    if not lines:
        owner = source.name if source else loaded.name
        raise AdminError(
            f"The journal holds no events of {owner} yet. "
            "Start the adapter first, or send the sample."
        )
    return lines


def _latest_in_journal(loaded: LoadedEnvironment, source: Entry | None) -> list[Replayed]:
    with membership.existing(loaded.folder) as journal:
        if journal is None:
            return []
        if source is None:
            return trial_input.latest(journal, None, LATEST_LINES)
        member = journal.member_for(source)
        if member is None:
            return []
        return trial_input.latest(journal, member, LATEST_LINES)
