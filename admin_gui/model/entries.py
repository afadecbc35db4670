"""Sources, targets and environments as context.xml has them."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum

from admin_gui.model import naming
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.parameters import Stored

MAX_NAME = 100


class Kind(StrEnum):
    """What an entry is."""

    ENVIRONMENT = "environment"
    SOURCE = "source"
    TARGET = "target"


@dataclass
class Entry:
    """A source, a target, or the environment itself."""

    kind: Kind
    name: str
    type: str = ""
    class_name: str = ""
    #: The path or distribution of the package that the class was in when the entry was added.
    package: str = ""
    #: The key of a standard setting begins with `@`. In context.xml it is an attribute.
    settings: dict[str, Stored] = field(default_factory=dict)

    def attribute(self, name: str) -> str:
        """Returns the text of a standard setting, which is empty if it is not set."""
        return str(self.settings.get(f"@{name}", ""))

    def with_settings(self, settings: dict[str, Stored]) -> Entry:
        """Returns a copy that has other settings."""
        return Entry(self.kind, self.name, self.type, self.class_name, self.package, settings)

    def with_standard_settings_only(self) -> Entry:
        """Returns a copy without the values of its type's parameters."""
        standard = {key: stored for key, stored in self.settings.items() if key.startswith("@")}
        return self.with_settings(standard)


@dataclass
class Context:
    """The content of context.xml."""

    name: str
    #: The environment's own settings.
    own: Entry
    #: Each registered package as ("path" or "distribution", the text of that attribute).
    packages: list[tuple[str, str]]
    #: Sources and targets in the file's order, by `folded` name.
    entries: dict[str, Entry]

    def with_standard_settings_only(self) -> Context:
        """Returns a copy without the values of any type's parameters."""
        entries = {key: each.with_standard_settings_only() for key, each in self.entries.items()}
        return Context(self.name, self.own.with_standard_settings_only(), self.packages, entries)


def folded(name: str) -> str:
    """Returns a name in the form in which it is compared, since letter case does not count."""
    return name.strip().casefold()


def valid_name(name: str) -> str:
    """Returns a new name without the spaces around it. Raises `AdminError` if it will not do."""
    name = name.strip()
    if not name:
        raise AdminError("Enter a name.")
    if len(name) > MAX_NAME:
        raise AdminError(f"A name can have {MAX_NAME} characters at most.")
    if not name.isprintable():
        raise AdminError(
            f"The name {name!r} has a line break or another character that cannot be shown."
        )
    return name


class EntryLookup:
    """Finds the sources and targets in the `context` of a subclass."""

    context: Context

    @property
    def name(self) -> str:
        """The environment's name."""
        return self.context.name

    def entries(self, kind: Kind | None = None) -> list[Entry]:
        """Returns the sources and targets, or those of one kind, in the file's order."""
        return [entry for entry in self.context.entries.values() if kind in (None, entry.kind)]

    def own_and_entries(self) -> list[Entry]:
        """Returns all that has settings: the environment itself, and its sources and targets."""
        return [self.context.own, *self.entries()]

    def find(self, name: str) -> Entry | None:
        """Finds a source or target in any letter case. The empty name is the environment itself."""
        if not name:
            return self.context.own
        return self.context.entries.get(folded(name))

    def entry(self, name: str) -> Entry:
        """Returns what `find` finds, or raises `AdminError`."""
        found = self.find(name)
        if found is None:
            raise AdminError(f'{self.name} has no source or target named "{name}".')
        return found

    def source_or_target(self, name: str) -> Entry:
        """Returns what `entry` does, but never the environment itself."""
        if not name:
            raise AdminError("Enter a name.")
        return self.entry(name)

    def free_name(self, wanted: str) -> str:
        """Returns the wanted name, with a number after it if it is taken."""
        return naming.free_name(wanted, self.find)
