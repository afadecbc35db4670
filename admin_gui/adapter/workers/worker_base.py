"""What the workers of sources and of targets share: their start, their end, and their orders."""

from __future__ import annotations

import contextlib
import logging
import queue
import threading
from collections.abc import Iterator

from admin_gui.adapter.log.log_file import RECORD
from admin_gui.adapter.workers import messages
from admin_gui.adapter.workers.connection_errors import is_of_connection
from admin_gui.adapter.workers.messages import FailureDetails, Order, WorkerReport
from admin_gui.model.failure_causes import FailureCause
from admin_gui.model.startup import StartupState
from admin_gui.packages.launch import Launch
from admin_gui.packages.loading import lifecycle
from admin_gui.packages.process import failures
from admin_gui.packages.process.channel import Channel
from admin_gui.sdk.errors import LoginRefused, SettingNeeded
from admin_gui.sdk.reader import ReadContext

log = logging.getLogger("target_adapter")


class _RecordFormatter(logging.Formatter):
    """Marks each line with its level, by which the supervisor tells it from what is printed."""

    def format(self, record: logging.LogRecord) -> str:
        lines = super().format(record).splitlines()
        return "\n".join(f"{RECORD}{record.levelname} {line}" for line in lines)


class WorkerBase:
    """Runs one source or target from its constructor to `close`."""

    hosted: lifecycle.HostedComponent

    def __init__(self, launch: Launch, channel: Channel[Order, WorkerReport]) -> None:
        self.launch = launch
        self.send = channel.send
        #: Set while an order waits. The loops look at it between transactions or reads.
        self.has_news = threading.Event()
        #: Is filled in as a failure is understood, and sent with it.
        self.failure_details = FailureDetails()
        self._channel = channel
        self._orders: queue.SimpleQueue[Order] = queue.SimpleQueue()
        handler = logging.StreamHandler()
        handler.setFormatter(_RecordFormatter())
        logging.basicConfig(handlers=[handler])
        log.setLevel(logging.INFO)

    def on_order(self, order: Order) -> None:
        """Is told of each order as it comes, on another thread."""

    def take_orders(self) -> list[Order]:
        """Returns the orders that have come, after answering those that ask for a check."""
        self.has_news.clear()
        orders = []
        while not self._orders.empty():
            order = self._orders.get()
            if isinstance(order, messages.CheckService):
                self.send(messages.ServiceChecked(self._service_fault()))
            orders.append(order)
        return orders

    @property
    def has_failed(self) -> bool:
        """Whether anything has gone wrong since the instance was hosted."""
        return self.hosted.has_failed

    @contextlib.contextmanager
    def started(self, context: ReadContext | None = None) -> Iterator[bool]:
        """Starts the instance, gives whether it came up, and closes it whatever happens."""
        threading.Thread(target=self._listen, name="orders", daemon=True).start()
        self.hosted = lifecycle.make(
            self.launch, on_step=self._on_step, on_warning=self._on_warning
        )
        if context is not None:
            self.hosted.context = context
        try:
            yield lifecycle.start(self.hosted).state == StartupState.ACTIVE and not self.has_failed
        finally:
            self._close()

    def explain_failure(self) -> None:
        """Completes `failure_details`, just before they are sent."""
        self.failure_details.is_final = self.hosted.context.error is not None
        self.failure_details.is_login_refused = isinstance(self.hosted.error, LoginRefused)
        if is_of_connection(self.hosted.error):
            self.failure_details.cause = FailureCause.CONNECTION
        if isinstance(self.hosted.error, SettingNeeded):
            self.failure_details.needs_setting = True
            self.failure_details.faulty_setting = self.hosted.error.key

    def fail(self, error: BaseException, subject: str) -> None:
        """Notes what `subject` has raised. Only the first failure is kept."""
        self.hosted.fail_with(error, subject)

    def give_up(self, reason: str) -> None:
        """Notes a failure that no retry mends."""
        self.hosted.context.set_error(reason)
        self.hosted.fail(reason)

    def _close(self) -> None:
        had_failed = self.has_failed
        if had_failed:
            self.explain_failure()
            self.send(messages.Failed(self.hosted.startup, self.failure_details))
        lifecycle.close(self.hosted)
        if self.has_failed and not had_failed:
            self.send(messages.Failed(self.hosted.startup, FailureDetails(is_final=True)))

    def _listen(self) -> None:
        while True:
            order = self._channel.receive()
            self.on_order(order)
            self._orders.put(order)
            self.has_news.set()

    def _on_step(self, name: str, hosted: lifecycle.HostedComponent) -> None:
        self.send(messages.StepBegun(name, hosted.secrets))

    def _on_warning(self, text: str) -> None:
        self.send(messages.Warned(text))

    def _service_fault(self) -> str:
        try:
            okay = self.hosted.instance.isServiceOkay()
            return "" if okay else f"isServiceOkay returned {okay!r:.60}."
        except Exception as error:
            return failures.reason(error, "isServiceOkay")
