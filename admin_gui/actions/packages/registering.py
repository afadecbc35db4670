"""Registers and deregisters an environment's packages."""

from __future__ import annotations

import os
import threading

from admin_gui.actions.packages import requirements, rescanning
from admin_gui.actions.settings.entries import carry_table
from admin_gui.actions.settings.saving import editing
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment.change import Change
from admin_gui.model.consent import NO_CONSENT, Consent, Question
from admin_gui.model.entries import Entry, folded
from admin_gui.model.packages import Package, Scan
from admin_gui.model.registration import why_empty
from admin_gui.packages import trust
from admin_gui.packages.scan import catalog
from admin_gui.sdk.errors import AdminError

_INSTALL_AND_REGISTER = "Install and Register"
_REGISTER_ONLY = "Register Only"


def scan_and_register(
    loaded: LoadedEnvironment,
    package: Package,
    *,
    in_place_of: Package | None,
    asks_about_lost_types: bool = False,
    consent: Consent,
    on_progress: requirements.OnProgress,
    cancel: threading.Event | None = None,
) -> Scan:
    """Registers a package, and asks first if it lacks requirements or has no types."""
    # To register a package is to accept its code.
    scan = rescanning.scan_even_if_withheld(loaded, package, consent, cancel)
    has_declined_to_install = False
    if scan.unmet_requirements:
        if _wants_to_install(scan, consent):
            scan = requirements.install(loaded, scan, on_progress, cancel)
        else:
            has_declined_to_install = True
    if not scan.types and not has_declined_to_install:
        _ask_to_register_anyway(scan, consent)
    if in_place_of and asks_about_lost_types:
        _ask_about_lost_types(loaded.scanned(cancel), in_place_of, scan, consent)
    register(loaded, scan.package, in_place_of=in_place_of, consent=consent)
    return scan


def _wants_to_install(scan: Scan, consent: Consent) -> bool:
    # With no types it is registered only on the user's word, so there is nothing to fall back on.
    fallback = _REGISTER_ONLY if scan.types else ""
    answer = requirements.ask(scan, consent, [_INSTALL_AND_REGISTER, _REGISTER_ONLY], fallback)
    return answer == _INSTALL_AND_REGISTER


def _ask_to_register_anyway(scan: Scan, consent: Consent) -> None:
    text = (
        f"No target or source was found in {scan.package.title}.\n\n{why_empty(scan)}\n\n"
        "If you register it anyway, its types appear as soon as that is mended."
    )
    consent.require(Question(text, ["Register Anyway"]), ("register with no types", scan.package))


def _ask_about_lost_types(
    loaded: LoadedEnvironment, replaced: Package, scan: Scan, consent: Consent
) -> None:
    """Asks before a package replaces one whose sources and targets it could not start.

    The new package may be broken, lack libraries, or be another one of the same name.
    """
    class_names = {found.class_name for found in scan.types}
    lacking = "the types of these"
    former = loaded.scans.get(replaced)
    if scan.unmet_requirements and former and not former.unmet_requirements:
        class_names = set()
        lacking = "the libraries of these"
    users = users_of(loaded, replaced)
    names = [user.name for user in users if _class_name(loaded, user) not in class_names]
    if names:
        text = (
            f"This {scan.package.title} takes the place of the one in {loaded.name}, and lacks "
            f"{lacking}, which then cannot start: {', '.join(names)}."
        )
        consent.require(Question(text, ["Replace"]), ("lose types", scan.package, names))


def _class_name(loaded: LoadedEnvironment, entry: Entry) -> str:
    found = loaded.view.type_of(entry)
    return found.class_name if found else entry.class_name


def register(
    loaded: LoadedEnvironment,
    package: Package,
    *,
    in_place_of: Package | None = None,
    consent: Consent = NO_CONSENT,
) -> None:
    """Saves a package among the environment's, whatever it holds."""
    verb = f"Replace {in_place_of.title} by" if in_place_of else "Register"
    with (
        trust.undone_on_error(loaded.folder),
        editing(loaded, f"{verb} {package.title}", consent) as (change, current),
    ):
        add_package(change, current, package, in_place_of)


def add_package(
    change: Change,
    before: LoadedEnvironment,
    package: Package,
    in_place_of: Package | None = None,
    *,
    is_held: bool = False,
) -> None:
    """Adds a package within a change, and accepts its code unless it is to be held.

    The entries of the package that it replaces, or of one that is gone, go over to it with their
    property tables. All others keep their types.
    """
    package = before.own(package)
    replaced = before.own(in_place_of) if in_place_of else None
    if replaced and replaced != package:
        _remove_package(change, before, replaced)
    if package not in before.packages:
        _add_element(change, before, package)
    if is_held:
        trust.hold(change.now(), package)
    else:
        trust.accept(change.now(), [package])

    after = before.following(change.now()).scanned()
    for entry in before.environment.entries():
        old_type = before.view.type_of(entry)
        if old_type and old_type.package != replaced:
            has_namesake_now = after.view.type_of(entry) is not old_type
            if has_namesake_now:
                _bind(change, entry, old_type.class_name, before.stored_location(old_type.package))
        elif not _has_broken_package(before, entry, other_than=(package, replaced)):
            _move_entry(change, entry, package, before, after)


def _add_element(change: Change, loaded: LoadedEnvironment, package: Package) -> None:
    try:
        change.document.add_package(package.form, loaded.stored_location(package))
    except ValueError:
        raise AdminError(
            f"The path {package.location!r} has a character that XML cannot hold. Rename it."
        ) from None


def _has_broken_package(
    loaded: LoadedEnvironment, entry: Entry, other_than: tuple[Package | None, ...]
) -> bool:
    """Tells whether an entry with no type names a registered package that is still there."""
    package = loaded.view.package_of(entry)
    if package is None or package in other_than:
        return False
    return loaded.scans.get(package) is not None and os.path.exists(package.location)


def _move_entry(
    change: Change,
    entry: Entry,
    package: Package,
    before: LoadedEnvironment,
    after: LoadedEnvironment,
) -> None:
    """Binds an entry to its type in the new package, if that has it."""
    location = after.stored_location(package)
    moved = Entry(entry.kind, entry.name, entry.type, entry.class_name, location)
    new_type = after.view.type_of(moved)
    if new_type is None:
        return
    is_ambiguous = not (entry.package or before.view.type_of(entry) or after.view.type_of(entry))
    if is_ambiguous:
        return  # it names no package, and several have its type
    carry_table(change, before.properties_path(entry), after.properties_path(moved), keep=True)
    _bind(change, entry, new_type.class_name, location)


def _bind(change: Change, entry: Entry, class_name: str, location: str) -> None:
    change.document.set_attribute(entry.name, "class", class_name)
    change.document.set_attribute(entry.name, "package", location or None)


def deregister(
    loaded: LoadedEnvironment, package: Package, *, consent: Consent = NO_CONSENT
) -> list[str]:
    """Deregisters a package, and asks first if it is in use. Returns the names of its users.

    Its files stay, and its sources and targets keep their settings.
    """
    with editing(loaded, f"Deregister {package.title}", consent) as (change, current):
        user_names = [entry.name for entry in users_of(current, package)]
        if user_names:
            text = (
                f"Deregister {package.title} from {current.name}? "
                f"These keep their settings but cannot start: {', '.join(user_names)}."
            )
            is_protected = current.view.is_protected
            question = Question(text, ["Deregister"], is_window_only=not is_protected)
            consent.require(question, ("deregister", current.folder, package, user_names))
        _remove_package(change, current, current.own(package))
    return user_names


def _remove_package(change: Change, loaded: LoadedEnvironment, package: Package) -> None:
    # Its entries are bound to it first, so that none goes over to a namesake in another package.
    for entry in users_of(loaded, package):
        entry_type = loaded.view.type_of(entry)
        if entry_type:
            _bind(change, entry, entry_type.class_name, loaded.stored_location(package))

    def keep_others(form: str, location: str) -> str | None:
        if loaded.package(form, location) == package:
            return None
        return location

    change.document.change_packages(keep_others)


def users_of(loaded: LoadedEnvironment, package: Package) -> list[Entry]:
    """Returns the sources and targets whose type is in a package, or that name it."""
    package = loaded.own(package)
    entries = loaded.environment.entries()
    return [entry for entry in entries if loaded.view.package_in_use(entry) == package]


def registered(loaded: LoadedEnvironment, wanted: str) -> Package:
    """Finds a registered package, which may be gone from the disk.

    `wanted` is its name, or its path from the working folder or from the environment's.
    """
    paths = {
        os.path.abspath(wanted),
        os.path.realpath(wanted),
        str(loaded.environment.absolute(wanted)),
    }
    found = [each for each in loaded.packages if each.location in paths]
    if not found:
        found = [each for each in loaded.packages if folded(each.title) == folded(wanted)]
    if len(found) != 1:
        known = ", ".join(map(loaded.stored_location, loaded.packages)) or "none"
        raise AdminError(
            f'"{wanted}" is not one registered package of {loaded.name}. Registered: {known}.'
        )
    return found[0]


def registered_or_on_disk(loaded: LoadedEnvironment, wanted: str) -> Package:
    """Finds a registered package, or else the one that lies at a path."""
    try:
        return registered(loaded, wanted)
    except AdminError:
        if not os.path.exists(wanted):
            raise
    return catalog.package_at(wanted)
