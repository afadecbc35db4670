"""Creates, adds, renames and clones environments."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Iterator
from importlib import resources
from pathlib import Path

from admin_gui.actions.environments import copy_plans, protection
from admin_gui.actions.environments.copy_plans import CopyPlan
from admin_gui.actions.settings.entries import carry_table
from admin_gui.actions.settings.saving import recorded
from admin_gui.actions.versions import snapshots
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.status_file import read_status
from admin_gui.environment import registry, user_folders
from admin_gui.environment.document import Document
from admin_gui.environment.files import write_files
from admin_gui.environment.folder import CONTEXT, Environment, read_document
from admin_gui.environment.properties import properties_name
from admin_gui.model.entries import folded, valid_name
from admin_gui.model.naming import file_name, free_name
from admin_gui.model.standard_settings import COLOUR, COLOURS, ENABLED, PROTECTED
from admin_gui.packages import trust
from admin_gui.sdk.errors import AdminError

_EMPTY = (
    b'<?xml version="1.0" encoding="UTF-8"?>\n<Context formatVersion="1" name="">\n</Context>\n'
)


def default_folder(name: str) -> Path:
    return user_folders.data_folder() / "environments" / file_name(name)


def unused_name(name: str, besides: Path | None = None) -> str:
    if other := registry.holder(name := valid_name(name), besides):
        raise AdminError(
            f'The environment in {other} is named "{name}" already. Choose another name.'
        )
    return name


def _next_colour() -> str:
    """Red is left for the operator to give to production."""
    colours = [name for name in COLOURS if name not in ("grey", "red", "green")]
    return colours[max(0, len(registry.listed()) - 1) % len(colours)]


def create(folder: Path, name: str | None = None, *, demo: bool = False) -> Path:
    """An empty environment or the Demo, named after its folder unless a name is given."""
    folder = registry.real(folder)
    if os.path.lexists(folder / CONTEXT):
        raise AdminError(
            f'{folder} has an environment, "{Environment.load(folder).name}", already.'
        )
    name = unused_name(free_name(folder.name, registry.holder) if name is None else name)
    contents = {}
    document = Document(_EMPTY, folder / CONTEXT)
    document.update("", {COLOUR.key: _next_colour()})
    if demo:
        template = Path(str(resources.files("admin_gui.environments") / "demo"))
        document = read_document(template)
        for path in _files_under(template, {template / CONTEXT}):
            inner = path.relative_to(template)
            own_name = inner.name.replace(".Demo.properties", f".{file_name(name)}.properties")
            contents[folder / inner.with_name(own_name)] = path.read_bytes()
    if taken := [path for path in contents if path.exists()]:
        raise AdminError(f"{taken[0]} is in the way. Choose an empty folder.")
    document.set_attribute("", "name", name)
    write_files({**contents, folder / CONTEXT: document.to_bytes()})
    registry.remember(folder, name)
    return folder


def first_start() -> None:
    """The very first start makes the Demo."""
    if not registry.path().exists():
        folder = default_folder("Demo")
        if (folder / CONTEXT).exists():
            add_existing(folder)
        else:
            create(folder, demo=True)


def add_existing(folder: Path) -> Path:
    """Raises `listing.Copied` for a folder that must be renamed first."""
    environment = Environment.load(registry.real(folder))
    registry.refuse_copy(environment)
    if registry.listed().get(environment.folder) != environment.name:
        registry.remember(environment.folder, environment.name)
    return environment.folder


def forget(folder: Path) -> None:
    """Take it off the list. Its files stay."""
    registry.forget(folder)


def rename(folder: Path, name: str) -> list[str]:
    """Renames an environment, and its property tables with it. Returns the sources and targets that this disabled.

    A copied folder takes copies of the tables that it shared with its original, and all in it is disabled.
    """
    name = unused_name(name, besides=folder)
    setup = LoadedEnvironment.load(folder)
    has_original = registry.original_of(setup.environment) is not None
    # The original of a folder that we have never seen may be on another machine.
    is_copy = has_original or not _is_known(setup.environment)
    if read_status(folder).is_running:
        raise AdminError(
            f"The adapter of {setup.name} is running. Stop it, and then rename the environment."
        )
    disabled = []
    with recorded(setup, f"Rename the environment to {name}") as change:
        setup = setup.following(change.before)
        for entry in setup.environment.entries():
            old = setup.properties_path(entry)
            shared = is_copy and not old.is_relative_to(folder)
            carry_table(change, old, old.with_name(properties_name(entry.name, name)), keep=shared)
        change.document.set_attribute("", "name", name)
        if is_copy:
            disabled = [
                entry.name for entry in setup.environment.entries() if setup.view.is_enabled(entry)
            ]
            disable_all(change.document)
    if has_original:
        from admin_gui.adapter.journal import membership

        membership.renew_identity(folder)
    registry.remember(folder, name)
    return disabled


def _is_known(environment: Environment) -> bool:
    """Tells whether it is in the user's list, if only under the folder from which it was moved."""
    listed = registry.listed()
    return environment.folder in listed or folded(environment.name) in map(folded, listed.values())


def disable_all(document: Document) -> None:
    """Disables every source and target of a copy, which still has the addresses of its original."""
    for entry in document.context().entries.values():
        document.update(entry.name, {ENABLED.key: "false"})


def clone_plan(setup: LoadedEnvironment) -> CopyPlan:
    """Finds the files that a clone takes, for the operator to see first. It shares the packages that lie elsewhere."""
    inside = [
        each
        for each in setup.packages
        if each.form == "path" and Path(each.location).is_relative_to(setup.folder)
    ]
    plan = copy_plans.for_environment(setup, inside)
    plan.files = [path for path in plan.files if path.is_relative_to(setup.folder)]
    return plan


def clone(source: Path, folder: Path, name: str, plan: CopyPlan | None = None) -> Path:
    """Makes a copy with no state and no secrets, and with every source and target disabled.

    `plan` is the one that the operator has seen.
    """
    folder, name = registry.real(folder), unused_name(name)
    setup = LoadedEnvironment.load(source)
    plan = plan or clone_plan(setup)
    snapshot = snapshots.current(setup).for_copy()
    document = snapshot.document()
    disable_all(document)
    document.update("", {"@name": name, COLOUR.key: _next_colour(), PROTECTED.key: None})

    def anchored(form: str, location: str) -> str:
        return setup.stored_location(setup.package(form, location))

    document.change_packages(anchored)
    tables, contents = {}, {}
    for entry in setup.environment.entries():
        if (package := setup.view.package_of(entry)) and package in setup.packages:
            document.set_attribute(entry.name, "package", setup.stored_location(package))
        if os.path.exists(old := setup.properties_path(entry)):
            beside = (
                folder / old.parent.relative_to(source)
                if old.is_relative_to(source)
                else old.parent
            )
            tables[old] = beside / properties_name(entry.name, name)
            if tables[old].exists():
                raise AdminError(f"{tables[old]} is in the way. Choose another name.")
            contents[tables[old]] = snapshot.tables.get(entry.name, b"")
    with new_folder(folder):
        for path in plan.files:
            (folder / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, folder / path.relative_to(source))
        write_files({**contents, folder / CONTEXT: document.to_bytes()})
        if held := protection.withheld(setup):  # a clone is no way round the question
            trust.distrust(folder, [setup.stored_location(package) for package in held])
    registry.remember(folder, name)
    return folder


@contextlib.contextmanager
def new_folder(folder: Path) -> Iterator[None]:
    """Fill a folder that is missing or empty, and leave nothing in it if that fails."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise AdminError(f"{folder} is not empty. Choose an empty folder, or a new one.")
        try:
            yield
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
    except OSError as error:
        raise AdminError(f"Cannot fill {folder}: {error.strerror} ({error.filename}).") from None


def _files_under(folder: Path, left_out: set[Path]) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path in left_out or path.name.startswith(".") or path.name == "__pycache__":
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not folder.resolve().is_relative_to(path.resolve()):
            yield from _files_under(path, left_out)
