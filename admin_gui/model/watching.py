"""What passes between a window and its subscription."""

from __future__ import annotations

from pathlib import Path

import msgspec

from admin_gui.model.entries import Entry
from admin_gui.model.figures import Figures
from admin_gui.model.hosts import HostPath
from admin_gui.model.listed_environment import ListedEnvironment
from admin_gui.model.problems import Problem
from admin_gui.model.run_state import RunState
from admin_gui.model.saved_settings import SavedSettings


class Subscribed(msgspec.Struct):
    """Holds what a window starts with."""

    #: What the other calls know the subscription by.
    subscription: str
    #: Their search texts are still to come.
    environments: list[ListedEnvironment]
    #: Where the window keeps what it remembers for its user.
    config_folder: Path
    #: By its URL, the name of each environment on a server that the user's list has.
    on_servers: dict[str, str] = {}


class Interest(msgspec.Struct, omit_defaults=True):
    """Says what a window shows, which is then followed closely."""

    #: Higher in each that a window sends, so that an update can say which it answers.
    number: int = 0
    #: The selected environment.
    shown: HostPath | None = None
    #: Whether that one's run state is to have counts and rates, for which the journal is opened.
    wants_figures: bool = False
    #: The entries that have an editor, each with its environment's folder.
    edited: list[tuple[HostPath, Entry]] = []
    #: An environment that a call may just have changed, in whatever way.
    touched: HostPath | None = None
    #: Whether every environment's run state is to have counts and rates, every few seconds.
    wants_all_figures: bool = False
    #: For a server: those of its environments that the user's list has.
    folders: list[HostPath] = []


class Attention(msgspec.Struct):
    """Addresses an `Interest` to a subscription."""

    subscription: str
    interest: Interest


class WatchingFailure(msgspec.Struct, frozen=True):
    """Tells of an error in the subscription, which goes on."""

    message: str
    #: Empty if the user can mend it.
    traceback: str = ""


class Update(msgspec.Struct, omit_defaults=True):
    """Holds what has changed since the last update."""

    #: The number of the latest `Interest`. All that had happened when it was sent is told by now.
    answers: int = 0
    #: Those that are new or have changed.
    environments: list[ListedEnvironment] = []
    #: The folders that have left the list.
    forgotten: list[HostPath] = []
    #: Of the entries that have an editor.
    settings: list[SavedSettings] = []
    run_states: list[RunState] = []
    #: From a server, in place of a run state in which nothing else has changed.
    figures: dict[HostPath, dict[str, Figures]] = {}
    #: All the problems of each environment whose problems have changed.
    problems: dict[HostPath, list[Problem]] = {}
    #: For the environments that `Subscribed` had.
    search_texts: dict[HostPath, dict[str, str]] = {}
    failures: list[WatchingFailure] = []
    #: What `Subscribed.on_servers` is now, if it has changed.
    on_servers: dict[str, str] | None = None
