"""Built-in sources."""

from admin_gui.sdk import hookimpl


@hookimpl
def target_adapter_sources() -> list[type]:
    from admin_gui.builtin.event_file.source import EventFile
    from admin_gui.builtin.kafka.source import KafkaSource
    from admin_gui.builtin.message_queue.source import MessageQueueSource

    return [EventFile, KafkaSource, MessageQueueSource]
