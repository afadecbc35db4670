"""Finds the targets in a jar from the headers of its class files, so that no other is loaded.

The format is described in chapter 4 of the JVM specification.
"""

from __future__ import annotations

import re
import struct
import zipfile
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from admin_gui.packages.java import SDK

MAX_CLASS_BYTES = 16 * 2**20
MAX_ANCESTORS = 1_000

_MAGIC = 0xCAFEBABE
_FIRST_CONSTANT_OFFSET = 10
_PUBLIC_FLAG = 0x1
_ABSTRACT_FLAG = 0x400
_UTF8_TAG = 1
#: A long and a double each take two places among the constants.
_WIDE_TAGS = (5, 6)
#: The bytes that each constant but a text takes, with its tag.
_CONSTANT_SIZES = {
    3: 5,  # Integer
    4: 5,  # Float
    5: 9,  # Long
    6: 9,  # Double
    7: 3,  # Class
    8: 3,  # String
    9: 5,  # Fieldref
    10: 5,  # Methodref
    11: 5,  # InterfaceMethodref
    12: 5,  # NameAndType
    15: 4,  # MethodHandle
    16: 3,  # MethodType
    17: 5,  # Dynamic
    18: 5,  # InvokeDynamic
    19: 3,  # Module
    20: 3,  # Package
}
_TARGET_BASES = (f"{SDK}.IUserTarget", f"{SDK}.AbstractTarget")


class ClassHeader(NamedTuple):
    """Holds what a class file says about its class as a whole."""

    name: str
    flags: int
    #: Its superclass and its interfaces.
    parents: list[str]

    @property
    def is_public(self) -> bool:
        """Tells whether other packages can use it."""
        return bool(self.flags & _PUBLIC_FLAG)

    @property
    def is_abstract(self) -> bool:
        """Tells whether it is an abstract class or an interface."""
        return bool(self.flags & _ABSTRACT_FLAG)

    @property
    def is_anonymous(self) -> bool:
        """Tells whether the compiler has numbered it, as in `Outer$1`."""
        return bool(re.search(r"\$\d", self.name))


def entry_name(class_name: str) -> str:
    """Returns the name under which a jar holds a class."""
    return class_name.replace(".", "/") + ".class"


def read_header(data: bytes) -> ClassHeader | None:
    """Returns the header of a class file, or None if the data is none."""
    try:
        magic, constant_count = struct.unpack_from(">I4xH", data)
        if magic != _MAGIC:
            return None
        constants = _ConstantPool(data, constant_count)
        flags, own, superclass, interface_count = struct.unpack_from(">4H", data, constants.end)
        interfaces = struct.unpack_from(f">{interface_count}H", data, constants.end + 8)
        parents = [constants.class_name(index) for index in (superclass, *interfaces) if index]
        return ClassHeader(constants.class_name(own), flags, parents)
    except (struct.error, LookupError):
        return None


class _ConstantPool:
    """Knows where each constant of a class file starts. Their indexes count from 1."""

    def __init__(self, data: bytes, count: int) -> None:
        offsets = [0]
        offset = _FIRST_CONSTANT_OFFSET
        while len(offsets) < count:
            tag = data[offset]
            offsets.append(offset)
            if tag == _UTF8_TAG:
                length = data[offset + 1] << 8 | data[offset + 2]
                offset += 3 + length
                continue
            if tag in _WIDE_TAGS:
                offsets.append(offset)
            offset += _CONSTANT_SIZES[tag]
        self._data = data
        self._offsets = offsets
        self.end = offset

    def class_name(self, index: int) -> str:
        """Returns the name of a class constant, with dots."""
        text_index = self._number_after_tag(index)
        length = self._number_after_tag(text_index)
        start = self._offsets[text_index] + 3
        return self._data[start : start + length].decode(errors="replace").replace("/", ".")

    def _number_after_tag(self, index: int) -> int:
        offset = self._offsets[index]
        return self._data[offset + 1] << 8 | self._data[offset + 2]


class ClassHierarchy:
    """Knows the classes of a class path, whose first jar is the package."""

    def __init__(self, jars: Sequence[zipfile.ZipFile]) -> None:
        self._jars = jars
        self._headers: dict[str, ClassHeader | None] = {}
        #: For a class of the package, an ancestor that is in no jar and no part of Java.
        self.missing_ancestors: dict[str, str] = {}

    def targets(self) -> Iterator[ClassHeader]:
        """Yields the package's classes that implement `IUserTarget`, by name."""
        for entry in sorted(set(self._jars[0].namelist())):
            if not entry.endswith(".class"):
                continue
            header = self._header(entry.removesuffix(".class").replace("/", "."))
            if header and self._is_target(header):
                yield header

    def _is_target(self, header: ClassHeader) -> bool:
        # The list grows while it is walked.
        ancestors = list(header.parents)
        for name in ancestors:
            if name in _TARGET_BASES:
                return not header.name.startswith(f"{SDK}.")
            if name.startswith(("java.", "javax.")) or len(ancestors) > MAX_ANCESTORS:
                continue
            ancestor = self._header(name)
            if ancestor:
                ancestors += [each for each in ancestor.parents if each not in ancestors]
            else:
                self.missing_ancestors.setdefault(header.name, name)
        return False

    def _header(self, name: str) -> ClassHeader | None:
        if name not in self._headers:
            self._headers[name] = self._read(name)
        return self._headers[name]

    def _read(self, name: str) -> ClassHeader | None:
        for jar in self._jars:
            entry = jar.NameToInfo.get(entry_name(name))
            if entry is None:
                continue
            with jar.open(entry) as file:
                header = read_header(file.read(min(entry.file_size, MAX_CLASS_BYTES)))
            # A class under another folder, as in META-INF/versions, is not loaded by that name.
            return header if header and header.name == name else None
        return None
