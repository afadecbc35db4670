"""The adapter's child that makes one call for another program."""

from __future__ import annotations

import contextlib
import importlib
import inspect
import os
import sys
import threading
from multiprocessing import AuthenticationError
from multiprocessing.connection import Listener
from typing import TYPE_CHECKING

from admin_gui.adapter.supervisor.call_workers import CALL_WORKER, CallJob, Connected, Listening
from admin_gui.environment import accounts
from admin_gui.model import consent
from admin_gui.packages.process.channel import Channel
from admin_gui.service.remote import carried_errors
from admin_gui.service.remote.call_description import describe
from admin_gui.service.remote.codec import Codec
from admin_gui.service.remote.messages import Progress, Returned
from admin_gui.service.request import Request
from admin_gui.service.under_adapter.messages import AdapterCall, FromWorker

if TYPE_CHECKING:
    from multiprocessing.connection import _ConnectionBase as Connection

PROTOCOL = CALL_WORKER
_CODEC = Codec()


def work(job: CallJob, channel: Channel[None, Listening | Connected]) -> None:
    """Waits for the caller, and makes its call."""
    with Listener(_new_address(), authkey=job.ticket.encode()) as listener:
        channel.send(Listening(os.fsdecode(listener.address)))
        connection = _accept(listener)
    channel.send(Connected())
    _Caller(connection).serve()


def _new_address() -> str | None:
    if sys.platform == "linux":
        # This names no file, since a unit may have a /tmp of its own.
        return f"\0target-admin-{os.urandom(16).hex()}"
    return None


def _accept(listener: Listener) -> Connection:
    while True:
        with contextlib.suppress(AuthenticationError, EOFError, ConnectionError):
            return listener.accept()


class _Caller:
    """The program at the other end."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._cancel = threading.Event()
        self._sending = threading.Lock()

    def serve(self) -> None:
        """Makes its call, and tells it the outcome."""
        call = _CODEC.decode(self._connection.recv_bytes(), AdapterCall)
        listening = threading.Thread(target=self._listen, daemon=True)
        listening.start()
        try:
            self._send(Returned(_CODEC.encode(self._make(call))))
        except Exception as error:
            self._send(carried_errors.described(error))
        # The end of this process could take the answer with it.
        listening.join()

    def _make(self, call: AdapterCall) -> object:
        with contextlib.suppress(OSError):  # it may be closed to the adapter's account
            os.chdir(str(call.working_folder))
        accounts.act_as(call.account)
        consent.use_token_key(call.token_key)
        request = Request(call.consent, self._cancel, self._report, is_remote=call.is_remote)
        group_class = getattr(importlib.import_module(call.module_name), call.group_name)
        types = describe(group_class, call.method_name).argument_types
        given = _CODEC.decode_arguments(call.arguments, types)
        method = inspect.unwrap(getattr(group_class, call.method_name))
        return method(group_class(call.folder, request), **given)

    def _listen(self) -> None:
        """Cancels the call at the caller's word, or once it is gone. Returns then."""
        with contextlib.suppress(OSError, EOFError):
            while self._connection.recv_bytes():
                self._cancel.set()
        self._cancel.set()

    def _report(self, progress: object) -> None:
        self._send(Progress(0, _CODEC.encode(progress)))

    def _send(self, message: FromWorker) -> None:
        with self._sending, contextlib.suppress(OSError):
            self._connection.send_bytes(_CODEC.encode(message))
