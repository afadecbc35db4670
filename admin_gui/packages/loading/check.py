"""Check: starts each target or source in a child of its own, with no events, and tells how it came up."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable

import msgspec

from admin_gui.model.startup import Startup, StartupState, VerifyStep
from admin_gui.packages.launch import Launch
from admin_gui.packages.process.child import Child
from admin_gui.packages.process.exit_reason import ExitKind
from admin_gui.packages.process.masking import masker
from admin_gui.packages.process.parallel import side_by_side
from admin_gui.packages.process.protocol import untyped

MAX_CHILDREN = 48


def check(
    launches: Iterable[Launch],
    *,
    on_result: Callable[[int, Startup], object] | None = None,
    cancel: threading.Event | None = None,
) -> list[Startup]:
    """A result for each launch, in order; `on_result` gets each as it comes, with its index. Raises `Cancelled`."""
    return side_by_side(
        _check_one, list(launches), MAX_CHILDREN, on_result or (lambda *_: None), cancel
    )


def _check_one(launch: Launch, cancel: threading.Event) -> Startup:
    step, startup, secrets = "Loading", launch.first_startup(), launch.secrets
    with Child(
        untyped("admin_gui.packages.loading.check_worker"),
        launch.to_json(),
        launch.time_limit,
        cancel=cancel,
    ) as child:
        for message in child:
            step, startup, secrets = (
                message["step"],
                msgspec.convert(message["startup"], Startup),
                message["secrets"],
            )
            child.restart_clock(launch.time_limit)
    assert child.ending
    if child.ending.how != ExitKind.FINISHED and not startup.reason:
        startup.state, startup.reason, startup.traceback = (
            StartupState.FAILED,
            child.ending.reason(step),
            child.ending.traceback,
        )
    mask = masker(secrets)
    startup.reason, startup.traceback = mask(startup.reason), mask(startup.traceback)
    startup.license = {
        key: text if key == "expiration_date" else mask(text)
        for key, text in startup.license.items()
    }
    startup.steps = [
        VerifyStep(mask(name), is_okay, mask(text)) for name, is_okay, text in startup.steps
    ]
    startup.output = child.output.text(mask)
    return startup
