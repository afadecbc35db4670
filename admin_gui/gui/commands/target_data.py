"""Commands on what targets hold: loading it, verifying it and repairing it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from admin_gui.gui.app.background import wait_for
from admin_gui.gui.app.load_question import ask_about_loads
from admin_gui.gui.commands import conditions
from admin_gui.gui.commands.command import command
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs.file_picker import FilePicker
from admin_gui.model.loads import LoadChoice
from admin_gui.model.naming import file_name
from admin_gui.model.verification import ReportFormat, Verification
from admin_gui.sdk.errors import AdminError

_REPORTS = FilePicker("Web page (*.html);;Spreadsheet (*.csv);;JSON (*.json)", "reportFolder")


@command("Re&load…", when=[conditions.is_target], icon="load", tip="Load it from the kept records")
def reload(context: CommandContext) -> None:
    """Loads all files into the selected target."""
    reload_files(context, ())


@command("Reload with a Refresh…", when=[conditions.appends])
def reload_with_refresh(context: CommandContext) -> None:
    """Does the same, and has a target that appends get a `refresh` before each whole file."""
    reload_files(context, (), with_refresh=True)


@command("Give Up the Load…", when=[conditions.has_load])
def give_up_load(context: CommandContext) -> None:
    """Has the selected target go on with changes only, in place of its load."""
    name = context.entry.name
    context.call(
        context.folder,
        "Giving up the load",
        lambda service: service.loads.settle(name, LoadChoice.CHANGES_ONLY),
    )


@command("Choose Whether to Load…", when=[conditions.is_offered_a_load])
def choose_load(context: CommandContext) -> None:
    """Asks whether the selected target is to be reloaded, or to go on as it is."""
    ask_about_loads(context.workspace, context.parent, context.folder, [context.entry.name])


@command(
    "Ver&ify Data",
    when=[conditions.is_target, conditions.is_not_verifying],
    icon="verify",
    tip="Compare what it holds with the kept records",
)
def verify(context: CommandContext) -> None:
    """Begins to compare all files of the selected target with the kept records."""
    verify_files(context, ())


@command(
    "Re&pair…",
    when=[conditions.has_damage, conditions.is_not_verifying],
    icon="repair",
    tip="Write just the records that differ",
)
def repair(context: CommandContext) -> None:
    """Begins to mend all that Verify Data has found in the selected target."""
    repair_files(context, ())


@command("Cancel Verify or Repair", when=[conditions.is_verifying])
def cancel_verify(context: CommandContext) -> None:
    """Cancels the Verify or Repair that this window has begun on the selected target."""
    context.activity.cancel_verify(context.folder, context.entry.name)


@command(
    "Save Report…",
    when=[conditions.was_verified],
    icon="save",
    tip="Save what Verify Data has found",
)
def save_report(context: CommandContext) -> None:
    """Saves the latest comparison of each of the selected target's files."""
    save_report_of(context, ())


def reload_files(context: CommandContext, files: Sequence[str], with_refresh: bool = False) -> None:
    """Orders a load of these files into the selected target. No files stand for all."""
    name = context.entry.name
    if not _settle_edits(context, "the reload", "Reload Without Saving"):
        return
    context.call(
        context.folder,
        f"Preparing the reload of {name}",
        lambda service: service.loads.reload(name, list(files), with_refresh),
    )
    context.say(f"Ordered a reload of {name}.")
    context.window.show_contents()


def verify_files(context: CommandContext, files: Sequence[str]) -> None:
    """Begins to verify these files of the selected target. No files stand for all."""
    name = context.entry.name
    if _settle_edits(context, "Verify Data", "Verify Without Saving"):
        context.verify(
            context.folder, name, lambda service: service.verification.verify(name, list(files))
        )
        context.window.show_contents()


def repair_files(context: CommandContext, files: Sequence[str]) -> None:
    """Begins to repair these files of the selected target. No files stand for all."""
    name = context.entry.name
    if _settle_edits(context, "Repair", "Repair Without Saving"):
        context.verify(
            context.folder, name, lambda service: service.verification.repair(name, list(files))
        )
        context.window.show_contents()


def save_report_of(context: CommandContext, files: Sequence[str]) -> None:
    """Saves the latest comparison of these files of the selected target. No files stand for all."""
    name = context.entry.name
    result = context.call(
        context.folder, "Reading the result", lambda service: service.verification.latest(name)
    )
    if result is None:
        raise AdminError(f"{name} has not been verified. Choose Verify Data first.")
    if files:
        result.files = [each for each in result.files if each.file in files]
        result.is_of_all_files = False
    title = f"Save the report on {name}"
    path = _REPORTS.to_save(context.parent, title, f"{file_name(name)}.{ReportFormat.HTML}")
    if path is not None:
        wait_for(context.parent, "Saving the report", partial(_write_report, result, path))
        context.say(f"Saved the report as {path}.")


def _write_report(result: Verification, path: Path) -> None:
    # Imported on first use, to keep the window's start quick.
    from admin_gui.model.verification_report import report

    try:
        form = ReportFormat(path.suffix.removeprefix(".").lower())
    except ValueError:
        endings = ", ".join(f".{each}" for each in ReportFormat)
        raise AdminError(f"Give {path.name} one of these endings: {endings}.") from None
    path.write_bytes(report(result, form))


def _settle_edits(context: CommandContext, before: str, other_answer: str) -> bool:
    editor = context.tabs.editor_of(context.folder, context.entry.name)
    if editor is None:
        return True
    return context.tabs.settle([editor], f"{before}, which uses what is saved", other_answer)
