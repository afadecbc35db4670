"""What the workers of sources and of targets share: their start, their end, and the supervisor's orders."""

from __future__ import annotations

import contextlib
import logging
import queue
import threading
from collections.abc import Iterator

import msgspec

from admin_gui.adapter.log.log_file import RECORD
from admin_gui.model.startup import StartupState
from admin_gui.packages.launch import Launch
from admin_gui.packages.loading import failures, lifecycle
from admin_gui.packages.process.channel import Channel, Message
from admin_gui.sdk.errors import AdminError, LoginRefused
from admin_gui.sdk.reader import ReadContext


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return "\n".join(
            f"{RECORD}{record.levelname} {line}" for line in super().format(record).splitlines()
        )


class WorkerBase:
    """One life of one source or target."""

    made: lifecycle.HostedComponent

    def __init__(self, job: Message, channel: Channel) -> None:
        self.job, self.send = job, channel.send
        self.launch = Launch.from_json(job["launch"])
        #: Set while an order waits. The loops look at it between transactions or reads.
        self.has_news = threading.Event()
        self.is_asked_to_stop = False
        self._orders: queue.SimpleQueue[Message] = queue.SimpleQueue()
        self._channel = channel
        handler = logging.StreamHandler()
        handler.setFormatter(_Formatter())
        logging.basicConfig(handlers=[handler])
        logging.getLogger("target_adapter").setLevel(logging.INFO)
        self.log = logging.getLogger("target_adapter")
        threading.Thread(target=self._listen, name="orders", daemon=True).start()

    def _listen(self) -> None:
        while order := self._channel.receive():
            self.is_asked_to_stop |= order["do"] == "stop"
            self.on_order(order)
            self._orders.put(order)
            self.has_news.set()

    def on_order(self, order: Message) -> None:
        """Is told of each order as it comes, on another thread."""

    def orders(self) -> Iterator[str]:
        """The orders that have come. A Check is answered here."""
        self.has_news.clear()
        while not self._orders.empty():
            order = self._orders.get()
            if order["do"] == "check":
                self._answer_check()
            yield order["do"]

    def _answer_check(self) -> None:
        try:
            okay = self.made.instance.isServiceOkay()
            self.send({"checked": "" if okay else f"isServiceOkay returned {okay!r:.60}."})
        except Exception as error:
            self.send({"checked": failures.reason(error, "isServiceOkay")})

    @contextlib.contextmanager
    def alive(self, context: ReadContext | None = None) -> Iterator[bool]:
        """Start the instance, say whether it came up, and close it whatever happens in the block."""

        def on_step(step: str, made: lifecycle.HostedComponent) -> None:
            self.send({"step": step, "secrets": made.secrets})

        self.made = made = lifecycle.make(self.launch, on_step=on_step, on_warning=self.remark)
        made.context = context or made.context
        try:
            yield lifecycle.start(made).state == StartupState.ACTIVE and not made.startup.reason
        finally:
            self.explain_failure()
            if made.startup.reason:
                self.send(
                    {
                        "failed": msgspec.to_builtins(made.startup),
                        "is_final": made.context.error is not None,
                    }
                )
            was_well = not made.startup.reason
            lifecycle.close(made)
            if was_well and made.startup.reason:
                self.send({"failed": msgspec.to_builtins(made.startup), "is_final": True})

    def explain_failure(self) -> None:
        """Tells the supervisor what kind of failure it was, before the failure itself is sent."""
        if isinstance(self.made.error, LoginRefused):
            self.send({"details": {"is_login_refused": True}})

    def remark(self, text: str) -> None:
        """Have the supervisor show a lasting warning."""
        self.send({"remark": text})

    def fail(self, error: BaseException, subject: str) -> None:
        self.made.error = self.made.error or error
        self.made.fail(failures.reason(error, subject), failures.traceback_text(error))

    def give_up(self, error: AdminError, **details: object) -> None:
        """A failure that no retry mends."""
        self.send({"details": details})
        self.made.context.set_error(str(error))
        self.made.fail(str(error))
