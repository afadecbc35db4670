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
        # The values are typed and already validated: a Path, an int, a bool, a list of dicts.
        self.path: Path = parameters["folder"] / f"{parameters['prefix']}.{parameters['format']}"
        ignore_list = parameters["ignoreList"]
        self.ignored = ignore_list.read_text(encoding="utf-8-sig").split() if ignore_list else []
        self.lines: list[str] = []

    def isServiceOkay(self) -> bool:
        # Check calls this too, so it looks and changes nothing.
        folder = next(each for each in self.path.parents if each.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise AdminError(f"Cannot write in {folder}. Choose another output folder.")
        return True

    def record(self, event: Event) -> None:
        if event.file_name in self.ignored:
            return
        titles = {row["field"]: row["title"] or row["field"] for row in self.parameters["fields"]}
        data = {title: event.data[field] for field, title in titles.items() if field in event.data}
        entry = {
            "time": datetime.now(UTC).isoformat(timespec="seconds"),
            "operation": event.operation,
            "file": event.file_name,
            "isn": event.data.get("ISN"),
            "data": data if titles else event.data,
        }
        if self.parameters["sign"]:
            entry["signature"] = hmac.digest(
                self.parameters["signingKey"].encode(), as_json(entry).encode(), "sha256"
            ).hex()
        self.lines.append(
            as_csv(entry) if self.parameters["format"] == "csv" else as_json(entry) + "\n"
        )

    insert = update = delete = record

    def populate(self, event: Event) -> None:
        if self.parameters["initialState"]:
            self.record(event)

    def commit(self, transaction_id: str | None) -> None:
        # The adapter takes a transaction as delivered when this returns, so the lines must be on disk by then.
        if self.lines:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.roll_over()
            with self.path.open("a", encoding="utf-8", newline="") as file:
                file.writelines(self.lines)
                file.flush()
                os.fsync(file.fileno())
            self.lines.clear()

    def roll_over(self) -> None:
        limit = self.parameters["rollAt"]
        if limit and self.path.exists() and self.path.stat().st_size >= limit * 2**20:
            self.path.rename(
                self.path.with_stem(f"{self.path.stem}-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}")
            )


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def as_csv(entry: dict[str, Any]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(
        as_json(value) if key == "data" else value for key, value in entry.items()
    )
    return line.getvalue()
