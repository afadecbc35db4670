"""A target with every type of parameter. The editor is drawn from getMetadata alone."""

import csv
import hmac
import io
import json
import os
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from admin_gui.sdk import (
    AbstractTarget,
    AdminError,
    Boolean,
    Choice,
    Directory,
    Event,
    File,
    Group,
    Layout,
    Number,
    String,
    Table,
)

__version__ = "1.2"


class AuditTrail(AbstractTarget):
    """Writes one line for each change."""

    def getMetadata(self) -> Layout:
        """Returns the parameters, from which the editor is drawn."""
        fields = Table(
            "fields",
            "Fields",
            [String("field", "Field", required=True), String("title", "Written as")],
            help="The fields to record. With none, the whole record is written.",
        )
        signing = [
            Boolean(
                "sign",
                "Sign each line",
                help="Adds an HMAC-SHA256, so that a changed line can be told.",
            ),
            String(
                "signingKey", "Signing key", secret=True, required=True, visible_when={"sign": True}
            ),
        ]
        return [
            Directory(
                "folder",
                "Output folder",
                required=True,
                help="Made at the first change, if it is not there.",
            ),
            String(
                "prefix",
                "File name",
                default="audit",
                required=True,
                pattern=r"[\w.-]+",
                pattern_words="a name of letters, digits and . _ -",
                help="With no ending.",
            ),
            Choice(
                "format",
                "Format",
                {"jsonl": "JSON Lines", "csv": "CSV"},
                default="jsonl",
                required=True,
            ),
            Number(
                "rollAt",
                "Roll over at (MB)",
                default=10,
                minimum=1,
                whole=True,
                help="Clear it for no limit.",
            ),
            Group(
                "Contents",
                [
                    Boolean("initialState", "Record the initial state", default=True),
                    fields,
                    File(
                        "ignoreList",
                        "Files to ignore",
                        help="A text file with one Adabas file name a line.",
                    ),
                    Group("Signature", signing),
                ],
            ),
        ]

    def setParameter(self, name: str, parameters: Mapping[str, Any]) -> None:
        """Takes the values, typed and validated: a Path, an int, a bool, a list of dicts."""
        file_name = f"{parameters['prefix']}.{parameters['format']}"
        self.path: Path = parameters["folder"] / file_name
        self.titles = {row["field"]: row["title"] or row["field"] for row in parameters["fields"]}
        self.ignored: list[str] = []
        if parameters["ignoreList"]:
            self.ignored = parameters["ignoreList"].read_text(encoding="utf-8-sig").split()
        self.lines: list[str] = []

    def isServiceOkay(self) -> bool:
        """Sees that the folder can be written to. Check calls this too, so it changes nothing."""
        folder = next(each for each in self.path.parents if each.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise AdminError(f"Cannot write in {folder}. Choose another output folder.")
        return True

    def record(self, event: Event) -> None:
        """Keeps a line for a change, until its transaction is committed."""
        if event.file_name in self.ignored:
            return
        entry = {
            "time": datetime.now(UTC).isoformat(timespec="seconds"),
            "operation": event.operation,
            "file": event.file_name,
            "isn": event.data.get("ISN"),
            "data": self.chosen_fields(event.data),
        }
        if self.parameters["sign"]:
            key = self.parameters["signingKey"].encode()
            entry["signature"] = hmac.digest(key, as_json(entry).encode(), "sha256").hex()
        if self.parameters["format"] == "csv":
            self.lines.append(as_csv(entry))
        else:
            self.lines.append(as_json(entry) + "\n")

    insert = update = delete = record

    def populate(self, event: Event) -> None:
        """Keeps a line for a record of the initial state, if those are wanted."""
        if self.parameters["initialState"]:
            self.record(event)

    def chosen_fields(self, record: dict[str, Any]) -> dict[str, Any]:
        """Returns the fields that the table names, under their titles, or else the whole record."""
        if not self.titles:
            return record
        return {title: record[field] for field, title in self.titles.items() if field in record}

    def commit(self, transaction_id: str | None) -> None:
        """Puts the lines on disk. The transaction counts as delivered when this returns."""
        if self.lines:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.roll_over()
            with self.path.open("a", encoding="utf-8", newline="") as file:
                file.writelines(self.lines)
                file.flush()
                os.fsync(file.fileno())
            self.lines.clear()

    def roll_over(self) -> None:
        """Gives a full file another name, so that a new one is begun."""
        limit = self.parameters["rollAt"]
        if limit and self.path.exists() and self.path.stat().st_size >= limit * 2**20:
            now = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
            self.path.rename(self.path.with_stem(f"{self.path.stem}-{now}"))


def as_json(value: object) -> str:
    """Returns a value as JSON, with dates and decimals as text."""
    return json.dumps(value, ensure_ascii=False, default=str)


def as_csv(entry: dict[str, Any]) -> str:
    """Returns an entry as a line of CSV, with its record as JSON in one cell."""
    cells = {**entry, "data": as_json(entry["data"])}
    line = io.StringIO()
    csv.writer(line).writerow(cells.values())
    return line.getvalue()
