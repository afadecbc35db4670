"""Puts small Java functions together from method handles.

They run inside the JVM, and need no compiler. Classes are given by their names.
"""

from __future__ import annotations

from typing import Any

from admin_gui.packages.java.jvm import java, load_class

OBJECT = "java.lang.Object"
STRING = "java.lang.String"

_BOXES = {"void": "Void", "boolean": "Boolean", "int": "Integer", "long": "Long"}
#: A switch has a case for each character of ASCII.
_MAX_CASES = 128


def combinators() -> Any:
    """Returns Java's `MethodHandles`, whose static methods make one handle from others."""
    return java("java.lang.invoke.MethodHandles")


def class_of(name: str) -> Any:
    """Returns the `java.lang.Class` of a class or a primitive type."""
    if name in _BOXES:
        return java(f"java.lang.{_BOXES[name]}").TYPE
    return load_class(name)


def method(owner: str, name: str, *parameter_types: str) -> Any:
    """Returns the handle of a public method, or for the name `new` of a constructor."""
    lookup = combinators().publicLookup()
    classes = [class_of(each) for each in parameter_types]
    if name == "new":
        return lookup.unreflectConstructor(class_of(owner).getConstructor(*classes))
    return lookup.unreflect(class_of(owner).getMethod(name, *classes))


def returning(result_type: str, handle: Any) -> Any:
    """Returns a handle that casts another one's result."""
    signature = handle.type().changeReturnType(class_of(result_type))
    return combinators().explicitCastArguments(handle, signature)


def chain(first: Any, *rest: Any) -> Any:
    """Returns a handle that gives each of these what the one before it returns, cast as needed."""
    whole = first
    for following in rest:
        whole = call(following, whole)
    return whole


def call(function: Any, *arguments: Any) -> Any:
    """Returns the handle for `function(a(...), b(...))`.

    The arguments all take the same parameters, and are worked out from left to right.
    """
    shared_parameters = arguments[0].type().parameterList()
    whole = combinators().dropArguments(function, len(arguments), shared_parameters)
    for index, argument in reversed(list(enumerate(arguments))):
        wanted_type = function.type().parameterType(index)
        cast = argument.asType(argument.type().changeReturnType(wanted_type))
        whole = combinators().foldArguments(whole, index, cast)
    return whole


def parameters(*parameter_types: str) -> list[Any]:
    """Returns, for a function with these parameters, a handle that gives each of them."""
    classes = [class_of(each) for each in parameter_types]
    getters = []
    for index, cls in enumerate(classes):
        identity = combinators().identity(cls)
        getters.append(combinators().permuteArguments(identity, _signature(cls, classes), index))
    return getters


def constant(value: Any, like: Any) -> Any:
    """Returns a handle that gives a value, and takes the parameters that `like` takes."""
    without_parameters = combinators().constant(class_of(OBJECT), value)
    return combinators().dropArguments(without_parameters, 0, like.type().parameterList())


def after(step: Any, result: Any) -> Any:
    """Returns the handle for `step(...); return result(...)`."""
    return combinators().foldArguments(result, returning("void", step))


class HandleSwitch:
    """Offers `choose`, the handle for `cases[number](argument)`.

    The cases are filled in later, so that they can call it in turn.
    """

    def __init__(self, parameter_type: str) -> None:
        import jpype

        self._signature = _signature(class_of(OBJECT), [class_of(parameter_type)])
        self._cases = jpype.JArray(java("java.lang.invoke.MethodHandle"))(_MAX_CASES)
        number, argument = parameters("int", parameter_type)
        case_at = combinators().arrayElementGetter(self._cases.getClass()).bindTo(self._cases)
        invoke = combinators().exactInvoker(self._signature)
        self.choose = call(invoke, chain(number, case_at), argument)

    def fill(self, cases: dict[int, Any]) -> None:
        """Sets the handle for each of these numbers."""
        for number, handle in cases.items():
            self._cases[number] = handle.asType(self._signature)


def _signature(result: Any, classes: list[Any]) -> Any:
    parameter_list = java("java.util.ArrayList")(classes)
    return java("java.lang.invoke.MethodType").methodType(result, parameter_list)
