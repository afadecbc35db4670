"""Commands on sources and targets."""

from __future__ import annotations

from PySide6.QtWidgets import QListWidget, QListWidgetItem

from admin_gui.actions.settings import entries
from admin_gui.gui.app.background import wait_for
from admin_gui.gui.app.workspace import Node
from admin_gui.gui.commands import environments
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.pages.context_page import ContextPage
from admin_gui.gui.tree import tree_rows
from admin_gui.gui.widgets import layouts, text
from admin_gui.model.packages import TypeDescription
from admin_gui.model.standard_settings import PROPERTIES
from admin_gui.sdk.errors import AdminError


def open_selected(bench: CommandContext) -> None:
    kind = bench.node.kind
    if kind == "entry":
        bench.tabs.edit(bench.folder, bench.node.name)
    elif kind == "note":
        show_context(bench)
    elif kind in ("package", "packages"):
        environments.preferences(bench)
    else:
        found = _selected_type(bench)
        _add(
            bench, "source" if kind == "sources" or (found and found.kind == "source") else "target"
        )


def show_context(bench: CommandContext) -> None:
    bench.tabs.show_page(
        ContextPage, bench.folder, lambda: ContextPage(bench.workspace, bench.folder)
    )


def add_target(bench: CommandContext) -> None:
    _add(bench, "target")


def add_source(bench: CommandContext) -> None:
    _add(bench, "source")


def _selected_type(bench: CommandContext) -> TypeDescription | None:
    node = bench.node
    if node.kind == "entry":
        return bench.setup.view.type_of(bench.entry)
    return next(
        (
            each
            for each in bench.setup.view.types
            if each.package == node.package and node.name in ("", each.class_name)
        ),
        None,
    )


def _add(bench: CommandContext, kind: str) -> None:
    setup = bench.change(bench.folder, "Reading the packages", bench.setup.scanned)
    types = sorted(
        (each for each in setup.view.types if each.kind == kind),
        key=lambda each: each.name.casefold(),
    )
    if not types:
        raise AdminError(" ".join(scan.error for scan in setup.scans.values() if scan))
    dialog = prompts.Dialog(bench.parent, f"Add a {kind} to {setup.name}", "Add")
    choices = layouts.named(QListWidget(), "Type")
    for each in types:
        QListWidgetItem(tree_rows.type_icon(each), tree_rows.type_title(setup.view, each), choices)
    choices.setFixedHeight(
        max(4, min(len(types), 10)) * (max(choices.fontMetrics().height(), 16) + 10) + 4
    )
    summary = text.label(role="muted", wrap=True)
    summary.setMinimumHeight(summary.fontMetrics().lineSpacing() * 2)
    dialog.fields.add("Type", choices)
    dialog.fields.addRow("", summary)
    name = dialog.add_line("Name")

    def chosen(row: int) -> None:
        summary.setText(types[row].summary.split("\n\n")[0][:240])
        if not name.isModified():
            name.setText(setup.environment.free_name(types[row].name))
            name.selectAll()

    choices.currentRowChanged.connect(chosen)
    choices.itemDoubleClicked.connect(name.setFocus)
    selected = [
        row
        for row, each in enumerate(types)
        if (found := _selected_type(bench))
        and each.class_name == found.class_name
        and each.package == found.package
    ]
    choices.setCurrentRow(selected[0] if selected else 0)
    (name if selected else choices).setFocus()

    def add() -> None:
        entry = entries.new_entry(setup, types[choices.currentRow()], name.text())
        bench.change(setup.folder, f"Adding {entry.name}", lambda: entries.add(setup, entry))

    dialog.act = add
    if dialog.ask():
        bench.tabs.edit(setup.folder, name.text().strip())


def _is_saved(bench: CommandContext, before: str) -> bool:
    editor = bench.tabs.editor_of(bench.folder, bench.node.name)
    return editor is None or bench.tabs.settle([editor], before, other_answer="")


def rename(bench: CommandContext) -> None:
    if bench.node.kind != "entry":
        environments.rename(bench)
        return
    old, folder = bench.entry.name, bench.folder
    if not _is_saved(bench, "renaming it"):
        return
    setup, was_open = bench.setup, bench.tabs.editor_of(folder, old) is not None
    new = prompts.ask_name(
        bench.parent,
        f"Rename {old}",
        "Rename",
        old,
        lambda name: bench.change(
            folder, f"Renaming {old}", lambda: entries.rename(setup, old, name)
        ),
        "Its secrets, its property table and its position follow.",
    )
    if new and was_open:
        bench.tabs.edit(folder, new)
    if new:
        bench.workspace.select(Node("entry", folder, new))


def duplicate(bench: CommandContext) -> None:
    old, folder = bench.entry.name, bench.folder
    if not _is_saved(bench, "duplicating it"):
        return
    setup = bench.setup
    new = prompts.ask_name(
        bench.parent,
        f"Duplicate {old}",
        "Duplicate",
        setup.environment.free_name(old),
        lambda name: bench.change(
            folder, f"Duplicating {old}", lambda: entries.duplicate(setup, old, name)
        ),
        "The copy is disabled until you enable it, since it points at the same place.",
    )
    if new:
        bench.tabs.edit(folder, new)


def switch(bench: CommandContext) -> None:
    setup, name = bench.setup, bench.entry.name
    enabled = not setup.view.is_enabled(bench.entry)
    bench.change(
        setup.folder, f"Saving {name}", lambda: entries.set_enabled(setup, [name], enabled)
    )
    bench.say(f"{name} is {'enabled' if enabled else 'disabled'}.")


def delete(bench: CommandContext) -> None:
    setup, entry = bench.setup, bench.entry
    what = (
        "settings, secrets and property table"
        if PROPERTIES in setup.view.parameters(entry)
        else "settings and secrets"
    )
    question = f'Delete the {entry.kind} "{entry.name}" from {setup.name}, with its {what}?'
    if loss := wait_for(
        bench.parent, "Looking at the journal", lambda: entries.loss_on_removal(setup, entry.name)
    ):
        question += f"\n\n{loss}"
    if prompts.choose(bench.parent, f"Delete {entry.name}", question, ["Delete"], risky=True):
        bench.change(
            setup.folder, f"Deleting {entry.name}", lambda: entries.remove(setup, entry.name)
        )
        if editor := bench.tabs.editor_of(setup.folder, entry.name):
            bench.tabs.discard(editor)
        bench.workspace.select(Node(f"{entry.kind}s", setup.folder))
        bench.say(f"Deleted {entry.name}.")
