"""Makes an event's Java objects from its `tokens` inside the JVM, since each call through JPype is slow.

The reader is put together from method handles, so it needs no compiler, and it uses only the SDK's public methods.
Each handle below takes the iterator of the tokens; its comment is the Java that it stands for.
"""

from __future__ import annotations

from typing import Any

from admin_gui.packages.java import SDK, tokens
from admin_gui.packages.java.jvm import java, load_class

_SEPARATOR = "\x1f"


class Assembly:
    def __init__(self) -> None:
        import jpype

        self._bytes, self._texts = jpype.JArray(jpype.JByte), jpype.JArray(jpype.JString)
        handles, objects = java("java.lang.invoke.MethodHandles"), jpype.JArray(jpype.JObject).class_
        data = handles.publicLookup().unreflectConstructor(
            next(each for each in _class(f"{SDK}.AdabasObjectData").getConstructors() if each.getParameterCount() == 8)
        )
        # new AdabasObjectData(the eight values of the list that the tokens hold)
        from_texts = _chain(
            _method("java.util.Arrays", "asList", objects).asFixedArity(),
            _method("java.util.List", "iterator"),
            _value_reader(),
            _method("java.util.List", "toArray"),
            data.asSpreader(objects, 8),
        )
        charset = java("java.nio.charset.StandardCharsets").UTF_8
        decode = _method("java.lang.String", "new", self._bytes.class_, "java.nio.charset.Charset")
        split = _method("java.lang.String", "split", "java.lang.String", jpype.JInt.class_)
        from_bytes = _chain(
            handles.insertArguments(decode, 1, charset),
            handles.insertArguments(split, 1, _SEPARATOR, java("java.lang.Integer").valueOf(-1)),
            from_texts,
        )
        proxies, function = java("java.lang.invoke.MethodHandleProxies"), java("java.util.function.Function")
        self._from_bytes = (function @ proxies.asInterfaceInstance(function, from_bytes)).apply
        self._from_texts = (function @ proxies.asInterfaceInstance(function, from_texts)).apply

    def data(self, written: list[str]) -> Any:
        """The `AdabasObjectData` whose constructor's arguments were written, as a list."""
        text = _SEPARATOR.join(written)
        if text.count(_SEPARATOR) < len(written):
            return self._from_bytes(self._bytes(text.encode()))
        return self._from_texts(self._texts(written))


def _value_reader() -> Any:
    handles, readers = java("java.lang.invoke.MethodHandles"), java("java.util.HashMap")()
    anything, string = _class("java.lang.Object"), "java.lang.String"
    shape = java("java.lang.invoke.MethodType").methodType(anything, _class("java.util.Iterator"))
    token = _method("java.util.Iterator", "next")

    # readers.get(tokens.next()).invokeExact(tokens)
    invoker = handles.exactInvoker(shape)
    reader = _chain(token, _method("java.util.Map", "get", anything).bindTo(readers))
    value = handles.foldArguments(invoker, reader.asType(shape.changeReturnType(invoker.type().parameterType(0))))

    def collection(make: Any, add: Any) -> Any:
        # made = make(); for (int n = parseInt(tokens.next()); n > 0; n--) add(made, tokens); return made
        made, count = make.type().returnType(), _chain(token, _method("java.lang.Integer", "parseInt", string))
        keep = handles.dropArguments(handles.identity(made), 1, shape.parameterList())
        body = handles.foldArguments(keep, add.asType(keep.type().changeReturnType(java("java.lang.Void").TYPE)))
        return handles.countedLoop(count, make, handles.dropArguments(body, 1, count.type().returnType()))

    # record.putValue(tokens.next(), value(tokens))
    put = handles.filterArguments(_method(f"{SDK}.AdabasObject", "putValue", string, anything), 2, value)
    put = handles.foldArguments(put, 1, token.asType(shape.changeReturnType(_class(string))))
    # list.add(value(tokens))
    add = handles.filterArguments(_method("java.util.ArrayList", "add", anything), 1, value)

    timestamp = _method("java.sql.Timestamp", "valueOf", string)
    to_date = _method("java.util.Date", "new", java("java.lang.Long").TYPE)
    parsers = {
        tokens.STRING: [],
        tokens.NULL: [handles.dropArguments(handles.zero(anything), 0, anything)],
        tokens.BOOLEAN: [_method("java.lang.Boolean", "valueOf", string)],
        tokens.SHORT: [_method("java.lang.Short", "valueOf", string)],
        tokens.INTEGER: [_method("java.lang.Integer", "valueOf", string)],
        tokens.LONG: [_method("java.lang.Long", "valueOf", string)],
        tokens.DOUBLE: [_method("java.lang.Double", "valueOf", string)],
        tokens.BIG_INTEGER: [_method("java.math.BigInteger", "new", string)],
        tokens.BIG_DECIMAL: [_method("java.math.BigDecimal", "new", string)],
        tokens.BYTES: [
            _method("java.util.Base64$Decoder", "decode", string).bindTo(java("java.util.Base64").getDecoder())
        ],
        tokens.INSTANT: [_method("java.lang.Long", "parseLong", string), to_date],
        tokens.LOCAL: [timestamp, _method("java.util.Date", "getTime"), to_date],
        tokens.FINE_LOCAL: [timestamp],
        tokens.FINE_INSTANT: [
            _method("java.time.OffsetDateTime", "parse", "java.lang.CharSequence"),
            _method("java.time.OffsetDateTime", "toInstant"),
            _method("java.sql.Timestamp", "from", "java.time.Instant"),
        ],
    }
    for kind, steps in parsers.items():
        readers.put(kind, _chain(token, *steps).asType(shape))
    readers.put(tokens.RECORD, collection(_method(f"{SDK}.AdabasObject", "newObject"), put).asType(shape))
    readers.put(tokens.LIST, collection(_method("java.util.ArrayList", "new"), add).asType(shape))
    return value


def _class(name: Any) -> Any:
    return load_class(name) if isinstance(name, str) else name


def _method(owner: str, name: str, *parameters: Any) -> Any:
    lookup, classes = java("java.lang.invoke.MethodHandles").publicLookup(), [*map(_class, parameters)]
    if name == "new":
        return lookup.unreflectConstructor(_class(owner).getConstructor(*classes))
    return lookup.unreflect(_class(owner).getMethod(name, *classes))


def _chain(first: Any, *rest: Any) -> Any:
    """Each is given what the one before it returns, cast as needed."""
    for then in rest:
        cast = first.asType(first.type().changeReturnType(then.type().parameterType(0)))
        first = java("java.lang.invoke.MethodHandles").filterReturnValue(cast, then)
    return first
