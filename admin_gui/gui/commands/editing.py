"""Commands on the open tabs."""

from __future__ import annotations

from admin_gui.gui.commands import conditions
from admin_gui.gui.commands.command import StandardKey, command
from admin_gui.gui.commands.command_context import CommandContext


@command("&Save", when=[conditions.is_unsaved], key=StandardKey.Save, icon="save")
def save(context: CommandContext) -> None:
    if (editor := context.tabs.editor) and context.tabs.save([editor]):
        context.say(f"Saved {editor.title}.")


@command("Save A&ll", when=[conditions.has_unsaved_tabs], key="Ctrl+Shift+S", icon="save-all")
def save_all(context: CommandContext) -> None:
    if context.tabs.save(context.tabs.editors()):
        context.say("Saved all.")


@command("&Undo", when=[conditions.can_undo], key=StandardKey.Undo, icon="undo")
def undo(context: CommandContext) -> None:
    if editor := context.tabs.editor:
        editor.form.undo_stack.undo()


@command("&Redo", when=[conditions.can_redo], key=StandardKey.Redo, icon="redo")
def redo(context: CommandContext) -> None:
    if editor := context.tabs.editor:
        editor.form.undo_stack.redo()


@command("&Test", when=[conditions.is_entry], key="Ctrl+T", icon="test")
def test(context: CommandContext) -> None:
    context.tabs.edit(context.folder, context.node.name).test()


@command("&Close", when=[conditions.has_tabs], key="Ctrl+W")
def close(context: CommandContext) -> None:
    context.tabs.close_pages(
        [page for page in context.tabs.pages() if page is context.tabs.currentWidget()]
    )


@command("Close All", when=[conditions.has_tabs], key="Ctrl+Shift+W")
def close_all(context: CommandContext) -> None:
    context.tabs.close_pages(context.tabs.pages())
