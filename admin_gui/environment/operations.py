"""The file in which an environment's history keeps its operations, a line of JSON for each."""

from __future__ import annotations

import os
from datetime import datetime
from pathlib import Path

import msgspec

from admin_gui.environment.files import locked, write_file
from admin_gui.environment.folder import HISTORY
from admin_gui.environment.history import share_like_context
from admin_gui.model.operations import Operation
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError

#: Room for about 30,000 operations. Beyond it, the oldest tenth goes.
MAX_BYTES = 4 * 2**20


class OperationLog:
    """Reads and extends the operations of one environment."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.path = folder / HISTORY / "operations.jsonl"

    def read(self) -> list[Operation]:
        """Returns the operations, the oldest first. A line that is damaged is passed over."""
        try:
            lines = shared_files.read_bytes(self.path).splitlines()
        except FileNotFoundError:
            return []
        except OSError as error:
            raise AdminError(f"Cannot read {self.path}: {error.strerror}.") from None
        decoder = msgspec.json.Decoder(Operation)
        operations = []
        for line in lines:
            try:
                operation = decoder.decode(line)
                datetime.fromisoformat(operation.time)
            except (msgspec.DecodeError, ValueError):
                continue
            operations.append(operation)
        return operations

    def add(self, operation: Operation) -> None:
        """Adds an operation. Raises `AdminError` or `OSError`."""
        self.path.parent.mkdir(exist_ok=True)
        with locked(self.path.with_suffix(".lock")):
            is_new = not self.path.exists()
            size = self._append(msgspec.json.encode(operation) + b"\n")
            if is_new:
                share_like_context(self._folder, [self.path])
            if size > MAX_BYTES:
                self._drop_oldest()

    def _append(self, line: bytes) -> int:
        """Returns the file's new size."""
        with open(self.path, "a+b") as file:
            if file.tell():
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b"\n":
                    # A crash or a full disk has cut the last line short.
                    line = b"\n" + line
            file.write(line)
            return file.tell()

    def _drop_oldest(self) -> None:
        newest = shared_files.read_bytes(self.path)[-MAX_BYTES * 9 // 10 :]
        _, _, whole_lines = newest.partition(b"\n")
        write_file(self.path, whole_lines)
