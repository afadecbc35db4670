"""Commands on the open tabs."""

from __future__ import annotations

from admin_gui.gui.app.trial_tips import TEST_TIP
from admin_gui.gui.commands import conditions
from admin_gui.gui.commands.command import StandardKey, command
from admin_gui.gui.commands.command_context import CommandContext


@command("&Save", when=[conditions.is_unsaved], key=StandardKey.Save, icon="save")
def save(context: CommandContext) -> None:
    """Saves the editor in front."""
    editor = context.tabs.editor
    if editor and context.tabs.save([editor]):
        context.say(f"Saved {editor.title}.")


@command("Save A&ll", when=[conditions.has_unsaved_tabs], key="Ctrl+Shift+S", icon="save-all")
def save_all(context: CommandContext) -> None:
    """Saves every editor."""
    if context.tabs.save(context.tabs.editors()):
        context.say("Saved all.")


@command("&Undo", when=[conditions.can_undo], key=StandardKey.Undo, icon="undo")
def undo(context: CommandContext) -> None:
    """Takes back the last edit in the editor in front."""
    if context.tabs.editor:
        context.tabs.editor.form.undo_stack.undo()


@command("&Redo", when=[conditions.can_redo], key=StandardKey.Redo, icon="redo")
def redo(context: CommandContext) -> None:
    """Makes the edit again that was taken back."""
    if context.tabs.editor:
        context.tabs.editor.form.undo_stack.redo()


@command("&Test", when=[conditions.is_entry], key="Ctrl+T", icon="test", tip=TEST_TIP)
def test(context: CommandContext) -> None:
    """Starts the selected source or target once, with the values in its editor."""
    editor = context.tabs.editor_of(context.folder, context.node.name)
    if editor is None:
        editor = context.tabs.edit(context.folder, context.node.name)
    # An editor that is open keeps the keyboard where it is.
    context.tabs.setCurrentWidget(editor)
    editor.test()


@command("&Close", when=[conditions.has_tabs], key="Ctrl+W")
def close(context: CommandContext) -> None:
    """Closes the tab in front."""
    in_front = context.tabs.currentWidget()
    context.tabs.close_pages([page for page in context.tabs.pages() if page is in_front])


@command("Close All", when=[conditions.has_tabs], key="Ctrl+Shift+W")
def close_all(context: CommandContext) -> None:
    """Closes every tab."""
    context.tabs.close_pages(context.tabs.pages())
