"""Sees to it that the supervisor may open the pipes that its workers need."""

from __future__ import annotations

import contextlib
import sys

from admin_gui.sdk.errors import AdminError

#: A worker's standard input, output and error, and the pipe whose closing ends it.
FILES_PER_WORKER = 4
#: For the journal, the log, the locks, and the worker that is just being started.
OWN_FILES = 48


def allow_for(workers: int) -> None:
    """Lifts this process's limit for so many workers. Raises `AdminError` if it cannot."""
    if sys.platform != "win32":
        import resource

        needed = OWN_FILES + FILES_PER_WORKER * workers
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if soft == resource.RLIM_INFINITY or soft >= 2 * needed:
            return
        generous = 2 * needed if hard == resource.RLIM_INFINITY else min(2 * needed, hard)
        with contextlib.suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (generous, hard))
        allowed, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        if allowed < needed:
            raise AdminError(
                f"{workers:,} sources and targets need {needed:,} open files, "
                f"and the system allows {allowed:,}. Raise that limit "
                "(ulimit -n, or LimitNOFILE in a service unit), and start the adapter anew."
            )
