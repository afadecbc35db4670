"""Merges the subscriptions to this machine and to each server, for the window's thread."""

from __future__ import annotations

import collections
import threading
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from admin_gui.gui.app.background import Background
from admin_gui.gui.app.giving_way import GivingWay
from admin_gui.gui.app.subscription_client import LocalClient, SubscriptionClient
from admin_gui.model.contact import Contact
from admin_gui.model.hosts import HostPath, Server, server_of
from admin_gui.model.watching import Attention, Interest, Update

if TYPE_CHECKING:
    from admin_gui.gui.app.server_client import ServerClient

#: How long closing waits for the scans under way to be ended.
_CLOSING_SECONDS = 2


class AwaitedAnswer(NamedTuple):
    """Holds what a host was told, and who gets its answer."""

    client: SubscriptionClient
    attention: Attention

    def wait(self, cancel: threading.Event | None = None) -> None:
        """Returns once the answer has arrived, or none will. Not for the window's thread."""
        self.client.wait_for(self.attention, cancel)

    @property
    def is_next(self) -> bool:
        """Whether the host has been told nothing since, and the subscription is the same."""
        return self.client.will_answer(self.attention)


class Subscriptions:
    """Tells each host its part of what the window shows. None stands for this machine."""

    def __init__(
        self,
        local_subscription: str,
        background: Background,
        on_update: Callable[[Server | None, Update], object],
        on_contact: Callable[[Server, Contact], object],
    ) -> None:
        self._background = background
        self._on_update = on_update
        self._on_contact = on_contact
        #: What has come from the hosts, and waits for the window's thread.
        self._arrived: collections.deque[Callable[[], object]] = collections.deque()
        self._giving_way = GivingWay(background)
        self._local = LocalClient(
            local_subscription,
            partial(self._arrive, on_update, None),
            self._raise_later,
            self._giving_way.give_way,
        )
        self._servers: dict[Server, ServerClient] = {}
        self._folders_on_servers: list[HostPath] = []
        self._shown = Interest()
        self._number = 0
        self._is_started = False
        self._is_closed = False

    def start(self) -> None:
        """Begins to follow, unless it has."""
        if not self._is_started:
            self._is_started = True
            self._tell_all()

    def close(self) -> None:
        """Ends every subscription."""
        self._is_closed = True
        self._giving_way.close()
        clients = [self._local, *self._servers.values()]
        for client in clients:
            client.stop()
        deadline = time.monotonic() + _CLOSING_SECONDS
        for client in clients:
            client.join(max(0, deadline - time.monotonic()))

    def show(self, shown: Interest) -> None:
        """Says what the window shows, on whichever hosts."""
        self._shown = shown
        self._tell_all()

    def follow_on_servers(self, folders: Iterable[HostPath]) -> None:
        """Says which environments on servers are listed."""
        self._folders_on_servers = list(folders)
        wanted = {server_of(folder) for folder in self._folders_on_servers}
        for server in self._servers.keys() - wanted:
            self._servers.pop(server).stop()
        self._tell_all()

    def retry(self, server: Server) -> None:
        """Has an unreachable server tried again at once."""
        if server in self._servers:
            self._servers[server].retry()

    def ask(self, server: Server | None, touched: HostPath | None) -> AwaitedAnswer:
        """Asks a host for all that has changed, and to look harder at one environment."""
        answer = self.prepare(server, touched)
        self._background.run(partial(answer.client.send, answer.attention))
        return answer

    def prepare(self, server: Server | None, touched: HostPath | None) -> AwaitedAnswer:
        """Does what `ask` does, but leaves it to a call to carry the question."""
        self.start()
        if server not in self._servers:
            server = None
        if server_of(touched) != server:
            touched = None
        client = self._local if server is None else self._servers[server]
        self._number += 1
        interest = replace(self._interest_in(server), number=self._number, touched=touched)
        return AwaitedAnswer(client, client.note(interest))

    def deliver(self) -> None:
        """Hands over what has arrived. The window's thread calls it."""
        while self._arrived and not self._is_closed:
            self._arrived.popleft()()

    def _tell_all(self) -> None:
        if not self._is_started or self._is_closed:
            return
        for server in map(server_of, self._folders_on_servers):
            if server is not None and server not in self._servers:
                self._servers[server] = self._client_for(server)
        for server, client in [(None, self._local), *self._servers.items()]:
            if replace(client.interest, number=0, touched=None) != self._interest_in(server):
                self.ask(server, None)
            client.start()

    def _client_for(self, server: Server) -> ServerClient:
        # Imported on first use, to keep the window's start quick.
        from admin_gui.gui.app.server_client import ServerClient

        def unless_dropped(take: Callable[..., object], news: object) -> None:
            if self._servers.get(server) is client:
                take(server, news)

        client = ServerClient(
            server,
            partial(self._arrive, unless_dropped, self._on_update),
            partial(self._arrive, unless_dropped, self._on_contact),
        )
        return client

    def _interest_in(self, server: Server | None) -> Interest:
        shown = self._shown
        is_on_show = shown.shown is not None and server_of(shown.shown) == server
        return Interest(
            shown=shown.shown if is_on_show else None,
            wants_figures=shown.wants_figures and is_on_show,
            edited=[each for each in shown.edited if server_of(each[0]) == server],
            wants_all_figures=shown.wants_all_figures,
            folders=[each for each in self._folders_on_servers if server_of(each) == server],
        )

    def _arrive(self, take: Callable[..., object], *news: object) -> None:
        self._arrived.append(partial(take, *news))
        self._background.post(self.deliver)

    def _raise_later(self, error: Exception) -> None:
        def raise_it() -> None:
            raise error  # the window shows and logs an error that nothing catches

        self._background.post(raise_it)
