"""How DRDA describes and carries outcomes, parameters and rows. Numbers are little-endian, as on an
x86 server.
"""

import io
import struct
from decimal import Decimal

from tests.builtin.database.db2_server.data_types import DataType
from tests.builtin.database.db2_server.drda import Code, items

PRODUCT = "SQL09070"
NULL = b"\xff"
PRESENT = b"\0"
_UTF_8 = 1208
#: For each type, its SQLTYPE and its DRDA type. Both are those that allow null.
_CODES = {
    "SMALLINT": (501, 0x05),
    "INTEGER": (497, 0x03),
    "BIGINT": (493, 0x17),
    "BOOLEAN": (501, 0x05),  # as a server tells a client of this level
    "DOUBLE": (481, 0x0B),
    "DECIMAL": (485, 0x0F),
    "DATE": (385, 0x21),
    "TIME": (389, 0x23),
    "TIMESTAMP": (393, 0x25),
    "CHARACTER": (453, 0x3D),
    "VARCHAR": (449, 0x3F),
    "VARBINARY": (449, 0x29),
    "CLOB": (409, 0xCF),
    "BLOB": (405, 0xC9),
}
_NUMBER_FORMATS = {0x03: "<i", 0x05: "<h", 0x17: "<q", 0x0B: "<d", 0x0D: "<f"}
_DECIMAL = 0x0F
_FIXED_TEXT = {0x21, 0x23, 0x25, 0x31, 0x3D}
_VARYING_TEXT = {0x33, 0x35, 0x3F, 0x41}
_VARYING_GRAPHIC = {0x39, 0x3B}
_FIXED_BYTES = 0x27
_VARYING_BYTES = {0x29, 0x2B}
#: The encoding of each kind of large object.
_LARGE = {0xC9: None, 0xCB: "utf-8", 0xCD: "utf-16-be", 0xCF: "utf-8"}
_WIRE_LENGTHS = {"DATE": 10, "TIME": 8, "TIMESTAMP": 26, "BOOLEAN": 2}
# The kinds of triplet in a descriptor.
_GROUP = 0x76
_CONTINUATION = 0x7F
_FIELDS_IN_TRIPLET = 84
_ROW_LAYOUT = bytes.fromhex("0971e0540001d000010671f0e00000")


def _varying(content):
    return struct.pack(">H", len(content)) + content


def sqlca(code=0, state="00000", tokens=(), rows=0):
    """The outcome of a statement."""
    head = struct.pack("<i", code) + state.encode() + PRODUCT.encode()
    counts = struct.pack("<6i", 0, 0, rows, 0, 0, 0)
    warning_flags = b" " * 11
    message = b"\xff".join(each.encode() for each in tokens)[:70]
    names = _varying(b" " * 18) + _varying(message) + _varying(b"")
    return PRESENT + head + PRESENT + counts + warning_flags + names + NULL


def _wire_length(kind):
    if kind.name == "DECIMAL":
        return kind.length << 8 | kind.scale
    return _WIRE_LENGTHS.get(kind.name, kind.length)


def sqlda(columns):
    """Describes a result's columns or a statement's parameters, each a name and a type."""
    parts = [NULL, struct.pack("<h", len(columns))]
    for name, kind in columns:
        precision = kind.length if kind.name == "DECIMAL" else 0
        has_characters = kind.is_text or kind.name in ("DATE", "TIME", "TIMESTAMP")
        parts.append(
            struct.pack("<hhqh", precision, kind.scale, _wire_length(kind), _CODES[kind.name][0])
        )
        parts.append(struct.pack(">H", _UTF_8 if has_characters else 0))
        parts.append(PRESENT + b"\0\0" + _varying(name.encode()) + _varying(b"") * 5 + NULL + NULL)
    return b"".join(parts)


def row_descriptor(kinds):
    fields = [struct.pack(">BH", _CODES[kind.name][1], _wire_length(kind)) for kind in kinds]
    triplets = []
    for start in range(0, len(fields), _FIELDS_IN_TRIPLET):
        content = b"".join(fields[start : start + _FIELDS_IN_TRIPLET])
        head = (_CONTINUATION, 0) if start else (_GROUP, 0xD0)
        triplets.append(bytes([len(content) + 3, *head]) + content)
    return b"".join(triplets) + _ROW_LAYOUT


def as_result(kind):
    """A large object is sent as a string of up to 32 KB, since the stand-in has no locators."""
    if not kind.is_large:
        return kind
    return DataType("VARCHAR" if kind.is_text else "VARBINARY", 32672)


def row(kinds, values):
    parts = [NULL, PRESENT]
    for kind, value in zip(kinds, values, strict=True):
        parts.append(NULL if value is None else PRESENT + _field(kind, value))
    return b"".join(parts)


def _field(kind, value):
    code = _CODES[kind.name][1]
    if code in _NUMBER_FORMATS:
        return struct.pack(_NUMBER_FORMATS[code], value)
    if code == _DECIMAL:
        digits = value.lstrip("-").replace(".", "").lstrip("0").zfill(kind.length | 1)
        return bytes.fromhex(digits + ("d" if value.startswith("-") else "c"))
    if code in _FIXED_TEXT:
        return value.encode().ljust(_wire_length(kind))
    return _varying(value if kind.is_binary else str(value).encode())


def parameter_rows(request):
    """Decodes the values that come with a statement: one row, or the many of an `executemany`."""
    large_objects = iter(request.contents(Code.EXTDTA))
    rows = []
    for sqldta in request.contents(Code.SQLDTA):
        parts = dict(items(sqldta))
        fields = list(_described_fields(parts[Code.FDODSC]))
        stream = io.BytesIO(parts[Code.FDODTA])
        while stream.read(1) == PRESENT:
            rows.append(_read_row(stream, fields, large_objects))
    return rows or [[]]


def _read_row(stream, fields, large_objects):
    values = []
    for code, length in fields:
        is_nullable = code & 1
        if is_nullable and stream.read(1) != PRESENT:
            values.append(None)
        elif code | 1 in _LARGE:
            is_empty = not any(stream.read(length & 0x7FFF))
            content = b"" if is_empty else next(large_objects)[is_nullable:]
            encoding = _LARGE[code | 1]
            values.append(content.decode(encoding) if encoding else content)
        else:
            values.append(_read_field(stream, code | 1, length))
    return values


def _described_fields(descriptor):
    while descriptor:
        size, kind = descriptor[:2]
        if kind in (_GROUP, _CONTINUATION):
            yield from struct.iter_unpack(">BH", descriptor[3:size])
        descriptor = descriptor[size:]


def _read_field(stream, code, length):
    if code in _NUMBER_FORMATS:
        return struct.unpack(_NUMBER_FORMATS[code], stream.read(length))[0]
    if code == _DECIMAL:
        precision, scale = divmod(length, 256)
        packed = stream.read(precision // 2 + 1).hex()
        sign = "-" if packed[-1] in "bd" else ""
        return Decimal(f"{sign}{packed[:-1]}E-{scale}")
    if code in _FIXED_TEXT:
        return stream.read(length).decode()
    if code == _FIXED_BYTES:
        return stream.read(length)
    size = int.from_bytes(stream.read(2))
    if code in _VARYING_TEXT:
        return stream.read(size).decode()
    if code in _VARYING_GRAPHIC:
        return stream.read(2 * size).decode("utf-16-be")
    if code in _VARYING_BYTES:
        return stream.read(size)
    raise NotImplementedError(f"DRDA type {code:#x}")
