"""The interface of a target, and the base class that gives each of its methods a default."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from admin_gui.sdk.component import Component
from admin_gui.sdk.parameters import Layout, Parameter

if TYPE_CHECKING:
    from admin_gui.sdk.events import Command, Event


@runtime_checkable
class IUserTarget(Protocol):
    """A class with these methods, and a constructor that takes no argument, is a target."""

    def getTargetTypeName(self) -> str: ...
    def getMetadata(self) -> Layout: ...
    def getProperties(self) -> Sequence[Parameter]: ...
    def setParameter(self, name: str, parameters: Mapping[str, Any]) -> object: ...
    def isServiceOkay(self) -> bool: ...
    def create(self, event: Event) -> None: ...
    def populate(self, event: Event) -> None: ...
    def insert(self, event: Event) -> None: ...
    def update(self, event: Event) -> None: ...
    def delete(self, event: Event) -> None: ...
    def commit(self, transaction_id: str | None) -> bool | None: ...
    def command(self, command: Command) -> None: ...
    def close(self) -> None: ...


class AbstractTarget(Component):
    """Override only what the target needs."""

    def create(self, event: Event) -> None:
        """A file's description, in `event.fields` and `event.key`."""

    def populate(self, event: Event) -> None:
        """A record of the initial state."""

    def insert(self, event: Event) -> None:
        """A new record."""

    def update(self, event: Event) -> None:
        """A changed record, whole, with the old one in `event.before` where the source has it."""

    def delete(self, event: Event) -> None:
        """A deleted record, of which `event.data` holds at least the key."""

    def commit(self, transaction_id: str | None) -> bool | None:
        """The end of a transaction. False or an exception is a failure."""
        return True

    def command(self, command: Command) -> None:
        """Any command of the replicator, such as `refresh`."""
