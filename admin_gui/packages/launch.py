"""All that a child process needs to make one source or target."""

from __future__ import annotations

from pathlib import Path

import msgspec

from admin_gui.model.entries import Kind
from admin_gui.model.gone_settings import LayoutKeys
from admin_gui.model.packages import JavaSettings, Package
from admin_gui.model.startup import Startup
from admin_gui.sdk.component import split_words
from admin_gui.sdk.credentials import credential_values
from admin_gui.sdk.parameters import Rows, Stored


class Launch(msgspec.Struct):
    """Holds all that a child process needs to make one source or target.

    It has secrets in it: never log or store it.
    """

    package: Package
    kind: Kind
    class_name: str
    name: str
    folder: Path
    #: Stored parameters by key, with references expanded.
    parameters: dict[str, Stored]
    properties_path: Path
    property_rows: Rows
    #: Seconds that loading, or any one call, may take.
    time_limit: float
    #: The environment's own parameters, as stored.
    environment: dict[str, Stored] = {}
    #: Values that must be masked in all that the child prints or raises.
    secrets: list[str] = []
    #: The type's name for a `Startup` whose class cannot be asked for it.
    type_name: str = ""
    #: For a type that has `uses_java`, where Java and the library folder are.
    java: JavaSettings = JavaSettings()
    #: For that and for a jar, the JVM's options with references expanded.
    java_options: list[str] | None = None
    #: Whether this source or target already ran under version 1.
    ran_before_upgrade: bool = False
    #: The keys that its type had when this was made. A retry may load newer code.
    declared_keys: LayoutKeys = {}
    #: The environment's `maskKey`, if this target's mapping masks a field.
    mask_key: str = ""
    #: Whether it is a target that holds each record's present state.
    mirrors: bool = False

    def __post_init__(self) -> None:
        # A password that still stands in a file in plain text, or that comes from ${env:…}, is
        # masked like any other.
        values = [*self.parameters.values(), self.property_rows, *(self.java_options or ())]
        undeclared = credential_values(values)
        self.secrets = list(dict.fromkeys([*self.secrets, *undeclared]))

    def first_startup(self) -> Startup:
        """Returns what can be said before any of the package's code has run."""
        simple_name = self.class_name.rpartition(".")[2]
        return Startup(self.kind, self.name, self.type_name or split_words(simple_name))
