"""Posts one request until the service takes it, waiting out the failures that may pass."""

from __future__ import annotations

import logging
import queue
import random
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus

from admin_gui.builtin.web_service.endpoint import Endpoint, WebAnswer
from admin_gui.builtin.web_service.outbox import WebRequest
from admin_gui.sdk import AdminError, LoginRefused, Permanent, RecordRejected

#: The seconds before each further try. After the last the adapter takes over, and shows the
#: failure.
PAUSES = (0.2, 0.4, 0.8)
#: A stop waits so long for the answer to a request that is under way.
GRACE_SECONDS = 5.0
_BEAT_SECONDS = 0.25
_TRY_LATER = (
    HTTPStatus.REQUEST_TIMEOUT,
    HTTPStatus.LOCKED,
    HTTPStatus.TOO_EARLY,
    HTTPStatus.TOO_MANY_REQUESTS,
)
_NOT_SUPPORTED = (HTTPStatus.NOT_IMPLEMENTED, HTTPStatus.HTTP_VERSION_NOT_SUPPORTED)


class Rejected(RecordRejected):
    """The service has refused the events themselves."""


def deliver(
    endpoint: Endpoint, request: WebRequest, still_working: Callable[[], None], log: logging.Logger
) -> None:
    """Posts a request, and again after each failure that may pass. Raises if it is not taken."""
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
            _raise_if_lasting(answer, is_repeat)
            failure = answer.summary
            asked = retry_after(answer)
        is_repeat = True
        seconds = max(asked, pause * random.uniform(1, 1.25))
        if seconds:
            log.warning("%s Waiting %.1f s.", failure, seconds)
            _wait(seconds, still_working)
    raise AdminError(failure)


def _wait(seconds: float, still_working: Callable[[], None]) -> None:
    until = time.monotonic() + seconds
    left = seconds
    while left > 0:
        still_working()
        time.sleep(min(left, _BEAT_SECONDS))
        left = until - time.monotonic()


def _raise_if_lasting(answer: WebAnswer, is_repeat: bool) -> None:
    if answer.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.PROXY_AUTHENTICATION_REQUIRED):
        raise LoginRefused(answer.summary)
    if _may_pass(answer, is_repeat):
        return
    if answer.blames_the_settings:
        raise Permanent(answer.summary)
    raise Rejected(answer.summary)


def _may_pass(answer: WebAnswer, is_repeat: bool) -> bool:
    if answer.status == HTTPStatus.CONFLICT:
        # To a repeated key, this means that the first request is still being worked on.
        return is_repeat or "Retry-After" in answer.headers
    if answer.status >= 500:
        return answer.status not in _NOT_SUPPORTED
    return answer.status in _TRY_LATER


def retry_after(answer: WebAnswer) -> float:
    """Returns the seconds that the service asks to wait. A date counts from its own clock."""
    text = answer.headers.get("Retry-After", "").strip()
    if text.replace(".", "", 1).isdecimal():
        return float(text)
    until = _moment(text)
    if until is None:
        return 0.0
    now = _moment(answer.headers.get("Date", "")) or datetime.now(UTC)
    return max(0.0, (until - now).total_seconds())


def _moment(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC)


def _post(endpoint: Endpoint, request: WebRequest, still_working: Callable[[], None]) -> WebAnswer:
    """Posts on a thread, since httpx limits only each read, and a stop must be heard meanwhile."""
    outcomes: queue.SimpleQueue[WebAnswer | Exception] = queue.SimpleQueue()

    def exchange() -> None:
        try:
            outcomes.put(endpoint.exchange("POST", endpoint.timeout, request.body, request.key))
        except Exception as error:
            outcomes.put(error)

    began = time.monotonic()
    threading.Thread(target=exchange, name="post", daemon=True).start()
    while time.monotonic() < began + endpoint.timeout:
        if time.monotonic() > began + GRACE_SECONDS:
            still_working()
        try:
            outcome = outcomes.get(timeout=_BEAT_SECONDS)
        except queue.Empty:
            continue
        if isinstance(outcome, Exception):
            raise outcome
        return outcome
    raise endpoint.silence(endpoint.timeout)
