"""Makes an event's Java objects from what `packing` wrote, inside the JVM, since each call through JPype is slow.

It uses only the SDK's public methods. A comment gives the Java that the handles below it stand for.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

from admin_gui.packages.java import SDK, packing
from admin_gui.packages.java.handles import (
    OBJECT,
    STRING,
    Switch,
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

_BUFFER, _BYTES, _BIG = "java.nio.ByteBuffer", "[B", "java.math.BigInteger"
_RECORD, _DATA, _LIST = f"{SDK}.AdabasObject", f"{SDK}.AdabasObjectData", "java.util.ArrayList"
_TIMESTAMP = "java.sql.Timestamp"


class Delivery:
    """Calls a target's methods with the `AdabasObjectData` that some bytes hold, through memory that Java shares."""

    def __init__(self, target: Any) -> None:
        self._target = target
        self._memory = bytearray()
        self._calls: dict[str, Callable[[], None]] = {}

    def send(self, operation: str, data: bytes) -> None:
        if (end := 4 + len(data)) > len(self._memory):
            self._memory, self._calls = bytearray(max(2 * end, 2**16)), {}
        self._memory[:end] = len(data).to_bytes(4, "little") + data
        (self._calls.get(operation) or self._prepare(operation))()

    def _prepare(self, operation: str) -> Callable[[], None]:
        import jpype.nio

        buffer = jpype.nio.convertToDirectBuffer(self._memory).order(
            java("java.nio.ByteOrder").LITTLE_ENDIAN
        )
        receiver = method(f"{SDK}.IUserTarget", operation, _DATA).bindTo(self._target)
        whole = chain(_bytes_reader().bindTo(buffer), _event_reader(), receiver)
        whole = combinators().foldArguments(
            whole, returning("void", method(_BUFFER, "clear").bindTo(buffer))
        )
        runnable, proxies = java("java.lang.Runnable"), java("java.lang.invoke.MethodHandleProxies")
        self._calls[operation] = (runnable @ proxies.asInterfaceInstance(runnable, whole)).run
        return self._calls[operation]


@cache
def _event_reader() -> Any:
    make = method(
        _DATA, "new", STRING, STRING, STRING, "int", "int", "java.util.Date", _RECORD, _RECORD
    )
    order = method(_BUFFER, "order", "java.nio.ByteOrder")
    return chain(
        method(_BUFFER, "wrap", _BYTES),
        combinators().insertArguments(order, 1, java("java.nio.ByteOrder").LITTLE_ENDIAN),
        _value_reader(),
        method(_LIST, "toArray"),
        make.asSpreader(class_of(f"[L{OBJECT};"), 8),
    )


def _value_reader() -> Any:
    """From a buffer to the next value in it, which begins with a letter for its type."""
    handles, number = combinators(), method(_BUFFER, "getInt")
    (buffer,) = parameters(_BUFFER)
    readers = Switch(_BUFFER)
    value = call(readers.choose, method(_BUFFER, "get"), buffer)
    text = call(_text_reader(), number, chain(buffer, method(_BUFFER, "position")), buffer)

    # for (int n = buffer.getInt(); n > 0; n--) items.add(value(buffer))
    items, _, source = parameters(_LIST, "int", _BUFFER)
    add = after(call(method(_LIST, "add", OBJECT), items, chain(source, value)), items)

    found = {
        "N": constant(None, buffer),
        "T": constant(java("java.lang.Boolean").TRUE, buffer),
        "F": constant(java("java.lang.Boolean").FALSE, buffer),
        "i": returning("long", number),
        "l": call(_big_number_reader(), number, buffer),
        "g": method(_BUFFER, "getDouble"),
        "s": _bytes_reader(),
        "u": text,
        "[": handles.countedLoop(number, method(_LIST, "new"), add),
        "{": _record_reader(text, value),
        "(": after(number, call(_converter(), after(method(_BUFFER, "get"), number), value)),
    }
    readers.fill({ord(letter): handle for letter, handle in found.items()})
    return value


def _bytes_reader() -> Any:
    # bytes = new byte[buffer.getInt()]; buffer.get(bytes); return bytes
    array, buffer = parameters(_BYTES, _BUFFER)
    empty = chain(method(_BUFFER, "getInt"), combinators().arrayConstructor(class_of(_BYTES)))
    return call(
        after(call(method(_BUFFER, "get", _BYTES), buffer, array), array),
        empty,
        *parameters(_BUFFER),
    )


def _text_reader() -> Any:
    # buffer.position(start + size); return new String(buffer.array(), start, size, UTF_8)
    size, start, buffer = parameters("int", "int", _BUFFER)
    end = call(method("java.lang.Integer", "sum", "int", "int"), start, size)
    utf8 = constant(java("java.nio.charset.StandardCharsets").UTF_8, buffer)
    make = method(STRING, "new", _BYTES, "int", "int", "java.nio.charset.Charset")
    text = call(make, chain(buffer, method(_BUFFER, "array")), start, size, utf8)
    return after(call(method(_BUFFER, "position", "int"), buffer, end), text)


def _record_reader(text: Any, value: Any) -> Any:
    """A field that is null is left out: `evaluateValue` gives null for it, and a loop over the keys meets none."""
    handles, put = combinators(), method(_RECORD, "putValue", STRING, OBJECT)
    is_null = chain(
        parameters(_RECORD, STRING, OBJECT)[2], method("java.util.Objects", "isNull", OBJECT)
    )
    put = handles.guardWithTest(is_null, handles.empty(put.type()), put)
    # while ((buffer.get() & 1) != 0) put(record, text(buffer), value(buffer))
    # A name begins with "u", which is odd, and the record ends with "0", which is even.
    record, buffer = parameters(_RECORD, _BUFFER)
    has_more = returning("boolean", chain(buffer, method(_BUFFER, "get")))
    step = after(call(put, record, chain(buffer, text), chain(buffer, value)), record)
    return handles.whileLoop(
        handles.dropArguments(method(_RECORD, "newObject"), 0, class_of(_BUFFER)), has_more, step
    )


def _big_number_reader() -> Any:
    """From a count that has the number's sign, and that many digits of 15 bits, lowest first. A Long if it fits."""
    handles, big = combinators(), method(_BIG, "valueOf", "long")
    # for (int i = 0; i < abs(count); i++) total = total.add(valueOf(buffer.getShort()).shiftLeft(i * 15))
    total, index, _, buffer = parameters(_BIG, "int", "int", _BUFFER)
    fifteen = constant(java("java.lang.Integer").valueOf(15), index)
    bits = call(method("java.lang.Math", "multiplyExact", "int", "int"), index, fifteen)
    digit = call(
        method(_BIG, "shiftLeft", "int"), chain(buffer, method(_BUFFER, "getShort"), big), bits
    )
    count, _ = parameters("int", _BUFFER)
    rounds, zero = (
        chain(count, method("java.lang.Math", "abs", "int")),
        constant(java(_BIG).ZERO, count),
    )
    size = handles.countedLoop(
        rounds, returning(_BIG, zero), call(method(_BIG, "add", _BIG), total, digit)
    )
    signed = call(
        method(_BIG, "multiply", _BIG),
        size,
        chain(count, method("java.lang.Integer", "signum", "int"), big),
    )
    # try { return signed.longValueExact(); } catch (ArithmeticException e) { return signed; }
    overflow = "java.lang.ArithmeticException"
    as_long, as_it_is = (
        returning(OBJECT, method(_BIG, "longValueExact")),
        parameters(overflow, _BIG)[1],
    )
    return chain(
        signed, handles.catchException(as_long, class_of(overflow), returning(OBJECT, as_it_is))
    )


def _converter() -> Any:
    """From the kind and the value of a pair to what they stand for."""
    from_text, to_date = (
        method(_TIMESTAMP, "valueOf", STRING),
        method("java.util.Date", "new", "long"),
    )
    found = {
        packing.SHORT: method("java.lang.Long", "shortValue"),
        packing.INTEGER: method("java.lang.Math", "toIntExact", "long"),
        packing.BIG_DECIMAL: method("java.math.BigDecimal", "new", STRING),
        packing.INSTANT: to_date,
        packing.LOCAL: chain(from_text, method(_TIMESTAMP, "getTime"), to_date),
        packing.FINE_LOCAL: from_text,
        packing.FINE_INSTANT: chain(
            method("java.time.OffsetDateTime", "parse", "java.lang.CharSequence"),
            method("java.time.OffsetDateTime", "toInstant"),
            method(_TIMESTAMP, "from", "java.time.Instant"),
        ),
    }
    converters = Switch(OBJECT)
    converters.fill(found)
    return converters.choose
