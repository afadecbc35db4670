"""A Python target that passes each call on to a Java one, so that no worker need know the difference."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from admin_gui.environment.properties import complete, with_rows
from admin_gui.packages.java import SDK, jvm, object_building, packing, rows
from admin_gui.packages.process.channel import scratch_folder
from admin_gui.sdk.component import split_words
from admin_gui.sdk.errors import AdminError, Permanent
from admin_gui.sdk.events import Command, Event, Field
from admin_gui.sdk.parameters import Layout, Parameter
from admin_gui.sdk.properties import read_rows
from admin_gui.sdk.target import AbstractTarget

PROPERTIES_PROPERTY = "target.adapter.properties"
CHECKING_PROPERTY = "target.adapter.checking"
#: The operator sets it to true for targets that take a missing field for one that may not have changed.
PARTIAL_RECORDS_PROPERTY = "target.adapter.partialRecords"
_CODES = {"refresh": "REFR", "drop": "DROP"}


class JavaTarget(AbstractTarget):
    java_class: ClassVar[str]
    #: The type's name, if the class gives none.
    title: ClassVar[str]

    def __init__(self) -> None:
        loaded = _call(jvm.load_class, self.java_class)
        constructor = next(
            (each for each in _call(loaded.getConstructors) if not each.getParameterCount()), None
        )
        if constructor is None:
            raise AdminError(
                "It has no public constructor without arguments. Take them as parameters, in setParameter."
            )
        self._use(_call(constructor.newInstance))
        self._plans: dict[str, tuple[Sequence[Field] | None, packing.Plan]] = {}

    def _use(self, instance: Any) -> None:
        # Seen as the interface, its own overloads cannot be mistaken for that one's methods.
        self._java = jvm.java(f"{SDK}.IUserTarget") @ instance
        self._delivery = object_building.Delivery(self._java)

    @staticmethod
    def announce_properties(path: Path) -> None:
        jvm.java("java.lang.System").setProperty(PROPERTIES_PROPERTY, str(path))

    def getTargetTypeName(self) -> str:
        return str(
            _call(self._java.getTargetTypeName) or self.title or split_words(type(self).__name__)
        )

    def getMetadata(self) -> Layout:
        return rows.layout(
            rows.plain(_call(self._java.getMetadata)), f"{type(self).__name__}.getMetadata"
        )

    def getProperties(self) -> Sequence[Parameter]:
        # The target reads that file itself, and could not decrypt a secret.
        described = rows.plain(_call(self._java.getProperties))
        return rows.layout(described, f"{type(self).__name__}.getProperties", has_secrets=False)

    def setParameter(self, name: str, parameters: Mapping[str, Any]) -> None:
        self._offer_rows()
        jvm.java("java.lang.System").setProperty(CHECKING_PROPERTY, str(self.checking).lower())
        texts = jvm.java("java.util.HashMap")()
        for key, text in rows.texts(parameters):
            texts.put(key, text)
        if (returned := _call(self._java.setParameter, name, texts)) is not None:
            self._use(returned)

    def _offer_rows(self) -> None:
        """Where the rows in force are not those in the file, as in Test before a save, point to a copy with them."""
        path, wanted, columns = self.properties_path, self.property_rows, self.getProperties()
        if path and wanted is not None and columns:
            saved = read_rows(path, [column.key for column in columns])
            if not path.exists() or complete(saved, columns) != complete(wanted, columns):
                (copy := scratch_folder() / path.name).write_bytes(with_rows(path, wanted, columns))
                self.announce_properties(copy)

    def isServiceOkay(self) -> bool:
        return bool(_call(self._java.isServiceOkay))

    def create(self, event: Event) -> None:
        self._hand("create", event, packing.description(event.fields or (), event.key))

    def populate(self, event: Event) -> None:
        self._hand("populate", event, event.plain_data())

    def insert(self, event: Event) -> None:
        self._hand("insert", event, event.plain_data())

    def update(self, event: Event) -> None:
        self._hand("update", event, event.plain_data())

    def delete(self, event: Event) -> None:
        self._hand("delete", event, event.plain_data())

    def commit(self, transaction_id: str | None) -> bool:
        return bool(_call(self._java.commit, transaction_id or ""))

    def command(self, command: Command) -> None:
        code = _CODES.get(command.name, command.name)
        where = command.database_number or 0, command.file_number or 0
        _call(
            self._java.command,
            code,
            *where,
            command.state,
            command.subscription,
            command.file_name,
            command.value,
        )

    def close(self) -> None:
        _call(self._java.close)

    def _hand(self, operation: str, event: Event, record: dict[str, Any]) -> None:
        if event.unchanged and operation != "delete":
            _refuse_partial_record(event)
        known = self._plans.get(event.file_name)
        if known is None or known[0] is not event.fields:
            known = self._plans[event.file_name] = event.fields, packing.plan(event.fields)
        _call(self._delivery.send, operation, packing.packed(event, record, known[1]))


def _refuse_partial_record(event: Event) -> None:
    """The Java interface cannot tell an unchanged field from a null, so a target would erase it."""
    if not jvm.java("java.lang.Boolean").getBoolean(PARTIAL_RECORDS_PROPERTY):
        raise Permanent(
            f"The source left {', '.join(event.unchanged):.200} out of a record of {event.file_name} as unchanged, "
            "which a Java target cannot tell from null. Leave those fields out (omit), or, if the target erases "
            f"nothing that a record lacks, add -D{PARTIAL_RECORDS_PROPERTY}=true to the JVM options (javaOptions)."
        )


def _call(method: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return method(*arguments)
    except Exception as error:
        if isinstance(error, jvm.java("java.lang.Throwable")):
            raise jvm.failure(error) from None
        raise
