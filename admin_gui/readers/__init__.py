"""Built-in sources."""

from admin_gui.sdk import hookimpl


@hookimpl
def target_adapter_sources() -> list[type]:
    from admin_gui.readers.event_file import EventFile
    from admin_gui.readers.kafka import KafkaSource
    from admin_gui.readers.message_queue import MessageQueueSource

    return [EventFile, KafkaSource, MessageQueueSource]
