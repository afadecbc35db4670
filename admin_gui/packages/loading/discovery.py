"""Finds the sources and targets among a package's modules, and says why a class is none."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter
from types import ModuleType
from typing import Any

from admin_gui.environment.context import BUILTIN_PREFIX
from admin_gui.model.entries import Kind
from admin_gui.model.packages import PassedOver
from admin_gui.packages.loading.loader import OpenedPackage
from admin_gui.sdk import AbstractReader, IUserTarget
from admin_gui.sdk.errors import AdminError

HOOKS = ("target_adapter_targets", "target_adapter_sources")

_TARGET_METHODS = [name for name in vars(IUserTarget) if not name.startswith("_")]
#: A class that has one of these is taken to be meant as a source or target.
_TELLING_METHODS = ("getTargetTypeName", "setParameter", "isServiceOkay")


def class_name(opened: OpenedPackage, cls: type) -> str:
    """Returns the name under which context.xml knows a class."""
    if opened.jar:
        return str(vars(cls)["java_class"])
    if cls.__module__.startswith("admin_gui.builtin."):
        return BUILTIN_PREFIX + cls.__name__
    return f"{opened.importer.known_name(cls.__module__)}.{cls.__name__}"


def kind_of(cls: type) -> Kind:
    """Tells whether a class is a source or a target."""
    return Kind.SOURCE if issubclass(cls, AbstractReader) else Kind.TARGET


def find_classes(
    opened: OpenedPackage, modules: Mapping[str, ModuleType]
) -> Iterator[type | PassedOver]:
    """Yields each source or target, and what is wrong with each class that only looks like one.

    It runs the package's hooks, which may raise anything.
    """
    defined = [cls for module in modules.values() for cls in _candidates_in(module)]
    named = _named_classes(opened, modules)
    classes = list(dict.fromkeys([*(named or []), *defined]))
    for cls in classes:
        name = class_name(opened, cls)
        is_named = named is not None and cls in named
        if _is_abstract(cls):
            yield PassedOver(name, "It is abstract.", is_fault=is_named)
        elif named is not None and not is_named:
            reason = "The package names its classes, and not this one."
            yield PassedOver(name, reason, is_fault=False)
        elif cls.__name__.startswith("_") and not is_named:
            reason = "It is private: its name starts with an underscore."
            yield PassedOver(name, reason, is_fault=False)
        elif _flaw(cls):
            is_base = any(cls in other.__mro__[1:] for other in classes)
            yield PassedOver(name, _flaw(cls), is_fault=is_named or not is_base)
        else:
            yield cls


def _candidates_in(module: ModuleType) -> Iterator[type]:
    for value in list(vars(module).values()):
        is_defined_here = _is_class(value) and value.__module__ == module.__name__
        if is_defined_here and any(hasattr(value, name) for name in _TELLING_METHODS):
            yield value


def _named_classes(opened: OpenedPackage, modules: Mapping[str, ModuleType]) -> list[type] | None:
    """Returns the classes that hooks or entry points name, or None if the package has neither."""
    entry_objects: list[Any] = [
        attrgetter(attribute)(modules[module])
        for module, attribute in opened.entry_points
        if module in modules
    ]
    possible_plugins = dict.fromkeys([*modules.values(), *entry_objects])
    plugins = [each for each in possible_plugins if _has_hooks(each)]
    if not plugins and not entry_objects:
        return None
    named = [each for each in entry_objects if each not in plugins]
    if plugins:
        named += _ask_hooks(plugins)
    for each in named:
        if not _is_class(each):
            raise AdminError(
                f"A hook or an entry point of the package names {each!r:.60}, which is not a class."
            )
    return named


def _ask_hooks(plugins: Sequence[object]) -> Iterator[Any]:
    # pluggy is slow to import, and most packages have no hooks.
    import pluggy

    from admin_gui.sdk import hooks

    registry = pluggy.PluginManager(hooks.PROJECT)
    registry.add_hookspecs(hooks)
    # pluggy calls the last one first.
    for plugin in reversed(plugins):
        instance = plugin() if isinstance(plugin, type) else plugin
        registry.register(instance, str(id(plugin)))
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


def _is_abstract(cls: type) -> bool:
    if vars(cls).get("_is_protocol", False):
        return True
    # @abstractmethod counts also without ABC, which our base classes do not use.
    members = (inspect.getattr_static(cls, name, None) for name in dir(cls))
    return any(getattr(member, "__isabstractmethod__", False) is True for member in members)


def _flaw(cls: type) -> str:
    """Says what keeps a class from being used, if anything does."""
    if kind_of(cls) == Kind.TARGET:
        lacking = ", ".join(name for name in _TARGET_METHODS if not hasattr(cls, name))
        if lacking:
            return f"It lacks {lacking}. Derive it from AbstractTarget, which has them all."
    try:
        inspect.signature(cls).bind()
    except TypeError as error:
        return (
            f"Its constructor needs arguments ({error}). Take them as parameters, in setParameter."
        )
    except ValueError:
        pass  # A constructor written in C has no signature to read.
    return ""
