"""Mutes and unmutes alerts, and sends a test."""

from __future__ import annotations

import time
from concurrent.futures import ThreadPoolExecutor

from admin_gui.adapter.alerts import mutes
from admin_gui.adapter.alerts.receivers import TEST_ANSWER_SECONDS, Tone, notification, receivers_of
from admin_gui.adapter.log import log_file
from admin_gui.environment.folder import Environment
from admin_gui.model.alerts import ALL, LONGEST_MUTE_SECONDS, Mute, ReceiverResult
from admin_gui.model.entries import folded
from admin_gui.model.log import LogLevel
from admin_gui.model.moments import moment_text
from admin_gui.sdk.errors import AdminError


def mute(environment: Environment, name: str, seconds: float) -> Mute:
    """Holds back the alerts of a source or target, or of `ALL`, in the place of an earlier mute."""
    if not 0 < seconds <= LONGEST_MUTE_SECONDS:
        raise AdminError("A mute lasts longer than 0 seconds, and at most 30 days.")
    name = environment.entry(name).name
    now = time.time()
    until = now + seconds
    new = Mute(name, until, moment_text(until), log_file.account())
    with mutes.changing(environment.folder, now) as lasting:
        lasting[:] = [each for each in lasting if folded(each.name) != folded(name)]
        lasting.append(new)
    _log(environment, name, new.remark)
    return new


def unmute(environment: Environment, name: str) -> bool:
    """Ends the mute of a source or target, or with `ALL` every mute. Tells whether one ended."""
    name = environment.entry(name).name
    with mutes.changing(environment.folder, time.time()) as lasting:
        if name != ALL and any(each.name == ALL for each in lasting):
            raise AdminError(f"All alerts of {environment.name} are muted. Unmute all of them.")
        ended = [each for each in lasting if name == ALL or folded(each.name) == folded(name)]
        lasting[:] = [each for each in lasting if each not in ended]
    for each in ended:
        _log(environment, each.name, f"{log_file.account()} has ended the mute.")
    return bool(ended)


def send_test(environment: Environment) -> list[ReceiverResult]:
    """Sends a message to each saved receiver, muted or not, and waits for all of them."""
    receivers = receivers_of(environment)
    if not receivers:
        raise AdminError(
            f"{environment.name} has nobody to send alerts to. "
            "Add a URL to Send alerts to (alerts) in its settings, and save them."
        )
    detail = f"{log_file.account()} has sent it. Nothing is wrong."
    message = notification(environment.name, "This is a test alert", detail, time.time(), Tone.TEST)
    with ThreadPoolExecutor() as threads:
        faults = list(
            threads.map(lambda receiver: receiver.send(message, TEST_ANSWER_SECONDS), receivers)
        )
    return [
        ReceiverResult(receiver.title, fault)
        for receiver, fault in zip(receivers, faults, strict=True)
    ]


def _log(environment: Environment, name: str, text: str) -> None:
    log_file.add_message(environment.folder, LogLevel.INFO, name or log_file.ADAPTER, text)
