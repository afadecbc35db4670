"""Commands on sources and targets."""

from __future__ import annotations

from PySide6.QtWidgets import QListWidget, QListWidgetItem

from admin_gui.actions.settings import entries
from admin_gui.gui.app.background import wait_for
from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.commands import conditions, environments
from admin_gui.gui.commands.command import StandardKey, command
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.tree import tree_rows
from admin_gui.gui.widgets import labels
from admin_gui.model.packages import TypeDescription
from admin_gui.model.standard_settings import PROPERTIES
from admin_gui.sdk.errors import AdminError


def add_under_selection(context: CommandContext) -> None:
    """Adds a source or a target, whichever belongs under the selected row."""
    found = _selected_type(context)
    if context.node.kind == NodeKind.SOURCES or (found and found.kind == "source"):
        _add(context, "source")
    else:
        _add(context, "target")


@command("Show context.&xml", when=[conditions.has_environment], key="Ctrl+Shift+X", icon="code")
def show_context(context: CommandContext) -> None:
    # Imported on first use, to keep the window's start quick.
    from admin_gui.gui.pages.context_page import ContextPage

    context.tabs.show_page(
        ContextPage, context.folder, lambda: ContextPage(context.workspace, context.folder)
    )


@command(
    "Add &Target…",
    when=[conditions.is_readable],
    key=StandardKey.New,
    icon="add",
    tip="Send changes to one more place",
)
def add_target(context: CommandContext) -> None:
    _add(context, "target")


@command(
    "Add S&ource…",
    when=[conditions.is_readable],
    icon="sources",
    tip="Read changes from a queue or a file",
)
def add_source(context: CommandContext) -> None:
    _add(context, "source")


def _selected_type(context: CommandContext) -> TypeDescription | None:
    node = context.node
    if node.kind == NodeKind.ENTRY:
        return context.setup.view.type_of(context.entry)
    return next(
        (
            each
            for each in context.setup.view.types
            if each.package == node.package and node.name in ("", each.class_name)
        ),
        None,
    )


def _add(context: CommandContext, kind: str) -> None:
    setup = context.change(context.folder, "Reading the packages", context.setup.scanned)
    types = sorted(
        (each for each in setup.view.types if each.kind == kind),
        key=lambda each: each.name.casefold(),
    )
    if not types:
        raise AdminError(" ".join(scan.error for scan in setup.scans.values() if scan))
    dialog = prompts.Dialog(context.parent, f"Add a {kind} to {setup.name}", "Add")
    choices = labels.named(QListWidget(), "Type")
    for each in types:
        QListWidgetItem(tree_rows.type_icon(each), tree_rows.type_title(setup.view, each), choices)
    choices.setFixedHeight(
        max(4, min(len(types), 10)) * (max(choices.fontMetrics().height(), 16) + 10) + 4
    )
    summary = labels.label(role="muted", wrap=True)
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
        if (found := _selected_type(context))
        and each.class_name == found.class_name
        and each.package == found.package
    ]
    choices.setCurrentRow(selected[0] if selected else 0)
    (name if selected else choices).setFocus()

    def add() -> None:
        entry = entries.new_entry(setup, types[choices.currentRow()], name.text())
        context.change(setup.folder, f"Adding {entry.name}", lambda: entries.add(setup, entry))

    dialog.act = add
    if dialog.ask():
        context.tabs.edit(setup.folder, name.text().strip())


def _is_saved(context: CommandContext, before: str) -> bool:
    editor = context.tabs.editor_of(context.folder, context.node.name)
    return editor is None or context.tabs.settle([editor], before, other_answer="")


@command("Re&name…", when=[conditions.can_be_renamed], key="F2")
def rename(context: CommandContext) -> None:
    if context.node.kind != NodeKind.ENTRY:
        environments.rename(context)
        return
    old, folder = context.entry.name, context.folder
    if not _is_saved(context, "renaming it"):
        return
    setup, was_open = context.setup, context.tabs.editor_of(folder, old) is not None
    new = prompts.ask_name(
        context.parent,
        f"Rename {old}",
        "Rename",
        old,
        lambda name: context.change(
            folder, f"Renaming {old}", lambda: entries.rename(setup, old, name)
        ),
        "Its secrets, its property table and its position follow.",
    )
    if new and was_open:
        context.tabs.edit(folder, new)
    if new:
        context.workspace.select(Node(NodeKind.ENTRY, folder, new))


@command("Du&plicate…", when=[conditions.is_entry], key="Ctrl+Shift+D", icon="copy")
def duplicate(context: CommandContext) -> None:
    old, folder = context.entry.name, context.folder
    if not _is_saved(context, "duplicating it"):
        return
    setup = context.setup
    new = prompts.ask_name(
        context.parent,
        f"Duplicate {old}",
        "Duplicate",
        setup.environment.free_name(old),
        lambda name: context.change(
            folder, f"Duplicating {old}", lambda: entries.duplicate(setup, old, name)
        ),
        "The copy is disabled until you enable it, since it points at the same place.",
    )
    if new:
        context.tabs.edit(folder, new)


@command("Disable", when=[conditions.is_entry], key="Ctrl+Shift+E", icon="disabled")
def switch(context: CommandContext) -> None:
    setup, name = context.setup, context.entry.name
    enabled = not setup.view.is_enabled(context.entry)
    context.change(
        setup.folder, f"Saving {name}", lambda: entries.set_enabled(setup, [name], enabled)
    )
    context.say(f"{name} is {'enabled' if enabled else 'disabled'}.")


@command("&Delete…", when=[conditions.is_entry], key=StandardKey.Delete, icon="delete")
def delete(context: CommandContext) -> None:
    setup, entry = context.setup, context.entry
    what = (
        "settings, secrets and property table"
        if PROPERTIES in setup.view.parameters(entry)
        else "settings and secrets"
    )
    question = f'Delete the {entry.kind} "{entry.name}" from {setup.name}, with its {what}?'
    if loss := wait_for(
        context.parent, "Looking at the journal", lambda: entries.loss_on_removal(setup, entry.name)
    ):
        question += f"\n\n{loss}"
    if prompts.choose(context.parent, f"Delete {entry.name}", question, ["Delete"], risky=True):
        context.change(
            setup.folder, f"Deleting {entry.name}", lambda: entries.remove(setup, entry.name)
        )
        if editor := context.tabs.editor_of(setup.folder, entry.name):
            context.tabs.discard(editor)
        context.workspace.select(Node(NodeKind.section_of(entry.kind), setup.folder))
        context.say(f"Deleted {entry.name}.")
