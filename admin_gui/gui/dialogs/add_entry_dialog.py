"""The dialog in which a new source or target gets its type and its name."""

from __future__ import annotations

from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from admin_gui.gui.dialogs import prompts
from admin_gui.gui.tree import tree_rows
from admin_gui.gui.widgets import labels
from admin_gui.model.entries import Kind
from admin_gui.model.environment_view import EnvironmentView
from admin_gui.model.packages import TypeDescription
from admin_gui.sdk.errors import AdminError

_MAX_SUMMARY = 240
_MIN_ROWS = 4
_MAX_ROWS = 10


class AddEntryDialog(prompts.Dialog):
    """Lists the types of one kind, and suggests a name until the user types one."""

    def __init__(
        self, parent: QWidget, view: EnvironmentView, kind: Kind, suggested: TypeDescription | None
    ) -> None:
        types = [each for each in view.types if each.kind == kind]
        if not types:
            raise AdminError(" ".join(scan.error for scan in view.scans.values() if scan))
        super().__init__(parent, f"Add a {kind} to {view.name}", "Add")
        self._view = view
        self._types = sorted(types, key=lambda each: each.name.casefold())
        self._choices = self._make_list()
        self._summary = labels.label(role="muted", wrap=True)
        self._summary.setMinimumHeight(self._summary.fontMetrics().lineSpacing() * 2)
        self.fields.add("Type", self._choices)
        self.fields.addRow("", self._summary)
        self._name = self.add_line("Name")
        self._choices.currentRowChanged.connect(self._show_choice)
        self._choices.itemDoubleClicked.connect(self._name.setFocus)
        self._begin_with(suggested)

    @property
    def name(self) -> str:
        """The name that is typed."""
        return self._name.text().strip()

    @property
    def chosen_type(self) -> TypeDescription:
        """The type that is selected."""
        return self._types[self._choices.currentRow()]

    def _make_list(self) -> QListWidget:
        choices = labels.named(QListWidget(), "Type")
        for each in self._types:
            title = tree_rows.type_title(self._view, each)
            QListWidgetItem(tree_rows.type_icon(each), title, choices)
        rows = max(_MIN_ROWS, min(len(self._types), _MAX_ROWS))
        row_height = max(choices.fontMetrics().height(), 16) + 10
        choices.setFixedHeight(rows * row_height + 4)
        return choices

    def _begin_with(self, suggested: TypeDescription | None) -> None:
        full_names = [self._view.full_name(each) for each in self._types]
        if suggested and self._view.full_name(suggested) in full_names:
            self._choices.setCurrentRow(full_names.index(self._view.full_name(suggested)))
            self._name.setFocus()
        else:
            self._choices.setCurrentRow(0)
            self._choices.setFocus()

    def _show_choice(self) -> None:
        first_paragraph = self.chosen_type.summary.split("\n\n")[0]
        self._summary.setText(first_paragraph[:_MAX_SUMMARY])
        if not self._name.isModified():
            self._name.setText(self._view.free_name(self.chosen_type.name))
            self._name.selectAll()
