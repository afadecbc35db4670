"""Sources, targets and environments as context.xml has them."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum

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

    kind: str
    name: str
    type: str = ""
    class_name: str = ""
    #: The path or distribution of the package that the class was in when the entry was added.
    package: str = ""
    settings: dict[str, Stored] = field(default_factory=dict)

    def attribute(self, name: str) -> str:
        return str(self.settings.get(f"@{name}", ""))


@dataclass
class Context:
    name: str
    own: Entry
    #: Each registered package as ("path" or "distribution", the text of that attribute).
    packages: list[tuple[str, str]]
    #: Sources and targets in the file's order, by `folded` name.
    entries: dict[str, Entry]


def folded(name: str) -> str:
    """Names are the same in any letter case."""
    return name.strip().casefold()


def valid_name(name: str) -> str:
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

    def entries(self, kind: str | None = None) -> list[Entry]:
        return [entry for entry in self.context.entries.values() if kind in (None, entry.kind)]

    def find(self, name: str) -> Entry | None:
        """A source or target by its name in any letter case; the empty name is the environment itself."""
        return self.context.entries.get(folded(name)) if name else self.context.own

    def entry(self, name: str) -> Entry:
        found = self.find(name)
        if found is None:
            raise AdminError(f'{self.name} has no source or target named "{name}".')
        return found

    def source_or_target(self, name: str) -> Entry:
        """Never the environment itself. A name typed into the file by hand need not be one that we would give."""
        return self.entry(name or valid_name(name))

    def free_name(self, wanted: str) -> str:
        name, number = wanted, 1
        while self.find(name):
            number += 1
            name = f"{wanted} {number}"
        return name
