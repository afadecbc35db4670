"""The interface of a target, and the base class that gives each of its methods a default."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

from admin_gui.sdk.component import Component
from admin_gui.sdk.events import Command, Event
from admin_gui.sdk.load import Load
from admin_gui.sdk.parameters import Layout, Parameter


@runtime_checkable
class IUserTarget(Protocol):
    """A class with these methods, and a constructor that takes no argument, is a target."""

    def getTargetTypeName(self) -> str:
        """Returns the name under which this type is offered."""

    def getMetadata(self) -> Layout:
        """Returns the parameters, from which the editor is drawn."""

    def getProperties(self) -> Sequence[Parameter]:
        """Returns the columns of the property table."""

    def setParameter(self, name: str, parameters: Mapping[str, Any]) -> object:
        """Takes the target's name, and its typed and validated values by key."""

    def isServiceOkay(self) -> bool:
        """Tells whether the target can work."""

    def create(self, event: Event) -> None:
        """Takes a file's description, in `event.fields` and `event.key`."""

    def populate(self, event: Event) -> None:
        """Takes a record of the initial state."""

    def insert(self, event: Event) -> None:
        """Takes a new record."""

    def update(self, event: Event) -> None:
        """Takes a changed record, with the old one in `event.before` where the source has it."""

    def delete(self, event: Event) -> None:
        """Takes a deleted record, of which `event.data` holds at least the key."""

    def commit(self, transaction_id: str | None) -> bool | None:
        """Ends a transaction. False or an exception is a failure."""

    def command(self, command: Command) -> None:
        """Takes any command of the replicator, such as `refresh`."""

    def close(self) -> None:
        """Lets go of what the target holds, also after a start that has failed."""


class UnconnectedPreview(str):
    """Marks the text of a preview that could not connect. The window then repeats no login."""

    __slots__ = ()


class AbstractTarget(Component):
    """Gives each method of a target a default, so that a subclass overrides only what it needs.

    Its data counts as durable when `commit` returns. These methods are optional:

    - `flush(self, position: str)`, for a target that writes in batches. Its data then counts as
      durable when that returns.
    - `stored_position(self) -> str | None`, for one that stores the position with its data. It then
      gets each transaction exactly once.
    - `look_for_losses(self)`, which is called every few seconds while no events come, so that it
      can call `needs_load`.
    - `preview(self, events: list[Event]) -> str`, for a Preview button. That shows the text that it
      returns for each file's `create` and first records, while `checking` is true.

    The attributes below are read after `isServiceOkay`.
    """

    #: Whether it holds each record's present state, and not a history. If that depends on its
    #: parameters, this is a condition as in `visible_when`. It is read when the class is scanned.
    mirrors: bool | Mapping[str, Any] = False

    #: `flush` is called between transactions, once this many events wait. With None, it is called
    #: as soon as no more are at hand.
    batch_size: int | None = 1_000
    #: It is also called once the first of them has waited this many seconds, unless `batch_size`
    #: is None.
    batch_timeout: float = 1.0
    #: It is also called once they come to about this many bytes of JSON.
    batch_bytes: int = 64 * 2**20
    #: It is also called when the target has set this.
    flush_due: bool = False
    #: Seconds after which one call counts as hung, unless the operator sets another limit.
    call_time_limit: float = 60

    # The adapter sets the next four before it calls `stored_position`.
    #: What each of this target's positions begins with. It stays the same through a rename, and
    #: tells apart targets that share a store.
    position_owner: str = ""
    #: The names that this target's sources have now, which tell a renamed source from a second one.
    source_names: Sequence[str] = ()
    #: The names, in lower case, that the operator has confirmed although they may match nothing.
    confirmed_names: frozenset[str] = frozenset()
    #: The `position_owner` of each target that this environment has had, and no longer has.
    retired_owners: frozenset[str] = frozenset()

    #: Set before the first event: whether that is the very first of its sources.
    starts_from_beginning: bool = False
    #: True during Try. The target really writes, but must store no position: `flush` gets the empty
    #: text, or the position that is stored already. It must also leave out whatever is meant to
    #: run once around a load.
    trying: bool = False
    #: The load that the events belong to. None while they are the sources' own.
    load: Load | None = None

    def shares(self, file_name: str) -> bool:
        """Tells whether the operator has let several origins come under this file name.

        `event.origin` tells them apart.
        """
        return False

    def is_former_name(self, file_name: str) -> bool:
        """Tells whether the mapping has taken a name from a file, and given it to no other."""
        return False

    def still_working(self) -> None:
        """Renews the call's time limit, and raises if the adapter is stopping.

        Call it during a long wait.
        """

    def needs_load(self, file_name: str, reason: str) -> None:
        """Tells the adapter that what it had written of a file is gone. `reason` is a sentence.

        The adapter remembers it before this returns.
        """

    def report_left_over(self, file_name: str, count: int | None) -> None:
        """Tells the adapter how many records a reload's `refresh` has neither removed nor met.

        None says that they cannot be told from those of other writers.
        """

    def create(self, event: Event) -> None:
        """Takes a file's description, in `event.fields` and `event.key`."""

    def populate(self, event: Event) -> None:
        """Takes a record of the initial state."""

    def insert(self, event: Event) -> None:
        """Takes a new record."""

    def update(self, event: Event) -> None:
        """Takes a changed record, with the old one in `event.before` where the source has it."""

    def delete(self, event: Event) -> None:
        """Takes a deleted record, of which `event.data` holds at least the key."""

    def commit(self, transaction_id: str | None) -> bool | None:
        """Ends a transaction. False or an exception is a failure."""
        return True

    def command(self, command: Command) -> None:
        """Takes any command of the replicator, such as `refresh`."""

    def load_finished(self) -> None:
        """Learns that all of its `load` is durable. After a crash it may be told again."""

    def all_delivered(self) -> None:
        """Learns that all its sources have ended, and that all they read is durable.

        A later run says so again.
        """
