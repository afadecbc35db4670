"""Commands on the open tabs."""

from __future__ import annotations

from admin_gui.gui.commands.command_context import CommandContext


def save(bench: CommandContext) -> None:
    if (editor := bench.tabs.editor) and bench.tabs.save([editor]):
        bench.say(f"Saved {editor.title}.")


def save_all(bench: CommandContext) -> None:
    if bench.tabs.save(bench.tabs.editors()):
        bench.say("Saved all.")


def undo(bench: CommandContext) -> None:
    if editor := bench.tabs.editor:
        editor.form.undo_stack.undo()


def redo(bench: CommandContext) -> None:
    if editor := bench.tabs.editor:
        editor.form.undo_stack.redo()


def test(bench: CommandContext) -> None:
    bench.tabs.edit(bench.folder, bench.node.name).test()


def close(bench: CommandContext) -> None:
    bench.tabs.close_pages(
        [page for page in bench.tabs.pages() if page is bench.tabs.currentWidget()]
    )


def close_all(bench: CommandContext) -> None:
    bench.tabs.close_pages(bench.tabs.pages())
