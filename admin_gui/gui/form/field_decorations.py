"""What a field's widgets show besides its value: that it is at fault, and that it can be reset."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QToolButton, QWidget

from admin_gui.gui.form.rows import FieldRow
from admin_gui.gui.form.table_model import caption
from admin_gui.gui.theme import icons
from admin_gui.gui.widgets import inputs
from admin_gui.gui.widgets.text import tooltip

RESET_KEY = "Alt+R"


def mark_error(row: FieldRow) -> None:
    """The painted words are given to screen readers as the widget's description."""
    widget, parameter = row.widgets()[0], row.parameter
    notes = row.error or ("Required." if parameter.required else ""), parameter.help
    widget.setAccessibleDescription(" ".join(filter(None, notes)))
    if bool(widget.property("invalid")) != bool(row.error):
        widget.setProperty("invalid", bool(row.error))
        if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
            widget.style().polish(widget)
            widget.update()


def offer_reset(row: FieldRow, reset: Callable[[str], None]) -> None:
    if row.can_reset and not row.reset:
        last, key = row.widgets()[-1], row.key
        row.reset = QToolButton(last.parentWidget())
        row.reset.setAccessibleDescription(row.label)
        row.reset.setGeometry(row.reset_rect)
        row.reset.clicked.connect(lambda: reset(key))
        QWidget.setTabOrder(last, row.reset)
        # It comes and goes while the user types, so as a stop of the Tab key it would catch the next value.
        row.reset.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        inputs.on_key(row.widgets()[0], RESET_KEY, row.reset.click)
    if not row.reset:
        return
    title = "Remove" if row.is_removable else "Reset to default"
    if row.reset.text() != title:
        row.reset.setText(title)
        styles = Qt.ToolButtonStyle
        row.reset.setToolButtonStyle(
            styles.ToolButtonTextBesideIcon if row.is_removable else styles.ToolButtonIconOnly
        )
        row.reset.setIcon(icons.icon("delete" if row.is_removable else "reset"))
        default = row.parameter.default
        value = caption(row.parameter, default) if isinstance(default, str) else ""
        hint = "Remove this setting, which the type no longer has" if row.is_removable else title
        row.reset.setToolTip(tooltip(f"{hint}{value and ': '}{value} ({RESET_KEY})"))
    row.reset.setVisible(row.can_reset and row.is_shown)
