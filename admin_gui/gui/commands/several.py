"""Commands on several sources or targets that are selected together."""

from __future__ import annotations

from admin_gui.gui.app.activity import Transition
from admin_gui.gui.commands import conditions, running
from admin_gui.gui.commands.command import command
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.model.entries import Kind
from admin_gui.model.naming import short_list
from admin_gui.sdk.errors import AdminError
from admin_gui.service import Host


def _names(context: CommandContext) -> list[str]:
    return [node.name for node in context.workspace.selected_together]


@command("Edit Selected…", when=[conditions.are_several], icon="edit")
def edit(context: CommandContext) -> None:
    """Edits the settings that the selected entries share, and saves them as one version."""
    # Imported on first use, to keep the window's start quick.
    from admin_gui.gui.app.load_question import ask_about_loads
    from admin_gui.gui.dialogs.several_dialog import SeveralDialog
    from admin_gui.model.entry_draft import EntryDraft
    from admin_gui.model.shared_draft import SharedDraft

    folder = context.folder
    names = _names(context)
    entries = [context.view.entry(name) for name in names]
    editors = [each for each in context.tabs.editors(folder) if each.name in names]
    if not context.tabs.settle(editors, "editing several", other_answer=""):
        return

    def make_draft(host: Host) -> SharedDraft:
        on_disk = host.environment(folder).settings.open_several(entries)
        return SharedDraft([EntryDraft(each) for each in on_disk])

    doing = f"Opening {short_list(names)}"
    draft = context.workspace.wait_for_call(context.parent, folder, doing, make_draft)
    dialog = SeveralDialog(context.parent, draft)

    def save() -> None:
        dialog.form.commit()
        states = draft.states()
        context.call(folder, "Saving", lambda service: service.settings.save_several(states))

    dialog.act = save
    if not dialog.ask():
        return
    context.say(f"Saved {short_list(names)}.")
    if entries[0].kind == Kind.TARGET:
        ask_about_loads(context.workspace, context.parent, folder, names)


@command("Test Selected", when=[conditions.are_several, conditions.is_not_checking], icon="test")
def test(context: CommandContext) -> None:
    """Brings each of the selected entries up once, and sends no events."""
    running.begin_check(context, _names(context))


@command("Start Selected", when=[conditions.are_several], icon="start")
def start(context: CommandContext) -> None:
    """Starts those of the selected entries that are enabled."""
    view = context.view
    names = [name for name in _names(context) if view.is_enabled(view.entry(name))]
    if not names:
        raise AdminError("All that are selected are disabled. Enable them first.")
    transition = Transition.STARTING
    running.begin_start(context, transition, lambda service: service.running.start_several(names))


@command("Stop Selected", when=[conditions.are_several, conditions.adapter_is_running], icon="stop")
def stop(context: CommandContext) -> None:
    """Stops the selected entries."""
    names = _names(context)
    running.begin_steering(
        context,
        context.folder,
        Transition.RUNNING,
        lambda service: service.running.stop_several(names),
    )


@command("Enable Selected", when=[conditions.are_several], icon="good")
def enable(context: CommandContext) -> None:
    """Enables the selected entries."""
    context.say(f"Enabled {_switch(context, enabled=True)}.")


@command("Disable Selected", when=[conditions.are_several], icon="disabled")
def disable(context: CommandContext) -> None:
    """Disables the selected entries."""
    context.say(f"Disabled {_switch(context, enabled=False)}.")


def _switch(context: CommandContext, *, enabled: bool) -> str:
    """Returns the names of the entries, for the status bar."""
    names = _names(context)
    context.call(
        context.folder, "Saving", lambda service: service.settings.set_enabled(names, enabled)
    )
    return short_list(names)
