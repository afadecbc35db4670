"""How rate, lag and failures went over time, and what happened meanwhile."""

from __future__ import annotations

from enum import StrEnum

import msgspec

#: How far back trends go.
KEPT_SECONDS = 30 * 24 * 3600
#: The adapter takes a sample so often, so asking more often shows nothing new.
SAMPLE_SECONDS = 5


class MarkKind(StrEnum):
    """What happened at a moment. The values are stored."""

    START = "start"
    STOP = "stop"
    SAVE = "save"
    FAILURE = "failure"
    #: An alert of a trouble has reached a receiver.
    ALERT = "alert"
    #: The same of a trouble's end.
    RECOVERY = "recovery"


class TrendMark(msgspec.Struct, frozen=True):
    """Something that happened at one moment."""

    time: float
    kind: MarkKind
    #: The source or target. Empty for the environment as a whole.
    name: str
    #: A sentence of our own, which does not repeat the name.
    text: str
    #: How many of its kind and name lie too close to tell apart. It is the first of them.
    count: int = 1


class TrendPoint(msgspec.Struct, frozen=True, array_like=True):
    """The figures of one step of time. Those of an environment cover all that is in it."""

    #: When the step begins, in seconds since 1970.
    time: int
    #: Events a second, on average. Of an environment, those that its sources read.
    rate: float = 0
    #: The highest rate of any sample.
    peak_rate: float = 0
    #: The highest lag of any sample. Of an environment, that of the target furthest behind.
    lag_seconds: float = 0
    lag_events: int = 0
    #: Attempts that failed.
    failures: int = 0
    #: Of an environment, the target whose lag `lag_seconds` is.
    furthest_behind: str = ""


class Trend(msgspec.Struct, frozen=True):
    """A span of time for one source or target, or for a whole environment."""

    start: float
    end: float
    #: The seconds that each point covers. A step in which the adapter did not run has no point.
    step: int
    points: list[TrendPoint] = []
    #: The oldest first.
    marks: list[TrendMark] = []
