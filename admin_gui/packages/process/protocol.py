"""What a parent and its child process say to each other, and how that is written.

Each line on the wire is JSON: an object is a message, and a string is a `ControlWord`. Whatever
else the parent reads there is a stack that faulthandler wrote.
"""

from __future__ import annotations

import json
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

JobT = TypeVar("JobT")
OrderT = TypeVar("OrderT")
ReportT = TypeVar("ReportT")


class ControlWord(StrEnum):
    """What `Child` and `Channel` tell each other, unseen by the worker and its caller."""

    #: The child has its job, so its time limit begins.
    READY = "ready"
    #: The child's `work` has returned.
    DONE = "done"
    #: The child has another version of the protocol than the parent.
    OTHER_VERSION = "other version"
    #: From now on the parent asks for a stack with `WHERE`, and never with a signal.
    NO_SIGNALS = "no signals"
    #: The parent asks for the child's stack.
    WHERE = "where"


@dataclass(frozen=True)
class ChildProtocol(Generic[JobT, OrderT, ReportT]):
    """Describes one kind of worker: its module, and the types of what it gets and sends.

    The module has a function `work(job, channel)`, and this object as `PROTOCOL`. Each type is a
    msgspec struct, or a union of tagged ones.
    """

    module: str
    #: Raise it with each change to the types. The program may be upgraded under a running parent.
    version: int
    job_type: object
    report_type: object
    order_type: object = None


class Assignment(msgspec.Struct):
    """The first message to a child, which every version can read."""

    version: int
    job: Any


def encode(message: object) -> bytes:
    """Returns a message as one line of JSON."""
    plain = msgspec.to_builtins(message, enc_hook=_as_text)
    # Unlike msgspec, json writes the lone surrogates of a file name that is not UTF-8.
    return json.dumps(plain).encode() + b"\n"


def convert(plain: object, message_type: object) -> Any:
    """Returns decoded JSON as a message of a type. Raises `ValueError` if it is none."""
    try:
        return msgspec.convert(plain, message_type, dec_hook=_from_text)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None


def _as_text(value: object) -> str:
    if isinstance(value, Path | str):
        return "".join(str(value))  # a package's own subclass of str becomes a plain one
    raise TypeError(f"A message cannot hold a {type(value).__name__}.")


def _from_text(wanted: type, text: Any) -> Path:
    if wanted is Path:
        return Path(text)
    raise TypeError(f"A message cannot hold a {wanted.__name__}.")
