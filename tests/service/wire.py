"""Has every call of the service pass through MessagePack, as it would on its way to a server."""

import functools
import importlib
import inspect
import pkgutil
import typing
from pathlib import Path, PurePath

import msgspec

from admin_gui.model.hosts import HostPath
from admin_gui.service import calls
from admin_gui.service.request import HostCalls


def _encoded(value):
    if isinstance(value, PurePath):
        return str(value)
    raise TypeError(f"{type(value).__name__} is not plain data")


def _decoded(kind, value):
    if kind in (Path, HostPath):
        return Path(value)
    raise TypeError(f"{kind} is not plain data")


def carried(value, kind):
    """Returns a value as the other side would get it."""
    return msgspec.msgpack.decode(
        msgspec.msgpack.encode(value, enc_hook=_encoded), type=kind, dec_hook=_decoded
    )


@functools.cache
def every_call():
    """Returns each group's class with the name of each of its calls."""
    modules = [
        importlib.import_module(f"{calls.__name__}.{each.name}")
        for each in pkgutil.iter_modules(calls.__path__)
    ]
    classes = [
        each for module in modules for each in vars(module).values() if _is_group(each, module)
    ]
    return [(group, name) for group in classes for name in vars(group) if not name.startswith("_")]


def _is_group(value, module):
    return (
        isinstance(value, type)
        and issubclass(value, HostCalls)
        and value.__module__ == module.__name__
    )


@functools.cache
def over_the_wire(call):
    kinds = typing.get_type_hints(call)
    signature = inspect.signature(call)

    @functools.wraps(call)
    def remote(group, *arguments, **keywords):
        given = signature.bind(group, *arguments, **keywords).arguments
        sent = {
            name: carried(value, kinds[name]) for name, value in given.items() if name != "self"
        }
        request = group._request
        on_progress = request.on_progress
        group._request = type(request)(
            request.consent,
            request.cancel,
            lambda progress: on_progress(carried(progress, type(progress))),
        )
        return carried(call(group, **sent), kinds["return"])

    return remote
