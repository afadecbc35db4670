"""The pluggy hooks with which a package names its types, instead of having them found."""

import pluggy

PROJECT = "target_adapter"

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def target_adapter_targets() -> list[type]:
    """Returns the package's target classes."""
    raise NotImplementedError


@hookspec
def target_adapter_sources() -> list[type]:
    """Returns the package's source classes."""
    raise NotImplementedError
