"""Brings back a version from the history. That is a save like any other, so it can be undone in turn."""

from __future__ import annotations

from admin_gui.actions import consent
from admin_gui.actions.running import steering
from admin_gui.actions.settings.saving import editing
from admin_gui.actions.versions import snapshots
from admin_gui.actions.versions.comparing import differences
from admin_gui.actions.versions.snapshots import Snapshot
from admin_gui.adapter.journal import membership
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.status_file import read_status
from admin_gui.environment.change import Change, ChangedMeanwhile
from admin_gui.environment.history import History
from admin_gui.model.entries import Entry, folded
from admin_gui.model.references import secret_names
from admin_gui.sdk.errors import AdminError


def restore(setup: LoadedEnvironment, number: int, name: str | None = None) -> list[str]:
    """All of a version or one source or target of it, once the user has agreed. Returns the secrets to enter again."""
    then = snapshots.of_version(setup, number).whole()
    today = _names_today(setup, number, then)
    if name is not None:
        entry = then.setup.environment.find(
            next((old for old, new in today.items() if folded(new) == folded(name)), name)
        )
        entry = entry or setup.environment.find(name)  # one that was not there then goes
        if entry is None or not entry.name:
            raise AdminError(
                f'Neither version {number} nor {setup.name} has a source or target named "{name}".'
            )
        name = entry.name
    entries = [each for each in then.setup.environment.entries() if name in (None, each.name)]
    renamed = {
        today[each.name]: each
        for each in entries
        if each.name in today and setup.environment.find(today[each.name])
    }
    if live := [each for each in renamed if read_status(setup.folder).is_live(each)]:
        raise AdminError(
            f"{live[0]} had another name in version {number}, and is running. Stop it first."
        )
    summary = f"Restore {f'{name} from ' if name else ''}version {number}"
    now = snapshots.current(setup).whole()
    # A secret that the version does not have keeps its present value, so it is no difference.
    then.secrets = now.secrets | then.secrets
    then.plain_secrets |= now.plain_secrets
    if (changes := differences(now, then, name)) or (
        name is None and now.contents()[1:] != then.contents()[1:]
    ):
        text = f"{summary} of {setup.name}. That can be undone in turn."
        consent.ask(consent.Question(text, "Restore", changes, basis=now.state()))
    elif name is None or not renamed:
        return []
    with consent.given(), editing(setup, summary) as (change, setup):
        if snapshots.current(setup).state() != now.state():
            raise ChangedMeanwhile(setup.name)
        leaving = [
            each
            for each in setup.environment.entries()
            if name is None or each.name in renamed or folded(each.name) == folded(name)
        ]
        if name is None:
            change.document = then.document()
            change.document.set_attribute("", "name", setup.name)
        elif entries:
            _restore_one(change, setup, then, entries[0], leaving)
        else:
            change.document.remove(name)
        after = setup.following(change.now()).scanned()
        change.files |= dict.fromkeys(map(setup.properties_path, leaving))
        change.files |= {
            after.properties_path(each): then.tables.get(each.name) for each in entries
        }
        change.renamed = {present: entry.name for present, entry in renamed.items()}
        restored = [then.setup.environment.context.own, *entries] if name is None else entries
        missing = _restore_secrets(change, then, restored)
    for present, entry in renamed.items():
        membership.rename(setup.folder, Entry(entry.kind, present), entry.name)
    for entry in entries:
        if setup.environment.find(entry.name) is None and entry not in renamed.values():
            membership.revive(setup.folder, entry)
    steering.stop_removed(setup.folder)
    return missing


def _names_today(setup: LoadedEnvironment, number: int, then: Snapshot) -> dict[str, str]:
    """For each source and target that has been renamed since, its name now."""
    names = {entry.name: entry.name for entry in then.setup.environment.entries()}
    for version in History(setup.folder).versions():
        if version.number > number:
            names = {old: version.renamed.get(new, new) for old, new in names.items()}
    return {old: new for old, new in names.items() if old != new}


def _restore_one(
    change: Change, setup: LoadedEnvironment, then: Snapshot, entry: Entry, leaving: list[Entry]
) -> None:
    change.document.adopt(then.document(), entry.name, [each.name for each in leaving])
    for target in setup.environment.entries("target") if entry.kind == "source" else ():
        if folded(target.attribute("source")) in [folded(each.name) for each in leaving]:
            change.document.set_attribute(target.name, "source", entry.name)
    found = then.setup.scanned().view.type_of(entry)
    package = found.package if found else then.setup.view.package_of(entry)
    if package and package.form != "builtin" and package not in setup.packages:
        change.document.add_package(package.form, setup.stored_location(package))
        change.document.set_attribute(entry.name, "package", setup.stored_location(package))


def _restore_secrets(change: Change, then: Snapshot, entries: list[Entry]) -> list[str]:
    """The history holds no secret, so each keeps its present value. One that a rename has moved is found again."""
    tokens = change.secrets.tokens
    by_mark = {mark: tokens[name] for name, mark in snapshots.marks(tokens).items()}
    wanted = secret_names(stored for entry in entries for stored in then.settings(entry).values())
    for name in (wanted & then.plain_secrets.keys()) - tokens.keys():
        change.secrets.put(name, then.plain_secrets[name])
    for name in wanted - tokens.keys():
        later = [
            f"{new}{name[len(old) :]}"
            for new, old in change.renamed.items()
            if name.startswith(f"{old}.")
        ]
        if token := next(
            (tokens[each] for each in later if each in tokens),
            by_mark.get(then.secrets.get(name, "")),
        ):
            tokens[name] = token
    return sorted(wanted - tokens.keys())
