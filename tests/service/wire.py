"""Has every call of the service pass through the codec, as it would on its way to a server."""

import copy
import functools
import importlib
import pkgutil

from admin_gui.service import calls
from admin_gui.service.remote.call_description import describe, is_call
from admin_gui.service.remote.codec import Codec
from admin_gui.service.request import HostCalls


def carried(value, kind):
    """Returns a value as the other side would get it."""
    return Codec().decode(Codec().encode(value), kind)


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
    return [(group, name) for group in classes for name in vars(group) if is_call(group, name)]


def _is_group(value, module):
    return (
        isinstance(value, type)
        and issubclass(value, HostCalls)
        and value.__module__ == module.__name__
    )


@functools.cache
def over_the_wire(group_class, name):
    call = vars(group_class)[name]
    description = describe(group_class, name)

    @functools.wraps(call)
    def remote(group, *arguments, **keywords):
        given = description.by_name(arguments, keywords)
        types = description.argument_types
        sent = {name: carried(value, types[name]) for name, value in given.items()}
        request = group._request

        def report(progress):
            assert description.progress_type, f"{description.name} lacks @reports"
            request.on_progress(carried(progress, description.progress_type))

        # A copy, since the group may make further calls, also on other threads.
        group = copy.copy(group)
        group._request = copy.copy(request)
        group._request.on_progress = report
        return carried(call(group, **sent), description.result_type)

    return remote
