"""The button beside a field that takes its stored value away."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QToolButton, QWidget

from admin_gui.gui.form.columns import RESET_WIDTH
from admin_gui.gui.form.field import FormField
from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets import inputs
from admin_gui.gui.widgets.text import tooltip

_KEY = "Alt+R"


class ResetButton(QToolButton):
    """Resets a field to its default, or removes a setting that the type no longer has."""

    def __init__(self, field: FormField, parent: QWidget) -> None:
        super().__init__(parent)
        self._field = field
        self.setAccessibleDescription(field.parameter.label)
        # It comes and goes while the user types. As a stop of Tab, it would catch the next value.
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        inputs.on_key(field.widget, _KEY, self._click_if_shown)

    def offer_reset(self) -> None:
        """Shows a small icon, and the default in the tooltip."""
        parameter = self._field.parameter
        hint = "Reset to default"
        self._label(hint, "reset", Qt.ToolButtonStyle.ToolButtonIconOnly)
        self.setFixedWidth(RESET_WIDTH - style.SMALL)
        if isinstance(parameter.default, str):
            default = self._field.cell_text(parameter, parameter.default)
            if default:
                hint += f": {default}"
        self.setToolTip(tooltip(f"{hint} ({_KEY})"))

    def offer_removal(self) -> None:
        """Shows the word Remove."""
        self._offer_in_words(
            "Remove", "delete", "Remove this setting, which the type no longer has"
        )

    def offer_reset_of_all(self) -> None:
        """Shows the words Reset All."""
        self._offer_in_words("Reset All", "delete", "Empty it in each, or go back to its default")

    def offer_keeping_each(self) -> None:
        """Shows the words Keep Each."""
        self._offer_in_words("Keep Each", "reset", "Let each keep its own value after all")

    def _offer_in_words(self, text: str, icon: str, hint: str) -> None:
        self._label(text, icon, Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setFixedWidth(self.sizeHint().width())
        self.setToolTip(tooltip(f"{hint} ({_KEY})"))

    def _label(self, text: str, icon: str, button_style: Qt.ToolButtonStyle) -> None:
        self.setText(text)
        self.setIcon(icons.icon(icon))
        self.setToolButtonStyle(button_style)

    def _click_if_shown(self) -> None:
        if not self.isHidden():
            self.click()
