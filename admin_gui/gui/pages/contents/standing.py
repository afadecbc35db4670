"""Words how a target stands: one headline, and the one step that is due."""

from __future__ import annotations

from typing import NamedTuple

from admin_gui.gui.app.activity import look
from admin_gui.gui.app.concerns import Concern, concerns_of, gravest_concern
from admin_gui.gui.commands import running, target_data
from admin_gui.gui.commands.command import WindowCommand
from admin_gui.gui.commands.remedies import remedy_for
from admin_gui.gui.pages.contents.facts import TargetFacts
from admin_gui.gui.widgets import text
from admin_gui.model.loads import LoadProgress
from admin_gui.model.readings import Reading, duration
from admin_gui.model.sentences import sentence
from admin_gui.model.status import FAILING, LIVE, WorkerState
from admin_gui.model.verification import VerifyOutcome, VerifyProgress, VerifyStatus
from admin_gui.sdk.load import LoadKind
from admin_gui.sdk.plurals import counted

_CONCERN_TITLES = {
    Concern.NEEDS_LOAD: "It needs a load",
    Concern.DIFFERS: "Its data differs",
    Concern.LEFT_OVER: "Rows are left over",
    Concern.SET_ASIDE: "It lacks events that were set aside",
    Concern.PARTLY_LOADED: "It was loaded with only a part",
}
_LOAD_TITLES = {
    LoadKind.FIRST: "Loading",
    LoadKind.RELOAD: "Reloading",
    LoadKind.REPAIR: "Repairing",
    LoadKind.RESEND: "Resending",
}


class Standing(NamedTuple):
    """Holds what the headline shows."""

    icon: str
    colour: str
    title: str
    detail: str = ""
    #: What the main button runs.
    step: WindowCommand | None = None
    #: How much of the work under way is done, between 0 and 1.
    share: float | None = None


def of_verify(progress: VerifyProgress, *, can_cancel: bool) -> Standing:
    """Returns the standing while Verify Data or Repair is under way."""
    aside = "Delivery goes on, and you can close this page."
    cancel = target_data.cancel_verify if can_cancel else None
    if progress.is_repairing:
        detail = f"It is verified again afterwards. {aside}"
        return Standing("repair", "accent", "Repairing", detail, cancel)
    if not progress.file:
        return Standing("verify", "accent", "Verifying", aside, cancel, 0)
    of_file = min(progress.records_done / max(progress.record_count, 1), 1)
    share = (progress.files_done + of_file) / max(progress.file_count, 1)
    records = f"{progress.records_done:,} of {counted(progress.record_count, 'record')}"
    detail = f"File {progress.files_done + 1} of {progress.file_count}: {records}. {aside}"
    return Standing("verify", "accent", f"Verifying {progress.file}", detail, cancel, share)


def of_target(reading: Reading, facts: TargetFacts | None) -> Standing:
    """Returns the standing at any other time. The facts are None until they have been read."""
    worker = reading.worker
    if worker.state in FAILING:
        return _of_failure(reading)
    if reading.holdings.load:
        return _of_load(reading.holdings.load, worker.state)
    concern = gravest_concern(reading)
    if concern:
        return _of_concern(concern, reading)
    if facts is None:
        return Standing("waiting", "muted", "Reading…")
    if not facts.contents.files and worker.state == WorkerState.STOPPED:
        detail = "Its first start loads the kept records, unless it is set to start from now."
        return Standing(
            "contents", "muted", "It has been given nothing yet", detail, running.start_one
        )
    if not facts.contents.mirrors:
        return _of_appending(reading)
    if facts.obstacle:
        return Standing("info", "muted", "It cannot be verified", facts.obstacle)
    return _of_mirror(reading.verification, facts)


def _of_failure(reading: Reading) -> Standing:
    worker = reading.worker
    title = "It has failed"
    if worker.state == WorkerState.RETRYING:
        title = "It has failed, and tries again"
    step = running.show_failure
    if worker.needs_position and reading.holdings.mirrors:
        # Only a reload gives a mirror the records of events that the journal no longer has.
        step = target_data.reload
    elif worker.needs_position:
        step = running.choose_position
    return Standing("error", "error", title, reading.failure, step)


def _of_load(load: LoadProgress, state: WorkerState) -> Standing:
    if state not in LIVE:
        detail = "It is carried out when the target is next started."
        step = None if state == WorkerState.DISABLED else running.start_one
        return Standing("waiting", "muted", f"A {load.kind} is waiting", detail, step)
    title = _LOAD_TITLES[load.kind]
    if not load.has_begun or not load.total:
        return Standing("load", "accent", title, "It is getting ready.", share=0)
    sentences = [f"{load.done:,} of {counted(load.total, 'record')}."]
    if load.present_file is None:
        sentences.append("The target is storing the last of them.")
    elif load.seconds_left is not None:
        sentences.append(f"About {duration(load.seconds_left)} left.")
    sentences.append("The other targets go on.")
    if load.present_file:
        title = f"{title} {load.present_file.file}"
    return Standing("load", "accent", title, " ".join(sentences), share=load.done / load.total)


def _of_concern(concern: Concern, reading: Reading) -> Standing:
    title = _CONCERN_TITLES[concern]
    detail = concerns_of(reading)[concern]
    status = reading.verification
    if concern == Concern.NEEDS_LOAD:
        detail = reading.holdings.why
    elif concern == Concern.DIFFERS:
        verified = text.moment(status.verified_time)
        detail = f"{title}, as verified {verified}. {_last_proof(status)}"
        title = status.damage
        if status.is_damage_outdated:
            detail = f"Events have been resent since it was verified {verified}."
    return Standing(*look(concern), title, detail, remedy_for(concern, reading))


def _of_appending(reading: Reading) -> Standing:
    if reading.holdings.needs:
        title = "A reload would give it the present records"
        return Standing("info", "accent", title, reading.holdings.why, target_data.choose_load)
    detail = (
        "It adds each event to what it has, so there is no present state to verify. "
        "Reload sends it the present records once more."
    )
    return Standing("history", "muted", "It keeps a history", detail)


def _of_mirror(status: VerifyStatus, facts: TargetFacts) -> Standing:
    if status.error:
        title = f"Verify Data could not run {text.moment(status.error_time)}"
        detail = f"{sentence(status.error)} {_last_proof(status)}"
        return Standing("warning", "warning", title, detail, target_data.verify)
    if status.doubt:
        return Standing("warning", "warning", "Not proved equal", status.doubt, target_data.verify)
    if status.proved_time:
        title = f"Last proved equal {text.moment(status.proved_time)}"
        detail = status.proof_limit
        if facts.result and facts.result.outcome == VerifyOutcome.EQUAL:
            records = counted(sum(file.expected for file in facts.result.files), "record")
            files = counted(len(facts.result.files), "file")
            detail = f"{records} in {files} were compared, field by field. {detail}".rstrip()
        return Standing("good", "good", title, detail, target_data.verify)
    if not facts.contents.files:
        return Standing("contents", "muted", "Nothing to compare yet")
    title = "Only some files are verified" if facts.result else "Not verified yet"
    detail = "Verify Data compares what it holds with the kept records, while delivery goes on."
    return Standing("verify", "muted", title, detail, target_data.verify)


def _last_proof(status: VerifyStatus) -> str:
    if not status.proved_time:
        return "It has not been proved equal with its present settings."
    return f"Last proved equal {text.moment(status.proved_time)}."
