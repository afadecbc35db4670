"""All that a child process needs to make one source or target."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from admin_gui.model.gone_settings import LayoutKeys
from admin_gui.model.packages import Package
from admin_gui.model.startup import Startup
from admin_gui.sdk.component import split_words
from admin_gui.sdk.credentials import credential_values
from admin_gui.sdk.parameters import Rows, Stored


@dataclass
class Launch:
    """All that a child process needs to make one target or source. It holds secrets: never log or store it."""

    package: Package
    kind: str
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
    environment: dict[str, Stored] = field(default_factory=dict)
    #: Values that must be masked in all that the child prints or raises.
    secrets: list[str] = field(default_factory=list)
    #: The type's name for a `Startup` whose class cannot be asked for it.
    type_name: str = ""
    #: For a jar, the JVM's options with references expanded.
    java_options: list[str] | None = None
    #: Whether this source or target already ran under version 1.
    ran_before_upgrade: bool = False
    #: The keys that its type had when this was made. A retry may load newer code.
    declared_keys: LayoutKeys = field(default_factory=dict)

    def __post_init__(self) -> None:
        # Those that still stand in a file in plain text, or that come from ${env:…}, are masked like any other.
        undeclared = credential_values(
            [*self.parameters.values(), self.property_rows, *(self.java_options or ())]
        )
        self.secrets = list(dict.fromkeys([*self.secrets, *undeclared]))

    def to_json(self) -> dict[str, Any]:
        return {
            **vars(self),
            "folder": str(self.folder),
            "properties_path": str(self.properties_path),
        }

    @staticmethod
    def from_json(plain: dict[str, Any]) -> Launch:
        paths = {key: Path(plain[key]) for key in ("folder", "properties_path")}
        return Launch(**{**plain, **paths, "package": Package(*plain["package"])})

    def first_startup(self) -> Startup:
        """What can be said before any of the package's code has run."""
        return Startup(
            self.kind, self.name, self.type_name or split_words(self.class_name.rpartition(".")[2])
        )
