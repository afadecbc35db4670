"""The caller's side of a call that the adapter makes."""

from __future__ import annotations

import contextlib
import secrets
from multiprocessing.connection import Client
from pathlib import Path
from typing import TYPE_CHECKING, Any

from admin_gui.adapter.status.status_file import read_status
from admin_gui.adapter.supervisor import control_client
from admin_gui.adapter.supervisor.control_requests import CallRequest
from admin_gui.environment import accounts
from admin_gui.model import consent
from admin_gui.model.status import AdapterState
from admin_gui.sdk.errors import AdminError
from admin_gui.service.remote import carried_errors
from admin_gui.service.remote.call_description import CallDescription, describe
from admin_gui.service.remote.codec import Codec
from admin_gui.service.remote.messages import Progress, Raised
from admin_gui.service.request import EnvironmentCalls, Request
from admin_gui.service.under_adapter.messages import CANCEL, AdapterCall, FromWorker

if TYPE_CHECKING:
    from multiprocessing.connection import _ConnectionBase as Connection

_CODEC = Codec()
_POLL_SECONDS = 0.1


def connect(folder: Path) -> Connection | None:
    """Has the adapter start a worker, and connects to it. None if the adapter is stopping."""
    ticket = secrets.token_hex()
    try:
        address = str(control_client.ask(folder, CallRequest(ticket)))
        return Client(address, authkey=ticket.encode())
    except (AdminError, OSError, EOFError) as error:
        if read_status(folder).state != AdapterState.RUNNING:
            return None
        if isinstance(error, AdminError):
            raise
        raise AdminError(f"Cannot reach the adapter's process for this: {error}.") from None


def make_call(
    connection: Connection,
    group: EnvironmentCalls,
    method_name: str,
    arguments: tuple[object, ...],
    keywords: dict[str, object],
) -> Any:
    """Returns or raises what the call does in the worker, and closes the connection."""
    description = describe(type(group), method_name)
    given = description.by_name(arguments, keywords)
    request = group._request
    with connection:
        call = AdapterCall(
            module_name=type(group).__module__,
            group_name=type(group).__name__,
            method_name=method_name,
            folder=group._folder,
            arguments=_CODEC.encode_arguments(given),
            consent=request.consent,
            is_remote=request.is_remote,
            working_folder=_working_folder(group._folder),
            account=accounts.account(),
            token_key=consent.token_key(),
        )
        return _Exchange(connection, request).outcome_of(call, description)


def _working_folder(otherwise: Path) -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:
        return otherwise


class _Exchange:
    """Sends one call, and passes on its progress and its cancelling."""

    def __init__(self, connection: Connection, request: Request) -> None:
        self._connection = connection
        self._request = request
        self._is_cancel_sent = False

    def outcome_of(self, call: AdapterCall, description: CallDescription) -> Any:
        """Returns the call's result, or raises its error."""
        self._send(_CODEC.encode(call))
        message = self._receive()
        while isinstance(message, Progress):
            self._request.on_progress(_CODEC.decode(message.value, description.progress_type))
            message = self._receive()
        if isinstance(message, Raised):
            raise carried_errors.rebuilt(message)
        return _CODEC.decode(message.value, description.result_type)

    def _send(self, data: bytes) -> None:
        # A worker that is gone shows in `_receive`, after any answer that it has sent.
        with contextlib.suppress(OSError):
            self._connection.send_bytes(data)

    def _receive(self) -> FromWorker:
        try:
            self._pass_on_cancel()
            while not self._connection.poll(_POLL_SECONDS):
                self._pass_on_cancel()
            data = self._connection.recv_bytes()
        except (OSError, EOFError):
            raise AdminError("The adapter, which was doing this, has stopped meanwhile.") from None
        message: FromWorker = _CODEC.decode(data, FromWorker)
        return message

    def _pass_on_cancel(self) -> None:
        if self._request.cancel.is_set() and not self._is_cancel_sent:
            self._is_cancel_sent = True
            self._send(CANCEL)
