"""Saves all hits of a search in a file, however many they are. It runs in the background."""

from __future__ import annotations

import tempfile
import threading
from collections.abc import Callable
from pathlib import Path

from admin_gui.gui.search.query_bar import Scope, TypedSearch
from admin_gui.model import search_output
from admin_gui.model.hosts import HostPath
from admin_gui.model.search import EventHits, FoundRecord, RecordHits
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.event_format import encode_json
from admin_gui.sdk.schema import decode_exactly
from admin_gui.service import Host, Request


class HitSaver:
    """Searches anew without a limit, and writes the records and then the events, oldest first."""

    def __init__(self, folder: HostPath, typed: TypedSearch, cancel: threading.Event) -> None:
        self._folder = folder
        self._typed = typed
        self._cancel = cancel
        #: So many hits have been found.
        self.count = 0

    def save_json_lines(self, path: Path) -> None:
        """Writes a line of JSON for each hit."""
        self._save(path, self._write_json_lines)

    def save_csv(self, path: Path) -> None:
        """Writes a row for each hit, with a column for each field and each target."""
        self._save(path, self._write_csv)

    def _save(self, path: Path, write: Callable[[Path], None]) -> None:
        """Leaves no part of a file, if it fails or is cancelled."""
        try:
            with tempfile.TemporaryDirectory(dir=path.parent, prefix=".saving-") as scratch:
                unfinished = Path(scratch, path.name)
                write(unfinished)
                if not self._cancel.is_set():
                    shared_files.replace(unfinished, path)
        except OSError as error:
            raise AdminError(f"Cannot write {path}: {error.strerror}.") from None

    def _write_json_lines(self, path: Path) -> None:
        with open(path, "wb") as file:
            self._search(lambda found: file.write(search_output.json_line(found) + b"\n"))

    def _write_csv(self, path: Path) -> None:
        # The headings are known only at the end, so the rows wait in a file.
        headings: dict[str, None] = {}
        with tempfile.TemporaryFile(dir=path.parent) as waiting:

            def keep(found: FoundRecord) -> None:
                cells = search_output.csv_cells(found)
                headings.update(dict.fromkeys(cells))
                waiting.write(encode_json(cells) + b"\n")

            self._search(keep)
            waiting.seek(0)
            # A spreadsheet takes a file for UTF-8 only if it begins with the mark.
            with open(path, "w", encoding="utf-8-sig", newline="") as file:
                search_output.write_csv(file, list(headings), map(decode_exactly, waiting))

    def _search(self, take: Callable[[FoundRecord], object]) -> None:
        def on_progress(hits: RecordHits | EventHits) -> None:
            for found in hits.records if isinstance(hits, RecordHits) else hits.events:
                take(found)
                self.count += 1

        request = Request(cancel=self._cancel, on_progress=on_progress)
        search = Host(request).environment(self._folder).search
        query = self._typed.query()
        if self._typed.wants_records:
            search.records(query)
        if self._typed.scope != Scope.RECORDS:
            search.events(query)
