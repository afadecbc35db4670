"""Follows a server's environments, and connects again whenever the connection breaks."""

from __future__ import annotations

import contextlib
import logging
import os
import threading
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from admin_gui.gui.app.subscription_client import SubscriptionClient
from admin_gui.model.connection import Unreachable
from admin_gui.model.contact import Contact, ContactState
from admin_gui.model.errors import Cancelled
from admin_gui.model.hosts import Server
from admin_gui.model.watching import Attention, Update
from admin_gui.service import Host, Request

#: The pause between two attempts doubles from the first to the longest.
FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 15.0
#: With its connection closed, the thread has nothing left to wait for.
_ENDING_SECONDS = 5

log = logging.getLogger(__name__)


class ServerClient(SubscriptionClient):
    """Tells of each update, and of each change of the `Contact`, in the order of their coming."""

    def __init__(
        self,
        server: Server,
        on_update: Callable[[Update], object],
        on_contact: Callable[[Contact], object],
    ) -> None:
        super().__init__(on_update)
        self._server = server
        self._on_contact = on_contact
        self._contact = Contact(ContactState.CONNECTING)
        self._pause = FIRST_PAUSE_SECONDS
        self._pause_ended = threading.Event()

    def stop(self) -> None:
        """Also ends the connection."""
        super().stop()
        self._pause_ended.set()

    def join(self, seconds: float) -> None:
        """Gives it a moment to end, and then closes a connection that does not answer."""
        from admin_gui.service.remote import connections

        super().join(seconds)
        if self._thread.is_alive():
            connections.disconnect(self._server)
            super().join(_ENDING_SECONDS)

    def retry(self) -> None:
        """Makes the next attempt at once, also where the window would make none unasked."""
        self._pause_ended.set()

    def send(self, attention: Attention) -> None:
        """Tells the server what the window shows. With no subscription, the next begins with it."""
        if not attention.subscription:
            return
        # The subscription has the same connection, and so tells of its loss.
        with contextlib.suppress(Unreachable):
            watching = Host().at(self._server).watching
            watching.attend(attention.subscription, attention.interest)

    def _run(self) -> None:
        # Imported on this thread, to keep the window's start quick.
        from admin_gui.service.remote import connections

        is_asked = False
        while not self._cancel.is_set():
            if is_asked or self._is_trying_unasked or connections.has_tried(self._server):
                self._follow()
            if self._cancel.is_set():
                break
            is_asked = self._pause_ended.wait(self._pause)
            if is_asked:
                self._pause_ended.clear()
            self._pause = min(2 * self._pause, LONGEST_PAUSE_SECONDS)
        connections.disconnect(self._server)

    @property
    def _is_trying_unasked(self) -> bool:
        return self._contact.state != ContactState.UNREACHABLE or self._contact.is_retried

    def _follow(self) -> None:
        """Follows until the connection breaks, and then says why."""
        from admin_gui.service.remote import connections

        connection = None
        try:
            # After a failure that needs the user, this raises it again and starts no ssh.
            connection = connections.connect(self._server, self._cancel)
            clock = connection.clock
            connected = Contact(
                ContactState.CONNECTED,
                ahead_seconds=clock.ahead_seconds,
                utc_offset_seconds=clock.utc_offset_seconds,
            )
            self._subscribe(connected)
            reason = f"{self._server} has stopped telling of its environments."
            is_retried = True
        except Cancelled:
            return
        except Unreachable as error:
            reason = str(error)
            is_retried = error.reason.may_pass
        except Exception as error:
            log.error("Following %s has failed.", self._server, exc_info=error)
            reason = f"{self._server} cannot be followed: {error}"
            is_retried = True
        contact = self._contact
        if connection is not None and contact.is_connected:
            contact = replace(contact, last_heard=connection.last_heard)
        with self._progress:
            self._subscription = ""
        state = ContactState.UNREACHABLE
        self._tell(replace(contact, state=state, reason=reason, is_retried=is_retried))
        self._lose()

    def _subscribe(self, connected: Contact) -> None:
        first = Attention(os.urandom(8).hex(), self._interest)
        request = Request(cancel=self._cancel, on_progress=partial(self._take, first, connected))
        Host(request).at(self._server).watching.follow_folders(first.subscription, first.interest)

    def _take(self, first: Attention, connected: Contact, update: Update) -> None:
        if self._subscription:
            self._receive(update)
            return
        # The first has every environment and run state, so nothing that is old passes for new.
        self._on_update(update)
        with self._progress:
            self._subscription = first.subscription
            self._is_lost = False
            latest = Attention(self._subscription, self._interest)
        self._pause = FIRST_PAUSE_SECONDS
        self._tell(connected)
        self._receive(Update(answers=update.answers))
        if latest != first:
            self.send(latest)

    def _tell(self, contact: Contact) -> None:
        if contact != self._contact and not self._cancel.is_set():
            log.info("%s: %s. %s", self._server, contact.state, contact.reason)
            self._contact = contact
            self._on_contact(contact)
