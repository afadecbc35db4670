"""Commands on the open tabs."""

from __future__ import annotations

from admin_gui.gui.bench import Bench


def save(bench: Bench) -> None:
    if (editor := bench.tabs.editor) and bench.tabs.save([editor]):
        bench.say(f"Saved {editor.title}.")


def save_all(bench: Bench) -> None:
    if bench.tabs.save(bench.tabs.editors()):
        bench.say("Saved all.")


def undo(bench: Bench) -> None:
    if editor := bench.tabs.editor:
        editor.form.undo_stack.undo()


def redo(bench: Bench) -> None:
    if editor := bench.tabs.editor:
        editor.form.undo_stack.redo()


def test(bench: Bench) -> None:
    bench.tabs.edit(bench.folder, bench.node.name).test()


def close(bench: Bench) -> None:
    bench.tabs.close_pages([page for page in bench.tabs.pages() if page is bench.tabs.currentWidget()])


def close_all(bench: Bench) -> None:
    bench.tabs.close_pages(bench.tabs.pages())
