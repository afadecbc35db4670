"""What passes between Check and the child in which it starts one source or target."""

from __future__ import annotations

import msgspec

from admin_gui.model.startup import Startup
from admin_gui.packages.launch import Launch
from admin_gui.packages.process.protocol import ChildProtocol


class CheckProgress(msgspec.Struct):
    """Tells how far it has come. It is sent before each step, in case that one never ends."""

    #: The name of the call that is about to be made.
    step: str
    #: It is not masked yet.
    startup: Startup
    secrets: list[str]


PROTOCOL: ChildProtocol[Launch, None, CheckProgress] = ChildProtocol(
    "admin_gui.packages.loading.check_worker",
    version=1,
    job_type=Launch,
    report_type=CheckProgress,
)
