"""What each package holds: remembered where nothing has changed, and scanned where something has.

The window's warm start imports this, so all that a child process needs is imported only when one is started.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from admin_gui.model.packages import Package, Scan
from admin_gui.packages.scan import locations, scan_cache
from admin_gui.packages.scan.locations import installed, package_at

if TYPE_CHECKING:
    import threading

__all__ = ["installed", "is_fresh", "package_at", "remembered", "scan"]


def is_fresh(scan: Scan) -> bool:
    return all(locations.stamp_of(path) == then for path, then in scan.stamps.items())


def remembered(package: Package) -> Scan | None:
    """What is known without running anything. None means that the package must be scanned."""
    if (known := scan_cache.recall(package)) and is_fresh(known):
        return known
    stamps = locations.first_stamps(package)
    problem = locations.problem(package)
    return Scan(package, error=problem, stamps=stamps) if problem else None


def scan(
    packages: Iterable[Package],
    time_limit: float,
    *,
    on_result: Callable[[Scan], object] | None = None,
    cancel: threading.Event | None = None,
    force: bool = False,
) -> list[Scan]:
    """A result for each package, in order; `on_result` gets each as it comes. Raises `Cancelled`."""
    packages = list(packages)
    results: dict[Package, Scan] = {}

    def report(result: Scan) -> None:
        results[result.package] = result
        if on_result:
            on_result(result)

    for package in dict.fromkeys(packages):
        known = remembered(package)
        if (
            known
            and not 0 < known.timed_out_after < time_limit
            and (not force or locations.problem(package))
        ):
            report(known)
    if unknown := [package for package in dict.fromkeys(packages) if package not in results]:
        from admin_gui.packages.process.parallel import CORES, side_by_side
        from admin_gui.packages.scan.scanning import scan_one

        def scan_and_keep(package: Package, stop: threading.Event) -> Scan:
            result = scan_one(package, time_limit, stop)
            scan_cache.keep(result)
            return result

        side_by_side(
            scan_and_keep, unknown, min(4 * CORES, 32), lambda _, result: report(result), cancel
        )
    return [results[package] for package in packages]
