"""The user's list of environments."""

from __future__ import annotations

import msgspec

from admin_gui.model.consent import Consent, Question
from admin_gui.model.hosts import HostPath
from admin_gui.sdk.errors import AdminError

#: The name of the environment with the examples, which the first start makes.
DEMO = "Demo"


class ListedFolder(msgspec.Struct, frozen=True):
    """An environment's folder, with the name that it had when it was last seen."""

    folder: HostPath
    name: str


class CopiedFolder(AdminError):
    """A folder is a copy of a listed environment, and would share its tables and positions."""


def ask_before_forgetting(listed: ListedFolder, consent: Consent) -> None:
    """Has the window ask whether an environment is to be taken off the list."""
    text = f'Remove "{listed.name}" from the list? Its files stay in {listed.folder}.'
    question = Question(
        text, ["Remove"], is_risky=False, is_window_only=True, title="Remove from the list"
    )
    consent.require(question, ("forget", listed.folder))
