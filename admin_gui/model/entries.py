"""Sources, targets and environments as context.xml has them."""

from __future__ import annotations

from dataclasses import dataclass, field

from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.parameters import Stored

MAX_NAME = 100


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
        raise AdminError(f"The name {name!r} has a line break or another character that cannot be shown.")
    return name
