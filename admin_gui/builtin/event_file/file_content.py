"""Reads an event file, compressed or not, in whole lines, and takes the samples by which it is known again."""

from __future__ import annotations

import bz2
import codecs
import contextlib
import gzip
import hashlib
import json
import lzma
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import IO, Any, NamedTuple

from admin_gui.builtin.event_file.file_names import rotation_of
from admin_gui.builtin.event_file.file_system import Stamp, birth_of

CHUNK = 2**20
#: More than the longest event, which is refused with its line.
LONGEST_LINE = 65 * 2**20
#: So many records from the start of a file, and from the end of what was read, are kept as samples.
SAMPLES = 3
#: Compressions that can be read.
READABLE = ("gz", "bz2", "xz", "zip")
_EDGE = 4096


class FileChanged(Exception):
    """The file is no longer the one that was looked at, so whatever was concluded must be concluded anew."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name = name


class Damaged(Exception):
    """A compressed file cannot be unpacked any further. It may still be being written."""


class Edges(NamedTuple):
    """The first and the last bytes before an offset."""

    head: bytes = b""
    tail: bytes = b""

    @classmethod
    def of(cls, stream: IO[bytes], offset: int) -> Edges:
        """Reads them, and leaves the stream at the offset."""
        size = min(_EDGE, offset)
        stream.seek(0)
        head = stream.read(size)
        stream.seek(offset - size)
        return cls(head, stream.read(size))

    def after(self, data: bytes) -> Edges:
        """Returns the edges once this has been read too."""
        head = self.head + data[:_EDGE]
        tail = self.tail + data[-_EDGE:]
        return Edges(head[:_EDGE], tail[-_EDGE:])

    @property
    def crc(self) -> int:
        """The checksum of both."""
        return zlib.crc32(self.head + self.tail)


class Sample(NamedTuple):
    """One line that holds a record."""

    line: int
    #: A digest of its text.
    text: int
    #: A digest of its operation, file and key, which most edits leave as they are. 0 if it shows none.
    subject: int


class Opening(NamedTuple):
    """How a file begins. Different files have `create` and `commit` lines in common, so only records are samples."""

    #: The number of the first line that is neither blank nor a `create`, or 0.
    first_event: int = 0
    samples: tuple[Sample, ...] = ()
    #: The bytes before that line.
    header_size: int = 0


def _parsed(line: bytes) -> dict[str, Any] | None:
    try:
        parsed = json.loads(line, parse_int=str)
    except (ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else None


def _members(line: bytes) -> dict[str, Any]:
    """Returns those of an event in our format or in Debezium's, or none of a line that is something else or huge."""
    parsed = _parsed(line) if len(line) < CHUNK else None
    if parsed and isinstance(parsed.get("payload"), dict):
        parsed = parsed["payload"]
    return parsed or {}


def text_digest(line: bytes) -> int:
    """Returns the digest of a line, whatever its line break."""
    text = line.removeprefix(codecs.BOM_UTF8).strip()
    return int.from_bytes(hashlib.blake2b(text, digest_size=6).digest())


def is_blank(line: bytes) -> bool:
    """Whether a line holds no event."""
    return line.removeprefix(codecs.BOM_UTF8).strip() in (b"", b"null")


def sample_of(line: bytes, number: int) -> Sample | None:
    """Returns None for a line that holds no record."""
    if is_blank(line):
        return None
    members = _members(line)
    if members.get("op") in ("create", "commit", "command"):
        return None
    return Sample(number, text_digest(line), _subject(members))


def _subject(members: dict[str, Any]) -> int:
    record = members.get("data") or members.get("after") or members.get("before")
    if not record or not isinstance(record, dict):
        return 0
    likely_keys = [name for name in record if name.lower() in ("isn", "id")] or list(record)
    subject = [members.get("op"), members.get("file"), record[likely_keys[0]]]
    return zlib.crc32(json.dumps(subject).encode())


def last_samples(lines: Sequence[bytes], last_number: int) -> tuple[Sample, ...]:
    """Returns the samples of the last records among the lines, in their order."""
    samples: list[Sample] = []
    for distance, line in enumerate(reversed(lines)):
        if sample := sample_of(line, last_number - distance):
            samples.insert(0, sample)
        if len(samples) == SAMPLES:
            break
    return tuple(samples)


def has_commit(lines: Iterable[bytes], tx: str) -> bool:
    """Whether one of the lines commits this transaction."""
    spelling = tx.encode(errors="replace")
    for line in lines:
        if b"commit" in line and (spelling in line or b"\\" in line):
            members = _members(line)
            if members.get("op") == "commit" and members.get("tx") == tx:
                return True
    return False


def whole_lines(data: bytes) -> bytes:
    """Returns the data without a last line that its writer may not have finished."""
    if data.endswith(b"\n") or len(data) > LONGEST_LINE or data.startswith(codecs.BOM_UTF16_LE):
        return data
    end = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1
    if _parsed(data[end:]) is not None:
        return data.removesuffix(b"\r")  # which may be half of a line break
    return data[:end]


class Content:
    """A file as it was when it had a stamp. What was appended since is not part of it."""

    def __init__(self, name: str, path: str, stamp: Stamp) -> None:
        self.name = name
        self.path = path
        self.stamp = stamp
        self.rotation = rotation_of(name)
        self.is_compressed = self.rotation.compression in READABLE
        #: Whether it is compressed in a way that cannot be read. Its bytes then stand for its content.
        self.is_opaque = bool(self.rotation.compression) and not self.is_compressed

    @contextlib.contextmanager
    def _raw(self) -> Iterator[IO[bytes]]:
        with contextlib.ExitStack() as stack:
            try:
                file = stack.enter_context(open(self.path, "rb"))
            except FileNotFoundError:
                raise FileChanged(self.name) from None
            self._check(file)
            yield file
            self._check(file)

    def _check(self, file: IO[bytes]) -> None:
        stamp = Stamp.of(os.fstat(file.fileno()))
        if stamp != self.stamp and not stamp.has_grown_from(self.stamp):
            raise FileChanged(self.name)

    @contextlib.contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Gives the unpacked bytes. Raises `FileChanged`, also at the end, or `Damaged`."""
        with self._raw() as file:
            if not self.is_compressed:
                yield file
                return
            try:
                with _unpacked(file, self.rotation.compression) as stream:
                    yield stream
            except (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
                raise Damaged(str(error)) from error

    def next_chunk(self, stream: IO[bytes], size: int) -> bytes:
        """Reads about so many bytes, and on to a line break if there is one."""
        rest = size + LONGEST_LINE
        if not self.is_compressed:
            rest = max(0, self.stamp.size - stream.tell())
        data = stream.read(min(size, rest))
        if data and not data.endswith(b"\n"):
            data += stream.readline(min(LONGEST_LINE, rest - len(data)))
        return data

    def chunks(self) -> Iterator[bytes]:
        """Gives all that can be read. The first chunks are small, since most questions are settled by those."""
        with contextlib.suppress(Damaged), self.open() as stream:
            size = 1
            while data := self.next_chunk(stream, size):
                yield data
                size = min(CHUNK, size * 8)

    def lines(self) -> Iterator[bytes]:
        """Gives the lines, each with its line break, as far as they are whole and of a length that can be read."""
        for chunk in self.chunks():
            if len(chunk) > LONGEST_LINE:
                return
            yield from whole_lines(chunk).splitlines(keepends=True)

    @cached_property
    def birth(self) -> int:
        """Tells this file from earlier ones that had its inode, or is 0."""
        with self._raw() as file:
            return birth_of(file.fileno())

    @cached_property
    def opening(self) -> Opening:
        """How it begins."""
        first_event = 0
        header_size = 0
        samples = []
        for number, line in enumerate(self.lines(), start=1):
            if sample := sample_of(line, number):
                samples.append(sample)
            if not first_event and (sample or _members(line).get("op") in ("commit", "command")):
                first_event = number
            if not first_event:
                header_size += len(line)
            if len(samples) == SAMPLES:
                break
        return Opening(first_event, tuple(samples), header_size)

    def is_same_file_as(self, other: Content) -> bool:
        """Whether the two names are links to one file."""
        with self._raw() as file, other._raw() as other_file:
            return bool(self.stamp.inode) and os.path.sameopenfile(
                file.fileno(), other_file.fileno()
            )

    def length(self) -> int:
        """Returns the number of its bytes, unpacked."""
        return sum(map(len, self.chunks())) if self.is_compressed else self.stamp.size

    def has_edges(self, offset: int, crc: int) -> bool:
        """Whether a file that is not compressed has these edges before the offset."""
        if self.stamp.size < offset:
            return False
        with self.open() as stream:
            return Edges.of(stream, offset).crc == crc

    def begins_with(self, length: int, crc: int) -> bool:
        """Whether it has at least so many bytes, and those have this checksum."""
        found = 0
        for chunk in self.chunks():
            found = zlib.crc32(chunk[:length], found)
            length -= len(chunk)
            if length <= 0:
                break
        return length <= 0 and found == crc

    def is_beginning_of(self, other: Content) -> bool:
        """Whether all that it holds is also how the other begins."""
        with contextlib.suppress(Damaged), other.open() as stream:
            return all(stream.read(len(chunk)) == chunk for chunk in self.chunks())
        return False

    def has_any(self, samples: Iterable[Sample]) -> bool:
        """Whether one of its lines has the text of one of the samples."""
        texts = {sample.text for sample in samples}
        return bool(texts) and not texts.isdisjoint(map(text_digest, self.lines()))

    def has_more_after(self, offset: int) -> bool:
        """Whether anything but white space follows the offset, or may do so in an archive that is not whole."""
        with contextlib.suppress(Damaged), self.open() as stream:
            stream.seek(offset)
            while data := self.next_chunk(stream, 1):
                if data.strip():
                    return True
            return False
        return True


def _unpacked(file: IO[bytes], compression: str) -> Any:
    if compression == "gz":
        return gzip.open(file)
    if compression == "bz2":
        return bz2.open(file)
    if compression == "xz":
        return lzma.open(file)
    archive = zipfile.ZipFile(file)
    if len(archive.namelist()) != 1:
        raise Damaged("It does not hold exactly one file")
    return archive.open(archive.namelist()[0])
