"""The child's side of Preview: it looks into a source, or asks a target for its preview."""

from __future__ import annotations

import time
from collections.abc import Iterable
from typing import Any

from admin_gui.adapter.workers import trial_input
from admin_gui.adapter.workers.selection import Recipient
from admin_gui.adapter.workers.trial_messages import (
    PREVIEW_WORKER,
    PeekJob,
    PreviewJob,
    PreviewResult,
    PreviewStep,
)
from admin_gui.model.known_names import KnownNames
from admin_gui.model.startup import StartupState
from admin_gui.packages.loading import lifecycle
from admin_gui.packages.process.channel import Channel
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.event_format import FileSchemas
from admin_gui.sdk.events import Event
from admin_gui.sdk.intake import Intake, Unreadable, as_message
from admin_gui.sdk.reader import AbstractReader, Messages, ReadContext
from admin_gui.sdk.target import UnconnectedPreview

PROTOCOL = PREVIEW_WORKER
#: A source that neither ends nor comes to rest is read for so long.
PEEK_SECONDS = 3.0
#: Try waits so long for a first event that is on its way, as from a slow server.
TRY_SECONDS = 30.0
MAX_CHARACTERS = 2_000_000


def work(job: PeekJob | PreviewJob, channel: Channel[None, PreviewStep | PreviewResult]) -> None:
    """Makes the source or target, does the job, and sends the result once it is closed."""
    hosted = lifecycle.make(
        job.launch, checking=True, on_step=lambda name, _: channel.send(PreviewStep(name))
    )
    result = PreviewResult()
    if not hosted.has_failed:
        if isinstance(job, PeekJob) and job.first_lines:
            _try(hosted, job, result)
        elif isinstance(job, PeekJob):
            _peek(hosted, job, result)
        else:
            with hosted.step("preview"):
                text = _preview(hosted.instance, job)
                result.is_unconnected = isinstance(text, UnconnectedPreview)
                result.text = _shortened(str(text))
    lifecycle.close(hosted)
    result.reason = hosted.startup.reason
    result.libraries_to_install = hosted.startup.libraries_to_install
    if not isinstance(hosted.error, AdminError):  # which says all that there is to mend
        result.traceback = hosted.startup.traceback
    result.secrets = hosted.secrets
    channel.send(result)


def _preview(target: Any, job: PreviewJob) -> str:
    recipient = Recipient(mask_key=job.launch.mask_key)
    selection = trial_input.selection_for(job.lines, job.choices, job.launch.folder, recipient)
    selection.refuse_unknown_in_rows()
    items = trial_input.selected(job.lines, selection)
    events = [item for item in items if isinstance(item, Event)]
    if not events:
        raise AdminError(
            'The settings under "What it is given" leave out every file that there is.'
        )
    text = target.preview(events)
    if not isinstance(text, str):
        raise AdminError(f"preview must return text, not {type(text).__name__}.")
    return text


def _shortened(text: str) -> str:
    if len(text) <= MAX_CHARACTERS:
        return text
    # Cut between lines, so that no half of a secret is left for the mask to miss.
    return text[:MAX_CHARACTERS].rpartition("\n")[0] + "\n[The rest is left out.]"


class _PeekContext(ReadContext):
    has_rested = False

    def wait(self, seconds: float) -> None:
        """Notes that the source has read all that there is."""
        self.has_rested = True
        time.sleep(min(seconds, 0.1))


class _FirstLines:
    """Keeps the first lines that it is shown."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._texts: list[str] = []
        self._size = 0

    @property
    def has_seen_enough(self) -> bool:
        """Whether it has as many as are wanted, or as much as can be shown."""
        return len(self._texts) >= self._count or self._size >= MAX_CHARACTERS

    def add(self, texts: Iterable[bytes]) -> None:
        """Looks through some lines."""
        for text in texts:
            if self.has_seen_enough:
                return
            self._texts.append(text.decode())
            self._size += len(text)

    def texts(self) -> list[str]:
        """Returns the lines that it has kept."""
        return self._texts


def _start_source(hosted: lifecycle.HostedComponent) -> _PeekContext | None:
    """Returns the context for a source's reads, or None if the source has not come up."""
    context = _PeekContext()
    hosted.context = context
    if lifecycle.start(hosted).state != StartupState.ACTIVE:
        return None
    return context


def _try(hosted: lifecycle.HostedComponent, job: PeekJob, result: PreviewResult) -> None:
    """Reads as `_peek` does, but goes on through the pauses of a source that trickles."""
    reader = hosted.instance
    if not reader.can_peek and not getattr(reader, "can_browse", False):
        hosted.fail(
            "It cannot be tried, since its type does not say that reading leaves it as it was "
            "(can_peek). Test opens it without reading."
        )
        return
    if getattr(type(reader), "read", None) is AbstractReader.read:
        hosted.fail("Its class has no method read(self, context), so it can give no events.")
        return
    context = _start_source(hosted)
    if context is None:
        return
    found = _FirstLines(job.first_lines)
    with hosted.step("read"):
        _read_first(reader, context, job, found)
    result.lines = found.texts()


def _read_first(reader: Any, context: _PeekContext, job: PeekJob, found: _FirstLines) -> None:
    intake = _intake_for(job)
    started = time.monotonic()
    seconds = min(TRY_SECONDS, job.launch.time_limit / 2)
    while not found.has_seen_enough and not context.error and not reader.eof():
        if found.texts() or context.has_rested:
            seconds = min(seconds, PEEK_SECONDS)
        if time.monotonic() > started + seconds:
            break
        try:
            _take(intake, reader.read(context))
        finally:  # what came before an unreadable message is shown too
            found.add(intake.lines)
            intake.lines = []
            intake.decoded = []
    if context.error:
        raise AdminError(context.error)


def _intake_for(job: PeekJob) -> Intake:
    return Intake(FileSchemas(), job.takes_values_as_written, job.finer_times)


def _peek(hosted: lifecycle.HostedComponent, job: PeekJob, result: PreviewResult) -> None:
    """Reads each file's beginning. The source is never told to `acknowledge`, so it stays put."""
    if not hosted.instance.can_peek:
        hosted.fail(
            "It has not run yet, and cannot be read without moving it. Start the adapter first."
        )
        return
    context = _start_source(hosted)
    if context is None:
        return
    found = trial_input.Beginnings()
    with hosted.step("read"):
        result.names = _read_beginnings(hosted.instance, context, job, found)
    result.lines = found.texts()


def _read_beginnings(
    reader: Any, context: _PeekContext, job: PeekJob, found: trial_input.Beginnings
) -> KnownNames | None:
    """Shows `found` the source's first lines. Returns its names, if it was read to its end."""
    intake = _intake_for(job)
    known = KnownNames()
    deadline = time.monotonic() + min(PEEK_SECONDS, job.launch.time_limit / 2)
    while not found.has_seen_enough and time.monotonic() <= deadline:
        if context.error or reader.eof():
            break
        context.has_rested = False
        item = reader.read(context)
        if item is None and context.has_rested and (found.texts() or job.wants_names):
            break
        try:
            _take(intake, item)
        finally:  # what came before an unreadable message is shown too
            found.add(intake.lines)
            if job.wants_names:
                for line in intake.decoded:
                    known.learn(line)
            intake.lines = []
            intake.decoded = []
    if context.error:
        raise AdminError(context.error)
    return known if context.has_rested or reader.eof() else None


def _take(intake: Intake, item: Any) -> None:
    if isinstance(item, Messages):
        try:
            intake.take(item.bodies, item.key_of)
        except Unreadable as error:
            raise AdminError(f"{item.place_of(error.index)}: {error}") from None
    elif item is not None:
        intake.take([as_message(item)])
