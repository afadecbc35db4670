"""The events that Try can send: the sample, the latest real ones, or those of a file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from admin_gui.adapter.journal import membership, upgrade
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.workers import trial_input
from admin_gui.adapter.workers.trial_input import Replayed
from admin_gui.model.entries import Entry
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.event_format import Files
from admin_gui.sdk.intake import Intake, Unreadable, as_message
from admin_gui.sdk.parameters import Stored
from admin_gui.sdk.sample import sample_events

SAMPLE, LATEST = "sample", "latest"
LATEST_LINES = 20
MAX_EVENTS = 10_000
MAX_BYTES = 16 * 2**20


def as_edited(target: Entry, settings: Mapping[str, Stored] | None) -> Entry:
    """With an editor's unsaved values, if there are any."""
    if target.kind != "target":
        raise AdminError(f"{target.name} is not a target. Choose one.")
    return target if settings is None else replace(target, settings=dict(settings))


def sources_of(setup: LoadedEnvironment, target: Entry) -> list[Entry]:
    if not (wanted := target.attribute("source").strip()):
        return setup.environment.entries("source")
    if (source := setup.environment.find(wanted)) is None or source.kind != "source":
        raise AdminError(
            f'{target.name} reads from "{wanted}", which is no source of {setup.name}. Choose another.'
        )
    return [source]


def key_of(setup: LoadedEnvironment, source: Entry) -> str:
    """The source's `key` parameter."""
    parameter = setup.view.parameters(source).get("key")
    key = setup.settings(source, with_properties=False).get("key") or (
        parameter and parameter.default
    )
    return key if isinstance(key, str) and not (parameter and parameter.secret) else ""


def gather(setup: LoadedEnvironment, target: Entry, which: str | Path) -> list[Replayed]:
    """`SAMPLE`, `LATEST` or a file. The sample and a file count as read by the target's first source."""
    sources = sources_of(setup, target)
    if which == LATEST:
        return _latest(setup, sources[0] if target.attribute("source").strip() else None)
    name, key = (sources[0].name, key_of(setup, sources[0])) if sources else ("", "")
    intake = Intake(Files(), bool(sources) and upgrade.takes_values_as_written(setup, sources[0]))
    try:
        intake.take(
            list(map(as_message, sample_events())) if which == SAMPLE else _lines(Path(which))
        )
    except Unreadable as error:
        raise AdminError(f"{which}, line {error.index + 1}: {error}") from None
    if not (count := sum(head.op != "commit" for head in intake.heads)):
        raise AdminError(f"{which} holds no events.")
    if count > MAX_EVENTS:
        raise AdminError(
            f"{which} holds more than the limit of {MAX_EVENTS:,} events. Try a part of it."
        )
    last_operations = {head.tx: head.op for head in intake.heads}
    for tx in (
        tx for tx, operation in last_operations.items() if tx is not None and operation != "commit"
    ):
        commit = as_message({"op": "commit", "tx": tx}).decode()
        raise AdminError(
            f'{which}: the transaction "{tx:.60}" has no commit. Add the line {commit:.120}'
        )
    return [Replayed(name, key, text.decode()) for text in intake.lines]


def _lines(path: Path) -> list[bytes]:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        advice = f'Name a file of events, or "{SAMPLE}" or "{LATEST}".'
        raise AdminError(f"Cannot read {path}: {error.strerror}. {advice}") from None
    if len(data) > MAX_BYTES:
        raise AdminError(
            f"{path} is larger than the limit of {MAX_BYTES >> 20} MB. Try a part of it."
        )
    return data.splitlines()


def _latest(setup: LoadedEnvironment, source: Entry | None) -> list[Replayed]:
    with membership.existing(setup.folder) as journal:
        member = journal.member("source", source.name) if journal and source else None
        if (
            journal
            and (member or not source)
            and (lines := trial_input.latest(journal, member, LATEST_LINES))
        ):
            return lines
    whose = source.name if source else setup.name
    raise AdminError(
        f"The journal holds no events of {whose} yet. Start the adapter first, or send the sample."
    )
