"""The kinds of cause of a failure, which can be told without quoting a package or a record."""

from __future__ import annotations

from enum import StrEnum


class FailureCause(StrEnum):
    """Why a source or target has failed. The values are stored."""

    LOGIN = "login"
    CONNECTION = "connection"
    SETTING = "setting"
    POSITION = "position"
    RECORD = "record"
    MESSAGE = "message"
    TIME_LIMIT = "time limit"
    CRASH = "crash"
    START = "start"
    OTHER = "other"

    @property
    def text(self) -> str:
        """The cause as a sentence."""
        return _TEXTS[self]


_TEXTS = {
    FailureCause.LOGIN: "Its login was refused.",
    FailureCause.CONNECTION: "Its connection failed.",
    FailureCause.SETTING: "One of its settings must be changed.",
    FailureCause.POSITION: "It needs you to choose where it goes on.",
    FailureCause.RECORD: "It cannot take a record.",
    FailureCause.MESSAGE: "It cannot read a message.",
    FailureCause.TIME_LIMIT: "A call ran into its time limit.",
    FailureCause.CRASH: "Its process ended unexpectedly.",
    FailureCause.START: "It could not start.",
    FailureCause.OTHER: "It met an error while it worked.",
}
