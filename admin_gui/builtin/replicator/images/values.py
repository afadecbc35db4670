"""Converts the bytes of one value. Bytes that are no such value raise one of `BAD_VALUE`."""

from __future__ import annotations

import codecs
import importlib
import math
import struct
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeAlias

from admin_gui.builtin.replicator.errors import LayoutNeeded
from admin_gui.builtin.replicator.images.layout import Format, ImageField, Meaning

Converter: TypeAlias = Callable[[Any], Any]
ByteOrder: TypeAlias = Literal["big", "little"]

BAD_VALUE = (ValueError, LookupError, ArithmeticError)
_UTF_16 = 4095
_CODECS = {367: "ascii", 819: "latin-1", 923: "iso8859-15", 1208: "utf-8", 4091: "utf-8"}
_SIGNS = {"a": 1, "b": -1, "c": 1, "d": -1, "e": 1, "f": 1}
_ASCII_SIGNS = {"3": 1, "7": -1}
#: Natural counts days from the second of January in the year 0.
_DAYS_BEFORE_YEAR_1 = 364
_DAYS_IN_400_YEARS = 146_097
_TENTHS_A_DAY = 864_000
_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


#: The bits of a `DataCoding`'s architecture.
_LITTLE_ENDIAN = 1
_EBCDIC = 2
_VAX_FLOATS = 4
_IEEE_FLOATS = 8


class DataCoding(NamedTuple):
    """How a transaction's records are coded, as its start says."""

    #: Its bits tell the byte order, the character set and the kind of floats.
    architecture: int
    code_page: int
    wide_code_page: int

    def completed(self, code_page: int | None) -> DataCoding:
        """Fills in what the messages leave open. All zeros are the mainframe's own coding."""
        architecture = self.architecture if any(self) else _EBCDIC
        return DataCoding(
            architecture, self.code_page or code_page or 0, self.wide_code_page or _UTF_16
        )

    @property
    def order(self) -> ByteOrder:
        """Returns the order of the bytes of binary numbers."""
        return "little" if self.architecture & _LITTLE_ENDIAN else "big"

    @property
    def is_ebcdic(self) -> bool:
        """Tells whether unpacked numbers have EBCDIC's digits."""
        return bool(self.architecture & _EBCDIC)


def codec_of(code_page: int, order: ByteOrder = "big") -> codecs.CodecInfo:
    """Returns the codec of a code page, or raises `LayoutNeeded`."""
    if not code_page:
        raise LayoutNeeded(
            'The messages name no code page. Set the source\'s "Code page" (codePage), '
            "such as 37 or 273."
        )
    name = _CODECS.get(code_page, f"cp{code_page:03}")
    if code_page == _UTF_16:
        name = f"utf-16-{order[0]}e"
    try:
        return codecs.lookup(name)
    except LookupError:
        more_codecs = importlib.import_module("ebcdic")
    try:
        found: codecs.CodecInfo = more_codecs.lookup(name)
    except LookupError:
        raise LayoutNeeded(
            f"The code page {code_page} is unknown. "
            "Have the subscription convert to another (SACODE, SWCODE)."
        ) from None
    return found


@lru_cache(maxsize=4096)
def converter_of(field: ImageField, coding: DataCoding) -> Converter:
    """Returns the function that gives a field's value from its bytes."""
    order = "big" if field.is_high_byte_first else coding.order
    if field.holds_bytes:
        if field.format is Format.BINARY and order == "little":
            return lambda data: data[::-1]
        return bytes
    if field.meaning is Meaning.LOGICAL:
        return {b"\0": False, b"\1": True}.__getitem__
    if field.format is Format.ALPHANUMERIC:
        return _text(codec_of(coding.code_page, order), field.keeps_blanks)
    if field.format is Format.WIDE:
        return _text(codec_of(coding.wide_code_page, order), field.keeps_blanks)
    if field.format is Format.FLOAT:
        return _float(field.length, coding)
    number_of = _whole_number(field, coding, order)
    if field.meaning is not Meaning.PLAIN:
        moment_of = _MOMENTS[field.meaning]
        return lambda data: moment_of(number_of(data))
    if field.scale:
        exponent = f"E-{field.scale}"
        return lambda data: Decimal(f"{number_of(data)}{exponent}")
    return number_of


def _text(codec: codecs.CodecInfo, keeps_blanks: bool) -> Converter:
    padding = "" if keeps_blanks else " "
    decode = codec.decode
    characters = decode(bytes(range(256)), "replace")[0]
    if len(characters) == 256 and max(characters) <= "\xff":
        # This is twice as fast as the codec, and serves the usual code pages.
        table = characters.encode("latin-1")
        return lambda data: data.translate(table).decode("latin-1").rstrip(padding)
    return lambda data: decode(data)[0].rstrip(padding)


def _whole_number(field: ImageField, coding: DataCoding, order: ByteOrder) -> Converter:
    if field.format is Format.FIXED:
        return lambda data: int.from_bytes(data, order, signed=True)
    if field.format is Format.BINARY:
        return lambda data: int.from_bytes(data, order)
    if field.format is Format.PACKED:
        number_of: Converter = _packed
    elif coding.is_ebcdic:
        number_of = _unpacked("f", _SIGNS)
    else:
        number_of = _unpacked("3", _ASCII_SIGNS)
    if field.length:
        return number_of
    return lambda data: number_of(data) if data else 0


def _packed(data: bytes) -> int:
    digits = data.hex()
    return int(digits[:-1]) * _SIGNS[digits[-1]]


def _unpacked(zone: str, signs: dict[str, int]) -> Converter:
    def number_of(data: bytes) -> int:
        halves = data.hex()
        if halves[:-2:2].strip(zone):
            raise ValueError
        return int(halves[1::2]) * signs[halves[-2]]

    return number_of


def _float(length: int, coding: DataCoding) -> Converter:
    if coding.architecture & _VAX_FLOATS:
        raise LayoutNeeded("VAX floats cannot be read. Have the subscription send others (SARC).")
    if not coding.architecture & _IEEE_FLOATS:
        return lambda data: _ibm_float(int.from_bytes(data, coding.order), 8 * length - 8)
    unpack = struct.Struct({"big": ">", "little": "<"}[coding.order] + {4: "f", 8: "d"}[length])

    def number_of(data: bytes) -> float | str:
        number: float = unpack.unpack(data)[0]
        if math.isfinite(number):
            return number
        return str(Decimal(number))  # as events spell NaN and the infinities

    return number_of


def _ibm_float(bits: int, fraction_bits: int) -> float:
    fraction = bits & ((1 << fraction_bits) - 1)
    power_of_16 = (bits >> fraction_bits & 0x7F) - 64
    number = math.ldexp(fraction, 4 * power_of_16 - fraction_bits)
    if bits >> fraction_bits & 0x80:
        return -number
    return number


def _natural_day(days: int) -> str:
    if days > _DAYS_BEFORE_YEAR_1:
        return date.fromordinal(days - _DAYS_BEFORE_YEAR_1).isoformat()
    if days < 0:
        raise ValueError
    # Python has no year 0, but the calendar repeats itself.
    later = date.fromordinal(days - _DAYS_BEFORE_YEAR_1 + _DAYS_IN_400_YEARS)
    return f"0000-{later:%m-%d}"


def _natural_time(number: int) -> str:
    days, tenths = divmod(number, _TENTHS_A_DAY)
    clock = datetime.min + timedelta(milliseconds=100 * tenths)
    return f"{_natural_day(days)}T{clock.time().isoformat()}"


def _date(number: int) -> date:
    return date(number // 10_000, number // 100 % 100, number % 100)


def _time(number: int) -> time:
    return time(number // 10_000, number // 100 % 100, number % 100)


def _datetime(number: int) -> datetime:
    day, clock = divmod(number, 10**6)
    return datetime.combine(_date(day), _time(clock))


def _timestamp(number: int) -> datetime:
    seconds, microseconds = divmod(number, 10**6)
    return _datetime(seconds).replace(microsecond=microseconds)


def _unless_zero(moment_of: Converter) -> Converter:
    return lambda number: moment_of(number) if number else None


_MOMENTS: dict[Meaning, Converter] = {
    Meaning.DATE: _unless_zero(_date),
    Meaning.TIME: _time,
    Meaning.DATETIME: _unless_zero(_datetime),
    Meaning.TIMESTAMP: _unless_zero(_timestamp),
    Meaning.NATURAL_DATE: _unless_zero(_natural_day),
    Meaning.NATURAL_TIME: _unless_zero(_natural_time),
    Meaning.UNIX_TIME: _unless_zero(lambda count: _UNIX_EPOCH + timedelta(seconds=count)),
    Meaning.UNIX_MICROSECONDS: _unless_zero(
        lambda count: _UNIX_EPOCH + timedelta(microseconds=count)
    ),
}
