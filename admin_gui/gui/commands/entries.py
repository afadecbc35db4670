"""Commands on sources and targets."""

from __future__ import annotations

from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.commands import conditions, contents, environments
from admin_gui.gui.commands.command import StandardKey, command
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.pages.page import PageKind
from admin_gui.model.entries import Kind
from admin_gui.model.packages import TypeDescription
from admin_gui.model.saved_settings import Assignments


@command("Sho&w context.xml", when=[conditions.is_reachable], key="Ctrl+Shift+X", icon="code")
def show_context(context: CommandContext) -> None:
    """Opens the tab that shows the selected environment's file."""
    # Imported on first use, to keep the window's start quick.
    from admin_gui.gui.pages.context_page import ContextPage

    folder = context.folder

    def make_page() -> ContextPage:
        shown = context.workspace.wait_for_call(
            context.parent,
            folder,
            "Reading context.xml",
            lambda host: host.environment(folder).settings.context_text(),
        )
        return ContextPage(context.workspace, folder, shown)

    context.tabs.show_page(ContextPage, folder, make_page)


@command(
    "A&dd Target…",
    when=[conditions.is_readable],
    key=StandardKey.New,
    icon="add",
    tip="Send changes to one more place",
)
def add_target(context: CommandContext) -> None:
    """Asks for a new target's type and name, and opens its editor."""
    _add(context, Kind.TARGET)


@command(
    "Add So&urce…",
    when=[conditions.is_readable],
    icon="sources",
    tip="Read changes from a queue or a file",
)
def add_source(context: CommandContext) -> None:
    """Asks for a new source's type and name, and opens its editor."""
    _add(context, Kind.SOURCE)


def add_under_selection(context: CommandContext) -> None:
    """Adds a source or a target, whichever belongs under the selected row."""
    found = _selected_type(context)
    if context.node.kind == NodeKind.SOURCES or (found and Kind(found.kind) == Kind.SOURCE):
        _add(context, Kind.SOURCE)
    else:
        _add(context, Kind.TARGET)


def _selected_type(context: CommandContext) -> TypeDescription | None:
    node = context.node
    if node.kind == NodeKind.ENTRY:
        return context.view.type_of(context.entry)
    for each in context.view.types:
        if each.package == node.package and node.name in ("", each.class_name):
            return each
    return None


def _add(context: CommandContext, kind: Kind) -> None:
    # Imported on first use, to keep the window's start quick.
    from admin_gui.gui.dialogs.add_entry_dialog import AddEntryDialog

    folder = context.folder
    view = context.call(folder, "Reading the packages", lambda service: service.settings.view())
    dialog = AddEntryDialog(context.parent, view, kind, _selected_type(context))

    def add() -> None:
        name = dialog.name
        type_name = view.full_name(dialog.chosen_type)
        context.call(
            folder,
            f"Adding {name}",
            lambda service: service.settings.add(kind, name, type_name, Assignments()),
        )

    dialog.act = add
    if dialog.ask():
        context.tabs.edit(folder, dialog.name)


def _settle_edits(context: CommandContext, before: str) -> bool:
    """Has the selected entry's edits saved first. Returns False if the user will not."""
    editor = context.tabs.editor_of(context.folder, context.node.name)
    return editor is None or context.tabs.settle([editor], before, other_answer="")


@command("Re&name…", when=[conditions.can_be_renamed], key="F2")
def rename(context: CommandContext) -> None:
    """Renames the selected source, target or environment."""
    if context.node.kind != NodeKind.ENTRY:
        environments.rename(context)
        return
    folder = context.folder
    old_name = context.entry.name
    if not _settle_edits(context, "renaming it"):
        return
    tabs = context.tabs
    pages = [page for page in tabs.pages(folder) if page.name == old_name]
    places = {page.KIND: tabs.indexOf(page) for page in pages}
    front_place = tabs.currentIndex()
    title = f"Rename {old_name}"

    def rename_to(name: str) -> None:
        doing = f"Renaming {old_name}"
        context.call(folder, doing, lambda service: service.settings.rename(old_name, name))

    advice = "Its secrets, its property table and its position follow."
    new_name = prompts.ask_name(context.parent, title, "Rename", old_name, rename_to, advice)
    if not new_name:
        return
    context.workspace.select(Node(NodeKind.ENTRY, folder, new_name))
    with tabs.keeping_selection():
        _open_again(context, places)
        tabs.setCurrentIndex(front_place)


def _open_again(context: CommandContext, places: dict[PageKind, int]) -> None:
    """Opens the selected entry's tabs, which have closed with its old name, where they were."""
    tabs = context.tabs
    for kind, place in places.items():
        if kind == PageKind.CONTENTS:
            contents.show_contents.run(context)
        else:
            tabs.edit(context.folder, context.node.name)
        tabs.tabBar().moveTab(tabs.currentIndex(), min(place, tabs.count() - 1))


@command("Dupli&cate…", when=[conditions.is_entry], key="Ctrl+Shift+D", icon="copy")
def duplicate(context: CommandContext) -> None:
    """Copies the selected source or target, and opens the copy."""
    folder = context.folder
    original = context.entry.name
    if not _settle_edits(context, "duplicating it"):
        return
    title = f"Duplicate {original}"
    suggested = context.workspace.view(folder).free_name(original)

    def copy_as(name: str) -> None:
        doing = f"Duplicating {original}"
        context.call(folder, doing, lambda service: service.settings.duplicate(original, name))

    advice = "The copy is disabled until you enable it, since it points at the same place."
    new_name = prompts.ask_name(context.parent, title, "Duplicate", suggested, copy_as, advice)
    if new_name:
        context.tabs.edit(folder, new_name)


@command("Disable", when=[conditions.is_entry], key="Ctrl+Shift+E", icon="disabled")
def switch(context: CommandContext) -> None:
    """Disables the selected source or target, or enables it if it is disabled."""
    name = context.entry.name
    enabled = not context.view.is_enabled(context.entry)
    context.call(
        context.folder,
        f"Saving {name}",
        lambda service: service.settings.set_enabled([name], enabled),
    )
    context.say(f"{name} is {'enabled' if enabled else 'disabled'}.")


@command("&Delete…", when=[conditions.is_entry], key=StandardKey.Delete, icon="delete")
def delete(context: CommandContext) -> None:
    """Removes the selected source or target, and closes its editor."""
    folder = context.folder
    entry = context.entry
    context.call(
        folder, f"Deleting {entry.name}", lambda service: service.settings.remove(entry.name)
    )
    editor = context.tabs.editor_of(folder, entry.name)
    if editor:
        context.tabs.discard(editor)
    context.workspace.select(Node(NodeKind.section_of(entry.kind), folder))
    context.say(f"Deleted {entry.name}.")
