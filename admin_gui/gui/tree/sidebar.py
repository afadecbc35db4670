"""The left side of the window."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from admin_gui.gui.theme import style
from admin_gui.gui.tree.view import EnvironmentTree
from admin_gui.gui.widgets import inputs, labels, layouts


class Sidebar(QWidget):
    """Puts the filter box above the tree, and says below it what the filter leaves out."""

    def __init__(self, tree: EnvironmentTree, all_environments: QWidget) -> None:
        super().__init__()
        self.filter = inputs.search_box("Filter")
        self.filter.setToolTip("Finds names, types, states and parameter values")
        self.filter.textChanged.connect(tree.set_filter)
        self.filter.returnPressed.connect(tree.go_to_first_match)
        inputs.on_key(self.filter, "Down", tree.go_to_first_match)
        inputs.on_key(self.filter, "Esc", self.filter.clear)

        self.left_out = labels.label(role="muted", wrap=True)
        self.left_out.setMargin(style.SMALL)
        self.left_out.hide()
        tree.filtered.connect(self._show_left_out)

        top = layouts.column(self.filter, all_environments, margins=style.SMALL)
        self.setLayout(layouts.column(top, tree, self.left_out, gap=0, grow=tree))
        self.setMinimumWidth(180)

    def _show_left_out(self, count: int) -> None:
        self.left_out.setText(f"{count:,} more. Type more to narrow it down.")
        self.left_out.setVisible(count > 0)
