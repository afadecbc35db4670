"""Posts one request until the service takes it: which failures pass, and how long to wait for that."""

from __future__ import annotations

import logging
import queue
import random
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from admin_gui.builtin.web_service.endpoint import Answer, Endpoint
from admin_gui.builtin.web_service.outbox import Request
from admin_gui.sdk import AdminError, LoginRefused, Permanent

#: The seconds before each further try. After the last the adapter takes over, and shows the failure.
PAUSES = (0.2, 0.4, 0.8)
#: A stop waits so long for the answer to a request that is under way.
GRACE_SECONDS = 5.0
_BEAT_SECONDS = 0.25


class Rejected(Permanent):
    """The service has refused the events themselves."""


def deliver(
    endpoint: Endpoint, request: Request, still_working: Callable[[], None], log: logging.Logger
) -> None:
    is_repeat = request.is_repeat
    for pause in (*PAUSES, 0.0):
        asked = 0.0
        try:
            answer = _post(endpoint, request, still_working)
        except AdminError as error:
            failure = str(error)
        else:
            if 200 <= answer.status < 300:
                return
            if answer.status in (401, 407):
                raise LoginRefused(answer.summary)
            if not _is_passing(answer, is_repeat):
                raise (Permanent if answer.blames_the_settings else Rejected)(answer.summary)
            failure, asked = answer.summary, retry_after(answer)
        is_repeat = True
        if seconds := max(asked, pause * random.uniform(1, 1.25)):
            log.warning("%s Waiting %.1f s.", failure, seconds)
            until = time.monotonic() + seconds
            while (left := until - time.monotonic()) > 0:
                still_working()
                time.sleep(min(left, _BEAT_SECONDS))
    raise AdminError(failure)


def _is_passing(answer: Answer, is_repeat: bool) -> bool:
    if (
        answer.status == 409
    ):  # to a repeated key, this means that the first request is still being worked on
        return is_repeat or "Retry-After" in answer.headers
    return answer.status in (408, 423, 425, 429) or (
        answer.status >= 500 and answer.status not in (501, 505)
    )


def retry_after(answer: Answer) -> float:
    """In seconds. A date counts from the service's own clock, where it tells that."""
    text = answer.headers.get("Retry-After", "").strip()
    if text.replace(".", "", 1).isdecimal():
        return float(text)
    until, now = _moment(text), _moment(answer.headers.get("Date", "")) or datetime.now(UTC)
    return max(0.0, (until - now).total_seconds()) if until else 0.0


def _moment(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _post(endpoint: Endpoint, request: Request, still_working: Callable[[], None]) -> Answer:
    """On a thread: httpx limits each read but not the whole answer, and a stop must be heard meanwhile."""
    outcomes: queue.SimpleQueue[Answer | Exception] = queue.SimpleQueue()

    def exchange() -> None:
        try:
            outcomes.put(endpoint.exchange("POST", endpoint.timeout, request.body, request.key))
        except Exception as error:
            outcomes.put(error)

    began = time.monotonic()
    threading.Thread(target=exchange, name="post", daemon=True).start()
    while (waited := time.monotonic() - began) < endpoint.timeout:
        if waited > GRACE_SECONDS:
            still_working()
        try:
            outcome = outcomes.get(timeout=_BEAT_SECONDS)
        except queue.Empty:
            continue
        if isinstance(outcome, Exception):
            raise outcome
        return outcome
    raise endpoint.silence(endpoint.timeout)
