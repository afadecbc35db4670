"""Makes a Qt action of each command, and keeps it enabled just while the command applies."""

from __future__ import annotations

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QToolBar, QWidget

from admin_gui.gui.commands import conditions, entries
from admin_gui.gui.commands.command import Condition, WindowCommand
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.theme import icons
from admin_gui.gui.window import menus


def shortcut_text(action: QAction) -> str:
    """Returns an action's shortcut as this system writes it."""
    return action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)


class CommandActions(QObject):
    """Holds the one action of each command, which menus, toolbar and buttons share."""

    def __init__(self, window: QWidget, context: CommandContext) -> None:
        super().__init__(window)
        self._context = context
        self._actions = {each: self._make_action(each, window) for each in menus.all_commands()}
        self._conditions = {condition for each in self._actions for condition in each.when}
        self._holding: set[Condition] | None = None
        context.workspace.selection_changed.connect(self.update)
        context.workspace.problems_changed.connect(self.update)
        context.tabs.changed.connect(self.update)
        context.activity.changed.connect(self.update)

    def __getitem__(self, command: WindowCommand) -> QAction:
        return self._actions[command]

    def fill(self, menu: QMenu | QToolBar, items: menus.MenuItems) -> None:
        """Adds commands and separators to a menu or a toolbar."""
        for item in items:
            if item is None:
                menu.addSeparator()
            elif isinstance(item, menus.Submenu):
                submenu = QMenu(item.text, menu)
                self.fill(submenu, item.commands)
                menu.addAction(submenu.menuAction())
            else:
                menu.addAction(self[item])

    def pop_up(self, items: menus.MenuItems, position: QPoint) -> None:
        """Shows a context menu of those commands that apply."""
        menu = QMenu(self._context.parent)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.fill(menu, [item for item in items if self._applies(item)])
        menu.popup(position)

    def update(self) -> None:
        """Enables the commands whose conditions hold, and greys out the others."""
        holding = {condition for condition in self._conditions if condition(self._context)}
        if holding == self._holding:
            return
        self._holding = holding
        for command, action in self._actions.items():
            action.setEnabled(holding.issuperset(command.when))
        self._label_switch()

    def _applies(self, item: WindowCommand | menus.Submenu | None) -> bool:
        return not isinstance(item, WindowCommand) or self[item].isEnabled()

    def _label_switch(self) -> None:
        switch = self[entries.switch]
        if conditions.is_enabled(self._context):
            switch.setText("Disa&ble")
            switch.setIcon(icons.icon("disabled"))
        else:
            switch.setText("Ena&ble")
            switch.setIcon(icons.icon("good"))

    def _make_action(self, command: WindowCommand, window: QWidget) -> QAction:
        action = QAction(command.text, window, statusTip=command.tip)
        if isinstance(command.key, str):
            action.setShortcut(command.key)
        else:
            action.setShortcuts(command.key)
        if command.icon:
            action.setIcon(icons.icon(command.icon, command.icon_colour))
        tooltip = command.tip or command.title
        if shortcut_text(action):
            tooltip += f" ({shortcut_text(action)})"
        action.setToolTip(tooltip)
        action.triggered.connect(lambda: command.run(self._context))
        return action
