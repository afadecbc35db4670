"""Names the built-in types, with the hooks that any package can use."""

from importlib import import_module

from admin_gui.sdk import hookimpl

#: From each class to its module. They are imported on demand, so that running one type loads none
#: of the others.
_TARGETS = {
    "ConsoleDump": "console_dump.target",
    "Database": "database.target",
    "Files": "files.target",
    "Kafka": "kafka.target",
    "MessageQueue": "message_queue.target",
    "WebService": "web_service.target",
}
_SOURCES = {
    "EventFile": "event_file.source",
    "JmsSource": "jms.source",
    "KafkaSource": "kafka.source",
    "MessageQueueSource": "message_queue.source",
}


def class_named(name: str) -> type | None:
    """Imports one built-in class."""
    module = (_TARGETS | _SOURCES).get(name)
    if module is None:
        return None
    found: type = getattr(import_module(f"admin_gui.builtin.{module}"), name)
    return found


@hookimpl
def target_adapter_targets() -> list[type | None]:
    """Returns the built-in target classes."""
    return list(map(class_named, _TARGETS))


@hookimpl
def target_adapter_sources() -> list[type | None]:
    """Returns the built-in source classes."""
    return list(map(class_named, _SOURCES))
