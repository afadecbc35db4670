"""Tells what can still be told of a message that a source cannot read."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from admin_gui.sdk import debezium
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.event_format import OPERATIONS
from admin_gui.sdk.message_values import keyed_values

#: Matches a brace, and looks ahead at the text up to and with the next one.
_PIECE = re.compile(r"([{}])(?=([^{}]*[{}]?))")
#: A member of an event whose value is whole: a text, or a number that something follows.
_MEMBER = re.compile(
    r'"(op|tx|file)"\s*:\s*("(?:[^"\\]|\\.){0,1000}"(?=\s*(?:[,}]|$))|\d{1,100}(?=\s*[,}]))',
    re.IGNORECASE,
)


class Clues(NamedTuple):
    """The transactions and the files that a message names."""

    transactions: list[str]
    #: Those whose commit it holds.
    committed: list[str]
    #: None stands for an event whose file cannot be told.
    files: list[str | None]
    #: Whether it surely belongs to no other transaction.
    is_certain: bool


class _EventClue(NamedTuple):
    op: str | None
    tx: str | None
    file: str | None
    is_certain: bool


def clues_in(message: bytes) -> Clues:
    """Returns what a message tells, be it JSON that is no event or text that is no JSON."""
    try:
        events = [_of_value(value) for value, _ in keyed_values(message, None)]
    except (InvalidValue, RecursionError):
        events = list(_of_broken_text(message.decode(errors="replace")))
    events = events or [_EventClue(None, None, None, is_certain=False)]
    return Clues(
        list(dict.fromkeys(event.tx for event in events if event.tx)),
        [event.tx for event in events if event.tx and event.op == "commit"],
        list(dict.fromkeys(event.file for event in events if event.op != "commit")),
        all(event.is_certain for event in events),
    )


def _of_value(value: Any) -> _EventClue:
    if debezium.is_debezium(value):
        # Each of Debezium's events is a transaction of its own.
        return _EventClue(None, None, None, is_certain=True)
    if not isinstance(value, dict):
        return _EventClue(None, None, None, is_certain=False)
    members = {name.lower(): member for name, member in value.items()}
    clue = _of_members(members)
    has_no_transaction = members.get("tx") in (None, "") and clue.op in OPERATIONS
    return clue._replace(is_certain=clue.is_certain or has_no_transaction)


def _of_broken_text(text: str) -> Iterator[_EventClue]:
    """Yields each event's clue. Its records are passed over, since they may have a field `tx`."""
    members: dict[str, Any] = {}
    depth = 0
    for brace, piece in _PIECE.findall(text):
        found = _members_in(piece)
        depth += 1 if brace == "{" else -1
        # A line that was cut short may have the next one right behind it.
        if brace == "{" and (depth <= 1 or found.get("op") in OPERATIONS):
            if members or depth > 1:
                yield _of_members(members)
            members = {}
            depth = 1
        if depth == 1:
            members |= found
    yield _of_members(members)


def _members_in(piece: str) -> dict[str, Any]:
    members = {}
    for name, written in _MEMBER.findall(piece):
        with contextlib.suppress(ValueError):
            members[name.lower()] = json.loads(written)
    return members


def _of_members(members: dict[str, Any]) -> _EventClue:
    operation = str(members.get("op")).strip().lower()
    tx = _name(members.get("tx"))
    return _EventClue(operation, tx, _name(members.get("file")), is_certain=tx is not None)


def _name(value: Any) -> str | None:
    if type(value) in (str, int):
        return str(value) or None
    return None
