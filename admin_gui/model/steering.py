"""The operator's choices in steering the adapter."""

from __future__ import annotations

from enum import StrEnum

import msgspec


class RetrySettings(StrEnum):
    """The settings with which a failing source or target is tried again, as a button names them."""

    SAVED = "With the Saved Settings"
    AS_STARTED = "With the Old Ones"


class RetryChoice(msgspec.Struct, frozen=True):
    """Says that a failing source or target was started with other settings than the saved ones."""

    #: What has changed, as a sentence.
    text: str
    #: Whether the operator has to choose. If not, a script gets the old settings.
    is_required: bool
