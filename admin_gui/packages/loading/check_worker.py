"""The child's side of Check: one source or target is made, started and closed."""

from __future__ import annotations

import logging

from admin_gui.packages.launch import Launch
from admin_gui.packages.loading import check_messages, lifecycle
from admin_gui.packages.loading.check_messages import CheckProgress
from admin_gui.packages.process.channel import Channel

PROTOCOL = check_messages.PROTOCOL


def work(launch: Launch, channel: Channel[None, CheckProgress]) -> None:
    """Takes a source or target through its life, and reports before each call into it."""

    def report(step: str, component: lifecycle.HostedComponent) -> None:
        channel.send(CheckProgress(step, component.startup, component.secrets))

    logging.basicConfig(format="%(levelname)s %(message)s")
    logging.getLogger(lifecycle.LOGGER).setLevel(logging.INFO)
    component = lifecycle.make(launch, checking=True, on_step=report)
    lifecycle.verify(component)
    lifecycle.start(component)
    lifecycle.close(component)
    report("Ending", component)
