"""Window > Preferences: the environments with their registered packages, and the appearance."""

from __future__ import annotations

from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QListWidget,
    QListWidgetItem,
    QStackedWidget,
    QWidget,
)

from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs.environment_preferences import EnvironmentPreferences
from admin_gui.gui.theme import appearance, icons, style
from admin_gui.gui.widgets import labels, layouts

_ADAPTER_TITLE = "Target Adapter"


class Preferences(QDialog):
    """Shows a list of sections, and the page of the chosen one. Each change is saved at once."""

    def __init__(self, context: CommandContext) -> None:
        parent = context.parent
        super().__init__(parent)
        self.setWindowTitle("Preferences")
        self.adapter = EnvironmentPreferences(context)

        self._pages = QStackedWidget()
        self._sections = labels.named(QListWidget(), "Preferences")
        self._sections.setProperty("role", "sidebar")
        self._sections.setFixedWidth(self.fontMetrics().horizontalAdvance(_ADAPTER_TITLE) + 56)
        self._add_section(_ADAPTER_TITLE, "targets", self.adapter)
        self._add_section("Appearance", "eye", _appearance_page())
        self._sections.currentRowChanged.connect(self._pages.setCurrentIndex)
        self._sections.setCurrentRow(0)

        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        remark = labels.label("Changes here are saved at once.", "muted")
        footer = layouts.row(remark, buttons, margins=style.MEDIUM)
        sidebar = layouts.column(self._sections, margins=style.SMALL)
        top = layouts.row(sidebar, self._pages, gap=0)
        self.setLayout(layouts.column(top, footer, gap=0, grow=top))
        self.resize(min(1000, parent.width() - 40), min(640, parent.height() - 40))
        layouts.fit_to_screen(self)
        self.adapter.environments.setFocus()

    def _add_section(self, title: str, icon: str, page: QWidget) -> None:
        self._sections.addItem(QListWidgetItem(icons.icon(icon), title))
        heading = labels.label(title, "title")
        column = layouts.column(heading, page, margins=style.LARGE, gap=style.MEDIUM, grow=page)
        self._pages.addWidget(layouts.frame(column))


def _appearance_page() -> QWidget:
    theme = labels.named(QComboBox(), "Theme", minimumWidth=200)
    for value, title in appearance.CHOICES.items():
        theme.addItem(title, value)
    theme.setCurrentIndex(max(0, theme.findData(appearance.chosen())))
    theme.activated.connect(lambda: appearance.choose(theme.currentData()))
    row = layouts.row(labels.label("Theme"), theme, layouts.STRETCH, gap=style.MEDIUM)
    return layouts.frame(layouts.column(row, layouts.STRETCH))
