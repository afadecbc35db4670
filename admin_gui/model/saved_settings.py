"""What passes between the service and an editor or a command, about one entry's settings."""

from __future__ import annotations

from typing import Any

import msgspec

from admin_gui.model.entries import Entry, Kind
from admin_gui.model.environment_view import EnvironmentView
from admin_gui.model.gone_settings import LayoutKeys
from admin_gui.model.known_names import KnownNames
from admin_gui.sdk.parameters import Stored


class SavedSettings(msgspec.Struct):
    """Holds one entry's settings as they are on disk, and all that is needed to judge edits."""

    view: EnvironmentView
    entry: Entry
    #: By key, with the property table. A secret is a reference or a placeholder.
    values: dict[str, Stored] = {}
    #: By a secret's name or placeholder, a text that changes when it does, and tells nothing of it.
    secret_marks: dict[str, str] = {}
    #: By the name of each secret in `values`, the sources and targets that refer to it.
    secret_users: dict[str, list[str]] = {}
    #: The keys of each version of its type that the environment has seen, the latest last.
    type_versions: list[LayoutKeys] = []
    #: What each source has met, and the target itself, by name.
    known_names: dict[str, KnownNames] = {}
    #: Whether it is known where the property table belongs.
    has_table_folder: bool = True
    #: Whether context.xml has no such entry.
    is_gone: bool = False
    #: Why the values cannot be read, if they cannot.
    error: str = ""


class DraftState(msgspec.Struct):
    """Holds a draft at one moment, for saving it or for going on after a crash."""

    folder: str
    #: The entry's kind, name, type, class and package.
    entry: tuple[Kind, str, str, str, str]
    #: The described fields, which serve if the type has gone missing since.
    layout: list[dict[str, Any]]
    #: The values that the edits were made to.
    saved: dict[str, Stored]
    edits: dict[str, Stored | None]
    conflicts: list[str]
    #: None means that they are not known, so that no secret counts as changed.
    secret_marks: dict[str, str] | None = None
    point_groups_thousands: bool = False


class SaveOutcome(msgspec.Struct):
    """Tells what became of a draft."""

    #: False if someone else has changed what the draft changes. Then nothing was written.
    is_saved: bool
    settings: SavedSettings
    #: The keys of the edits that could not be saved.
    refused: list[str] = []
    #: False if the entry is known to need no load, so that nobody need ask.
    may_need_load: bool = True


class Assignments(msgspec.Struct):
    """Holds changes to an entry's settings as a command gives them."""

    #: The text for each key, in any letter case. None is the default.
    values: dict[str, str | None] = {}
    #: The keys whose text is a secret's own value, even if it reads like a reference.
    verbatim: list[str] = []
    #: Each is `OLD=NEW`. A column is named `TABLE.COLUMN`.
    moves: list[str] = []
    drops: list[str] = []


class AssignmentOutcome(msgspec.Struct):
    """Holds what a command has to tell once its changes are saved."""

    #: By the name of each entry, what is still wrong with it.
    faults: dict[str, list[str]]
    #: The other entries whose secret has changed too, since they share it.
    secret_sharers: list[str]


class ShownEntry(msgspec.Struct):
    """Holds an entry as `show` prints it."""

    #: Its settings have the property table, and a mask for each secret in plain text.
    entry: Entry
    #: Its type's name today.
    type_name: str
    is_enabled: bool


class ShownSettings(msgspec.Struct):
    """Holds an environment as `show` prints it."""

    name: str
    own: ShownEntry
    entries: list[ShownEntry]


class ContextText(msgspec.Struct):
    """Holds context.xml for reading, with a mask for each secret in plain text."""

    text: str
    #: By the name of each source and target, its first and last line.
    spans: dict[str, tuple[int, int]] = {}
    #: Why the file cannot be opened, and on which line if that is known.
    error: str = ""
    error_line: int = 0
