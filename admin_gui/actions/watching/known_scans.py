"""The scans that the watched environments share."""

from __future__ import annotations

import msgspec

from admin_gui.model.packages import Package, Scan
from admin_gui.packages.scan import catalog


class KnownScans:
    """Holds each package's latest scan, and looks at its files at most once in a round."""

    def __init__(self) -> None:
        #: The packages that a child process is looking into.
        self.under_way: set[Package] = set()
        self._latest: dict[Package, Scan] = {}
        self._this_round: dict[Package, Scan | None] = {}

    def end_round(self) -> None:
        """Forgets which scans were found to be fresh."""
        self._this_round = {}

    def fresh(self, package: Package) -> Scan | None:
        """Returns the scan of a package as it is now. None means that it must be scanned."""
        if package in self.under_way:
            return None
        if package not in self._this_round:
            scan = self._latest.get(package)
            if scan is None or not catalog.is_fresh(scan):
                scan = catalog.remembered(package)
            self._this_round[package] = scan
            if scan:
                self._latest[package] = scan
        return self._this_round[package]

    def latest(self, package: Package) -> Scan | None:
        """Returns the fresh scan, or else the last one, which serves until the next is in."""
        return self.fresh(package) or self._latest.get(package)

    def add(self, scan: Scan) -> None:
        """Takes in a result. It counts as fresh for this round, so that it is shown at all."""
        self.under_way.discard(scan.package)
        self._latest[scan.package] = scan
        self._this_round[scan.package] = scan

    def recall(self, package: Package) -> None:
        """Takes in a scan that a call has made anew, although the package's files are the same."""
        known = self._latest.get(package)
        if known is None:
            return
        scan = catalog.remembered(package)
        if scan and msgspec.to_builtins(scan) != msgspec.to_builtins(known):
            self.add(scan)
