"""The child's side of Try: it hands one target some events, and announces each call."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable

from admin_gui.adapter.workers import trial_input
from admin_gui.adapter.workers.selection import Recipient
from admin_gui.adapter.workers.trial_messages import (
    TRY_WORKER,
    Announcement,
    CallBegun,
    CallFailed,
    SecretsFound,
    TimeAllowed,
    TryJob,
)
from admin_gui.model.startup import StartupState
from admin_gui.packages.loading import lifecycle
from admin_gui.packages.process import protocol
from admin_gui.packages.process.channel import Channel, flush_standard_streams
from admin_gui.process_tuning import tune_target_process
from admin_gui.sdk import feeding
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.events import Command, Event
from admin_gui.sdk.record import as_record

PROTOCOL = TRY_WORKER
MAX_TEXT = 20_000
_MAX_SUBJECT = 200


def work(job: TryJob, channel: Channel[None, TimeAllowed]) -> None:
    """Tries a target, with the announcements among what it prints."""
    tune_target_process()
    with open(os.dup(2), "wb") as printed:

        def announce(announcement: Announcement) -> None:
            flush_standard_streams()
            printed.write(job.mark.encode() + protocol.encode(announcement))
            printed.flush()

        logging.basicConfig(format="%(levelname)s %(message)s")
        TryWorker(job, announce, channel.send).run()


class TryWorker:
    """Starts a target, feeds it and closes it.

    `announce` is told of each call and of a failure, and `allow` of the time that a call may take.
    """

    def __init__(
        self,
        job: TryJob,
        announce: Callable[[Announcement], object],
        allow: Callable[[TimeAllowed], object],
    ) -> None:
        self._job = job
        self._announce = announce
        self._allow = allow
        self._call = ""
        self._time_limit = job.launch.time_limit
        self._has_announced_failure = False

    def run(self) -> None:
        """Does it all. What goes wrong is announced, and not raised."""
        logging.getLogger("target_adapter").setLevel(logging.INFO)
        hosted = lifecycle.make(self._job.launch, on_step=self._on_step)
        if lifecycle.start(hosted).state == StartupState.ACTIVE and not hosted.has_failed:
            try:
                self._deliver(hosted)
            except BaseException as error:
                hosted.fail_with(error, self._call)
        self._announce_failure(hosted)
        # What `close` raises is shown too.
        hosted.startup.reason = ""
        self._has_announced_failure = False
        lifecycle.close(hosted)
        self._announce_failure(hosted)

    def _on_step(self, name: str, hosted: lifecycle.HostedComponent) -> None:
        self._announce_failure(hosted)
        if name == "setParameter":
            self._announce(SecretsFound(hosted.secrets))
            feeding.give(hosted.instance, trying=True)
        self._begin(CallBegun(name))

    def _begin(self, call: CallBegun) -> None:
        self._call = call.name
        self._announce(call)
        self._renew_time_limit()

    def _renew_time_limit(self) -> None:
        self._allow(TimeAllowed(self._call, self._time_limit))

    def _announce_failure(self, hosted: lifecycle.HostedComponent) -> None:
        if not hosted.has_failed or self._has_announced_failure:
            return
        self._has_announced_failure = True
        traceback = hosted.startup.traceback
        if len(traceback) > MAX_TEXT:
            # Cut between lines, so that no half of a secret is left for the mask to miss.
            traceback = traceback[-MAX_TEXT:].partition("\n")[2]
        startup = hosted.startup
        self._announce(CallFailed(startup.reason, traceback, startup.libraries_to_install))

    def _deliver(self, hosted: lifecycle.HostedComponent) -> None:
        job = self._job
        recipient = Recipient.of(job.launch)
        selection = trial_input.selection_for(job.lines, job.choices, job.launch.folder, recipient)
        selection.refuse_unknown_fields()
        introduction = feeding.Introduction(
            position_owner=job.position_owner,
            confirmed_names=selection.confirmed,
            shares=selection.shares_given,
            still_working=self._renew_time_limit,
        )
        feeder = feeding.Feeder(hosted.instance, introduction, clock=feeding.standing_clock)
        before = self._stored_position(feeder)
        feeder.begin(starts_from_beginning=False)
        self._time_limit = job.call_limit or feeder.call_time_limit
        # A target may store what `flush` gets without looking, so it gets what it has stored.
        feeding.feed(
            feeder,
            trial_input.selected(job.lines, selection),
            position=lambda: before,
            before_call=lambda call: self._begin(described(call)),
        )
        after = self._stored_position(feeder)
        if after != before:
            raise AdminError(
                f"Its stored position has changed from {before or 'none':.80} "
                f"to {after or 'none':.80}. A target must store just the text that flush gets, "
                "or nothing while self.trying is true."
            )

    def _stored_position(self, feeder: feeding.Feeder) -> str:
        if feeder.stores_position:
            self._begin(CallBegun("stored_position"))
        return feeder.stored_position() or ""


def described(call: feeding.MethodCall) -> CallBegun:
    """Puts a call and its argument into words."""
    item = call.argument
    subject = ""
    given = ""
    if isinstance(item, Command):
        subject = f"{item.name} {item.file_name or ''}"
        given = "\n".join(f"{name}: {value}" for name, value in item._asdict().items() if value)
    elif call.method == "create":
        subject = item.file_name
        given = "\n".join(map(str, item.fields or ()))
    elif isinstance(item, Event):
        # Decoded apart, so that the target gets the event untouched, as it does from the adapter.
        data = as_record(item.plain_data())
        before = as_record(item.plain_before() or {})
        key = ", ".join(f"{name} {data[name]}" for name in item.key if name in data)
        subject = f"{item.file_name} {key}"
        given = f"{data}\n\nBefore:\n{before}" if before else str(data)
    elif call.method == "commit" and item:
        subject = f"transaction {item}"
    if len(given) > MAX_TEXT:
        given = f"{given[:MAX_TEXT]}…"
    return CallBegun(call.method, subject.strip()[:_MAX_SUBJECT], given)
