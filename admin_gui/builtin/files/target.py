"""The built-in target that writes files, and publishes them at each `flush`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, Protocol

from admin_gui.builtin.connections.rules import Faults, faults_of
from admin_gui.builtin.files.bucket_address import endpoint_options, prefix_parts
from admin_gui.builtin.files.csv_format import CsvFormat
from admin_gui.builtin.files.folder import FolderStore
from admin_gui.builtin.files.json_lines import JsonLinesWriter
from admin_gui.builtin.files.publishing import Publisher
from admin_gui.builtin.files.settings import LAYOUT
from admin_gui.builtin.files.store import FileStore
from admin_gui.builtin.files.table_format import TableFormat
from admin_gui.builtin.files.table_writer import TableWriter
from admin_gui.sdk import AbstractTarget, AdminError, Command, Event, Layout, Step
from admin_gui.sdk.rules import require_rules

_NO_LIMIT = 2**62


class EventWriter(Protocol):
    """Turns events into the files of one batch."""

    #: The bytes in the largest file since the last `finish`.
    size: int

    def add(self, item: Event | Command) -> None:
        """Takes an event or a command."""

    def commit(self) -> None:
        """Ends a transaction."""

    def finish(self) -> None:
        """Writes all that waits and ends every file, so that the batch can be published."""

    def close(self) -> None:
        """Lets go of unfinished files."""


class Files(AbstractTarget):
    """Writes JSON Lines, CSV or Parquet files to a folder or an S3 bucket."""

    # Size and time decide when files are finished. No count of events does.
    batch_size = _NO_LIMIT
    batch_bytes = _NO_LIMIT
    call_time_limit = 900
    rule_keys = ("storage", "prefix", "endpoint")

    def getMetadata(self) -> Layout:
        """Returns the parameters."""
        return LAYOUT

    def broken_rules(self, parameters: Mapping[str, Any]) -> Faults:
        """Refuses a folder or an endpoint that no bucket can have."""
        if parameters["storage"] == "s3":
            yield from faults_of("prefix", lambda: prefix_parts(parameters["prefix"]))
            yield from faults_of("endpoint", lambda: endpoint_options(parameters["endpoint"]))

    def list_choices(self, key: str) -> list[str]:
        """Returns the buckets."""
        if self.parameters["storage"] != "s3":
            raise AdminError("It writes to a folder, and not to an S3 bucket.")
        require_rules(self, LAYOUT, self.parameters)
        # It needs pyarrow, which is optional.
        from admin_gui.builtin.files.bucket import bucket_names

        return bucket_names(self.parameters)

    def setParameter(self, name: str, parameters: Mapping[str, Any]) -> None:
        """Chooses the format and the store, and touches neither."""
        super().setParameter(name, parameters)
        self.batch_timeout = float(parameters["rollTime"])
        self._roll_size = int(parameters["rollSize"] * 2**20)
        self._table_format = self._chosen_table_format()
        self._store = self._chosen_store()

    def _chosen_table_format(self) -> TableFormat | None:
        if self.parameters["format"] == "csv":
            return CsvFormat(self.parameters["separator"], is_exact=self.parameters["exactText"])
        if self.parameters["format"] == "parquet":
            # It needs pyarrow, which is optional.
            from admin_gui.builtin.files.parquet_format import ParquetFormat

            return ParquetFormat()
        return None

    def _chosen_store(self) -> FileStore:
        if self.parameters["storage"] == "s3":
            # It needs pyarrow, which is optional.
            from admin_gui.builtin.files.bucket import BucketStore

            return BucketStore(self.parameters, self.environment_folder / "state")
        return FolderStore(self.parameters["folder"])

    def verify(self) -> Iterator[Step]:
        """Yields the one step of a Test, which looks at the store."""
        try:
            yield Step(self._store.check_title, True, self._store.check())
        except AdminError as error:
            yield Step(self._store.check_title, False, str(error))

    def isServiceOkay(self) -> bool:
        """Returns True, or raises with what is wrong with the store."""
        self._store.check()
        return True

    # These two are made at their first use: `position_owner` is set after the start, and
    # `stored_position` is not called when the operator has chosen a position.
    @cached_property
    def _publisher(self) -> Publisher:
        title = f"{self.name} [{self.environment_folder.name}]"
        is_trial = self.trying or self.checking
        return Publisher(self._store, self.position_owner, title, is_trial=is_trial)

    @cached_property
    def _writer(self) -> EventWriter:
        if self._table_format:
            return TableWriter(self._publisher, self._roll_size, self._table_format, self.shares)
        describes_each = self.parameters["describeEach"]
        return JsonLinesWriter(self._publisher, self._roll_size, describes_each=describes_each)

    def stored_position(self) -> str | None:
        """Returns the position that the published files reach."""
        try:
            return self._publisher.position(self.retired_owners)
        except OSError as error:
            raise self._store.explained(error) from None

    def _add(self, event: Event | Command) -> None:
        try:
            self._writer.add(event)
        except OSError as error:
            raise self._store.explained(error) from None

    create = populate = insert = update = delete = _add

    def command(self, command: Command) -> None:
        """Writes a command as it does an event."""
        self._add(command)

    def commit(self, transaction_id: str | None) -> bool:
        """Ends a transaction, and asks for a `flush` once a file is large enough."""
        try:
            self._writer.commit()
        except OSError as error:
            raise self._store.explained(error) from None
        self.flush_due = self._writer.size >= self._roll_size
        return True

    def flush(self, position: str) -> None:
        """Finishes the open files, and publishes them together with the position."""
        try:
            self._writer.finish()
            self._publisher.publish(position)
        except OSError as error:
            raise self._store.explained(error) from None

    def close(self) -> None:
        """Drops what was not published."""
        for name in ("_writer", "_publisher"):
            # Reading the attribute would make one that has not been needed.
            part = vars(self).pop(name, None)
            if part is not None:
                part.close()
