"""Puts small Java functions together from method handles, so that they run inside the JVM and need no compiler."""

from __future__ import annotations

from typing import Any

from admin_gui.packages.java.jvm import java, load_class

OBJECT, STRING = "java.lang.Object", "java.lang.String"
_PRIMITIVES = {"void": "Void", "boolean": "Boolean", "int": "Integer", "long": "Long"}


def combinators() -> Any:
    return java("java.lang.invoke.MethodHandles")


def class_of(name: str) -> Any:
    return java(f"java.lang.{_PRIMITIVES[name]}").TYPE if name in _PRIMITIVES else load_class(name)


def method(owner: str, name: str, *parameters: str) -> Any:
    """A public one; `new` is the constructor."""
    lookup, classes = combinators().publicLookup(), [*map(class_of, parameters)]
    if name == "new":
        return lookup.unreflectConstructor(class_of(owner).getConstructor(*classes))
    return lookup.unreflect(class_of(owner).getMethod(name, *classes))


def returning(name: str, handle: Any) -> Any:
    return combinators().explicitCastArguments(
        handle, handle.type().changeReturnType(class_of(name))
    )


def chain(first: Any, *rest: Any) -> Any:
    """Each is given what the one before it returns, cast as needed."""
    for then in rest:
        first = call(then, first)
    return first


def call(function: Any, *arguments: Any) -> Any:
    """`function(a(...), b(...))`. The arguments all take the same parameters, and are worked out from left to right."""
    handles, parameters = combinators(), arguments[0].type().parameterList()
    result = handles.dropArguments(function, len(arguments), parameters)
    for index, argument in reversed(list(enumerate(arguments))):
        cast = argument.asType(
            argument.type().changeReturnType(function.type().parameterType(index))
        )
        result = handles.foldArguments(result, index, cast)
    return result


def parameters(*names: str) -> list[Any]:
    """For a function with these parameters, a handle that gives each of them."""
    handles, classes = combinators(), [*map(class_of, names)]
    return [
        handles.permuteArguments(handles.identity(each), _shape(each, classes), index)
        for index, each in enumerate(classes)
    ]


def constant(value: Any, like: Any) -> Any:
    """It takes the parameters that `like` takes."""
    return combinators().dropArguments(
        combinators().constant(class_of(OBJECT), value), 0, like.type().parameterList()
    )


def after(step: Any, result: Any) -> Any:
    """`step(...); return result(...)`."""
    return combinators().foldArguments(result, returning("void", step))


class Switch:
    """`choose` is `cases[number](argument)`. The cases are filled in later, so that they can call it in turn."""

    def __init__(self, parameter: str) -> None:
        import jpype

        self._shape = _shape(class_of(OBJECT), [class_of(parameter)])
        self._cases = jpype.JArray(java("java.lang.invoke.MethodHandle"))(128)
        number, argument = parameters("int", parameter)
        case = chain(
            number, combinators().arrayElementGetter(self._cases.getClass()).bindTo(self._cases)
        )
        self.choose = call(combinators().exactInvoker(self._shape), case, argument)

    def fill(self, cases: dict[int, Any]) -> None:
        for number, handle in cases.items():
            self._cases[number] = handle.asType(self._shape)


def _shape(result: Any, classes: list[Any]) -> Any:
    return java("java.lang.invoke.MethodType").methodType(
        result, java("java.util.ArrayList")(classes)
    )
