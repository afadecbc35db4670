"""The one way in which settings are changed: a protected environment asks first, and the history records it."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import PurePath

from admin_gui.actions import consent
from admin_gui.actions.environments import protection
from admin_gui.actions.versions import snapshots
from admin_gui.actions.versions.snapshots import Snapshot
from admin_gui.adapter.log import log_file
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment import registry
from admin_gui.environment.change import Change, changing, on_disk
from admin_gui.environment.history import History, digest
from admin_gui.model.consent import Consent, Question
from admin_gui.model.versions import SavedVersion
from admin_gui.packages import trust
from admin_gui.sdk.errors import AdminError


@contextlib.contextmanager
def recorded(
    setup: LoadedEnvironment, summary: str, given: Consent | None = None
) -> Iterator[Change]:
    with changing(setup.folder, summary) as change:
        yield change
        change.around_write = _around_write(setup, change, given)


@contextlib.contextmanager
def editing(
    loaded: LoadedEnvironment, summary: str, given: Consent | None = None
) -> Iterator[tuple[Change, LoadedEnvironment]]:
    """Yields a recorded change, and the environment as it is on disk under that change's lock."""
    with recorded(loaded, summary, given) as change:
        registry.refuse_copy(change.before)
        yield change, loaded.following(change.before).scanned()


@contextlib.contextmanager
def _around_write(
    setup: LoadedEnvironment, change: Change, given: Consent | None
) -> Iterator[None]:
    tokens = {
        name: token
        for name, token in change.secrets.readable_tokens().items()
        if name not in change.unused_secrets
    }
    before = snapshots.take(setup, change.original, on_disk, change.old_tokens)
    after = snapshots.take(setup, change.document.to_bytes(), change.content, tokens)
    if protection.is_protected(before.loaded):
        from admin_gui.actions.versions.comparing import differences

        text = f"{before.loaded.name} is protected. {change.summary}."
        shown = differences(before, after)
        basis = (before.state(), shown)
        if given is not None:
            given.require(Question(text, ["Save"], shown, is_risky=False), basis)
        else:
            consent.ask(
                consent.Question(text, "Save", shown, basis=basis, while_waiting=change.unlocked)
            )
    history = History(setup.folder)
    try:
        versions = history.versions()
    except AdminError:
        os.replace(history.index, history.index.with_suffix(".damaged"))
        versions = []
    if history.is_outdated():
        versions = _upgrade(history, versions, before.loaded)
    if news := _unrecorded(history, versions[-1], before) if versions else "As it was first found":
        _add(history, versions, before, news, {}, "")
    yield
    changed = sorted(
        name for name, mark in after.secrets.items() if mark not in before.secrets.values()
    )
    summary = change.summary + (f" (secret changed: {', '.join(changed)})" if changed else "")
    with contextlib.suppress(
        AdminError, OSError
    ):  # the change is made; the next one records it if this cannot
        _add(history, versions, after, summary, change.renamed, log_file.account())
    if protection.is_protected(after.loaded) and not protection.is_protected(before.loaded):
        never_accepted = protection.withheld(before.loaded)
        trust.accept(
            after.loaded.environment,
            [each for each in after.loaded.packages if each not in never_accepted],
        )


def _upgrade(
    history: History, versions: list[SavedVersion], setup: LoadedEnvironment
) -> list[SavedVersion]:
    """Writes each version anew, without the secrets that an earlier program kept in plain text."""
    upgraded = []
    contents: set[bytes] = set()
    for version in versions:
        try:
            own_contents = snapshots.of_manifest(setup, history.manifest(version)).contents()
        except AdminError:
            upgraded.append(version)  # it is damaged, and stays listed as such
            continue
        upgraded.append(version._replace(manifest=digest(own_contents[0])))
        contents.update(own_contents)
    history.replace(upgraded, contents)
    return upgraded


def _unrecorded(history: History, latest: SavedVersion, snapshot: Snapshot) -> str:
    """What has happened since the latest version, so that the next save is not blamed for it."""
    try:
        then = history.manifest(latest)
    except AdminError:
        return "Changed outside this program"
    now = json.loads(snapshot.contents()[0])
    if any(then.get(part) != now[part] for part in ("context", "tables", "secrets")):
        return "Changed outside this program"
    changed = [
        PurePath(at).name
        for at, (_, code) in snapshot.packages.items()
        if then["packages"].get(at, ["", ""])[1] != code
    ]
    return f"The code of {', '.join(changed)} has changed" if changed else ""


def _add(
    history: History,
    versions: list[SavedVersion],
    snapshot: Snapshot,
    summary: str,
    renamed: dict[str, str],
    account: str,
) -> None:
    contents, now = snapshot.contents(), datetime.now().astimezone().isoformat(timespec="seconds")
    versions.append(
        SavedVersion(
            versions[-1].number + 1 if versions else 1,
            now,
            account,
            summary,
            digest(contents[0]),
            renamed,
        )
    )
    history.add(versions, contents)
