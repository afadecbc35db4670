"""The interface of a target, and the base class that gives each of its methods a default."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

from admin_gui.sdk.component import Component
from admin_gui.sdk.events import Command, Event
from admin_gui.sdk.parameters import Layout, Parameter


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
    """Override only what the target needs.

    Its data counts as durable when `commit` returns. A target that writes in batches also defines
    `flush(self, position: str)`: then its data counts as durable when that returns. One that stores the position
    with its data, and defines `stored_position(self) -> str | None` to return it, gets each transaction exactly once.
    One that defines `preview(self, events: list[Event]) -> str` gets a Preview button, which shows the text that it
    returns for each file's `create` and first records; `checking` is then true.
    The attributes below are read after `isServiceOkay`.
    """

    #: `flush` is called between transactions, once this many events wait. None: as soon as no more are at hand.
    batch_size: int | None = 1_000
    #: … or the first of them has waited this many seconds (not with a `batch_size` of None),
    batch_timeout: float = 1.0
    #: … or they come to about this many bytes of JSON,
    batch_bytes: int = 64 * 2**20
    #: … or the target has set this.
    flush_due: bool = False
    #: Seconds after which one call counts as hung, unless the operator sets another limit.
    call_time_limit: float = 60
    #: Set by the adapter before `stored_position`: what each of this target's positions begins with. It stays the
    #: same through a rename, and tells apart targets that share a store.
    position_owner: str = ""
    #: Set with it: the names that this target's sources have now, which tell a renamed source from a second one.
    source_names: Sequence[str] = ()
    #: Set with it: the names, in lower case, that the operator has confirmed although they may match nothing.
    confirmed_names: frozenset[str] = frozenset()
    #: Set with it: the `position_owner` of each target that this environment has had, and no longer has.
    retired_owners: frozenset[str] = frozenset()
    #: Set before the first event: whether that is the very first of its sources, as for a new target.
    starts_from_beginning: bool = False
    #: True during Try. The target really writes, but must store no position: `flush` gets the empty text, or the
    #: position that is stored already. It must also leave out whatever is meant to run once around a load.
    trying: bool = False

    def shares(self, file_name: str) -> bool:
        """Whether the operator has let several origins come under this file name. `event.origin` tells them apart."""
        return False

    def still_working(self) -> None:
        """Call this during a long wait: it renews the call's time limit, and raises if the adapter is stopping."""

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

    def all_delivered(self) -> None:
        """Every source of this target has ended, and all that they read is durable. A later run says so again."""
