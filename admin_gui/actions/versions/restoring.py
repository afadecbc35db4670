"""Brings back a version from the history. That is a save, so it can be undone in turn."""

from __future__ import annotations

from dataclasses import replace

from admin_gui.actions.running import steering
from admin_gui.actions.settings import undelivered
from admin_gui.actions.versions import comparing, note_secrets, snapshots
from admin_gui.actions.versions.agreed_change import editing_as_agreed
from admin_gui.adapter.journal import membership
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.status_file import read_status
from admin_gui.adapter.verification import results
from admin_gui.environment import notes
from admin_gui.environment.change import Change
from admin_gui.environment.document import Document
from admin_gui.environment.history import History
from admin_gui.model.consent import NO_CONSENT, Consent, Question
from admin_gui.model.entries import Entry, Kind, folded
from admin_gui.model.packages import BUILTIN
from admin_gui.model.references import secret_names
from admin_gui.model.versions import Restored
from admin_gui.sdk.errors import AdminError


def restore(
    loaded: LoadedEnvironment, number: int, name: str | None = None, consent: Consent = NO_CONSENT
) -> Restored:
    """Restores all of a version, or one source or target of it, once the user has agreed."""
    restoration = _Restoration(loaded, number, name)
    restoration.refuse_renaming_what_runs()
    if not restoration.ask(consent):
        return Restored(has_changed=False)
    return Restored(has_changed=True, secrets_to_enter=restoration.carry_out(consent))


class _Restoration:
    """Works out which entries a restore brings back, and which make way for them."""

    def __init__(self, loaded: LoadedEnvironment, number: int, name: str | None) -> None:
        self._folder = loaded.folder
        self._number = number
        self._then = snapshots.of_version(loaded, number).whole()
        self._now = snapshots.current(loaded).whole()
        today = self._now.loaded.environment
        new_names = self._new_names()
        #: The one source or target, by the name that it had then; None for all.
        self._name = None if name is None else self._name_then(name, new_names)
        self._arriving = [
            entry
            for entry in self._then.loaded.environment.entries()
            if self._name in (None, entry.name)
        ]
        #: Those of them that have another name today, by that name.
        self._renamed = {
            new_names[entry.name]: entry
            for entry in self._arriving
            if entry.name in new_names and today.find(new_names[entry.name])
        }
        self._leaving = [entry for entry in today.entries() if self._makes_way(entry)]

    def _new_names(self) -> dict[str, str]:
        """Returns today's name of each source and target that has been renamed since."""
        names = {entry.name: entry.name for entry in self._then.loaded.environment.entries()}
        for version in History(self._folder).versions():
            if version.number > self._number:
                names = {old: version.renamed.get(new, new) for old, new in names.items()}
        return {old: new for old, new in names.items() if old != new}

    def _name_then(self, name: str, new_names: dict[str, str]) -> str:
        """Returns the name that an entry had in the version.

        One that the version lacks keeps today's name, and the restore removes it.
        """
        old_names = {folded(new): old for old, new in new_names.items()}
        entry = self._then.loaded.environment.find(old_names.get(folded(name), name))
        entry = entry or self._now.loaded.environment.find(name)
        if entry is None or not entry.name:
            raise AdminError(
                f"Neither version {self._number} nor {self._now.loaded.name} "
                f'has a source or target named "{name}".'
            )
        return entry.name

    def _makes_way(self, entry: Entry) -> bool:
        if self._name is None or entry.name in self._renamed:
            return True
        return folded(entry.name) == folded(self._name)

    def _entry_today(self, arriving: Entry) -> Entry | None:
        """Finds what an entry of the version has become."""
        names = [name for name, entry in self._renamed.items() if entry is arriving]
        entry = self._now.loaded.environment.find(names[0] if names else arriving.name)
        return entry if entry and entry.kind == arriving.kind else None

    @property
    def _summary(self) -> str:
        if self._name:
            return f"Restore {self._name} from version {self._number}"
        return f"Restore version {self._number}"

    def refuse_renaming_what_runs(self) -> None:
        """Raises `AdminError` if a running source or target would get its former name."""
        for name in self._renamed:
            if read_status(self._folder).is_live(name):
                raise AdminError(
                    f"{name} had another name in version {self._number}, and is running. "
                    "Stop it first."
                )

    def ask(self, consent: Consent) -> bool:
        """Asks about what will change and what will be lost. Returns whether anything will."""
        now = self._now
        # Each secret keeps its present value, so one that has changed is no difference.
        to_store = self._then.plain_secrets.keys() - now.secrets.keys()
        plain_secrets = {name: self._then.plain_secrets[name] for name in to_store}
        afterwards = replace(
            self._then,
            secrets=self._then.secrets | now.secrets,
            plain_secrets=plain_secrets | now.plain_secrets,
        )
        differences = comparing.differences(now, afterwards, self._name)
        has_other_files = (now.context, now.tables) != (afterwards.context, afterwards.tables)
        if not differences and not (self._name is None and has_other_files):
            return False
        text = f"{self._summary} of {now.loaded.name}. That can be undone in turn."
        basis = (self._summary, self._folder, now.state())
        consent.require(Question(text, ["Restore"], differences), basis)
        staying = [self._entry_today(entry) for entry in self._arriving]
        removed = [entry for entry in self._leaving if entry not in staying]
        undelivered.require_consent(now.loaded, removed, consent)
        retyped = [
            today
            for today, then in zip(staying, self._arriving, strict=True)
            if today and now.loaded.view.type_name(today) != now.loaded.view.type_name(then)
        ]
        undelivered.before_changing_types(now.loaded, retyped, consent)
        return True

    def carry_out(self, consent: Consent) -> list[str]:
        """Saves, and has the journal and the adapter follow. Returns the secrets to enter again."""
        with editing_as_agreed(self._now, self._summary, consent) as (change, loaded):
            self._restore_context(change, loaded)
            change.renamed = {today: entry.name for today, entry in self._renamed.items()}
            masked_lines = self._restore_tables(change, loaded)
            missing_secrets = self._restore_secrets(change)
        for today, entry in self._renamed.items():
            membership.rename(self._folder, Entry(entry.kind, today), entry.name)
        for entry in self._arriving:
            if loaded.environment.find(entry.name) is None and entry not in self._renamed.values():
                membership.revive(self._folder, entry)
        steering.stop_removed(self._folder)
        results.erase_values_of_removed(self._folder)
        return missing_secrets + masked_lines

    def _restore_context(self, change: Change, loaded: LoadedEnvironment) -> None:
        path = change.document.path
        secret_keys = snapshots.secret_keys(loaded)
        originals = note_secrets.kept(change, "")
        originals |= notes.originals_in_context(path, change.original, secret_keys)
        document = Document(notes.unmasked_context(path, self._then.context, originals), path)
        if self._name is None:
            change.document = document
            document.set_attribute("", "name", loaded.name)
        elif self._arriving:
            entry = self._arriving[0]
            change.document.adopt(document, entry.name, [each.name for each in self._leaving])
            self._redirect_readers(change, loaded, entry)
            self._register_package(change, loaded, entry)
        else:
            change.document.remove(self._name)
        afterwards = notes.originals_in_context(path, change.document.to_bytes(), secret_keys)
        note_secrets.keep(change, "", originals, afterwards)

    def _redirect_readers(self, change: Change, loaded: LoadedEnvironment, entry: Entry) -> None:
        if entry.kind != Kind.SOURCE:
            return
        names_today = {folded(each.name) for each in self._leaving}
        for target in loaded.environment.entries(Kind.TARGET):
            if folded(target.attribute("source")) in names_today:
                change.document.set_attribute(target.name, "source", entry.name)

    def _register_package(self, change: Change, loaded: LoadedEnvironment, entry: Entry) -> None:
        view = self._then.loaded.scanned().view
        package = view.package_in_use(entry)
        if package and package != BUILTIN and package not in loaded.packages:
            location = loaded.stored_location(package)
            change.document.add_package(package.form, location)
            change.document.set_attribute(entry.name, "package", location)

    def _restore_tables(self, change: Change, loaded: LoadedEnvironment) -> list[str]:
        """Returns the lines whose secrets must be entered again."""
        originals = {entry.name: _remove_table(change, loaded, entry) for entry in self._leaving}
        after = loaded.following(change.now()).scanned()
        masked_lines = []
        for entry in self._arriving:
            today = self._entry_today(entry)
            known = note_secrets.kept(change, entry.name)
            if today:
                known |= originals.pop(today.name, {})
            masked_lines += self._restore_table(change, after, entry, known)
        for name, of_removed_entry in originals.items():
            note_secrets.keep(change, name, of_removed_entry, {})
        return masked_lines

    def _restore_table(
        self, change: Change, after: LoadedEnvironment, entry: Entry, originals: notes.Originals
    ) -> list[str]:
        path = after.properties_path(entry)
        columns = snapshots.table_columns(after, entry)
        data = notes.unmasked_table(path, self._then.tables.get(entry.name, b""), originals)
        change.files[path] = data or None
        afterwards = notes.originals_in_table(path, data, columns)
        note_secrets.keep(change, entry.name, originals, afterwards)
        return [f"{key} in {path.name}" for key in notes.keys_with_masks(path, data, columns)]

    def _restore_secrets(self, change: Change) -> list[str]:
        """Gives the restored settings their secrets, and returns the names of the missing ones.

        The history holds no secret, so each keeps its present value.
        """
        then = self._then
        entries = list(self._arriving)
        if self._name is None:
            entries.append(then.loaded.environment.context.own)
        tokens = change.secrets.tokens
        wanted = secret_names(each for entry in entries for each in then.settings(entry).values())
        plain_secrets = then.plain_secrets | self._now.plain_secrets
        for name in sorted(wanted - tokens.keys()):
            if name in plain_secrets:
                change.secrets.put(name, plain_secrets[name])
                continue
            token = self._moved_token(change, name)
            if token:
                tokens[name] = token
        return sorted(wanted - tokens.keys())

    def _moved_token(self, change: Change, name: str) -> str | None:
        """Finds a secret that a rename has given another name."""
        tokens = change.secrets.tokens
        for new_owner, old_owner in change.renamed.items():
            name_today = new_owner + name.removeprefix(old_owner)
            if name.startswith(f"{old_owner}.") and name_today in tokens:
                return tokens[name_today]
        for token in tokens.values():
            if snapshots.mark(token) == self._then.secrets.get(name):
                return token
        return None


def _remove_table(change: Change, loaded: LoadedEnvironment, entry: Entry) -> notes.Originals:
    """Returns all notes with secrets that are known for the entry."""
    path = loaded.properties_path(entry)
    data = change.content(path) or b""
    change.files[path] = None
    in_file = notes.originals_in_table(path, data, snapshots.table_columns(loaded, entry))
    return note_secrets.kept(change, entry.name) | in_file
