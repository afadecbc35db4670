"""A target with a property table.

The table is kept beside this file, in <target>.<environment>.properties.
"""

import json
import os
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from admin_gui.sdk import (
    AbstractTarget,
    Choice,
    Event,
    File,
    Layout,
    LicenseDetails,
    Number,
    Parameter,
    String,
)

__version__ = "2.0"


class MaskedExport(AbstractTarget):
    """Writes each record as a line of JSON, with private fields masked or left out."""

    def getMetadata(self) -> Layout:
        """Returns the parameters, from which the editor is drawn."""
        return [File("file", "Output file", required=True, help="Lines are added at its end.")]

    def getProperties(self) -> Sequence[Parameter]:
        """Returns the columns of the property table."""
        return [
            String(
                "field",
                "Field",
                required=True,
                help="Also found inside groups, as SALARY is in INCOME.",
            ),
            Choice("action", "Action", {"mask": "Mask", "drop": "Leave out"}, default="mask"),
            Number(
                "keep",
                "Characters to keep",
                default=0,
                minimum=0,
                whole=True,
                help="Counted from the start.",
            ),
        ]

    def license_details(self) -> LicenseDetails:
        """Returns what the program shows about the licence."""
        return LicenseDetails(
            serial_number="0000000001",
            customer_name="Demo",
            product_name="Masked Export",
            product_version=__version__,
            expiration_date=date(2099, 12, 31),
        )

    def setParameter(self, name: str, parameters: Mapping[str, Any]) -> None:
        """Reads the rules from the property table."""
        self.rules = {row["field"]: row for row in self.read_properties()}
        self.dropped = {field for field, row in self.rules.items() if row["action"] == "drop"}
        self.lines: list[str] = []

    def export(self, event: Event) -> None:
        """Keeps a line for a record, until its transaction is committed."""
        entry = {
            "operation": event.operation,
            "file": event.file_name,
            "data": self.masked(event.data),
        }
        self.lines.append(json.dumps(entry, ensure_ascii=False, default=str) + "\n")

    populate = insert = update = delete = export

    def masked(self, value: Any, rule: Mapping[str, Any] | None = None) -> Any:
        """Returns a value as it may go out. The rule for a group or a list holds for all in it."""
        if isinstance(value, dict):
            kept = (field for field in value if field not in self.dropped)
            return {field: self.masked(value[field], self.rules.get(field, rule)) for field in kept}
        if isinstance(value, list):
            return [self.masked(each, rule) for each in value]
        if rule is None or value is None:
            return value
        kept_length = rule["keep"] or 0
        return str(value)[:kept_length] + "***"

    def commit(self, transaction_id: str | None) -> None:
        """Puts the lines on disk. The transaction counts as delivered when this returns."""
        if self.lines:
            path = self.parameters["file"]
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a", encoding="utf-8") as file:
                file.writelines(self.lines)
                file.flush()
                os.fsync(file.fileno())
            self.lines.clear()
