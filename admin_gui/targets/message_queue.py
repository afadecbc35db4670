"""The built-in target that sends to a JMS broker over STOMP."""

from __future__ import annotations

from admin_gui.connections.batches import batch_parameters
from admin_gui.connections.queue_settings import queue_parameters
from admin_gui.sdk import AbstractTarget, Layout


class MessageQueue(AbstractTarget):
    """Sends each event to a JMS broker's queue or topic as a persistent text message, over STOMP."""

    libraries = ("stomp",)

    def getMetadata(self) -> Layout:
        return [*queue_parameters("Such as /queue/adabas or /topic/adabas."), batch_parameters(1000)]
