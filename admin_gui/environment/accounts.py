"""Tells who acts: this process's account, and the person who has reached it from afar."""

from __future__ import annotations

import getpass
import re

_LONGEST_NAME = 64

#: Empty unless this process works for another. It serves at most one in its life.
_acting = ""


def own_account() -> str:
    """Returns the name of the account that runs this process."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "an unnamed account"


def act_for(account: str, machine: str) -> None:
    """Has all that this process does from now on name a person at another machine."""
    act_as(f"{_as_one_word(account)}@{_as_one_word(machine)} as {own_account()}")


def act_as(account: str) -> None:
    """Does the same for what `account()` has returned in another process."""
    global _acting
    _acting = account


def account() -> str:
    """Returns who acts, as the history and the log say it: `anna@LAPTOP as adapter`."""
    return _acting or own_account()


def _as_one_word(name: str) -> str:
    """Returns a name with no blank or sign in it.

    The other machine chooses the name, which must not pass for any other part of a line.
    """
    return re.sub(r"[^\w.$\\-]", "_", name[:_LONGEST_NAME]) or "unknown"
