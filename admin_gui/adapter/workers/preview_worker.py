"""The child's side of Preview: a source is looked into without moving it, or a target is asked for its preview."""

from __future__ import annotations

import time
from typing import Any

import msgspec

from admin_gui.adapter.workers import trial_input
from admin_gui.model.known_names import KnownNames
from admin_gui.model.startup import StartupState
from admin_gui.packages.launch import Launch
from admin_gui.packages.loading import lifecycle
from admin_gui.packages.process.channel import Channel, Message
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.event_format import Files
from admin_gui.sdk.events import Event
from admin_gui.sdk.intake import Intake, Unreadable, as_message
from admin_gui.sdk.reader import Messages, ReadContext

#: A source that neither ends nor comes to rest is read for so long.
PEEK_SECONDS = 3.0
MAX_CHARACTERS = 2_000_000


def work(job: Message, channel: Channel) -> None:
    launch = Launch.from_json(job["launch"])
    made = lifecycle.make(
        launch, checking=True, on_step=lambda step, _: channel.send({"step": step})
    )
    result = None
    if not made.startup.reason:
        result = _peek(made, job, channel) if launch.kind == "source" else _preview(made, job)
    lifecycle.close(made)
    channel.send({"result": result, "reason": made.startup.reason, "secrets": made.secrets})


def _preview(made: lifecycle.HostedComponent, job: Message) -> str:
    with made.step("preview"):
        events = [
            each
            for each in trial_input.items(job["lines"], job["selection"])
            if isinstance(each, Event)
        ]
        if not events:
            raise AdminError(
                'The settings under "What it is given" leave out every file that there is.'
            )
        if not isinstance(text := made.instance.preview(events), str):
            raise AdminError(f"preview must return text, not {type(text).__name__}.")
        if len(text) <= MAX_CHARACTERS:
            return text
        # Cut between lines, so that no half of a secret is left for the mask to miss.
        return text[:MAX_CHARACTERS].rpartition("\n")[0] + "\n[The rest is left out.]"
    return ""


class _Peeking(ReadContext):
    has_rested = False

    def wait(self, seconds: float) -> None:
        self.has_rested = True
        time.sleep(min(seconds, 0.1))


def _peek(made: lifecycle.HostedComponent, job: Message, channel: Channel) -> list[str]:
    """It is never told to `acknowledge`, and its offset is kept nowhere."""
    reader, found, intake = (
        made.instance,
        trial_input.Beginnings(),
        Intake(Files(), job["takes_values_as_written"]),
    )
    known = KnownNames()
    if not reader.can_peek:
        made.fail(
            "It has not run yet, and cannot be read without moving it. Start the adapter first."
        )
        return []
    made.context = context = _Peeking()
    if lifecycle.start(made).state != StartupState.ACTIVE:
        return []
    with made.step("read"):
        deadline = time.monotonic() + min(PEEK_SECONDS, made.launch.time_limit / 2)
        while not (
            found.has_seen_enough or context.error or reader.eof() or time.monotonic() > deadline
        ):
            context.has_rested = False
            item = reader.read(context)
            if item is None and context.has_rested and (found.texts() or job["wants_names"]):
                break
            try:
                _take(intake, item)
            finally:
                found.add(intake.lines)
                for head in intake.heads if job["wants_names"] else ():
                    known.learn(head)
                intake.lines, intake.heads = [], []
        if context.error:
            raise AdminError(context.error)
        if context.has_rested or reader.eof():
            channel.send({"names": msgspec.to_builtins(known)})
    return found.texts()


def _take(intake: Intake, item: Any) -> None:
    if isinstance(item, Messages):
        try:
            intake.take(item.bodies, item.key_of)
        except Unreadable as error:
            raise AdminError(f"{item.place_of(error.index)}: {error}") from None
    elif item is not None:
        intake.take([as_message(item)])
