"""One environment as it was read at one moment, and whether its files have changed since."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path

from admin_gui.actions.watching.known_scans import KnownScans
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment import registry
from admin_gui.environment.files import stamp
from admin_gui.environment.folder import Environment
from admin_gui.environment.history import History
from admin_gui.model import hidden_secrets
from admin_gui.model.entries import Entry
from admin_gui.model.listed_environment import ListedEnvironment
from admin_gui.model.packages import Package, Scan
from admin_gui.model.references import MASK, REFERENCE, texts
from admin_gui.model.standard_settings import ENABLED
from admin_gui.packages.scan import catalog
from admin_gui.sdk.errors import AdminError


class WatchedEnvironment:
    """Reads an environment, and holds it as `loaded` or has the `error`. It runs no package."""

    def __init__(self, folder: Path, listed_name: str, scans: KnownScans) -> None:
        self.folder = folder
        self.name = listed_name
        self.loaded: LoadedEnvironment | None = None
        self.error = ""
        self._scans = scans
        #: What `KnownScans.fresh` gave for each package that may run.
        self._fresh_scans: dict[Package, Scan | None] = {}
        # Taken first, so that a change during the reading is noticed.
        self._stamps = self._current_stamps()
        self._table_stamps: object = None
        try:
            self._load()
        except AdminError as error:
            self.error = str(error)

    def _load(self) -> None:
        environment = Environment.load(self.folder)
        if environment.name != self.name:
            registry.refuse_copy(environment)
            registry.remember(self.folder, environment.name)
        self.loaded = LoadedEnvironment(environment, self._scan_of)
        self.name = environment.name

    def _scan_of(self, package: Package) -> Scan | None:
        self._fresh_scans[package] = self._scans.fresh(package)
        return self._scans.latest(package)

    @property
    def unscanned(self) -> list[Package]:
        """The packages that are new or have changed."""
        return [package for package, scan in self._fresh_scans.items() if scan is None]

    def listed(self, search_texts: dict[str, str]) -> ListedEnvironment:
        """Returns it for a front end."""
        view = self.loaded.front_end_view if self.loaded else None
        return ListedEnvironment(
            self.folder, self.name, view, self.error, self.unscanned, search_texts
        )

    def is_outdated(self) -> bool:
        """Tells whether anything was saved, or context.xml, a secret or a package has changed."""
        if self._current_stamps() != self._stamps:
            return True
        for package, scan in self._fresh_scans.items():
            if self._scans.fresh(package) is not scan:
                return True
        if self.loaded is None:
            return False
        scans = self.loaded.scans.values()
        return any(scan and scan.is_withheld and not catalog.is_fresh(scan) for scan in scans)

    def _current_stamps(self) -> object:
        # Every save goes into the history, also one that changes only a property table.
        return Environment.stamps_of(self.folder), stamp(History(self.folder).index)

    def note_tables(self) -> None:
        """Notes how the property tables are now. That can wait until the window has started."""
        if self._table_stamps is None:
            self._table_stamps = [stamp(path) for path in self._tables]

    def have_tables_changed(self) -> bool:
        """Tells whether a property table has changed. It takes a look at a file for each target."""
        self.note_tables()
        return self._table_stamps != [stamp(path) for path in self._tables]

    @cached_property
    def _tables(self) -> list[Path]:
        if self.loaded is None:
            return []
        paths = []
        for entry in self.loaded.environment.entries():
            found = self.loaded.view.type_of(entry)
            if found and found.columns:
                paths.append(self.loaded.properties_path(entry))
        return paths

    def search_texts(self) -> dict[str, str]:
        """Returns for each source and target the text in which the filter looks."""
        if self.loaded is None:
            return {}
        entries = self.loaded.environment.entries()
        return {entry.name: _search_text(self.loaded, entry) for entry in entries}


def _search_text(loaded: LoadedEnvironment, entry: Entry) -> str:
    """Returns an entry's name, type and values, without secrets or the names of any."""
    settings = loaded.settings(entry, with_properties=False)
    settings.pop(ENABLED.key, None)
    lines = [entry.name, entry.type]
    for stored in hidden_secrets.masked(loaded.view.parameters(entry), settings).values():
        lines += texts(stored)
    return REFERENCE.sub("", "\n".join(lines).replace(MASK, "")).casefold()
