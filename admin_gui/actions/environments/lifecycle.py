"""Creates, adds, renames and clones environments."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Iterator
from importlib import resources
from pathlib import Path

from admin_gui.actions.environments import copy_plans
from admin_gui.actions.environments.copy_plans import CopyPlan
from admin_gui.actions.settings import entries
from admin_gui.actions.settings.saving import recorded
from admin_gui.actions.versions import snapshots
from admin_gui.actions.versions.snapshots import FilesSnapshot
from admin_gui.adapter.journal import membership
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.status_file import read_status
from admin_gui.environment import registry, user_folders
from admin_gui.environment.document import Document
from admin_gui.environment.files import write_files
from admin_gui.environment.folder import CONTEXT, Environment, read_document
from admin_gui.environment.properties import properties_ending, properties_name
from admin_gui.model import alert_settings, naming
from admin_gui.model.consent import NO_CONSENT, Consent, Question
from admin_gui.model.entries import folded, valid_name
from admin_gui.model.environment_list import DEMO, ListedFolder, ask_before_forgetting
from admin_gui.model.packages import PackageForm
from admin_gui.model.standard_settings import COLOUR, COLOURS, ENABLED, PROTECTED
from admin_gui.model.transfers import CopyPreview
from admin_gui.packages import trust
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError

_EMPTY_CONTEXT = (
    b'<?xml version="1.0" encoding="UTF-8"?>\n<Context formatVersion="1" name="">\n</Context>\n'
)
#: Red is left for the operator to give to production.
_RESERVED_COLOURS = ("grey", "red", "green")


def default_folder(name: str) -> Path:
    """Returns where an environment goes unless the user chooses a folder."""
    return user_folders.data_folder() / "environments" / naming.file_name(name)


def free_name(wanted: str) -> str:
    """Returns the wanted name, with a number after it if a listed environment has it."""
    return naming.free_name(wanted, registry.folder_named_anywhere)


def unused_name(name: str, besides: Path | None = None) -> str:
    """Returns the name, if it is valid and no other environment has it. Raises `AdminError`."""
    name = valid_name(name)
    other = registry.folder_named_anywhere(name, besides)
    if other:
        raise registry.name_taken(name, other)
    return name


def create(folder: Path, name: str | None = None, *, demo: bool = False) -> Path:
    """Makes an empty environment or the Demo, named after its folder unless a name is given."""
    folder = registry.real(folder)
    if os.path.lexists(folder / CONTEXT):
        present = Environment.load(folder)
        raise AdminError(f'{folder} has an environment, "{present.name}", already.')
    if name is None:
        name = free_name(folder.name)
    name = unused_name(name)
    contents = {}
    if demo:
        template = Path(str(resources.files("admin_gui.environments") / "demo"))
        document = read_document(template)
        contents = _demo_files(template, folder, name)
    else:
        document = Document(_EMPTY_CONTEXT, folder / CONTEXT)
        document.update("", {COLOUR.key: _next_colour()})
    document.set_attribute("", "name", name)
    write_files({**contents, folder / CONTEXT: document.to_bytes()})
    registry.remember(folder, name)
    return folder


def first_start() -> None:
    """Makes the Demo, if the user has never had a list of environments."""
    if registry.path().exists():
        return
    folder = default_folder(DEMO)
    if (folder / CONTEXT).exists():
        add_existing(folder)
    else:
        create(folder, demo=True)


def add_existing(folder: Path) -> Path:
    """Lists an environment. Raises `CopiedFolder` for one that must be renamed first."""
    environment = Environment.load(registry.real(folder))
    registry.refuse_copy(environment)
    if registry.listed().get(environment.folder) != environment.name:
        registry.remember(environment.folder, environment.name)
    return environment.folder


def forget(folder: Path, consent: Consent = NO_CONSENT) -> None:
    """Takes an environment off the list. Its files stay."""
    name = registry.listed().get(folder)
    if name is not None:
        ask_before_forgetting(ListedFolder(folder, name), consent)
    registry.forget(folder)


def rename(folder: Path, name: str, consent: Consent = NO_CONSENT) -> list[str]:
    """Renames an environment and its property tables. Returns the entries that this disabled.

    A copied folder takes copies of the tables that it shared, and all in it is disabled.
    """
    folder = registry.real(folder)
    name = unused_name(name, besides=folder)
    loaded = LoadedEnvironment.load(folder)
    has_original = registry.original_of(loaded.environment) is not None
    # The original of a folder that we have never seen may be on another machine.
    is_copy = has_original or not _is_known(loaded.environment)
    if read_status(folder).is_running:
        raise AdminError(
            f"The adapter of {loaded.name} is running. Stop it, and then rename the environment."
        )
    disabled = []
    with recorded(loaded, f"Rename the environment to {name}", consent) as change:
        loaded = loaded.following(change.before)
        for entry in loaded.environment.entries():
            old = loaded.properties_path(entry)
            new = old.with_name(properties_name(entry.name, name))
            is_shared = is_copy and not old.is_relative_to(folder)
            entries.carry_table(change, old, new, keep=is_shared)
            if is_copy and loaded.view.is_enabled(entry):
                disabled.append(entry.name)
        change.document.set_attribute("", "name", name)
        if is_copy:
            disable_all(change.document)
    if has_original:
        membership.renew_identity(folder)
    registry.remember(folder, name)
    return disabled


def disable_all(document: Document) -> None:
    """Disables every source and target of a copy, which still has its original's addresses.

    Its alerts, heartbeat and metrics are switched off too, or they would pass for the original's.
    """
    document.update("", dict.fromkeys(alert_settings.KEYS))
    for entry in document.context().entries.values():
        document.update(entry.name, {ENABLED.key: "false", alert_settings.EXPECT_EVERY.key: None})


def enable_all(folder: Path, consent: Consent = NO_CONSENT) -> list[str]:
    """Enables every source and target. Returns those that were disabled."""
    loaded = LoadedEnvironment.load(folder)
    names = loaded.view.disabled_names
    if not names:
        return []
    text = (
        f"Enable these in {loaded.name}? If they were copied with their addresses, they will "
        "read the same queues and write to the same places as their originals."
        f"\n\n{', '.join(names)}"
    )
    basis = (loaded.folder, loaded.environment.context)
    consent.require(Question(text, ["Enable All"], is_window_only=True), basis)
    entries.set_enabled(loaded, names, True, consent=consent)
    return names


def preview_clone(original: Path) -> CopyPreview:
    """Lists the files that a clone takes, for the operator to see first."""
    loaded = LoadedEnvironment.load(original)
    return _plan_clone(loaded).preview(loaded)


def clone(
    original: Path, folder: Path, name: str | None = None, seen: CopyPreview | None = None
) -> Path:
    """Makes a copy with no state and no secrets, and with every source and target disabled.

    Given the preview that the operator has `seen`, it takes no more.
    """
    folder = registry.real(folder)
    name = unused_name(folder.name if name is None else name)
    loaded = LoadedEnvironment.load(original)
    plan = _plan_clone(loaded)
    plan.refuse_unseen_files(loaded, seen)
    snapshot = snapshots.for_copy(loaded)
    contents = _cloned_tables(snapshot, folder, name)
    contents[folder / CONTEXT] = _cloned_context(snapshot, name)
    with new_folder(folder):
        for path in plan.files:
            copy = folder / path.relative_to(original)
            copy.parent.mkdir(parents=True, exist_ok=True)
            if path in plan.masked:
                copy.write_bytes(plan.masked[path])
            else:
                shutil.copy2(path, copy)
        write_files(contents)
        withheld = loaded.view.withheld_packages
        if withheld:  # a clone is no way round the question
            trust.distrust(folder, [loaded.stored_location(package) for package in withheld])
    registry.remember(folder, name)
    return folder


def renamed_table(file_name: str, old_environment: str, new_environment: str) -> str:
    """Returns a file's name in a renamed environment. Only a properties file's differs."""
    old_ending = properties_ending(old_environment)
    if not file_name.endswith(old_ending):
        return file_name
    return file_name.removesuffix(old_ending) + properties_ending(new_environment)


def refuse_filled_folder(folder: Path) -> None:
    """Raises `AdminError` for a folder that has something in it."""
    if folder.is_dir() and any(folder.iterdir()):
        raise AdminError(f"{folder} is not empty. Choose an empty folder, or a new one.")


@contextlib.contextmanager
def new_folder(folder: Path) -> Iterator[None]:
    """Lets the block fill a folder that is missing or empty, and removes it if that fails."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        refuse_filled_folder(folder)
        try:
            yield
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
    except OSError as error:
        raise AdminError(f"Cannot fill {folder}: {error.strerror} ({error.filename}).") from None


def _next_colour() -> str:
    colours = [name for name in COLOURS if name not in _RESERVED_COLOURS]
    made_by_user = max(0, len(registry.listed()) - 1)
    return colours[made_by_user % len(colours)]


def _demo_files(template: Path, folder: Path, name: str) -> dict[Path, bytes]:
    """Returns all but its context.xml, by the paths that they get."""
    contents = {}
    for path in _files_under(template):
        if path == template / CONTEXT:
            continue
        inner = path.relative_to(template)
        copy = folder / inner.with_name(renamed_table(inner.name, DEMO, name))
        if copy.exists():
            raise AdminError(f"{copy} is in the way. Choose an empty folder.")
        contents[copy] = shared_files.read_bytes(path)
    return contents


def _files_under(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if copy_plans.is_clutter(path):
            continue
        if path.is_dir():
            yield from _files_under(path)
        else:
            yield path


def _is_known(environment: Environment) -> bool:
    """Tells whether it is in the user's list, if only under the folder from which it was moved."""
    listed = registry.listed()
    return environment.folder in listed or folded(environment.name) in map(folded, listed.values())


def _plan_clone(loaded: LoadedEnvironment) -> CopyPlan:
    """Plans the files that a clone takes.

    A clone shares the packages that lie outside the folder with its original.
    """
    inside = [
        package
        for package in loaded.packages
        if package.form == PackageForm.PATH and Path(package.location).is_relative_to(loaded.folder)
    ]
    plan = copy_plans.for_environment(loaded, inside)
    plan.files = [path for path in plan.files if path.is_relative_to(loaded.folder)]
    return plan


def _cloned_context(snapshot: FilesSnapshot, name: str) -> bytes:
    loaded = snapshot.loaded
    document = snapshot.document()
    disable_all(document)
    document.update("", {"@name": name, COLOUR.key: _next_colour(), PROTECTED.key: None})
    # A path such as ../shared/sink.py would lead elsewhere from the clone's folder.
    document.change_packages(
        lambda form, location: loaded.stored_location(loaded.package(form, location))
    )
    for entry in loaded.environment.entries():
        package = loaded.view.package_of(entry)
        if package and package in loaded.packages:
            document.set_attribute(entry.name, "package", loaded.stored_location(package))
    return document.to_bytes()


def _cloned_tables(snapshot: FilesSnapshot, folder: Path, name: str) -> dict[Path, bytes]:
    loaded = snapshot.loaded
    tables = {}
    for entry in loaded.environment.entries():
        old = loaded.properties_path(entry)
        if not os.path.exists(old):
            continue
        new = old.with_name(properties_name(entry.name, name))
        if new.is_relative_to(loaded.folder):
            new = folder / new.relative_to(loaded.folder)
        if new.exists():
            raise AdminError(f"{new} is in the way. Choose another name.")
        tables[new] = snapshot.tables.get(entry.name, b"")
    return tables
