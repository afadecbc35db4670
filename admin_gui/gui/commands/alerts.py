"""Commands that mute and test alerts, and that save a support bundle."""

from __future__ import annotations

import time
from functools import partial

from PySide6.QtWidgets import QCheckBox, QComboBox

from admin_gui.gui.app.background import wait_for
from admin_gui.gui.commands import conditions
from admin_gui.gui.commands.command import command
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.dialogs.file_picker import FilePicker
from admin_gui.gui.widgets import labels
from admin_gui.model.alerts import ALL, Mute
from admin_gui.model.entries import folded
from admin_gui.model.naming import file_name

_HOUR = 3600
_MUTE_SPANS = {
    "15 minutes": _HOUR // 4,
    "1 hour": _HOUR,
    "4 hours": 4 * _HOUR,
    "12 hours": 12 * _HOUR,
    "1 day": 24 * _HOUR,
    "3 days": 72 * _HOUR,
    "1 week": 168 * _HOUR,
}
_BUNDLES = FilePicker("Zip files (*.zip)", "supportBundleFolder")


def _selected_name(context: CommandContext) -> str:
    return context.entry.name if conditions.is_entry(context) else ALL


def _mutes_of_selection(context: CommandContext) -> list[Mute]:
    """Returns the mutes that cover the selected source or target, or all of an environment's."""
    if not conditions.is_readable(context):
        return []
    run_state = context.activity.run_states.get(context.folder)
    if run_state is None:
        return []
    name = _selected_name(context)
    mutes = run_state.overview.mutes
    return [each for each in mutes if name == ALL or folded(each.name) in (ALL, folded(name))]


def _is_muted(context: CommandContext) -> bool:
    return bool(_mutes_of_selection(context))


@command("Mute Alerts…", when=[conditions.is_readable], tip="Send no alerts for a time")
def mute(context: CommandContext) -> None:
    """Asks whose alerts to hold back, and for how long."""
    folder = context.folder
    view = context.view
    advice = "A trouble that outlasts the mute is told at its end."
    dialog = prompts.Dialog(context.parent, f"Mute alerts in {view.name}", "Mute", advice)
    whose = labels.named(QComboBox(), "Alerts of")
    whose.addItem("The whole environment", ALL)
    for entry in view.entries():
        whose.addItem(entry.name, entry.name)
    whose.setCurrentIndex(whose.findData(_selected_name(context)))
    dialog.fields.add("Alerts of", whose)
    span = labels.named(QComboBox(), "For")
    span.addItems(list(_MUTE_SPANS))
    span.setCurrentText("1 hour")
    dialog.fields.add("For", span)

    def act() -> None:
        name = whose.currentData()
        seconds = _MUTE_SPANS[span.currentText()]
        muted = context.call(folder, "Muting", lambda service: service.alerts.mute(name, seconds))
        context.say(f"{name or view.name}: {muted.remark}")

    dialog.act = act
    whose.setFocus()
    dialog.ask()


@command("Unmute Alerts", when=[_is_muted])
def unmute(context: CommandContext) -> None:
    """Ends whatever mutes the selection."""
    name = _selected_name(context)
    if any(each.name == ALL for each in _mutes_of_selection(context)):
        name = ALL
    context.call(context.folder, "Unmuting", lambda service: service.alerts.unmute(name))
    context.say(f"The alerts of {name or context.view.name} are sent again.")


@command(
    "Send a Test Alert",
    when=[conditions.is_readable],
    tip="Send a message to each saved receiver of alerts",
)
def send_test(context: CommandContext) -> None:
    """Sends a test, and says how each receiver took it."""
    results = context.call(
        context.folder, "Sending a test alert", lambda service: service.alerts.send_test()
    )
    icon = "error" if any(result.fault for result in results) else "info"
    message = "\n".join(result.text for result in results)
    prompts.tell(context.parent, "Test alert", message, icon)


@command("&Support Bundle…", when=[conditions.is_readable])
def support_bundle(context: CommandContext) -> None:
    """Says what a bundle holds, and saves one of the selected environment."""
    folder = context.folder
    name = context.view.name
    advice = (
        "A zip file with versions, settings, status, history and the log's own lines. "
        "It holds no secret and no record's value. Nothing is sent anywhere."
    )
    dialog = prompts.Dialog(context.parent, f"Support bundle of {name}", "Save…", advice)
    messages = QCheckBox("Add what packages and drivers have said, which may quote records")
    dialog.body.addWidget(messages)
    if not dialog.ask():
        return
    with_messages = messages.isChecked()
    suggested_name = f"{file_name(name)}-support-{time.strftime('%Y-%m-%d')}.zip"
    path = _BUNDLES.to_save(context.parent, "Save the support bundle", suggested_name)
    if path is None:
        return
    content = context.call(
        folder, "Making the bundle", lambda service: service.support.bundle(with_messages)
    )
    wait_for(context.parent, "Saving the bundle", partial(path.write_bytes, content))
    context.say(f"Saved the support bundle as {path}.")
