"""Keeps of the log what the adapter has said in its own words, and of a traceback the frames.

Only what is known to be ours is kept, so a line that nobody has thought of is left out.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator

from admin_gui.adapter.log import log_file
from admin_gui.environment.folder import Environment
from admin_gui.model.startup import StartupState

LEFT_OUT = "(left out)"

_LINE = re.compile(
    r"(?P<time>\d{4}-\d\d-\d\d [\d:.]+) (?P<level>\w+) +\[(?P<name>.*?)\] (?P<text>.*)"
)
_FRAME = re.compile(r' *File "(?P<path>[^"]+)", line \d+, in <?\w+>?')
_LEVELS = ("DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL")
_STATES = "|".join(StartupState)
#: Kept under any name. They match no free text, since a package prints under its target's name.
_OF_ANYONE = re.compile(
    rf"""
    Trying\ again\ in\ [\d.]+\ s\.
    | The\ source\ has\ ended\.
    | Stopped\.
    | Paused\.\ The\ journal\ is\ full\ of\ events
    | (?:Start|Check):\ (?:{_STATES})\.
    | It\ has\ been\ removed\ from\ context\.xml,\ so\ it\ stops\.
    | It\ is\ no\ longer\ in\ context\.xml,\ so\ no\ more\ events\ are\ kept\ for\ it\.
    | (?:Its|All)\ alerts\ are\ muted\ until\ [\d :-]+
    | The\ kept\ records\ are\ behind\.
    | The\ daily\ Verify\ cannot\ run
    """,
    re.VERBOSE,
)
_ASKED = re.compile(r"(?:\S+ as )?\S+ (has asked it to stop\.|has ended the mute\.)")
#: A line of the adapter's that begins so holds only names, counts and times.
_BEGINNINGS_OF_ADAPTER = (
    log_file.STARTED,
    log_file.CHECKED,
    log_file.ALERT_SENT,
    "The last run ended without being stopped",
    "Receiver ",
    "The heartbeat URL ",
    "Metrics cannot be served ",
)


def frames(environment: Environment, traceback: str) -> list[str]:
    """Returns the lines of a traceback that name a place in the code, without any message."""
    return [line.strip() for line in traceback.splitlines() if _is_frame(environment, line)]


def own_lines(environment: Environment, lines: Iterable[str]) -> Iterator[str]:
    """Yields the log's own lines, and one line without text for several others in a row."""
    last_left_out = None
    for line in lines:
        found = _LINE.fullmatch(line)
        if found is None:
            continue  # the startup block, which has what a package says of itself
        level = found["level"] if found["level"] in _LEVELS else "INFO"
        text = _own_part(environment, found["name"], found["text"])
        left_out = (level, found["name"]) if text == LEFT_OUT else None
        if left_out is None or left_out != last_left_out:
            yield f"{found['time']} {level:<7} [{found['name']}] {text}"
        last_left_out = left_out


def _own_part(environment: Environment, name: str, text: str) -> str:
    """Returns the part of a line's text that is known to be the adapter's own words."""
    is_of_adapter = name == log_file.ADAPTER and environment.find(name) is None
    if is_of_adapter and (text.startswith(_BEGINNINGS_OF_ADAPTER) or _ASKED.fullmatch(text)):
        return text
    if _is_frame(environment, text):
        return text
    asked = _ASKED.fullmatch(text)
    if asked:
        return f"The operator {asked[1]}"
    beginning = _OF_ANYONE.match(text)
    if beginning is None:
        return LEFT_OUT
    if beginning[0] == text:
        return text
    return f"{beginning[0]} {LEFT_OUT}"


def _is_frame(environment: Environment, line: str) -> bool:
    """Tells whether a line is a traceback's frame in a file that exists.

    An error's message may quote a value that reads like a frame, but names no real file.
    """
    found = _FRAME.fullmatch(line)
    return found is not None and os.path.isfile(environment.folder / found["path"])
