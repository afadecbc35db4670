"""Finds the targets and sources among loaded modules, and says why a class is none."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from types import ModuleType
from typing import Any, Literal

from admin_gui.environment.context import BUILTIN_PREFIX
from admin_gui.model.packages import PassedOver
from admin_gui.packages.loading.loader import Contents
from admin_gui.sdk import AbstractReader, IUserTarget
from admin_gui.sdk.errors import AdminError

HOOKS = ("target_adapter_targets", "target_adapter_sources")
_INTERFACE = [name for name in vars(IUserTarget) if not name.startswith("_")]


def class_name(contents: Contents, cls: type) -> str:
    if contents.jar:
        return str(vars(cls)["java_class"])
    if cls.__module__.startswith("admin_gui.builtin."):
        return BUILTIN_PREFIX + cls.__name__
    return f"{contents.importer.known_name(cls.__module__)}.{cls.__name__}"


def kind_of(cls: type) -> Literal["target", "source"]:
    return "source" if issubclass(cls, AbstractReader) else "target"


def find_classes(
    contents: Contents, modules: Mapping[str, ModuleType]
) -> Iterator[type | PassedOver]:
    """Runs the package's hooks, which may raise anything."""
    own = [
        value
        for module in modules.values()
        for value in list(vars(module).values())
        if _is_class(value) and value.__module__ == module.__name__ and _looks_like_one(value)
    ]
    named = _named(contents, modules)
    classes = list(dict.fromkeys([*(named or []), *own]))
    for cls in classes:
        name = class_name(contents, cls)
        is_named = named is not None and cls in named
        is_base = any(cls in other.__mro__[1:] for other in classes)
        if _is_abstract(cls):
            yield PassedOver(name, "It is abstract.", is_named)
        elif named is not None and not is_named:
            yield PassedOver(name, "The package names its classes, and not this one.", False)
        elif cls.__name__.startswith("_") and not is_named:
            yield PassedOver(name, "It is private: its name starts with an underscore.", False)
        elif flaw := _flaw(cls):
            yield PassedOver(name, flaw, is_named or not is_base)
        else:
            yield cls


def _named(contents: Contents, modules: Mapping[str, ModuleType]) -> list[type] | None:
    """The classes that hooks or entry points name; None if the package leaves them to be found."""
    objects: list[Any] = [
        reduce(getattr, attribute.split("."), modules[module])
        for module, attribute in contents.named
        if module in modules
    ]
    plugins = [each for each in dict.fromkeys([*modules.values(), *objects]) if _has_hooks(each)]
    named = [each for each in objects if each not in plugins]
    if plugins:
        named += _ask_hooks(plugins)
    for each in named:
        if not _is_class(each):
            raise AdminError(
                f"A hook or an entry point of the package names {each!r:.60}, which is not a class."
            )
    return named if plugins or objects else None


def _ask_hooks(plugins: Sequence[object]) -> Iterator[Any]:
    import pluggy

    from admin_gui.sdk import hooks

    registry = pluggy.PluginManager(hooks.PROJECT)
    registry.add_hookspecs(hooks)
    # pluggy calls the last one first.
    for plugin in reversed(plugins):
        registry.register(plugin() if isinstance(plugin, type) else plugin, str(id(plugin)))
    for name in HOOKS:
        hook = getattr(registry.hook, name)
        if not hook.get_hookimpls() and any(hasattr(plugin, name) for plugin in plugins):
            raise AdminError(f"{name} lacks the decorator @hookimpl, from admin_gui.sdk.")
        for returned in hook():
            if not isinstance(returned, list | tuple):
                raise AdminError(
                    f"{name} must return a list of classes, not {type(returned).__name__}."
                )
            yield from returned


def _has_hooks(plugin: object) -> bool:
    return any(inspect.getattr_static(plugin, name, None) for name in HOOKS)


def _is_class(value: object) -> bool:
    # isinstance would ask a lazy proxy for its __class__, and so wake it.
    return issubclass(type(value), type)


def _looks_like_one(cls: type) -> bool:
    return any(
        hasattr(cls, name) for name in ("getTargetTypeName", "setParameter", "isServiceOkay")
    )


def _is_abstract(cls: type) -> bool:
    """@abstractmethod counts also without ABC, which our base classes do not use."""
    members = (inspect.getattr_static(cls, name, None) for name in dir(cls))
    is_protocol = vars(cls).get("_is_protocol", False)
    return is_protocol or any(
        getattr(each, "__isabstractmethod__", False) is True for each in members
    )


def _flaw(cls: type) -> str:
    if kind_of(cls) == "target" and (
        lacking := [name for name in _INTERFACE if not hasattr(cls, name)]
    ):
        return f"It lacks {', '.join(lacking)}. Derive it from AbstractTarget, which has them all."
    try:
        inspect.signature(cls).bind()
    except TypeError as error:
        return (
            f"Its constructor needs arguments ({error}). Take them as parameters, in setParameter."
        )
    except ValueError:
        pass  # A constructor written in C has no signature to read.
    return ""
