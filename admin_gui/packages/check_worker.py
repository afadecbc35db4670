"""The child's side of Check: one target or source is made, started and closed."""

from __future__ import annotations

import logging

from admin_gui.packages import instances
from admin_gui.packages.channel import Channel, Message
from admin_gui.packages.descriptions import Launch


def work(job: Message, channel: Channel) -> None:
    def report(step: str, made: instances.Made) -> None:
        channel.send({"step": step, "startup": vars(made.startup), "secrets": made.secrets})

    logging.basicConfig(format="%(levelname)s %(message)s")
    logging.getLogger("target_adapter").setLevel(logging.INFO)
    made = instances.make(Launch.from_json(job), checking=True, on_step=report)
    instances.verify(made)
    instances.start(made)
    instances.close(made)
    report("Ending", made)
