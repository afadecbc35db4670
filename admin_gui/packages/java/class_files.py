"""Finds the targets in a jar from the heads of its class files, so that no other class is ever loaded."""

from __future__ import annotations

import struct
import zipfile
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from admin_gui.packages.java import SDK

MAX_CLASS_BYTES = 16 * 2**20
MAX_ANCESTORS = 1_000

_PUBLIC, _ABSTRACT = 0x1, 0x400
_UTF8, _LONG, _DOUBLE = 1, 5, 6
#: The bytes that each other kind of constant takes, with its tag (JVM specification, 4.4).
_SIZES = {
    3: 5,
    4: 5,
    5: 9,
    6: 9,
    7: 3,
    8: 3,
    9: 5,
    10: 5,
    11: 5,
    12: 5,
    15: 4,
    16: 3,
    17: 5,
    18: 5,
    19: 3,
    20: 3,
}


class Head(NamedTuple):
    name: str
    flags: int
    #: Its superclass and its interfaces.
    parents: list[str]

    @property
    def is_public(self) -> bool:
        return bool(self.flags & _PUBLIC)

    @property
    def is_abstract(self) -> bool:
        return bool(self.flags & _ABSTRACT)


def read_head(data: bytes) -> Head | None:
    """None for what is no class file."""
    try:
        magic, count = struct.unpack_from(">I4xH", data)
        starts, at = [0], 10
        while magic == 0xCAFEBABE and len(starts) < count:
            tag = data[at]
            starts += (at, at) if tag in (_LONG, _DOUBLE) else (at,)
            at += 3 + (data[at + 1] << 8 | data[at + 2]) if tag == _UTF8 else _SIZES[tag]

        def number(at: int) -> int:
            return data[at] << 8 | data[at + 1]

        def name(index: int) -> str:
            text = starts[number(starts[index] + 1)]
            return (
                data[text + 3 : text + 3 + number(text + 1)]
                .decode(errors="replace")
                .replace("/", ".")
            )

        flags, this, parent, count = struct.unpack_from(">4H", data, at)
        parents = [parent, *struct.unpack_from(f">{count}H", data, at + 8)]
        return Head(name(this), flags, [name(each) for each in parents if each])
    except (struct.error, LookupError):
        return None


class Hierarchy:
    """The classes of a class path, of which the first jar is the package."""

    def __init__(self, jars: Sequence[zipfile.ZipFile]) -> None:
        self._jars = jars
        self._heads: dict[str, Head | None] = {}
        #: For a class of the package, an ancestor that is in no jar and no part of Java.
        self.orphans: dict[str, str] = {}

    def targets(self) -> Iterator[Head]:
        for entry in sorted(set(self._jars[0].namelist())):
            name = entry.removesuffix(".class").replace("/", ".")
            if entry.endswith(".class") and (head := self._head(name)) and self._is_target(head):
                yield head

    def _is_target(self, head: Head) -> bool:
        ancestors = list(head.parents)
        for name in ancestors:
            if name in (f"{SDK}.IUserTarget", f"{SDK}.AbstractTarget"):
                return not head.name.startswith(f"{SDK}.")
            if name.startswith(("java.", "javax.")) or len(ancestors) > MAX_ANCESTORS:
                continue
            if parent := self._head(name):
                ancestors += (each for each in parent.parents if each not in ancestors)
            else:
                self.orphans.setdefault(head.name, name)
        return False

    def _head(self, name: str) -> Head | None:
        if name not in self._heads:
            self._heads[name], entry = None, name.replace(".", "/") + ".class"
            if jar := next((each for each in self._jars if entry in each.NameToInfo), None):
                with jar.open(entry) as file:
                    head = read_head(file.read(min(jar.getinfo(entry).file_size, MAX_CLASS_BYTES)))
                # A class under another folder, as in META-INF/versions, is not loaded by that name.
                self._heads[name] = head if head and head.name == name else None
        return self._heads[name]
