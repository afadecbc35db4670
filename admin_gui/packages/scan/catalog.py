"""Tells what each package holds: from the cache where nothing has changed, or else by a scan."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from admin_gui.model.packages import Package, Scan
from admin_gui.packages import locations
from admin_gui.packages.locations import installed, package_at
from admin_gui.packages.scan import scan_cache

if TYPE_CHECKING:
    import threading

__all__ = ["installed", "is_fresh", "package_at", "remembered", "scan"]


def is_fresh(scan: Scan) -> bool:
    """Tells whether all that a scan depends on is as it was then."""
    return all(locations.stamp_of(path) == then for path, then in scan.stamps.items())


def remembered(package: Package) -> Scan | None:
    """Returns what is known without running anything, or None if the package must be scanned."""
    known = scan_cache.recall(package)
    if known and is_fresh(known):
        return known
    stamps = locations.first_stamps(package)
    problem = locations.problem(package)
    if problem:
        return Scan(package, error=problem, stamps=stamps)
    return None


def scan(
    packages: Iterable[Package],
    time_limit: float,
    *,
    on_result: Callable[[Scan], object] | None = None,
    cancel: threading.Event | None = None,
    force: bool = False,
) -> list[Scan]:
    """Returns the scan of each package, in their order. Raises `Cancelled`.

    `on_result` gets each as it comes. With `force`, none is taken from the cache.
    """
    packages = list(packages)
    results: dict[Package, Scan] = {}

    def report(result: Scan) -> None:
        results[result.package] = result
        if on_result:
            on_result(result)

    unknown = []
    for package in dict.fromkeys(packages):
        known = remembered(package)
        if known and not _is_due_again(known, time_limit, force):
            report(known)
        else:
            unknown.append(package)
    if unknown:
        # The window's warm start would wait for all that it takes to run a child.
        from admin_gui.packages.scan import scanning

        scanning.scan_and_keep(unknown, time_limit, report, cancel)
    return [results[package] for package in packages]


def _is_due_again(known: Scan, time_limit: float, force: bool) -> bool:
    has_more_time = 0 < known.timed_out_after < time_limit
    return has_more_time or (force and not locations.problem(known.package))
