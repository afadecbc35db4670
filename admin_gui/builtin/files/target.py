"""The built-in target that writes files: events go to a writer, whose files are published at each `flush`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

from admin_gui.builtin.files.settings import LAYOUT
from admin_gui.sdk import AbstractTarget, AdminError, Command, Event, Layout, Step

if TYPE_CHECKING:
    from admin_gui.builtin.files.publishing import Publisher, Store
    from admin_gui.builtin.files.table import Format


class EventWriter(Protocol):
    #: The bytes in the largest file since the last `finish`.
    size: int

    def add(self, item: Event | Command) -> None: ...
    def commit(self) -> None: ...
    def finish(self) -> None: ...
    def close(self) -> None: ...


class Files(AbstractTarget):
    """Writes JSON Lines, CSV or Parquet files to a folder or an S3 bucket."""

    # Size and time decide when files are finished. No count of events does.
    batch_size = batch_bytes = 2**62
    call_time_limit = 900

    def getMetadata(self) -> Layout:
        return LAYOUT

    def setParameter(self, name: str, parameters: Mapping[str, Any]) -> None:
        super().setParameter(name, parameters)
        self.batch_timeout = float(parameters["rollTime"])
        self._roll_size = int(parameters["rollSize"] * 2**20)
        self._format = _table_format(parameters)
        self._store: Store
        if parameters["storage"] == "s3":
            from admin_gui.builtin.files.bucket import Bucket

            self._store = Bucket(parameters, self.environment_folder / "state")
        else:
            from admin_gui.builtin.files.folder import Folder

            self._store = Folder(parameters["folder"])

    def verify(self) -> Iterator[Step]:
        try:
            yield Step(self._store.check_title, True, self._store.check())
        except AdminError as error:
            yield Step(self._store.check_title, False, str(error))

    def isServiceOkay(self) -> bool:
        self._store.check()
        return True

    # These two are made at their first use: `position_owner` is set after the start, and `stored_position` is not
    # called when the operator has chosen a position.
    @cached_property
    def _publisher(self) -> Publisher:
        from admin_gui.builtin.files.publishing import Publisher

        title = f"{self.name} [{self.environment_folder.name}]"
        return Publisher(
            self._store, self.position_owner, title, is_trial=self.trying or self.checking
        )

    @cached_property
    def _writer(self) -> EventWriter:
        from admin_gui.builtin.files.json_lines import JsonLines
        from admin_gui.builtin.files.tables import Tables

        if self._format:
            return Tables(self._publisher, self._roll_size, self._format, self.shares)
        return JsonLines(
            self._publisher, self._roll_size, describes_each=self.parameters["describeEach"]
        )

    def stored_position(self) -> str | None:
        try:
            return self._publisher.position(self.retired_owners)
        except OSError as error:
            raise self._store.explained(error) from None

    def _add(self, item: Event | Command) -> None:
        try:
            self._writer.add(item)
        except OSError as error:
            raise self._store.explained(error) from None

    create = populate = insert = update = delete = command = _add  # type: ignore[assignment]

    def commit(self, transaction_id: str | None) -> bool:
        try:
            self._writer.commit()
        except OSError as error:
            raise self._store.explained(error) from None
        self.flush_due = self._writer.size >= self._roll_size
        return True

    def flush(self, position: str) -> None:
        try:
            self._writer.finish()
            self._publisher.publish(position)
        except OSError as error:
            raise self._store.explained(error) from None

    def close(self) -> None:
        for part in ("_writer", "_publisher"):
            if made := vars(self).pop(part, None):
                made.close()


def _table_format(parameters: Mapping[str, Any]) -> Format | None:
    if parameters["format"] == "csv":
        from admin_gui.builtin.files.csv_format import Csv

        return Csv(parameters["separator"], is_exact=parameters["exactText"])
    if parameters["format"] == "parquet":
        from admin_gui.builtin.files.parquet_format import Parquet

        return Parquet()
    return None
