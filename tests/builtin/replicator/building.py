"""Builds the replicator's messages from the offsets of their description, with no product code."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

COMMITTED = datetime(2026, 6, 17, 12, 3, 18, 250000, tzinfo=UTC)


@dataclass(frozen=True)
class Builder:
    """Builds elements and values in one code and byte order."""

    is_ebcdic: bool = True
    order: str = "big"
    subscription: str = "SUB1"
    dbid: int = 12

    def __str__(self):
        return f"{'ebcdic' if self.is_ebcdic else 'ascii'}-{self.order}"

    @property
    def codec(self):
        return "cp037" if self.is_ebcdic else "latin-1"

    # Values

    def text(self, value, size):
        assert len(value) <= size
        return value.ljust(size).encode(self.codec)

    def binary(self, value, size):
        return value.to_bytes(size, self.order, signed=value < 0)

    def packed(self, value, size):
        return bytes.fromhex(f"{abs(value):0{2 * size - 1}}{'d' if value < 0 else 'c'}")

    def unpacked(self, value, size):
        digits = f"{abs(value):0{size}}".encode(self.codec)
        if value >= 0:
            return digits
        return digits[:-1] + bytes([digits[-1] & 0x0F | (0xD0 if self.is_ebcdic else 0x70)])

    def clock(self, moment):
        microseconds = (moment - datetime(1900, 1, 1, tzinfo=UTC)) // timedelta(microseconds=1)
        return self.binary(microseconds << 12, 8)

    # Elements

    def _members(self, size, members):
        content = bytearray(size)
        for offset, value in members.items():
            if isinstance(value, tuple):
                encode = self.text if isinstance(value[0], str) else self.binary
                value = encode(*value)
            content[offset : offset + len(value)] = value
        return bytes(content)

    def element(self, tag, size, members, data=b""):
        """`members` has, by offset, bytes or a value with its size."""
        data += bytes(-len(data) % 8)
        return self._members(size, {0: (tag, 4), 4: (size + len(data), 4), **members}) + data

    def message(self, *elements, number=1, version="01"):
        body = b"".join(elements)
        members = {8: (version, 2), 10: (1, 2), 12: (64 + len(body), 4), 16: (number, 4)}
        members |= {20: self.clock(COMMITTED), 28: (7, 2), 32: ("REPTOR", 8)}
        return self.element("URBH", 64, members) + body

    def start(self, number, records, *, coding=None, goes_on=False):
        """`coding` is the architecture and the two code pages. By default it is the builder's."""
        usual = (self.order == "little") + (2 if self.is_ebcdic else 8)
        architecture, page, wide = coding or (usual, 37 if self.is_ebcdic else 819, 4091)
        members = {8: (self.subscription, 8), 16: (number, 4), 20: (records, 4)}
        members |= {24: self.clock(COMMITTED), 40: (self.dbid, 2), 88: ("Y" * goes_on, 1)}
        members |= {89: (architecture, 1), 92: (page, 4), 96: (wide, 4)}
        return self.element("URBT", 128, members)

    def record(self, change, isn, *, fnr=11, response=0, number=1, **images):
        """Returns the URBR and a URBD for each of `A=`, `B=` and `K=`, as a list."""
        members = {8: (number, 4), 12: (len(images), 2), 14: (fnr, 2), 16: (isn, 4)}
        members |= {28: (change, 1), 30: (response, 2)}
        elements = [self.element("URBR", 64, members)]
        for index, (kind, data) in enumerate(images.items(), start=1):
            members = {8: (32, 4), 12: (len(data), 4), 16: (index, 4), 20: (kind, 1)}
            elements.append(self.element("URBD", 32, members, data))
        return elements

    def continuation(self, number):
        return self.element("URBC", 48, {8: (self.subscription, 8), 16: (number, 4)})

    def end(self, number):
        return self.element("URBE", 32, {8: (self.subscription, 8), 16: (number, 4)})

    def transaction(self, number, *records, coding=None):
        """Returns the elements of a whole transaction, as a list."""
        inner = [element for record in records for element in record]
        return [self.start(number, len(records), coding=coding), *inner, self.end(number)]

    def split(self, number, elements, first_message=1):
        """Returns a message for each element of a transaction."""
        messages = [self.message(elements[0], number=first_message)]
        for count, element in enumerate(elements[1:], start=first_message + 1):
            messages.append(self.message(self.continuation(number), element, number=count))
        return messages

    def status(self, code, *, fnr=0, data=b"", response=0):
        members = {20: (code, 4), 24: self.clock(COMMITTED), 32: (response, 4)}
        members |= {56: (self.subscription, 8), 92: (self.dbid, 2), 94: (fnr, 2)}
        members |= {96: (128, 4), 100: (len(data), 4)}
        return self.element("URBS", 128, members, data)

    def utility(self, function, *, fnr=11):
        return self.status("AUTI", fnr=fnr, data=self._members(32, {0: ("URBSU", 6), 6: function}))

    def entry(self, short, name, form, length=0, *, kind=0, scale=0, handling=0, **more):
        """Returns an entry of a field table. `more` may have `outer`, `inner` and `group`."""
        members = {2: (short, 2), 4: (form, 1), 5: (kind, 1), 6: (length, 2), 8: (scale, 2)}
        members |= {10: (handling, 1), 20: (len(name), 2), 22: (name, 32)}
        members |= {54: (more.get("group", ""), 2), 58: (more.get("redefines", ""), 2)}
        for offset, key in ((12, "outer"), (16, "inner")):
            if key in more:
                members |= {offset: (more[key], 2), offset + 2: (1, 2)}
        return self._members(64, members)

    def field_table(self, name, entries, *, fnr=11):
        data = b"".join(entries)
        members = {8: (112, 4), 12: (len(data), 4), 16: ("01", 2), 32: (self.dbid, 4)}
        members |= {36: (fnr, 2), 38: (len(name), 2), 40: (name, 32)}
        members |= {80: (len(entries), 2), 82: (64, 2)}
        return self.element("URBF", 112, members, data)


MAINFRAME = Builder()
COMBINATIONS = [Builder(code, order) for code in (True, False) for order in ("big", "little")]


def with_descriptor(data, segment=0):
    """Returns a record or a block of a data set."""
    return (len(data) + 4).to_bytes(2, "big") + bytes([segment, 0]) + data
