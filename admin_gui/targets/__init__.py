"""Built-in targets."""

from admin_gui.sdk import hookimpl


@hookimpl
def target_adapter_targets() -> list[type]:
    # Imported here, so that running one built-in target loads none of the others.
    from admin_gui.targets.console_dump import ConsoleDump
    from admin_gui.targets.database import Database
    from admin_gui.targets.files import Files
    from admin_gui.targets.kafka import Kafka
    from admin_gui.targets.message_queue import MessageQueue
    from admin_gui.targets.web_service import WebService

    return [ConsoleDump, Database, Files, Kafka, MessageQueue, WebService]
