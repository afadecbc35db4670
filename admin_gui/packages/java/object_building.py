"""Makes an event's Java objects from what `packing` wrote.

That is done inside the JVM, since each call through JPype is slow, and only with the SDK's public
methods. A comment gives the Java that the handles below it stand for.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

from admin_gui.packages.java import SDK, packing
from admin_gui.packages.java.handles import (
    OBJECT,
    STRING,
    HandleSwitch,
    after,
    call,
    chain,
    class_of,
    combinators,
    constant,
    method,
    parameters,
    returning,
)
from admin_gui.packages.java.jvm import java

_BIG_INTEGER = "java.math.BigInteger"
_BUFFER = "java.nio.ByteBuffer"
_BYTES = "[B"
_DATE = "java.util.Date"
_EVENT = f"{SDK}.AdabasObjectData"
_LIST = "java.util.ArrayList"
_RECORD = f"{SDK}.AdabasObject"
_TIMESTAMP = "java.sql.Timestamp"

#: The shared memory starts with the length of the data, in so many bytes.
_LENGTH_BYTES = 4
_MIN_MEMORY_BYTES = 2**16


class EventSender:
    """Calls a Java target with the event that some bytes hold, through memory that Java shares."""

    def __init__(self, target: Any) -> None:
        self._target = target
        self._memory = bytearray()
        #: For each of the target's methods, a call that reads from the present memory.
        self._calls: dict[str, Callable[[], None]] = {}

    def send(self, operation: str, data: bytes) -> None:
        """Calls the target's method of that name with a `packed` event."""
        end = _LENGTH_BYTES + len(data)
        if end > len(self._memory):
            self._memory = bytearray(max(2 * end, _MIN_MEMORY_BYTES))
            self._calls = {}
        self._memory[:end] = len(data).to_bytes(_LENGTH_BYTES, "little") + data
        deliver = self._calls.get(operation)
        if deliver is None:
            deliver = self._prepare(operation)
            self._calls[operation] = deliver
        deliver()

    def _prepare(self, operation: str) -> Callable[[], None]:
        import jpype.nio

        buffer = jpype.nio.convertToDirectBuffer(self._memory).order(_little_endian())
        # buffer.clear(); target.operation(event(bytes(buffer)))
        rewind = method(_BUFFER, "clear").bindTo(buffer)
        receiver = method(f"{SDK}.IUserTarget", operation, _EVENT).bindTo(self._target)
        deliver = after(rewind, chain(_bytes_reader().bindTo(buffer), _event_reader(), receiver))

        runnable = java("java.lang.Runnable")
        proxy = java("java.lang.invoke.MethodHandleProxies").asInterfaceInstance(runnable, deliver)
        run: Callable[[], None] = (runnable @ proxy).run
        return run


def _little_endian() -> Any:
    return java("java.nio.ByteOrder").LITTLE_ENDIAN


@cache
def _event_reader() -> Any:
    """Returns the handle from some bytes to the `AdabasObjectData` that they hold."""
    argument_types = (STRING, STRING, STRING, "int", "int", _DATE, _RECORD, _RECORD)
    new_event = method(_EVENT, "new", *argument_types)
    set_order = method(_BUFFER, "order", "java.nio.ByteOrder")
    return chain(
        method(_BUFFER, "wrap", _BYTES),
        combinators().insertArguments(set_order, 1, _little_endian()),
        _value_reader(),
        method(_LIST, "toArray"),
        new_event.asSpreader(class_of(f"[L{OBJECT};"), len(argument_types)),
    )


def _value_reader() -> Any:
    """Returns the handle from a buffer to its next value, which starts with its type's letter."""
    (buffer,) = parameters(_BUFFER)
    letter = method(_BUFFER, "get")
    number = method(_BUFFER, "getInt")
    readers = HandleSwitch(_BUFFER)
    value = call(readers.choose, letter, buffer)
    text = call(_text_reader(), number, chain(buffer, method(_BUFFER, "position")), buffer)
    # A pair has its length, the letter and number of its tag, and its value.
    tag = after(letter, number)
    pair = after(number, call(_converter(), tag, value))

    by_letter = {
        "N": constant(None, buffer),
        "T": constant(java("java.lang.Boolean").TRUE, buffer),
        "F": constant(java("java.lang.Boolean").FALSE, buffer),
        "i": returning("long", number),
        "l": call(_big_number_reader(), number, buffer),
        "g": method(_BUFFER, "getDouble"),
        "s": _bytes_reader(),
        "u": text,
        "[": _list_reader(value),
        "{": _record_reader(text, value),
        "(": pair,
    }
    readers.fill({ord(character): reader for character, reader in by_letter.items()})
    return value


def _bytes_reader() -> Any:
    # bytes = new byte[buffer.getInt()]; buffer.get(bytes); return bytes
    array, buffer = parameters(_BYTES, _BUFFER)
    new_array = chain(method(_BUFFER, "getInt"), combinators().arrayConstructor(class_of(_BYTES)))
    fill = call(method(_BUFFER, "get", _BYTES), buffer, array)
    return call(after(fill, array), new_array, *parameters(_BUFFER))


def _text_reader() -> Any:
    # buffer.position(start + size); return new String(buffer.array(), start, size, UTF_8)
    size, start, buffer = parameters("int", "int", _BUFFER)
    end = call(method("java.lang.Integer", "sum", "int", "int"), start, size)
    skip = call(method(_BUFFER, "position", "int"), buffer, end)
    utf8 = constant(java("java.nio.charset.StandardCharsets").UTF_8, buffer)
    new_string = method(STRING, "new", _BYTES, "int", "int", "java.nio.charset.Charset")
    text = call(new_string, chain(buffer, method(_BUFFER, "array")), start, size, utf8)
    return after(skip, text)


def _list_reader(value: Any) -> Any:
    # for (int n = buffer.getInt(); n > 0; n--) items.add(value(buffer))
    items, _, buffer = parameters(_LIST, "int", _BUFFER)
    add = call(method(_LIST, "add", OBJECT), items, chain(buffer, value))
    count = method(_BUFFER, "getInt")
    return combinators().countedLoop(count, method(_LIST, "new"), after(add, items))


def _record_reader(text: Any, value: Any) -> Any:
    # while ((buffer.get() & 1) != 0) put(record, text(buffer), value(buffer))
    # A name begins with "u", which is odd, and the record ends with "0", which is even.
    record, buffer = parameters(_RECORD, _BUFFER)
    new_record = combinators().dropArguments(method(_RECORD, "newObject"), 0, class_of(_BUFFER))
    has_more = returning("boolean", chain(buffer, method(_BUFFER, "get")))
    put = call(_put_unless_null(), record, chain(buffer, text), chain(buffer, value))
    return combinators().whileLoop(new_record, has_more, after(put, record))


def _put_unless_null() -> Any:
    # if (value != null) record.putValue(name, value)
    # `evaluateValue` gives null for a field that is left out, and a loop over the keys meets none.
    _, _, value = parameters(_RECORD, STRING, OBJECT)
    is_null = chain(value, method("java.util.Objects", "isNull", OBJECT))
    put = method(_RECORD, "putValue", STRING, OBJECT)
    do_nothing = combinators().empty(put.type())
    return combinators().guardWithTest(is_null, do_nothing, put)


def _big_number_reader() -> Any:
    """Returns the handle from a count and a buffer to a number, which is a `Long` if it fits.

    The count has the number's sign. The buffer has that many digits of 15 bits, lowest first.
    """
    to_big = method(_BIG_INTEGER, "valueOf", "long")

    # for (int i = 0; i < abs(count); i++)
    #     total = total.add(valueOf(buffer.getShort()).shiftLeft(i * 15))
    total, index, _, buffer = parameters(_BIG_INTEGER, "int", "int", _BUFFER)
    digit_bits = constant(java("java.lang.Integer").valueOf(15), index)
    shift = call(method("java.lang.Math", "multiplyExact", "int", "int"), index, digit_bits)
    digit = chain(buffer, method(_BUFFER, "getShort"), to_big)
    shifted = call(method(_BIG_INTEGER, "shiftLeft", "int"), digit, shift)
    add = call(method(_BIG_INTEGER, "add", _BIG_INTEGER), total, shifted)
    count, _ = parameters("int", _BUFFER)
    digit_count = chain(count, method("java.lang.Math", "abs", "int"))
    zero = returning(_BIG_INTEGER, constant(java(_BIG_INTEGER).ZERO, count))
    magnitude = combinators().countedLoop(digit_count, zero, add)

    # signed = total.multiply(valueOf(signum(count)))
    sign = chain(count, method("java.lang.Integer", "signum", "int"), to_big)
    signed = call(method(_BIG_INTEGER, "multiply", _BIG_INTEGER), magnitude, sign)
    return chain(signed, _long_if_it_fits())


def _long_if_it_fits() -> Any:
    # try { return number.longValueExact(); } catch (ArithmeticException e) { return number; }
    overflow = "java.lang.ArithmeticException"
    _, number = parameters(overflow, _BIG_INTEGER)
    as_long = returning(OBJECT, method(_BIG_INTEGER, "longValueExact"))
    return combinators().catchException(as_long, class_of(overflow), returning(OBJECT, number))


def _converter() -> Any:
    """Returns the handle from the tag and the value of a pair to what they stand for."""
    to_timestamp = method(_TIMESTAMP, "valueOf", STRING)
    to_date = method(_DATE, "new", "long")
    by_tag = {
        packing.SHORT: method("java.lang.Long", "shortValue"),
        packing.INTEGER: method("java.lang.Math", "toIntExact", "long"),
        packing.BIG_DECIMAL: method("java.math.BigDecimal", "new", STRING),
        packing.INSTANT: to_date,
        packing.LOCAL: chain(to_timestamp, method(_TIMESTAMP, "getTime"), to_date),
        packing.FINE_LOCAL: to_timestamp,
        packing.FINE_INSTANT: chain(
            method("java.time.OffsetDateTime", "parse", "java.lang.CharSequence"),
            method("java.time.OffsetDateTime", "toInstant"),
            method(_TIMESTAMP, "from", "java.time.Instant"),
        ),
    }
    converters = HandleSwitch(OBJECT)
    converters.fill(by_tag)
    return converters.choose
