"""What targets and sources have in common: parameters, a property table, a state and a log."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from admin_gui.sdk.former_keys import every_key, under_current_keys
from admin_gui.sdk.parameters import Layout, Parameter, Rows, Table
from admin_gui.sdk.properties import read_rows

if TYPE_CHECKING:
    import logging

    from admin_gui.sdk.java import Java

_BETWEEN_WORDS = r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|_+"


class LicenseDetails(NamedTuple):
    """Holds the licence fields of the startup block in sqlrep.log. Empty ones are not printed."""

    serial_number: str = ""
    license_key: str = ""
    customer_id: str = ""
    customer_name: str = ""
    operating_system: str = ""
    product_name: str = ""
    product_code: str = ""
    product_version: str = ""
    expiration_date: date | None = None


class Step(NamedTuple):
    """Reports one thing that Test has tried, such as reaching the host or logging in."""

    name: str
    is_okay: bool
    #: For a failure, what is wrong and what to do.
    explanation: str = ""


def split_words(class_name: str) -> str:
    """Returns the words in a class's name: `HTTPAuditTrail` gives `HTTP Audit Trail`."""
    return re.sub(_BETWEEN_WORDS, " ", class_name).strip()


class Component:
    """Is the base class of every target and source.

    The adapter sets the attributes from `name` on, after the constructor and before `setParameter`.
    """

    #: Modules that it imports only when it runs. It can be edited without them, and says how
    #: to install them.
    libraries: Sequence[str] = ()
    #: Data files that it reads while it runs, as patterns from its module's folder. They go along
    #: when it is copied.
    package_files: Sequence[str] = ()
    #: Whether it calls classes of the Java library folder, through `java`.
    uses_java = False
    #: The name that the operator gave this target or source.
    name: str = ""
    #: The typed values, as `setParameter` gets them.
    parameters: Mapping[str, Any] = MappingProxyType({})
    #: True during Check and Test, when nothing may be changed.
    checking: bool = False
    #: The environment's folder, from which relative paths count.
    environment_folder: Path = Path()
    #: The file of the property table. It need not exist.
    properties_path: Path | None = None
    #: The table's rows as text, with secrets filled in: as at the start, or as in the editor.
    property_rows: Rows | None = None
    #: True if it came up under version 1 of the adapter, and its settings are the same since.
    ran_before_upgrade: bool = False
    #: Is there only with `uses_java`.
    java: Java

    @cached_property
    def log(self) -> logging.Logger:
        """Writes to sqlrep.log."""
        import logging  # slow to load, and the quick commands never need it

        return logging.getLogger(f"target_adapter.{type(self).__name__}")

    def warn(self, text: str) -> None:
        """Reports something that the operator should mend. It stays in Problems while this runs."""
        self.log.warning("%s", text)

    def getTargetTypeName(self) -> str:
        """Returns the type's name in the tree and the log."""
        return split_words(type(self).__name__)

    def getMetadata(self) -> Layout:
        """Returns the parameters, from which the editor is drawn."""
        return []

    def getProperties(self) -> Sequence[Parameter]:
        """Returns the columns of the property table."""
        return []

    def setParameter(self, name: str, parameters: Mapping[str, Any]) -> object:
        """Takes the typed values by key, with groups flattened and defaults filled in."""
        self.name = name
        self.parameters = parameters
        return None

    def isServiceOkay(self) -> bool:
        """Says whether it can work. An exception means no, and its message is the reason."""
        return True

    def verify(self) -> Iterable[Step]:
        """Returns the steps that Check and Test show, after `setParameter`.

        They change nothing, and end at the first failure.
        """
        return ()

    def license_details(self) -> LicenseDetails | Mapping[str, Any] | None:
        """Returns the licence, for the startup block."""
        return None

    def read_properties(self) -> list[dict[str, Any]]:
        """Returns the typed rows of the property table."""
        columns = self.getProperties() or []
        rows = self.property_rows
        if rows is None and self.properties_path is not None:
            rows = read_rows(self.properties_path, every_key(columns))
            rows = under_current_keys(rows, columns)
        table = Table("properties", "Properties", columns)
        return table.value(rows, self.environment_folder)

    def close(self) -> None:
        """Is called at shutdown, always: also after a failure, and when `setParameter` raised."""
