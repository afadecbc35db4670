"""Keeps a picture of an environment that follows its files."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from admin_gui.actions.settings import secret_fields
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment import registry
from admin_gui.environment.files import stamp
from admin_gui.environment.folder import Environment
from admin_gui.model.listed_environment import ListedEnvironment
from admin_gui.model.packages import Package, Scan
from admin_gui.model.references import MASK, REFERENCE, texts
from admin_gui.model.standard_settings import COLOUR, COLOURS, setting
from admin_gui.packages.scan import catalog
from admin_gui.sdk.errors import AdminError


@dataclass(eq=False)
class Picture:
    """One environment: its `setup`, or the `error` that keeps it from opening."""

    folder: Path
    name: str
    setup: LoadedEnvironment | None = None
    error: str = ""
    #: Packages that are new or have changed. Until their scan is in, the setup holds their last one.
    unscanned: list[Package] = field(default_factory=list)
    stamps: list[list[int] | None] = field(default_factory=list)

    def listed(self) -> ListedEnvironment:
        view = self.setup.view.with_standard_settings_only() if self.setup else None
        return ListedEnvironment(
            self.folder, self.name, view, self.error, self.unscanned, self.search_texts
        )

    @property
    def colour(self) -> str:
        return COLOURS[
            setting(self.setup.environment.context.own, COLOUR) if self.setup else "grey"
        ]

    @cached_property
    def search_texts(self) -> dict[str, str]:
        """For each source and target, the text in which the filter looks. No secret is in it."""
        found = {}
        for entry in self.setup.environment.entries() if self.setup else []:
            assert self.setup is not None
            settings = secret_fields.masked(
                self.setup, entry, self.setup.settings(entry, with_properties=False)
            )
            values = (
                text
                for key, stored in settings.items()
                if key != "@enabled"
                for text in texts(stored)
            )
            words = "\n".join([entry.name, entry.type, *values]).replace(MASK, "")
            found[entry.name] = REFERENCE.sub("", words).casefold()
        return found

    @cached_property
    def tables(self) -> list[Path]:
        """The properties files that belong to it."""
        setup = self.setup
        if setup is None:
            return []
        entries = setup.environment.entries()
        return [
            setup.properties_path(each)
            for each in entries
            if (found := setup.view.type_of(each)) and found.columns
        ]


def take(
    folder: Path,
    name: str,
    earlier: Picture | None = None,
    known: dict[Package, Scan | None] | None = None,
) -> Picture:
    """The environment as it is now. Never raises, and runs no package. `known` spares looking at a package twice."""
    known = {} if known is None else known
    picture = Picture(folder, name, stamps=Environment.stamps_of(folder))
    old_scans = earlier.setup.scans if earlier and earlier.setup else {}
    old_scans = {
        package: scan for package, scan in old_scans.items() if scan and not scan.is_withheld
    }

    def scan_of(package: Package) -> Scan | None:
        if package not in known:
            old = old_scans.get(package)
            known[package] = old if old and catalog.is_fresh(old) else catalog.remembered(package)
        if known[package] is None:
            picture.unscanned.append(package)
        return known[package] or old_scans.get(package)

    try:
        environment = Environment.load(folder)
        if environment.name != name:
            registry.refuse_copy(environment)
            registry.remember(folder, environment.name)
        picture.name, picture.setup = environment.name, LoadedEnvironment(environment, scan_of)
    except AdminError as error:
        picture.error = str(error)
    return picture


def is_outdated(picture: Picture, fresh: dict[Scan, bool]) -> bool:
    """Whether context.xml, the secrets or a package has changed. `fresh` spares looking at a package twice."""
    if Environment.stamps_of(picture.folder) != picture.stamps:
        return True
    for package, scan in picture.setup.scans.items() if picture.setup else ():
        if scan and package not in picture.unscanned:
            if scan not in fresh:
                fresh[scan] = catalog.is_fresh(scan)
            if not fresh[scan]:
                return True
    return False


def table_stamps(picture: Picture) -> list[list[int] | None]:
    return [stamp(path) for path in picture.tables]
