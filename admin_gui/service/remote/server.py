"""The server's side of a connection: `target-admin serve --stdio`."""

from __future__ import annotations

import contextlib
import os
import signal
import threading
import time
from collections.abc import Callable
from functools import partial

from admin_gui import __version__
from admin_gui.environment import accounts, user_folders
from admin_gui.model.hosts import HostPath
from admin_gui.sdk.errors import AdminError
from admin_gui.service.interface import EnvironmentService, Host
from admin_gui.service.marks import CallKind
from admin_gui.service.remote import carried_errors, messages
from admin_gui.service.remote.call_description import CallDescription, describe, is_call
from admin_gui.service.remote.call_notes import CallNotes
from admin_gui.service.remote.channel import ChannelClosed, RemoteChannel
from admin_gui.service.remote.codec import Codec
from admin_gui.service.remote.frames import ProtocolError
from admin_gui.service.remote.messages import Call, CallOutcome, Inquiry
from admin_gui.service.request import HostCalls, Request

#: After so long without a word, the caller counts as gone. sshd may take hours to notice that.
_SILENCE_SECONDS = 120
#: How long the process waits at its end for the reading calls that it has cancelled.
_CANCELLED_CALLS_SECONDS = 10

_SAME_VERSION_ADVICE = "Install the same version of the program on both machines."
_CODEC = Codec()


def serve_standard_streams() -> None:
    """Answers the calls on standard input, until that ends and those under way are done."""
    incoming = open(os.dup(0), "rb", buffering=0)  # noqa: SIM115 (the channel closes both)
    outgoing = open(os.dup(1), "wb", buffering=0)  # noqa: SIM115
    # Neither this process nor a child may touch the stream, or fail to print once ssh has gone.
    with open(os.devnull, "r+b") as nothing:
        for descriptor in (0, 1, 2):
            os.dup2(nothing.fileno(), descriptor)
    channel = RemoteChannel(incoming, outgoing)
    # On a thread, since the signal may come while this one holds a lock of the channel's.
    signal.signal(signal.SIGTERM, lambda *_: threading.Thread(target=channel.close).start())
    _Server(channel).run()


class _Task:
    """A call or an inquiry that is under way."""

    def __init__(self, number: int, channel: RemoteChannel, *, outlives_caller: bool) -> None:
        self.number = number
        self.cancel = threading.Event()
        self.is_over = threading.Event()
        self.outlives_caller = outlives_caller
        #: Whether the process waits for it after cancelling it, however long that takes.
        self.must_clean_up = False
        self._channel = channel
        #: Guards `_untaken_bytes` and `_is_caller_listening`, and tells of each change to them.
        self._progress_lock = threading.Condition()
        self._untaken_bytes = 0
        self._is_caller_listening = True

    def report(self, progress: object) -> None:
        """Sends progress, once the caller has caught up. It is dropped if nobody listens."""
        value = _CODEC.encode(progress)
        with self._progress_lock:
            self._progress_lock.wait_for(self._may_report)
            if not self._is_caller_listening:
                return
            self._untaken_bytes += len(value)
        with contextlib.suppress(ChannelClosed):
            self._channel.send(_CODEC.encode(messages.Progress(self.number, value)))

    def note_taken(self, byte_count: int) -> None:
        """Notes that the caller has dealt with some progress."""
        with self._progress_lock:
            self._untaken_bytes -= byte_count
            self._progress_lock.notify_all()

    def note_caller_gone(self) -> None:
        """Notes that nobody listens any longer."""
        with self._progress_lock:
            self._is_caller_listening = False
            self._progress_lock.notify_all()

    def _may_report(self) -> bool:
        return (
            self._untaken_bytes < messages.UNTAKEN_PROGRESS_BYTES or not self._is_caller_listening
        )


class _Server:
    """Makes each call that comes over a channel, on a thread of its own."""

    def __init__(self, channel: RemoteChannel) -> None:
        self._channel = channel
        self._notes = CallNotes(user_folders.data_folder() / "calls")
        #: Guards the tasks, so that none begins after the end has counted them.
        self._lock = threading.Lock()
        self._tasks: dict[int, _Task] = {}

    def run(self) -> None:
        """Returns once the channel has closed, and the calls that were under way have ended."""
        greeting = messages.Greeting(
            protocol=messages.PROTOCOL_VERSION,
            program=__version__,
            now=time.time(),
            utc_offset_seconds=time.localtime().tm_gmtoff,
            notes_series=self._notes.series,
        )
        with contextlib.suppress(ChannelClosed):
            self._channel.send(_CODEC.encode(greeting))
        self._channel.keep_alive(_SILENCE_SECONDS)
        threading.Thread(target=self._listen, name="listener", daemon=True).start()
        self._notes.remove_old()
        self._channel.closed.wait()
        self._end_tasks()

    def _listen(self) -> None:
        try:
            with contextlib.suppress(ProtocolError):
                for data in self._channel.messages():
                    self._receive(messages.read(data, messages.ToServer))
        finally:
            self._channel.close()

    def _receive(self, message: messages.ToServer) -> None:
        match message:
            case messages.Caller():
                accounts.act_for(message.account, message.machine)
            case Call():
                task = _Task(message.number, self._channel, outlives_caller=bool(message.call_id))
                self._begin(task, partial(self._make_call, message))
            case Inquiry():
                task = _Task(message.number, self._channel, outlives_caller=False)
                self._begin(task, partial(self._find_out, message))
            case _:
                self._steer(message)

    def _steer(self, message: messages.Cancel | messages.Abandon | messages.ProgressTaken) -> None:
        task = self._tasks.get(message.number)
        if task is None:
            return
        match message:
            case messages.Cancel():
                task.cancel.set()
            case messages.Abandon():
                task.cancel.set()
                task.note_caller_gone()
            case messages.ProgressTaken():
                task.note_taken(message.byte_count)

    def _begin(self, task: _Task, work: Callable[[_Task], CallOutcome]) -> None:
        with self._lock:
            if self._channel.closed.is_set():
                return
            self._tasks[task.number] = task
        threading.Thread(target=self._answer, args=(task, work), name="call", daemon=True).start()

    def _answer(self, task: _Task, work: Callable[[_Task], CallOutcome]) -> None:
        try:
            outcome = _outcome_or_error(partial(work, task))
            try:
                self._send_answer(task, outcome)
            except AdminError as too_large:
                self._send_answer(task, carried_errors.described(too_large))
        finally:
            with self._lock:
                self._tasks.pop(task.number, None)
            task.is_over.set()

    def _send_answer(self, task: _Task, outcome: CallOutcome) -> None:
        with contextlib.suppress(ChannelClosed):
            self._channel.send(_CODEC.encode(messages.Answer(task.number, outcome)))

    def _make_call(self, call: Call, task: _Task) -> CallOutcome:
        def make() -> CallOutcome:
            return _outcome_or_error(partial(_call_service, call, task))

        if call.call_id:
            return self._notes.make_once(call.call_id, make)
        return make()

    def _find_out(self, inquiry: Inquiry, task: _Task) -> CallOutcome:
        return self._notes.outcome_of(inquiry, task.cancel)

    def _end_tasks(self) -> None:
        with self._lock:
            tasks = list(self._tasks.values())
        for task in tasks:
            task.note_caller_gone()
            if not task.outlives_caller:
                task.cancel.set()
        deadline = time.monotonic() + _CANCELLED_CALLS_SECONDS
        for task in tasks:
            task.is_over.wait(max(0, deadline - time.monotonic()))
        for task in tasks:
            if task.outlives_caller or task.must_clean_up:
                task.is_over.wait()


def _outcome_or_error(work: Callable[[], CallOutcome]) -> CallOutcome:
    try:
        return work()
    except BaseException as error:  # even `SystemExit` must not leave the caller waiting
        return carried_errors.described(error)


def _call_service(call: Call, task: _Task) -> CallOutcome:
    request = Request(call.consent, task.cancel, task.report, is_remote=True)
    group, method_name = _find_call(call, request)
    description = describe(type(group), method_name)
    if description.kind == CallKind.LOCAL_ONLY:
        raise _no_such_call(call)
    task.must_clean_up = description.kind == CallKind.WHILE_CONNECTED
    result = getattr(group, method_name)(**_arguments(call, description))
    return messages.Returned(_CODEC.encode(result))


def _find_call(call: Call, request: Request) -> tuple[HostCalls, str]:
    """Returns the group and the method that a call names, if the interface has them."""
    group_name, _, method_name = call.name.partition(".")
    host = Host(request)
    service: Host | EnvironmentService = host
    if call.folder is not None:
        service = host.environment(_CODEC.decode(call.folder, HostPath))
    if not isinstance(getattr(type(service), group_name, None), property):
        raise _no_such_call(call)
    group = getattr(service, group_name)
    if not isinstance(group, HostCalls) or not is_call(type(group), method_name):
        raise _no_such_call(call)
    return group, method_name


def _arguments(call: Call, description: CallDescription) -> dict[str, object]:
    try:
        return _CODEC.decode_arguments(call.arguments, description.argument_types)
    except (KeyError, ProtocolError):
        raise AdminError(
            f"The server's call {call.name} takes other arguments. {_SAME_VERSION_ADVICE}"
        ) from None


def _no_such_call(call: Call) -> AdminError:
    return AdminError(f"The server has no call {call.name!r}. {_SAME_VERSION_ADVICE}")
