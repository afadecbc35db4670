"""What the page Contents reads about a target, beyond what comes with each reading."""

from __future__ import annotations

from typing import NamedTuple

from admin_gui.model.hosts import HostPath
from admin_gui.model.loads import TargetContents
from admin_gui.model.verification import Verification
from admin_gui.service import Host


class TargetFacts(NamedTuple):
    """Holds a target's files, and what Verify Data has found or why it cannot run."""

    contents: TargetContents
    result: Verification | None
    #: Why it cannot be verified. Empty if it can.
    obstacle: str


def read_facts(folder: HostPath, name: str) -> TargetFacts:
    """Asks the service, which may take seconds."""
    service = Host().environment(folder)
    return TargetFacts(
        service.loads.contents(name),
        service.verification.latest(name),
        service.verification.obstacle(name),
    )
