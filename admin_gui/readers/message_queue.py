"""The built-in source that reads a JMS broker's queue over STOMP."""

from __future__ import annotations

from admin_gui.connections.queue_settings import queue_parameters
from admin_gui.sdk import AbstractReader, Layout, key_parameter


class MessageQueueSource(AbstractReader):
    """Reads events from a JMS broker's queue over STOMP, and acknowledges only what the journal holds."""

    libraries = ("stomp",)

    def getTargetTypeName(self) -> str:
        return "Message Queue"

    def getMetadata(self) -> Layout:
        return [*queue_parameters("The queue, such as /queue/adabas."), key_parameter()]
