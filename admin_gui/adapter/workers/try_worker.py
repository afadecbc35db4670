"""The child's side of Try: one target is started, handed some events and closed, and each call is announced."""

from __future__ import annotations

import contextlib
import json
import logging
import os
import sys
from collections.abc import Callable
from typing import Any

from admin_gui.adapter.workers import trial_input
from admin_gui.model.startup import StartupState
from admin_gui.packages.launch import Launch
from admin_gui.packages.loading import lifecycle
from admin_gui.packages.process.channel import Channel, Message
from admin_gui.sdk import feeding
from admin_gui.sdk.errors import Permanent
from admin_gui.sdk.events import Command, Event
from admin_gui.sdk.record import as_record
from admin_gui.sdk.target import AbstractTarget

MAX_TEXT = 20_000


def work(job: Message, channel: Channel) -> None:
    # Announcements travel among what is printed, since two pipes would not keep their order.
    with open(os.dup(2), "w", encoding="ascii") as printed:

        def announce(message: Message) -> None:
            for stream in (sys.stdout, sys.stderr):
                with contextlib.suppress(Exception):
                    stream.flush()
            print(job["mark"] + json.dumps(message), file=printed, flush=True)

        logging.basicConfig(format="%(levelname)s %(message)s")
        Trial(job, announce, lambda call, limit: channel.send({"call": call, "limit": limit})).run()


class Trial:
    """`announce` is told of each call as it begins and of a failure; `allow` of the seconds that a call may take."""

    def __init__(
        self,
        job: Message,
        announce: Callable[[Message], object],
        allow: Callable[[str, float], object],
    ) -> None:
        self._job, self._announce, self._allow = job, announce, allow
        self._launch = Launch.from_json(job["launch"])
        self._call, self._limit = "", self._launch.time_limit
        self._about: Message = {}
        self._has_told_failure = False

    def run(self) -> None:
        logging.getLogger("target_adapter").setLevel(logging.INFO)
        self._made = made = lifecycle.make(self._launch, on_step=self._begin)
        if lifecycle.start(made).state == StartupState.ACTIVE and not made.startup.reason:
            self._deliver(made.instance)
        self._tell_failure(made)
        made.startup.reason, self._has_told_failure = "", False  # what `close` raises is shown too
        lifecycle.close(made)
        self._tell_failure(made)

    def _begin(self, call: str, made: lifecycle.HostedComponent) -> None:
        self._tell_failure(made)
        if call == "setParameter":
            self._announce({"secrets": made.secrets})
            _give(made.instance, trying=True)
        self._call = call
        self._announce({"call": call, **self._about})
        self._about = {}
        self._allow(call, self._limit)

    def _tell_failure(self, made: lifecycle.HostedComponent) -> None:
        if made.startup.reason and not self._has_told_failure:
            self._has_told_failure = True
            traceback = made.startup.traceback
            if (
                len(traceback) > MAX_TEXT
            ):  # cut between lines, so that no half of a secret is left for the mask to miss
                traceback = traceback[-MAX_TEXT:].partition("\n")[2]
            self._announce({"reason": made.startup.reason, "traceback": traceback})

    def _deliver(self, target: Any) -> None:
        made, job = self._made, self._job
        _give(
            target,
            position_owner=job["owner"],
            still_working=lambda: self._allow(self._call, self._limit),
        )
        selection = trial_input.selection_for(job["lines"], job["selection"], self._launch.folder)
        _give(target, shares=selection.shares, confirmed_names=selection.confirmed)
        try:
            selection.refuse_unknown_fields()
        except Permanent as error:
            made.fail(str(error))
            return
        stored = self._stored_position(target)
        self._limit = job["call_limit"] or float(
            getattr(target, "call_time_limit", AbstractTarget.call_time_limit)
        )
        flush = [feeding.Call("flush", feeding.position_for_try(target, stored))]
        for calls in feeding.batches(
            target, feeding.transactions(trial_input.selected(job["lines"], selection))
        ):
            for call in calls or flush:
                if made.startup.reason:
                    return
                self._about = _about(call)
                with made.step(call.method):
                    call.make(target)
        if (
            not made.startup.reason
            and (now := self._stored_position(target)) != stored
            and not made.startup.reason
        ):
            made.fail(
                f"Its stored position has changed from {stored or 'none'!s:.80} to {now or 'none'!s:.80}. "
                "A target must store just the text that flush gets, or nothing while self.trying is true."
            )

    def _stored_position(self, target: Any) -> str:
        if hasattr(target, "stored_position"):
            with self._made.step("stored_position"):
                return str(target.stored_position() or "")
        return ""


def _give(instance: object, **attributes: object) -> None:
    for name, value in attributes.items():
        with contextlib.suppress(AttributeError):  # a class with slots does without
            setattr(instance, name, value)


def _about(call: feeding.Call) -> Message:
    """A few words on a call's argument, and the whole of it."""
    item, given = call.argument, ""
    if isinstance(item, Command):
        subject = f"{item.name} {item.file_name or ''}"
        given = "\n".join(f"{name}: {value}" for name, value in item._asdict().items() if value)
    elif not isinstance(item, Event):
        subject = f"transaction {item}" if item and call.method == "commit" else ""
    elif item.operation == "create":
        subject, given = item.file_name, "\n".join(map(str, item.fields or ()))
    else:
        # Decoded apart, so that the target gets the event untouched, as it does from the adapter.
        data, before = as_record(item.plain_data()), as_record(item.plain_before() or {})
        key = ", ".join(f"{name} {data[name]}" for name in item.key if name in data)
        subject = f"{item.file_name} {key}"
        given = f"{data}\n\nBefore:\n{before}" if before else str(data)
    return {
        "subject": subject.strip()[:200],
        "given": given if len(given) <= MAX_TEXT else f"{given[:MAX_TEXT]}…",
    }
