"""DB2's data types: how they are declared, and what a column makes of a value."""

import re
from datetime import date, datetime, time
from decimal import ROUND_DOWN, Context, Decimal, InvalidOperation
from typing import NamedTuple

_INTEGER_BYTES = {"SMALLINT": 2, "INTEGER": 4, "BIGINT": 8}
_LENGTHS = {**_INTEGER_BYTES, "DOUBLE": 8, "BOOLEAN": 1, "DATE": 4, "TIME": 3, "TIMESTAMP": 10}
_LONGEST = {
    "CHARACTER": 255,
    "VARCHAR": 32672,
    "VARBINARY": 32672,
    "DECIMAL": 31,
    "CLOB": 2**31,
    "BLOB": 2**31,
}
_SYNONYMS = {"INT": "INTEGER", "CHAR": "CHARACTER"}
_UNITS = {"": 1, "K": 2**10, "M": 2**20, "G": 2**30}
DECLARATION = r"(\w+)(?:\((\d+)([KMG]?)(?:, ?(\d+))?\))?"


class SqlError(Exception):
    """Holds a negative SQLCODE, its SQLSTATE, and the tokens for the client's message."""

    def __init__(self, code, state, *tokens):
        super().__init__(code, state, *tokens)
        self.code = code
        self.state = state
        self.tokens = tokens


class DataType(NamedTuple):
    """A type as SYSCAT.COLUMNS has it."""

    name: str
    length: int
    scale: int = 0

    @classmethod
    def parse(cls, declaration):
        name, length, unit, scale = re.fullmatch(DECLARATION, declaration).groups()
        name = _SYNONYMS.get(name, name)
        if name in _LENGTHS:
            return cls(name, _LENGTHS[name], 6 if name == "TIMESTAMP" else 0)
        if name not in _LONGEST:
            raise SqlError(-204, "42704", name)
        size = int(length) * _UNITS[unit] if length else 2**20
        if not 0 < size <= _LONGEST[name]:
            raise SqlError(-604, "42611", declaration)
        return cls(name, size, int(scale or 0))

    @property
    def is_large(self):
        return self.name in ("CLOB", "BLOB")

    @property
    def is_text(self):
        return self.name in ("CHARACTER", "VARCHAR", "CLOB")

    @property
    def is_binary(self):
        return self.name in ("VARBINARY", "BLOB")

    @property
    def stored_bytes(self):
        """What it counts towards the limit on a key."""
        if self.name == "DECIMAL":
            return self.length // 2 + 1
        return self.length + 4 if self.name.startswith("VAR") else self.length

    def assign(self, value):
        """Gives the value as SQLite keeps it for a column of this type."""
        if value is None:
            return None
        try:
            return self._converted(value)
        except (ValueError, InvalidOperation):
            if self.name in ("DATE", "TIME", "TIMESTAMP"):
                raise SqlError(-180, "22007") from None
            raise SqlError(-420, "22018", self.name) from None

    def _converted(self, value):
        if self.is_text or self.is_binary:
            return self._string(value)
        if self.name in _INTEGER_BYTES:
            limit = 2 ** (8 * self.length - 1)
            if not -limit <= int(value) < limit:
                raise SqlError(-302, "22003")
            return int(value)
        if self.name == "DECIMAL":
            step = Decimal(1).scaleb(-self.scale)
            return format(Context(self.length, ROUND_DOWN).quantize(Decimal(value), step), "f")
        if self.name == "DOUBLE":
            return float(value)
        if self.name == "BOOLEAN":
            return int(bool(int(value)))
        if self.name == "DATE":
            return date.fromisoformat(value).isoformat()
        if self.name == "TIME":
            return time.fromisoformat(value.replace(".", ":")).strftime("%H.%M.%S")
        value = value.rstrip()
        clock = value[11:].replace(".", ":", 2) if value[10] == "-" else value[11:]
        moment = datetime.fromisoformat(f"{value[:10]} {clock}")
        return moment.isoformat("-", "microseconds").replace(":", ".")

    def _string(self, value):
        if self.is_binary != isinstance(value, bytes):
            raise SqlError(-301, "07006", "1")
        if self.is_text:
            value = str(value)
        size = len(value.encode() if self.is_text else value)
        if size > self.length:
            raise SqlError(-302, "22001")
        return value + " " * (self.length - size) if self.name == "CHARACTER" else value

    def cast_to_text(self, value):
        """Spells a stored value as DB2's VARCHAR function does."""
        if value is None or self.is_text:
            return value
        if self.name == "DECIMAL":
            return re.sub(r"\A(-?)0\.", r"\1.", value)
        if self.name == "DOUBLE":
            return f"{Decimal(repr(value)).normalize():E}".replace("+", "")
        if self.name == "BOOLEAN":
            return "TRUE" if value else "FALSE"
        return str(value)
