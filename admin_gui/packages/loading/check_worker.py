"""The child's side of Check: one target or source is made, started and closed."""

from __future__ import annotations

import logging

import msgspec

from admin_gui.packages.launch import Launch
from admin_gui.packages.loading import lifecycle
from admin_gui.packages.process.channel import Channel
from admin_gui.packages.process.protocol import Message


def work(job: Message, channel: Channel[Message, Message]) -> None:
    def report(step: str, made: lifecycle.HostedComponent) -> None:
        channel.send(
            {"step": step, "startup": msgspec.to_builtins(made.startup), "secrets": made.secrets}
        )

    logging.basicConfig(format="%(levelname)s %(message)s")
    logging.getLogger("target_adapter").setLevel(logging.INFO)
    made = lifecycle.make(Launch.from_json(job), checking=True, on_step=report)
    lifecycle.verify(made)
    lifecycle.start(made)
    lifecycle.close(made)
    report("Ending", made)
