"""Takes the samples of a file's lines by which it is known again."""

from __future__ import annotations

import codecs
import hashlib
import json
import zlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

#: So many records from the start of a file, and from the end of what was read, are kept as samples.
SAMPLES = 3
#: A line of so many bytes is too dear to parse for a sample.
_HUGE_LINE = 2**20


class ContentSample(NamedTuple):
    """One line that holds a record."""

    line: int
    #: A digest of its text.
    text: int
    #: A digest of its operation, file and key, which most edits leave as they are. 0 if it shows
    #: none.
    subject: int


class Opening(NamedTuple):
    """How a file begins.

    Different files have `create` and `commit` lines in common, so only records are samples.
    """

    #: The number of the first line that is neither blank nor a `create`, or 0.
    first_event: int = 0
    samples: tuple[ContentSample, ...] = ()
    #: The bytes before that line.
    header_size: int = 0


def parse_object(line: bytes) -> dict[str, Any] | None:
    """Returns the JSON object that a line holds, if it holds one."""
    try:
        parsed = json.loads(line, parse_int=str)
    except (ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else None


def _members(line: bytes) -> dict[str, Any]:
    """Returns the members of an event in our format or Debezium's, and none of any other line."""
    if len(line) >= _HUGE_LINE:
        return {}
    members = parse_object(line) or {}
    payload = members.get("payload")
    if isinstance(payload, dict):
        return payload
    return members


def text_digest(line: bytes) -> int:
    """Returns the digest of a line, whatever its line break."""
    text = line.removeprefix(codecs.BOM_UTF8).strip()
    return int.from_bytes(hashlib.blake2b(text, digest_size=6).digest())


def is_blank(line: bytes) -> bool:
    """Tells whether a line holds no event."""
    return line.removeprefix(codecs.BOM_UTF8).strip() in (b"", b"null")


def sample_of(line: bytes, number: int) -> ContentSample | None:
    """Returns the sample of a line, or None if it holds no record."""
    if is_blank(line):
        return None
    members = _members(line)
    if members.get("op") in ("create", "commit", "command"):
        return None
    return ContentSample(number, text_digest(line), _subject(members))


def _subject(members: dict[str, Any]) -> int:
    record = members.get("data") or members.get("after") or members.get("before")
    if not record or not isinstance(record, dict):
        return 0
    likely_keys = [name for name in record if name.lower() in ("isn", "id")] or list(record)
    subject = [members.get("op"), members.get("file"), record[likely_keys[0]]]
    return zlib.crc32(json.dumps(subject).encode())


def opening_of(lines: Iterable[bytes]) -> Opening:
    """Reads as many of a file's first lines as it takes to tell how it begins."""
    first_event = 0
    header_size = 0
    samples = []
    for number, line in enumerate(lines, start=1):
        sample = sample_of(line, number)
        if sample:
            samples.append(sample)
        if not first_event and (sample or _members(line).get("op") in ("commit", "command")):
            first_event = number
        if not first_event:
            header_size += len(line)
        if len(samples) == SAMPLES:
            break
    return Opening(first_event, tuple(samples), header_size)


def last_samples(lines: Sequence[bytes], last_number: int) -> tuple[ContentSample, ...]:
    """Returns the samples of the last records among the lines, in their order."""
    samples: list[ContentSample] = []
    for distance, line in enumerate(reversed(lines)):
        sample = sample_of(line, last_number - distance)
        if sample:
            samples.insert(0, sample)
        if len(samples) == SAMPLES:
            break
    return tuple(samples)


def has_commit(lines: Iterable[bytes], tx: str) -> bool:
    """Tells whether one of the lines commits this transaction."""
    spelling = tx.encode(errors="replace")
    for line in lines:
        if b"commit" in line and (spelling in line or b"\\" in line):
            members = _members(line)
            if members.get("op") == "commit" and members.get("tx") == tx:
                return True
    return False
