"""Check starts each source or target in a child of its own, with no events."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable

from admin_gui.model.startup import Startup, StartupState, VerifyStep
from admin_gui.packages.launch import Launch
from admin_gui.packages.loading.check_messages import PROTOCOL, CheckProgress
from admin_gui.packages.process.child import Child
from admin_gui.packages.process.exit_reason import ExitKind
from admin_gui.packages.process.masking import masker
from admin_gui.packages.process.parallel import side_by_side

MAX_CHILDREN = 48


def check(
    launches: Iterable[Launch],
    *,
    on_result: Callable[[int, Startup], object] = lambda position, startup: None,
    cancel: threading.Event | None = None,
) -> list[Startup]:
    """Returns how each launch came up, in their order. Raises `Cancelled`.

    `on_result` gets each result as it comes, after the position of its launch.
    """
    return side_by_side(_check_one, list(launches), MAX_CHILDREN, on_result, cancel)


def _check_one(launch: Launch, cancel: threading.Event) -> Startup:
    latest = CheckProgress("Loading", launch.first_startup(), launch.secrets)
    with Child(PROTOCOL, launch, launch.time_limit, cancel=cancel) as child:
        for progress in child:
            latest = progress
            child.restart_clock(launch.time_limit)
    assert child.ending

    startup = latest.startup
    if child.ending.how != ExitKind.FINISHED and not startup.reason:
        startup.state = StartupState.FAILED
        startup.reason = child.ending.reason(latest.step)
        startup.traceback = child.ending.traceback
    mask = masker(latest.secrets)
    _mask_texts(startup, mask)
    startup.output = child.output.text(mask)
    return startup


def _mask_texts(startup: Startup, mask: Callable[[str], str]) -> None:
    startup.reason = mask(startup.reason)
    startup.traceback = mask(startup.traceback)
    # The date is read again later, so it must stay whole.
    for key in startup.license.keys() - {"expiration_date"}:
        startup.license[key] = mask(startup.license[key])
    startup.steps = [
        VerifyStep(mask(step.name), step.is_okay, mask(step.explanation)) for step in startup.steps
    ]
