"""Built-in targets."""

from admin_gui.sdk import hookimpl


@hookimpl
def target_adapter_targets() -> list[type]:
    # Imported here, so that running one built-in target loads none of the others.
    from admin_gui.builtin.console_dump.target import ConsoleDump
    from admin_gui.builtin.database.target import Database
    from admin_gui.builtin.files.target import Files
    from admin_gui.builtin.kafka.target import Kafka
    from admin_gui.builtin.message_queue.target import MessageQueue
    from admin_gui.builtin.web_service.target import WebService

    return [ConsoleDump, Database, Files, Kafka, MessageQueue, WebService]
