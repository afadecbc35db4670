"""A Python target that passes each call on to a Java one, so that no worker need know of Java."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from admin_gui.environment.properties import complete, with_rows
from admin_gui.packages.java import SDK, jvm, packing, rows
from admin_gui.packages.java.object_building import EventSender
from admin_gui.packages.process.channel import scratch_folder
from admin_gui.sdk.component import split_words
from admin_gui.sdk.errors import AdminError, Permanent
from admin_gui.sdk.events import Command, Event
from admin_gui.sdk.field import Field
from admin_gui.sdk.parameters import Layout, Parameter
from admin_gui.sdk.properties import read_rows
from admin_gui.sdk.target import AbstractTarget

PROPERTIES_PROPERTY = "target.adapter.properties"
CHECKING_PROPERTY = "target.adapter.checking"
#: The operator sets it to true for targets that know that a missing field may be unchanged.
PARTIAL_RECORDS_PROPERTY = "target.adapter.partialRecords"

_COMMAND_CODES = {"refresh": "REFR", "drop": "DROP"}


class _FilePlan(NamedTuple):
    """Holds a file's plan, which is good for as long as its events have these very fields."""

    fields: Sequence[Field] | None
    plan: packing.TypePlan


class JavaTarget(AbstractTarget):
    """Stands for a Java target. `Jar` derives a class from it for each one."""

    java_class: ClassVar[str]
    #: The type's name, if the class gives none.
    title: ClassVar[str]

    def __init__(self) -> None:
        constructor = _plain_constructor(self.java_class)
        self._use(_call(constructor.newInstance))
        self._plans: dict[str, _FilePlan] = {}

    @staticmethod
    def announce_properties(path: Path) -> None:
        """Tells Java code where its properties file is."""
        jvm.java("java.lang.System").setProperty(PROPERTIES_PROPERTY, str(path))

    def getTargetTypeName(self) -> str:
        """Returns the name that the class gives, or else its jar's title or its own name."""
        name = _call(self._java.getTargetTypeName)
        return str(name or self.title or split_words(type(self).__name__))

    def getMetadata(self) -> Layout:
        """Returns the parameters that the class describes."""
        described = rows.plain(_call(self._java.getMetadata))
        return rows.layout(described, f"{type(self).__name__}.getMetadata")

    def getProperties(self) -> Sequence[Parameter]:
        """Returns the columns that the class describes."""
        described = rows.plain(_call(self._java.getProperties))
        # The target reads that file itself, and could not decrypt a secret.
        return rows.layout(described, f"{type(self).__name__}.getProperties", has_secrets=False)

    def setParameter(self, name: str, parameters: Mapping[str, Any]) -> None:
        """Passes the values on as text, and goes on with the target that is returned, if any."""
        self._offer_unsaved_rows()
        jvm.java("java.lang.System").setProperty(CHECKING_PROPERTY, str(self.checking).lower())
        texts = jvm.java("java.util.HashMap")()
        for key, text in rows.texts(parameters):
            texts.put(key, text)
        returned = _call(self._java.setParameter, name, texts)
        if returned is not None:
            self._use(returned)

    def isServiceOkay(self) -> bool:
        """Asks the Java target whether it can work."""
        return bool(_call(self._java.isServiceOkay))

    def create(self, event: Event) -> None:
        """Passes on a record that describes the file's fields."""
        self._send("create", event, packing.description(event.fields or (), event.key))

    def populate(self, event: Event) -> None:
        """Passes on a record of an initial state."""
        self._send("populate", event, event.plain_data())

    def insert(self, event: Event) -> None:
        """Passes on a new record."""
        self._send("insert", event, event.plain_data())

    def update(self, event: Event) -> None:
        """Passes on a changed record."""
        self._send("update", event, event.plain_data())

    def delete(self, event: Event) -> None:
        """Passes on a deleted record."""
        self._send("delete", event, event.plain_data())

    def commit(self, transaction_id: str | None) -> bool:
        """Ends a transaction, and returns the Java target's answer."""
        return bool(_call(self._java.commit, transaction_id or ""))

    def command(self, command: Command) -> None:
        """Passes on a command, under the code that Java targets know."""
        _call(
            self._java.command,
            _COMMAND_CODES.get(command.name, command.name),
            command.database_number or 0,
            command.file_number or 0,
            command.state,
            command.subscription,
            command.file_name,
            command.value,
        )

    def close(self) -> None:
        """Closes the Java target."""
        _call(self._java.close)

    def _use(self, instance: Any) -> None:
        # JPype's @ casts it, so that its own overloads cannot be taken for the interface's methods.
        self._java = jvm.java(f"{SDK}.IUserTarget") @ instance
        self._sender = EventSender(self._java)

    def _offer_unsaved_rows(self) -> None:
        """Points to a copy of the properties file if that lacks the rows in force, as in Test."""
        path = self.properties_path
        wanted = self.property_rows
        columns = self.getProperties()
        if not path or wanted is None or not columns:
            return
        saved = read_rows(path, [column.key for column in columns])
        if path.exists() and complete(saved, columns) == complete(wanted, columns):
            return
        copy = scratch_folder() / path.name
        copy.write_bytes(with_rows(path, wanted, columns))
        self.announce_properties(copy)

    def _send(self, operation: str, event: Event, record: dict[str, Any]) -> None:
        if event.unchanged and operation != "delete":
            _refuse_partial_record(event)
        known = self._plans.get(event.file_name)
        if known is None or known.fields is not event.fields:
            known = _FilePlan(event.fields, packing.plan_for(event.fields))
            self._plans[event.file_name] = known
        _call(self._sender.send, operation, packing.packed(event, record, known.plan))


def _plain_constructor(java_class: str) -> Any:
    loaded = _call(jvm.load_class, java_class)
    for constructor in _call(loaded.getConstructors):
        if constructor.getParameterCount() == 0:
            return constructor
    raise AdminError(
        "It has no public constructor without arguments. Take them as parameters, in setParameter."
    )


def _refuse_partial_record(event: Event) -> None:
    # The Java interface cannot tell an unchanged field from a null, so a target would erase it.
    if jvm.java("java.lang.Boolean").getBoolean(PARTIAL_RECORDS_PROPERTY):
        return
    raise Permanent(
        f"The source left {', '.join(event.unchanged):.200} out of a record of {event.file_name} "
        "as unchanged, which a Java target cannot tell from null. Leave those fields out (omit), "
        "or, if the target erases nothing that a record lacks, "
        f"add -D{PARTIAL_RECORDS_PROPERTY}=true to the JVM options (javaOptions)."
    )


def _call(method: Callable[..., Any], *arguments: Any) -> Any:
    """Calls into Java, and raises what that throws as a `ForeignError`."""
    try:
        return method(*arguments)
    except Exception as error:
        if isinstance(error, jvm.java("java.lang.Throwable")):
            raise jvm.failure(error) from None
        raise
