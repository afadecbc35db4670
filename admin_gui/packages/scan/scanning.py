"""Scans a package in a child, and again without the module or class that hung or crashed it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence

from admin_gui.model.packages import REQUIREMENTS, Package, PassedOver, Scan, Stamps
from admin_gui.packages.locations import first_stamps
from admin_gui.packages.process import failures
from admin_gui.packages.process.child import Child
from admin_gui.packages.process.exit_reason import ExitKind
from admin_gui.packages.process.parallel import CORES, side_by_side
from admin_gui.packages.scan import scan_cache
from admin_gui.packages.scan.scan_messages import (
    PROTOCOL,
    LibraryMissed,
    NothingImported,
    NoTypeFound,
    PathWatched,
    RequirementsRead,
    ScanFailed,
    ScanJob,
    ScanReport,
    ScanStep,
    TypeFound,
    VersionFound,
)

#: So many hangs or crashes are got around, since each hang costs a whole time limit.
MAX_MISHAPS = 3
MAX_CHILDREN = min(4 * CORES, 32)


def scan_and_keep(
    packages: Sequence[Package],
    time_limit: float,
    on_result: Callable[[Scan], object],
    cancel: threading.Event | None,
) -> None:
    """Scans packages side by side, and puts each result in the cache. Raises `Cancelled`."""

    def work(package: Package, stop: threading.Event) -> Scan:
        scan = _scan_one(package, time_limit, stop)
        scan_cache.keep(scan)
        return scan

    side_by_side(work, packages, MAX_CHILDREN, lambda position, scan: on_result(scan), cancel)


def _scan_one(package: Package, time_limit: float, cancel: threading.Event) -> Scan:
    stamps = first_stamps(package)
    mishaps: list[PassedOver] = []
    has_timed_out = False
    while True:
        job = ScanJob(package, skip=[mishap.name for mishap in mishaps])
        is_last = len(mishaps) == MAX_MISHAPS
        if is_last:
            job.stop_at = job.skip[-1]
        attempt = _ScanAttempt(job, stamps)
        attempt.run(time_limit, cancel)
        has_timed_out = has_timed_out or attempt.has_timed_out
        if attempt.mishap:
            mishaps.append(attempt.mishap)
        if not attempt.mishap or attempt.has_loaded_nothing or is_last:
            break

    if is_last:
        last = mishaps[-1].name
        reason = f"After {MAX_MISHAPS} hangs or crashes, what follows {last} was not looked at."
        mishaps.append(PassedOver(package.title, reason))
    scan = attempt.result(mishaps)
    if has_timed_out:
        scan.timed_out_after = time_limit
    return scan


class _ScanAttempt:
    """Runs one child, and gathers what it reports."""

    def __init__(self, job: ScanJob, stamps: Stamps) -> None:
        #: The hang or crash that ended the child, if one did.
        self.mishap: PassedOver | None = None
        self.has_timed_out = False
        self.has_loaded_nothing = False
        self._job = job
        self._scan = Scan(job.package, stamps=stamps)
        self._step = ScanStep("Loading")
        self._requirements_problem = ""

    def run(self, time_limit: float, cancel: threading.Event) -> None:
        """Runs the child to its end. Raises `Cancelled`."""
        with Child(PROTOCOL, self._job, time_limit, cancel=cancel, patient=True) as child:
            for report in child:
                self._take(report)
                if isinstance(report, ScanStep):
                    child.restart_clock(time_limit)
        ending = child.ending
        assert ending
        if ending.how == ExitKind.FINISHED:
            return
        self.has_timed_out = ending.how == ExitKind.TIMED_OUT
        if self._step.is_essential:
            self.has_loaded_nothing = True
        self.mishap = PassedOver(
            self._step.name or self._job.package.title,
            ending.reason(self._step.action),
            traceback=ending.traceback or child.output.text(),
        )

    def result(self, mishaps: list[PassedOver]) -> Scan:
        """Completes the scan with the mishaps of all attempts, and returns it."""
        scan = self._scan
        scan.passed_over += mishaps
        faults = [each for each in scan.passed_over if each.is_fault]
        if self.has_loaded_nothing and faults:
            # The first fault is then that of the package as a whole.
            scan.passed_over.remove(faults[0])
            scan.error = faults[0].reason
            scan.traceback = faults[0].traceback
        if self._requirements_problem:
            scan.passed_over.append(PassedOver(REQUIREMENTS, self._requirements_problem))
        for found in scan.types:
            scan.version = scan.version or found.version
        return scan

    def _take(self, report: ScanReport) -> None:
        scan = self._scan
        match report:
            case PathWatched():
                scan.stamps.setdefault(report.path, report.stamp)
            case ScanStep():
                self._step = report
            case TypeFound():
                scan.types.append(report.description)
            case NoTypeFound():
                scan.passed_over.append(report.passed_over)
            case RequirementsRead():
                scan.requirements = report.lines
                scan.unmet_requirements = report.unmet
                self._requirements_problem = report.problem
            case VersionFound():
                scan.version = report.version
            case LibraryMissed() if report.library not in scan.libraries_to_install:
                scan.libraries_to_install.append(report.library)
                scan.install_command = failures.install_command(scan.libraries_to_install)
            case NothingImported():
                self.has_loaded_nothing = True
            case ScanFailed():
                scan.error = report.reason
                scan.traceback = report.traceback
