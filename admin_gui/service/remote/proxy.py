"""Stands for any group of calls on a server."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable

from admin_gui.model.connection import CallCutOff, Unreachable
from admin_gui.model.consent import Consent, ConsentNeeded
from admin_gui.model.errors import Cancelled
from admin_gui.model.hosts import Server, ServerPath
from admin_gui.sdk.errors import AdminError
from admin_gui.service.marks import CallKind
from admin_gui.service.remote import carried_errors, connections, messages
from admin_gui.service.remote.call_description import CallDescription, describe, is_call
from admin_gui.service.remote.codec import Codec
from admin_gui.service.remote.connection import Connection
from admin_gui.service.remote.frames import ProtocolError
from admin_gui.service.request import HostCalls, Request


class RemoteCalls:
    """Has the same methods as a group, each of which makes its call on a server."""

    def __init__(
        self, group: type[HostCalls], server: Server, folder: ServerPath | None, request: Request
    ) -> None:
        self._group = group
        self._server = server
        self._folder = folder
        self._request = request

    def __getattr__(self, method_name: str) -> Callable[..., object]:
        if not is_call(self._group, method_name):
            raise AttributeError(f"{self._group.__name__} has no call {method_name}")
        description = describe(self._group, method_name)

        def call(*arguments: object, **keywords: object) -> object:
            remote_call = _RemoteCall(description, self._server, self._request)
            return remote_call.make(self._folder, description.by_name(arguments, keywords))

        return call


class _RemoteCall:
    """One call on a server, from its arguments to its outcome."""

    def __init__(self, description: CallDescription, server: Server, request: Request) -> None:
        self._description = description
        self._server = server
        self._request = request
        self._codec = Codec(server)
        # Anyone may be able to work out a token, so a server's must never answer another host.
        self._token_prefix = f"{server.url} "
        #: An `Inquiry` needs these, to ask what has come of a changing call that was cut off.
        self._call_id = ""
        self._notes_series = ""
        self._sent_at = 0.0

    def make(self, folder: ServerPath | None, arguments: dict[str, object]) -> object:
        """Returns or raises what the call does."""
        kind = self._description.kind
        if kind == CallKind.LOCAL_ONLY:
            raise AdminError(f"This works only on this machine, and not on {self._server}.")
        if kind == CallKind.CHANGING:
            self._call_id = os.urandom(16).hex()
        encoded = self._codec.encode_arguments(arguments)
        connection = connections.connect(self._server, self._request.cancel)
        message = messages.Call(
            number=connection.new_number(),
            name=self._description.name,
            folder=self._codec.encode(folder) if folder else None,
            arguments=encoded,
            consent=self._consent_for_server(),
            call_id=self._call_id,
        )
        self._notes_series = connection.notes_series
        self._sent_at = time.time()
        try:
            return self._ask(connection, message, self._request.cancel)
        except Unreachable as failure:
            if kind != CallKind.CHANGING:
                raise
            cut_off = CallCutOff(failure, self.find_out)
        if not connection.may_come_back:
            raise cut_off
        try:
            return self.find_out(self._request.cancel)
        except Cancelled:
            # It may be only the waiting that was cancelled, and not the call.
            raise cut_off from None

    def find_out(self, cancel: threading.Event | None = None) -> object:
        """Asks the server what has come of the call, and returns or raises that."""
        cancel = cancel or threading.Event()
        try:
            connection = connections.connect(self._server, cancel)
            age_seconds = abs(time.time() - self._sent_at)
            inquiry = messages.Inquiry(
                connection.new_number(), self._call_id, self._notes_series, age_seconds
            )
            return self._ask(connection, inquiry, cancel)
        except Unreachable as failure:
            raise CallCutOff(failure, self.find_out) from None

    def _ask(
        self,
        connection: Connection,
        message: messages.Call | messages.Inquiry,
        cancel: threading.Event,
    ) -> object:
        try:
            outcome = connection.ask(message, cancel, self._report)
            if isinstance(outcome, messages.Returned):
                return self._codec.decode(outcome.value, self._description.result_type)
            error = carried_errors.rebuilt(outcome)
        except ProtocolError as fault:
            raise connection.refuse(fault) from None
        if isinstance(error, ConsentNeeded):
            error.tokens = [self._token_prefix + token for token in error.tokens]
        raise error

    def _report(self, data: bytes) -> None:
        self._request.on_progress(self._codec.decode(data, self._description.progress_type))

    def _consent_for_server(self) -> Consent:
        consent = self._request.consent
        tokens = frozenset(token.removeprefix(self._token_prefix) for token in consent.tokens)
        return Consent(tokens, consent.reason)
